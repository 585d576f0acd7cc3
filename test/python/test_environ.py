import os
import tempfile
from unittest import mock

from twinrun_probe.environ import on_lookup
from twinrun_probe.trace import is_for_pytest


def test_each_listener_hears_a_lookup_by_name_but_no_copy_and_no_write(monkeypatch):
    monkeypatch.setenv("SHOP_MODE", "test")
    for hook in ("encodekey", "decodekey"):
        monkeypatch.setattr(os.environ, hook, getattr(os.environ, hook))
    heard = []
    for listener in (1, 2):
        on_lookup(lambda name, _, listener=listener: heard.append((listener, name)))

    assert os.environ.copy() == {**os.environ} == dict(os.environ.items())
    os.environ["SHOP_MODE"] = "live"
    assert heard == []
    assert os.getenv("shop_mode".upper()) == "live"
    assert sorted(heard) == [(1, "SHOP_MODE"), (2, "SHOP_MODE")]


def test_a_name_in_later_code_is_heard_though_all_variables_were_made_attributes(monkeypatch):
    name = "shop_region".upper()
    monkeypatch.setenv(name, "north")
    for hook in ("encodekey", "decodekey"):
        monkeypatch.setattr(os.environ, hook, getattr(os.environ, hook))
    heard, settings = [], type("Settings", (), {})()
    on_lookup(lambda name, _: heard.append(name))

    for key, value in os.environ.items():
        setattr(settings, key, value)
    assert (eval(f"os.environ[{name!r}]"), heard) == ("north", [name])


def test_a_lookup_through_the_standard_library_is_pytests_only_if_pytest_asked(monkeypatch, request):
    for hook in ("encodekey", "decodekey"):
        monkeypatch.setattr(os.environ, hook, getattr(os.environ, hook))
    heard = []
    on_lookup(lambda name, frame: heard.append((name, is_for_pytest(frame))))

    for ask in (tempfile.gettempdir, lambda: request.getfixturevalue("capfd")):
        monkeypatch.setattr(tempfile, "tempdir", None)
        ask()
    with mock.patch("os.path"):
        os.getenv("TMPDIR")
    assert [is_pytests for name, is_pytests in heard if name == "TMPDIR"] == [False, True, False]
