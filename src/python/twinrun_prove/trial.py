"""The plugin of a run with broken code: notes each test that failed while it was importing a module."""

from __future__ import annotations

import traceback
from typing import Any


class Plugin:
    def __init__(self, plan: dict[str, Any], channel: Any) -> None:
        self.channel, self.root = channel, plan["root"] + "/"

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if not call.excinfo:
            return
        codes = [frame.f_code for frame, _ in traceback.walk_tb(call.excinfo.tb)]
        if any(code.co_name == "<module>" and code.co_filename.startswith(self.root) for code in codes):
            recorder = item.config.pluginmanager.get_plugin("twinrun-recorder")
            self.channel.emit("note", id=recorder.test_id(item.nodeid), data=recorder.ordinals.get(item, 0))
