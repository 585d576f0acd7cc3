"""Sees which functions start and which changed lines run, in any thread, and what the process reaches for."""

from __future__ import annotations

import dis
import os
import sys
import threading
from types import CodeType
from typing import Any, Dict

from twinrun_probe import audit, children
from twinrun_probe.unmocked import fsdecode, os_path

from .layout import Layout

OUTSIDE = {
    **dict.fromkeys([*audit.START_EVENTS, "os.fork", "os.forkpty"], "process"),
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
        self.lines: set[tuple[str, int]] = set()
        #: The changed files that were opened with no production code at work.
        self.read: set[str] = set()

    def add(self, other: Activity) -> None:
        self.codes.update(other.codes.copy())
        self.outside |= other.outside
        self.paths |= other.paths
        self.lines |= other.lines
        self.read |= other.read


class FilesThatMatter(Dict[str, bool]):
    """Whether calls in a file are recorded. Most calls are in others, and looking that up must call no function."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def __missing__(self, path: str) -> bool:
        return self.setdefault(path, bool(self.layout.relative(path)) or "/multiprocessing/" in path)


class Tracer:
    """`sys.settrace` belongs to coverage tools and debuggers. It is borrowed only while it is free, before 3.12."""

    def __init__(self, layout: Layout, changed: set[str], lines: dict[str, list[int]]) -> None:
        self.layout, self.changed, self.lines = layout, changed, lines
        self.changed_names = set(map(os_path.basename, changed))
        self.watched: dict[int, tuple[CodeType, set[tuple[str, int]]]] = {}
        self.activity = Activity()
        #: The changed files that were opened with production code at work.
        self.used: set[str] = set()
        self.monitoring: Any = vars(sys).get("monitoring", False)
        self.profile = self._on_profile
        self.is_paused = False
        self.matters = FilesThatMatter(layout)
        free = [tool for tool in (4, 3) if self.monitoring and not self.monitoring.get_tool(tool)]
        if free:
            events = self.monitoring.events
            self.monitoring.use_tool_id(free[0], "twinrun")
            for event in (events.PY_START, events.PY_RESUME):
                self.monitoring.register_callback(free[0], event, self._on_start)
            self.tool = free[0]
            self.monitoring.register_callback(free[0], events.LINE, self._on_line)
            self.monitoring.set_events(free[0], events.PY_START | events.PY_RESUME)
        else:
            self.monitoring = False
            threading.setprofile(self.profile)
            sys.setprofile(self.profile)
        audit.listen(OUTSIDE, lambda event, _: self.activity.outside.add(OUTSIDE[event]))
        audit.listen(READS, self._on_open)
        audit.listen(["subprocess.Popen"], self._on_popen)
        audit.listen(["os.system"], lambda event, line: self._on_popen(event, (None, line[0], None, None)))

    def switch(self, activity: Activity) -> Activity:
        """Records into `activity` from now on, and returns the one before it."""
        before, self.activity = self.activity, activity
        if self.monitoring:
            self.monitoring.restart_events()
        elif sys.getprofile() is not self._due():
            before.outside.add("untraced")
            sys.setprofile(self._due())
        if sys.gettrace() is no_trace:
            sys.settrace(None)
        return before

    def pause(self, is_paused: bool) -> bool:
        """Takes the profiler off this thread or puts it back, and tells how it was. It leaves any other alone."""
        if self.monitoring:
            return False
        before, is_ours = self.is_paused, sys.getprofile() is self._due()
        self.is_paused = is_paused
        if is_ours:
            sys.setprofile(self._due())
        else:
            self.activity.outside.add("untraced")
        return before

    def _due(self) -> Any:
        return None if self.is_paused else self.profile

    def _watched_lines(self, code: CodeType) -> set[tuple[str, int]]:
        if id(code) not in self.watched:
            file = self.layout.relative(code.co_filename) or ""
            own = {line for _, line in dis.findlinestarts(code)} if file in self.lines else set()
            self.watched[id(code)] = code, {(file, line) for line in self.lines.get(file, ()) if line in own}
        return self.watched[id(code)][1]

    def _on_start(self, code: CodeType, offset: int) -> Any:
        if not self.matters[code.co_filename]:
            return self.monitoring.DISABLE
        self.activity.codes[id(code)] = code
        if id(code) not in self.watched and self._watched_lines(code):
            self.monitoring.set_local_events(self.tool, code, self.monitoring.events.LINE)
        return self.monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> Any:
        self.activity.lines.update(place for place in self._watched_lines(code) if place[1] == line)
        return self.monitoring and self.monitoring.DISABLE

    def _on_trace(self, frame: Any, event: str, argument: Any) -> Any:
        if event == "line":
            self._on_line(frame.f_code, frame.f_lineno)
        return self._on_trace

    def _on_profile(self, frame: Any, event: str, argument: Any) -> None:
        if event == "call":
            code = frame.f_code
            if not self.matters[code.co_filename]:
                return
            self.activity.codes[id(code)] = code
            known = self.watched.get(id(code))
            lines = known[1] if known else self._watched_lines(code)
            if lines and not lines <= self.activity.lines:
                self._follow(frame, lines)

    def _follow(self, frame: Any, lines: set[tuple[str, int]]) -> None:
        if sys.gettrace() in (None, no_trace):
            sys.settrace(no_trace)
            frame.f_trace = self._on_trace
        else:
            self.activity.lines |= lines

    def _on_popen(self, event: str, arguments: tuple[Any, ...]) -> None:
        """PYTHONPATH is what points an editable install at the copy."""
        program, env = fsdecode(arguments[0] or ""), arguments[3]
        if "PYTHONPATH" in os.environ and children.escapes_redirect(arguments[1]):
            self.activity.outside.add("isolated")
        if env is not None and "PYTHONPATH" in os.environ and "PYTHONPATH" not in env:
            is_installed = os_path.isfile(os_path.join(sys.prefix, "bin", os_path.basename(program)))
            if "python" in os_path.basename(program) or (is_installed and sys.prefix != sys.base_prefix):
                self.activity.outside.add("isolated")

    def _on_open(self, event: str, arguments: tuple[Any, ...]) -> None:
        is_path = isinstance(arguments[0], str) or hasattr(arguments[0], "__fspath__")
        # The frame between is that of the audit hook.
        caller = sys._getframe(1).f_back
        if is_path and caller and not any(part in caller.f_code.co_filename for part in MACHINERY):
            path = str(arguments[0])
            self.activity.paths.add(path)
            if os_path.basename(path) in self.changed_names:
                self._on_read(os_path.abspath(path), caller)

    def _on_read(self, path: str, frame: Any) -> None:
        files = []
        while frame:
            files.append(frame.f_code.co_filename)
            frame = frame.f_back
        own = list(filter(None, map(self.layout.relative, files)))
        into = self.used if any(map(self.layout.may_be_production, own)) else self.activity.read
        # A library may read source for its own ends, as Hypothesis does to find constants.
        opener = next((file for file in files if "-packages/" in file or self.layout.relative(file)), "")
        if path.endswith(".py") and not self.layout.relative(opener):
            return
        into.update(self.changed.intersection([self.layout.relative(path)]))


def no_trace(frame: Any, event: str, argument: Any) -> None:
    """Python reports a frame's lines only while some trace function is set."""
