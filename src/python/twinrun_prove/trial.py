"""The plugin of a run with broken code: guards the checkout, and notes each test that failed on an import."""

from __future__ import annotations

import os
import re
import sys
import traceback
from typing import Any

#: Audit events that change a file, each with the positions of its paths.
CHANGES: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(
        ["open", "sqlite3.connect", "os.remove", "os.rmdir", "os.chmod", "os.truncate", "shutil.rmtree"], (0,)
    ),
    **{"os.rename": (0, 1), "os.link": (1,), "os.symlink": (1,)},
}
WRITING = os.O_WRONLY | os.O_RDWR


class Plugin:
    def __init__(self, plan: dict[str, Any], channel: Any) -> None:
        self.channel, self.root = channel, plan["root"] + "/"
        self.one_failure_is_enough = plan["plugin"].get("oneFailureIsEnough")
        self.origins = tuple(origin + "/" for origin in plan["origins"])
        self.scratch = os.path.dirname(plan["folder"]) + "/"
        # The agent has done this for the variables that it knows, but a wrapper may have set more.
        into = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, plan['origins']))})(?![\w.-])")
        for name, value in os.environ.items():
            if sys.prefix not in value and self.scratch not in value:
                os.environ[name] = into.sub(lambda _: str(plan["root"]), value)
        sys.addaudithook(self._guard)

    def _guard(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Variables and options lead into the copy already. This is for a path that the code itself holds."""
        if event not in CHANGES or (event == "open" and not arguments[2] & WRITING):
            return
        for given in (arguments[position] for position in CHANGES[event]):
            path = "" if isinstance(given, int) else os.path.realpath(re.sub("^file:", "", os.fsdecode(given))) + "/"
            if path.startswith(self.origins) and not path.startswith(self.scratch):
                raise PermissionError(f"twinrun keeps broken code from changing {path[:-1]}")

    def pytest_sessionstart(self, session: Any) -> None:
        if self.one_failure_is_enough:
            session.config.option.maxfail = 1

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if not call.excinfo:
            return
        codes = [frame.f_code for frame, _ in traceback.walk_tb(call.excinfo.tb)]
        if any(code.co_name == "<module>" and code.co_filename.startswith(self.root) for code in codes):
            recorder = item.config.pluginmanager.get_plugin("twinrun-recorder")
            self.channel.emit("note", id=recorder.test_id(item.nodeid), data=recorder.ordinals.get(item, 0))
