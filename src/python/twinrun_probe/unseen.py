"""Notes where a run goes beyond the Python code of its own process, which is all that some experiments reach."""

from __future__ import annotations

import mmap
import os
import re
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

from . import audit
from .unmocked import fsdecode

MAX_NAMES = 20
#: To read the clock or list a folder, a compiled module needs one of these functions, or another library.
WAYS_OUT = (
    rb"time(?:64)?\0|gettimeofday|timespec_get|system_clock|readdir|scandir|syscall|dlopen"
    rb"|[\0/]lib(?!(?:c|m|dl|rt|pthread|gcc_s|System)\.|python)[\w+.-]+\.(?:so|dylib)"
)
#: multiprocessing starts these processes without an audit event.
SPAWNERS = ("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver")


class Unseen:
    """Nothing is forgotten between tests, since one may use a connection or a process that an earlier one left."""

    def __init__(self) -> None:
        self._programs: set[str] = set()
        self._compiled: set[str] = set()
        self._checked: set[str] = set()
        # Bound now, because tests replace it.
        self._open = open

    def install(self) -> None:
        audit.listen(audit.START_EVENTS, self._start)
        audit.listen(["os.fork", "os.forkpty"], lambda *_: self._programs.add("a forked process"))
        audit.listen(["socket.connect"], lambda *_: self._programs.add("a server"))
        audit.listen(["sqlite3.connect"], lambda *_: self._compiled.add("SQLite"))
        audit.listen(["ctypes.dlsym"], lambda *_: self._compiled.add("ctypes"))

    def _start(self, event: str, args: tuple[Any, ...]) -> None:
        is_named = event != "os.system" and isinstance(args[0], (str, bytes, os.PathLike))
        self._programs.add(fsdecode(args[0])[:1000] if is_named else "a shell")

    def summary(self) -> dict[str, list[str]]:
        if any(name in sys.modules for name in SPAWNERS):
            self._programs.add("multiprocessing")
        # One is enough to know, and reading them all would take long.
        for name in [] if self._compiled else sorted(set(sys.modules) - self._checked):
            self._checked.add(name)
            if self._has_way_out(sys.modules.get(name)):
                self._compiled.add(name.partition(".")[0])
                break
        return {"programs": sorted(self._programs)[:MAX_NAMES], "compiled": sorted(self._compiled)}

    def _has_way_out(self, module: object) -> bool:
        # Asking a lazy module for an attribute would import it.
        path = vars(module).get("__file__") if type(module) is type(sys) else None
        if type(path) is not str or not path.endswith(tuple(EXTENSION_SUFFIXES)) or "/lib-dynload/" in path:
            return False
        try:
            with self._open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return bool(re.search(WAYS_OUT, content))
        except (OSError, ValueError):
            return True
