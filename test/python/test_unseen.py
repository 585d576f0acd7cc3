import sys
import types
from importlib.machinery import EXTENSION_SUFFIXES

import pytest
from twinrun_probe import audit
from twinrun_probe.unseen import Unseen


@pytest.mark.parametrize(
    "symbols, may_leave",
    [
        (b"\0PyUnicode_New\0memcpy\0libc.so.6\0libpthread.so.0\0", False),
        (b"\0clock_gettime\0libc.so.6\0", True),
        (b"\0readdir64\0", True),
        (b"\0PQexec\0libpq.so.5\0", True),
    ],
)
def test_a_compiled_module_counts_unless_it_has_no_way_out(symbols, may_leave, tmp_path, monkeypatch):
    module = types.ModuleType("quick.core")
    module.__file__ = str(tmp_path / ("core" + EXTENSION_SUFFIXES[0]))
    with open(module.__file__, "wb") as file:
        file.write(symbols)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "modules", {"quick.core": module})
        summary = Unseen().summary()

    assert summary == {"programs": [], "compiled": ["quick"] * may_leave}


def test_a_connection_counts_as_a_server(monkeypatch):
    # Python never removes an audit hook, so none is added.
    monkeypatch.setattr(sys, "addaudithook", lambda _: None)
    monkeypatch.setattr(audit, "listeners", {})
    unseen = Unseen()
    unseen.install()

    audit.announce("socket.connect", ())

    assert "a server" in unseen.summary()["programs"]
