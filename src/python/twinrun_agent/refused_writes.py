"""Tells which writes Landlock will refuse. Landlock itself tells nobody, and a test may swallow the error."""

from __future__ import annotations

import os
import re
import socket
import struct
from typing import Iterator, Sequence

from . import files
from .held_calls import HeldCall

AT_FDCWD = 2**32 - 100
#: The arguments that name what a call changes: each is a path, after the folder that it starts from if there is one.
TARGETS: dict[str, Sequence[tuple[int | None, int]]] = {
    **dict.fromkeys(["open", "creat", "truncate", "mkdir", "mknod", "rmdir", "unlink"], [(None, 0)]),
    **dict.fromkeys(["openat", "mkdirat", "mknodat", "unlinkat"], [(0, 1)]),
    **dict.fromkeys(["link", "symlink"], [(None, 1)]),
    **dict.fromkeys(["renameat", "renameat2"], [(0, 1), (2, 3)]),
    "rename": [(None, 0), (None, 1)],
    "linkat": [(2, 3)],
    "symlinkat": [(1, 2)],
}
FOLLOWS_LINKS = ("open", "openat", "creat", "truncate")
#: No test depends on bytecode, and the others are the process's own streams and settings.
ROUTINE = re.compile(r"/__pycache__(/|$)|^/proc/(self|thread-self|\d+)/|^/dev/(fd/|std)")


def refused_path(held: HeldCall, allowed: list[str]) -> str | None:
    """A path outside `allowed` that the call would change if there were no sandbox."""
    for given in paths_in(held):
        folder, name = os.path.split(given.rstrip("/"))
        path = os.path.realpath(given) if held.name in FOLLOWS_LINKS else os.path.join(os.path.realpath(folder), name)
        if ROUTINE.search(given) or ROUTINE.search(path) or any(files.is_inside(path, each) for each in allowed):
            continue
        is_there = os.path.lexists(path)
        fails_anyway = (
            is_there if held.name.startswith("mk") else not is_there and held.name.startswith(("unlink", "rm"))
        )
        changed = path if is_there and held.name in FOLLOWS_LINKS else os.path.dirname(path)
        if not fails_anyway and os.access(changed, os.W_OK):
            return path
    return None


def paths_in(held: HeldCall) -> Iterator[str]:
    def absolute(raw: bytes, folder: int = AT_FDCWD) -> str:
        path = os.fsdecode(raw.partition(b"\0")[0])
        start = "cwd" if folder == AT_FDCWD else f"fd/{folder}"
        return path if path.startswith("/") else os.path.join(os.readlink(f"/proc/{held.pid}/{start}"), path)

    if held.name == "bind":
        raw = held.read(held.args[1], min(held.args[2] & 0xFFFFFFFF, 128))
        if struct.unpack_from("H", raw)[0] == socket.AF_UNIX and raw[2:3].strip(b"\0"):
            yield absolute(raw[2:])
    for folder, path in TARGETS.get(held.name, []):
        yield absolute(held.read(held.args[path], 4096), AT_FDCWD if folder is None else held.args[folder] & 0xFFFFFFFF)
