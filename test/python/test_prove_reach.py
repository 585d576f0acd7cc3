"""The search for breaks that a test no longer notices."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

SEARCH = """
import json, os, types, pytest
from twinrun_prove.reach import Plugin

class Start:
    def pytest_addoption(self, pluginmanager):
        pluginmanager.register(type("Recorder", (), {"test_id": str})(), "twinrun-recorder")
        pluginmanager.register(self.plugin)

notes = {}
channel = types.SimpleNamespace(emit=lambda kind, id, data: notes.update({id: data}))
plan = {"source": ["shop.py"], "seconds": 60, "stillReached": [], "breaksEach": 9, "first": []}
for step in ("catch", "miss"):
    breaks = notes.get("test_a.py::test_five")
    Start.plugin = Plugin({"root": os.getcwd(), "plugin": {**plan, "step": step, "breaks": breaks}}, channel)
    assert pytest.main(["-q"], plugins=[Start()]) == 0
print(json.dumps(notes))
"""


def test_where_no_fork_survives_each_break_is_left_to_the_real_runs(tmp_path: Path) -> None:
    (tmp_path / "shop.py").write_text(
        "import os\nos.register_at_fork(after_in_child=lambda: os._exit(1))\ndef five():\n    return 5\n"
    )
    (tmp_path / "test_a.py").write_text("import shop\ndef test_five(): assert shop.five() == 5")
    output = subprocess.check_output([sys.executable, "-B", "-c", SEARCH], cwd=tmp_path, text=True)
    notes = json.loads(output.splitlines()[-1])
    caught, missed = notes["test_a.py::test_five"], notes[""]
    assert {(each["file"], each["name"], each["line"]) for each in caught} == {("shop.py", "five", 4)}
    assert missed == caught
