"""Sees which functions start, in any thread, and when the process reaches for something outside itself."""

from __future__ import annotations

import sys
import threading
from types import CodeType
from typing import Any

OUTSIDE = {
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.exec"], "process"),
    **dict.fromkeys(["socket.connect", "socket.sendto", "http.client.send"], "socket"),
}
READS = {"open", "os.listdir", "os.scandir", "sqlite3.connect", "ctypes.dlopen"}
MACHINERY = ("<frozen importlib", "<twinrun", "/_pytest/", "/coverage/", "/linecache.py", "/tokenize.py")


class Activity:
    def __init__(self) -> None:
        # By identity: code objects from two files can be equal.
        self.codes: dict[int, CodeType] = {}
        self.outside: set[str] = set()
        self.paths: set[str] = set()

    def add(self, other: Activity) -> None:
        self.codes.update(other.codes.copy())
        self.outside |= other.outside
        self.paths |= other.paths


class Tracer:
    """Never uses `sys.settrace`, which belongs to coverage tools and debuggers."""

    def __init__(self) -> None:
        self.activity = Activity()
        self.monitoring: Any = vars(sys).get("monitoring", False)
        self.profile = self._on_profile
        free = [tool for tool in (4, 3) if self.monitoring and not self.monitoring.get_tool(tool)]
        if free:
            events = self.monitoring.events
            self.monitoring.use_tool_id(free[0], "twinrun")
            for event in (events.PY_START, events.PY_RESUME):
                self.monitoring.register_callback(free[0], event, self._on_start)
            self.monitoring.set_events(free[0], events.PY_START | events.PY_RESUME)
        else:
            self.monitoring = False
            threading.setprofile(self.profile)
            sys.setprofile(self.profile)
        sys.addaudithook(self._on_audit)

    def switch(self, activity: Activity) -> Activity:
        """Records into `activity` from now on, and returns the one before it."""
        before, self.activity = self.activity, activity
        if self.monitoring:
            self.monitoring.restart_events()
        elif sys.getprofile() is not self.profile:
            before.outside.add("untraced")
            sys.setprofile(self.profile)
        return before

    def _on_start(self, code: CodeType, offset: int) -> Any:
        self.activity.codes[id(code)] = code
        return self.monitoring.DISABLE

    def _on_profile(self, frame: Any, event: str, argument: Any) -> None:
        if event == "call":
            code = frame.f_code
            self.activity.codes[id(code)] = code

    def _on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in OUTSIDE:
            self.activity.outside.add(OUTSIDE[event])
        elif event in READS and (isinstance(arguments[0], str) or hasattr(arguments[0], "__fspath__")):
            caller = sys._getframe().f_back
            if caller and not any(part in caller.f_code.co_filename for part in MACHINERY):
                self.activity.paths.add(str(arguments[0]))
