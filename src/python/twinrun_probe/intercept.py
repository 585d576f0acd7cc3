"""Tells a listener of each path and program that this process is about to use.

Audit hooks see what is opened and started. They do not see a test for a file, so those functions are replaced.
"""

from __future__ import annotations

import functools
import os
import pathlib
import re
import shlex
import shutil
import sys
import threading
from typing import Any, Callable, Iterator
from urllib.parse import unquote, urlsplit

from . import audit
from .channel import Plan
from .stand_ins import replace
from .unmocked import fsdecode, os_path

__tracebackhide__ = True

#: The audit events that name paths: how they use them, and how many of their arguments are paths.
PATH_EVENTS = {
    **dict.fromkeys(("os.chdir", "ctypes.dlopen"), ("read", 1)),
    **dict.fromkeys(("os.mkdir", "os.remove", "os.rmdir", "os.truncate", "os.chmod", "shutil.rmtree"), ("write", 1)),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink"), ("write", 2)),
}
EVENTS = {"open", "sqlite3.connect", *PATH_EVENTS, *audit.START_EVENTS}
#: PyPy raises no events for these functions of `os`.
UNAUDITED = {event[3:]: event for event in PATH_EVENTS if event.startswith("os.")}
UNAUDITED.update(replace="os.rename", unlink="os.remove", open="open", system="os.system")
FUNCTIONS = {
    "stat": "test",
    "lstat": "test",
    "access": "test",
    "readlink": "test",
    "listdir": "list",
    "scandir": "list",
}
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
SHELLS = ("sh", "bash", "dash", "zsh")
#: The word after one of these is a program too.
LAUNCHERS = {*"env command which type exec time timeout nice nohup xargs if then else do ! {".split(), *SHELLS}
NEVER_OUTSIDE = re.compile(r"/proc/(\d+|self|thread-self)/|/dev/(fd|pts)/.|.*/((site|dist)-packages|__pycache__)/")


