"""What the plugin of the traced run sees, though its profiler pauses, and how it tells cases apart."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from twinrun_prove.cases import case_digest

TRACE = """
import json, os, types, pytest
from twinrun_prove.observe import Plugin

notes = []
files = {"files": ["shop.py"], "changed": ["shop.py"], "surelyTests": ["conftest.py", "test_a.py"], "namedAsTests": []}

class Start:
    def pytest_addoption(self, pluginmanager):
        pluginmanager.register(type("Recorder", (), {"ordinals": {}, "test_id": str})(), "twinrun-recorder")
        channel = types.SimpleNamespace(emit=lambda kind, data, id=None: notes.append(data))
        pluginmanager.register(Plugin({"root": os.getcwd(), "plugin": {**files, "lines": {}}}, channel))

class Installed:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self):
        yield
        __import__("shop").f9()

assert pytest.main(["-q"], plugins=[Start(), Installed()]) == 0
print(json.dumps(notes))
"""
TEST = """
import pytest, shop
def pytest_generate_tests(metafunc): shop.f1()
@pytest.fixture
def around():
    yield shop.f2()
    shop.f3()
@pytest.mark.skipif("shop.f4()")
def test_a(around): shop.f5()
"""


@pytest.mark.parametrize(
    ("hook", "outside_tests", "in_test"),
    [("pytest_collection_modifyitems", [6], []), ("pytest_runtest_logreport", [], [6])],
)
def test_calls_are_seen_wherever_pytest_runs_the_projects_code(
    tmp_path: Path, hook: str, outside_tests: list[int], in_test: list[int]
) -> None:
    (tmp_path / "shop.py").write_text("".join(f"def f{line}(): pass\n" for line in range(1, 10)))
    (tmp_path / "conftest.py").write_text(f"import shop\ndef {hook}(): shop.f6()")
    (tmp_path / "test_b.py").write_text("import shop\nshop.f7()")
    (tmp_path / "z").mkdir()
    (tmp_path / "z/conftest.py").write_text("import shop\nshop.f8()")
    (tmp_path / "z/test_c.py").write_text("")
    (tmp_path / "test_a.py").write_text(TEST)
    output = subprocess.check_output([sys.executable, "-B", "-c", TRACE], cwd=tmp_path, text=True)
    test, session = json.loads(output.splitlines()[-1])
    assert [line for _, line in session["called"]] == [1, *outside_tests, 7, 8]
    assert [line for _, line in test["called"]] == [2, 3, 4, 5, *in_test, 9]
    assert (test["forced"], test["outside"]) == (False, [])


def test_tracing_calls_no_mock_of_a_test(tmp_path: Path) -> None:
    (tmp_path / "shop.py").write_text("def f9(): open(__file__).close()")
    (tmp_path / "test_a.py").write_text(
        "import shop\n"
        "from unittest import mock\n"
        "def test_a():\n"
        "    with mock.patch('os.path.basename') as name, mock.patch('os.getcwd') as folder:\n"
        "        shop.f9()\n"
        "    assert name.mock_calls + folder.mock_calls == []\n"
    )
    output = subprocess.check_output([sys.executable, "-B", "-c", TRACE], cwd=tmp_path, text=True)
    assert json.loads(output.splitlines()[-1])[-1]["used"] == ["shop.py"]


def test_a_test_inherits_fixtures_until_the_wide_ones_of_earlier_tests_have_ended(tmp_path: Path) -> None:
    (tmp_path / "shop.py").write_text("def f9(): pass")
    (tmp_path / "test_a.py").write_text(
        "import pytest\n"
        "@pytest.fixture(scope='module')\n"
        "def wide(): yield\n"
        "def test_narrow(monkeypatch): pass\n"
        "def test_wide(wide): pass\n"
        "def test_after(): pass\n"
    )
    (tmp_path / "test_b.py").write_text("def test_in_the_next_module(): pass")
    output = subprocess.check_output([sys.executable, "-B", "-c", TRACE], cwd=tmp_path, text=True)
    *tests, _ = json.loads(output.splitlines()[-1])
    assert [test["inheritsFixtures"] for test in tests] == [False, False, True, False]


def test_calls_are_seen_around_a_test_that_has_no_fixtures(tmp_path: Path) -> None:
    (tmp_path / "shop.py").write_text("def f9(): pass\ndef start(): pass\ndef close(): pass")
    (tmp_path / "conftest.py").write_text("import shop\ndef pytest_runtest_call(item): item.addfinalizer(shop.close)")
    (tmp_path / "unit").mkdir()
    (tmp_path / "unit/__init__.py").write_text("import shop\ndef setup_module(): shop.start()")
    (tmp_path / "unit/test_b.py").write_text(
        "import pytest\n@pytest.mark.skip\ndef test_skipped(): pass\ndef test_bare(): pass\ndef test_next(): pass"
    )
    output = subprocess.check_output([sys.executable, "-B", "-c", TRACE], cwd=tmp_path, text=True)
    bare = json.loads(output.splitlines()[-1])[1]
    assert [line for _, line in bare["called"]] == [1, 2, 3]


def test_a_case_is_the_same_in_every_process() -> None:
    def digest(value: object) -> str:
        return case_digest(SimpleNamespace(callspec=SimpleNamespace(params={"x": value})))

    mocks = mock.Mock(), mock.Mock()
    # These two collide in a small set, so they stay in the order of their insertion.
    assert digest([set(iter([0, 8])), mocks[0]]) == digest([set(iter([8, 0])), mocks[1]])
    assert len({digest(value) for value in ({0, 8}, {0, 9}, [0, 8], [8, 0])}) == 4
