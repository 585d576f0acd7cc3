"""Notes what the pytest process is about to write in the checkout, so that --watch does not take that for a save.

Each note ends in a NUL. It starts with "w" for a path that is written, and with "o" for one that is opened so that it
could be, and may only be read. A folder's ends in a slash and covers all below it. An empty one says that another
program was started, whose writes cannot be seen.
"""

from __future__ import annotations

import sys
from os import F_OK, O_APPEND, O_CREAT, O_RDWR, O_TRUNC, O_WRONLY, access, close, fsdecode, getcwd, write
from os import open as open_file
from posixpath import join, normpath
from typing import Any

#: For each audit event, the places among its arguments of a path that it changes, and of that path's `dir_fd`.
PATHS: dict[str, list[tuple[int, int | None]]] = {
    "open": [(0, None)],
    "os.remove": [(0, 1)],
    "os.rename": [(0, 2), (1, 3)],
    "os.link": [(1, 3)],
    "os.symlink": [(1, 2)],
    "os.chmod": [(0, 2)],
    "os.utime": [(0, 3)],
    "os.truncate": [(0, None)],
    "shutil.rmtree": [(0, 1)],
    "sqlite3.connect": [(0, None)],
}
MOVE_FOLDERS = ("os.rename", "shutil.rmtree")
KEEP_CONTENT = ("os.chmod", "os.utime")
SQLITE_FILES = ("", "-journal", "-wal", "-shm")
STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty")
WATCHED = frozenset([*PATHS, *STARTS])


class Plugin:
    def __init__(self, plan: dict[str, Any], channel: object) -> None:
        self._root, self._file = plan["root"].rstrip("/") + "/", plan["plugin"]["file"]
        self._noted: set[str] = set()

        def hook(event: str, args: tuple[Any, ...]) -> None:
            if event in WATCHED:
                try:
                    self._see(event, args)
                except Exception:
                    # It would be raised in the test.
                    pass

        sys.addaudithook(hook)

    def _see(self, event: str, args: tuple[Any, ...]) -> None:
        if event in STARTS:
            self._note("")
            return
        if event == "open" and (not args[2] & (O_WRONLY | O_RDWR) or args[0] == self._file):
            return
        for place, folder in PATHS[event]:
            if isinstance(args[place], int) or (folder and args[folder:] and args[folder] not in (None, -1)):
                continue
            name = fsdecode(args[place])
            if event == "sqlite3.connect":
                for each in sqlite_files(name):
                    self._note_path(each, creates=True)
            elif event == "open":
                self._note_path(name, writes=bool(args[2] & O_TRUNC), creates=bool(args[2] & O_CREAT))
            else:
                self._note_path(name, writes=event not in KEEP_CONTENT, end="/" if event in MOVE_FOLDERS else "")

    def _note_path(self, name: str, writes: bool = False, creates: bool = False, end: str = "") -> None:
        path = normpath(join(getcwd(), name))
        if path.startswith(self._root) and "/__pycache__/" not in path:
            is_written = writes or (creates and not access(path, F_OK))
            self._note(("w" if is_written else "o") + path[len(self._root) :] + end)

    def _note(self, text: str) -> None:
        if text in self._noted:
            return
        self._noted.add(text)
        # A descriptor that stayed open would be one more than the tests have without --watch.
        descriptor = open_file(self._file, O_WRONLY | O_APPEND | O_CREAT, 0o600)
        try:
            write(descriptor, text.encode("utf-8", "surrogateescape") + b"\0")
        finally:
            close(descriptor)


def sqlite_files(name: str) -> list[str]:
    """Even a reader makes the files beside a database that has a write-ahead log."""
    is_read_only = False
    if name.startswith("file:"):
        from urllib.parse import unquote, urlsplit

        uri = urlsplit(name)
        name, is_read_only = unquote(uri.path), "mode=ro" in uri.query.split("&")
    return [name + end for end in SQLITE_FILES if end or not is_read_only]