class Interceptor:
    """A subclass says what to do with each. Only an OSError that it raises reaches the code that asked."""

    def __init__(self, plan: Plan) -> None:
        temp = os_path.realpath(os.environ.get("TMPDIR") or "/tmp")
        libraries = [entry for entry in sys.path if entry.startswith("/") and entry != "/"]
        own = [plan["root"], *plan["origins"], os_path.dirname(plan["folder"]), *libraries]
        # Without a temp folder for this run alone, only what tempfile and pytest make there is the run's.
        made = [""] if "TMPDIR" in plan["hidden"] else ["tmp", "pytest-of-"]
        self._own_paths = (*(f"{folder}/" for folder in own), *(f"{temp}/{start}" for start in made))
        self._above = {str(parent) for path in (*own, temp) for parent in pathlib.PurePath(path).parents}
        # The folders above a copy hold links to what lies above the original.
        around = re.match(re.escape(os_path.dirname(plan["folder"])) + r"/c/\d+/", plan["root"])
        self._root, self._around = plan["root"], around and around[0]
        self.project: str = plan["origins"][0] if around else plan["root"]
        self._state = threading.local()
        # Bound now, because tests replace them.
        self.stat, self.listdir, self._getcwd = os.stat, os.listdir, os.getcwd

    def on_path(self, path: str, use: str) -> None:
        """`use` is test, list, read, write, update (SQLite), or `pass` for a path that is handed to another program."""
        raise NotImplementedError

    def on_program(self, name: str, search: str | None, use: str) -> None:
        """`use` is test or start, or `pass` for one that a shell will start. `search` is its PATH."""
        raise NotImplementedError

    def install(self) -> None:
        def before(use: str) -> Callable[..., Any]:
            def call(real: Any, *args: Any, **options: Any) -> Any:
                if options.get("dir_fd") is None:
                    self.quietly(self._path, args[0] if args else options.get("path"), use)
                return real(*args, **options)

            return call

        def which(real: Any, cmd: Any, mode: int = os.F_OK | os.X_OK, path: Any = None) -> Any:
            try:
                self.quietly(self._program, cmd, path, "test")
            except OSError:
                return None
            return self.unobserved(real, cmd, mode, path)

        for name, use in FUNCTIONS.items():
            replace(os, name, before(use))
        replace(shutil, "which", which)
        for name, event in UNAUDITED.items() if sys.implementation.name != "cpython" else ():
            replace(os, name, functools.partial(self._announce, event))
        audit.listen(EVENTS, functools.partial(self.quietly, self._audit))

    def _announce(self, event: str, real: Any, *args: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None:
            self.quietly(self._audit, event, (*args[:1], None, *args[1:]) if event == "open" else args)
        return real(*args, **options)

    def unobserved(self, function: Callable[..., Any], *args: Any) -> Any:
        was_busy, self._state.busy = getattr(self._state, "busy", False), True
        try:
            return function(*args)
        finally:
            self._state.busy = was_busy

    def quietly(self, function: Callable[..., Any], *args: Any) -> None:
        if not getattr(self._state, "busy", False):
            try:
                self.unobserved(function, *args)
            except OSError:
                raise
            except Exception:
                # An argument that is no path, such as a mock: the real function will answer for that.
                pass

    def outside(self, given: Any) -> str | None:
        """The absolute path, unless it belongs to the project, the interpreter or the run."""
        path = fsdecode(given)
        try:
            path = os_path.normpath(path if path.startswith("/") else f"{self._getcwd()}/{path}")
        except OSError:
            return None
        if self._around and path.startswith(self._around):
            path = os_path.normpath(os_path.join(self.project, os_path.relpath(path, self._root)))
        is_own = f"{path}/".startswith(self._own_paths) or NEVER_OUTSIDE.match(f"{path}/")
        return None if is_own or len(path) > 1000 or "\0" in path else path

    def _path(self, given: Any, use: str) -> None:
        path = None if given is None or isinstance(given, int) else self.outside(given)
        if path and (use == "list" or path not in self._above):
            self.on_path(path, use)

    def _program(self, given: Any, search: Any, use: str) -> None:
        name: str | None = fsdecode(given)
        name = self.outside(name) if name and "/" in name else name
        if name and len(name) <= 1000:
            self.on_program(name, search and fsdecode(search), use)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            # With a mode, PyPy gives no flags.
            writes = set(args[1]) & set("wax+") if args[1] else args[2] & WRITING
            self._path(args[0], "write" if writes else "read")
        elif event == "sqlite3.connect":
            name = fsdecode(args[0])
            self._path(unquote(urlsplit(name).path) if name.startswith("file:") else name, "update")
        elif event in PATH_EVENTS:
            use, count = PATH_EVENTS[event]
            for path in args[:count]:
                self._path(path, use)
        else:
            self._command(event, args)

    def _command(self, event: str, args: tuple[Any, ...]) -> None:
        program, argv = ("/bin/sh", ["sh", "-c", args[0]]) if event == "os.system" else args[:2]
        env = None if event == "os.system" else args[-1]
        search = None if env is None else env.get("PATH", os.defpath)
        self._program(program, search, "start")
        words = [fsdecode(word) for word in ([argv] if isinstance(argv, (str, bytes)) else argv)]
        if os_path.basename(words[0]) in SHELLS and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
            words = [words[0], *shell_words(words[2])]
        for name in later_programs(words):
            self._program(name, search, "pass")
        for match in filter(None, (re.fullmatch(r"(?:[\w-]+=)?((?:\.\.)?/[^\n]+)", word) for word in words[1:200])):
            self._path(match[1], "pass")


def shell_words(line: str) -> list[str]:
    lexer = shlex.shlex(line[:10_000].replace("\n", " ; ").replace("`", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def later_programs(words: list[str]) -> Iterator[str]:
    """The words that stand where a shell, or a program such as `env`, expects a program."""
    has_shell = os_path.basename(words[0]) in SHELLS
    is_due = os_path.basename(words[0]) in LAUNCHERS
    for word in words[1:200]:
        if has_shell and re.fullmatch(r"[;&|(]+", word):
            is_due = True
        elif is_due and not re.match(r"-|\w+=|[\d.]+[smh]?$", word):
            is_due = os_path.basename(word) in LAUNCHERS
            if not is_due and re.fullmatch(r"[\w./+-]+", word):
                yield word
