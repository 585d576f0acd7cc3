"""Throwaway stand-ins for HOME and for folders on PATH, which lack some of what the real ones hold."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

MOST_ENTRIES, MOST_NEIGHBOURS = 500, 300
LARGEST_COPIED = 1 << 20


def path_without(search: str, programs: list[str], folder: str) -> str:
    entries = search.split(":")
    for index, entry in enumerate(entries):
        if entry.startswith("/") and any(os.path.lexists(f"{entry}/{name}") for name in programs):
            # A program may look for its files beside its own folder, as Python does for pyvenv.cfg.
            parent, own = os.path.split(os.path.normpath(entry))
            neighbours = [name for name in names_in(parent)[:MOST_NEIGHBOURS] if name != own]
            link(parent, f"{folder}/{index}", neighbours)
            entries[index] = f"{folder}/{index}/{own}"
            link(entry, entries[index], [name for name in names_in(entry) if name not in programs])
    return ":".join(entries)


def mirror_home(real: str, mirror: str, hidden: list[str]) -> None:
    """Small files are copied, so that writes to them stay in the mirror. Folders can be huge, and are linked."""
    os.makedirs(mirror, exist_ok=True)
    for name in set(names_in(real)) - set(hidden):
        source, target = f"{real}/{name}", f"{mirror}/{name}"
        inside = [path[len(name) + 1 :] for path in hidden if path.startswith(name + "/")]
        if inside and os.path.isdir(source):
            mirror_home(source, target, inside)
        elif os.path.isfile(source) and os.path.getsize(source) <= LARGEST_COPIED and os.access(source, os.R_OK):
            shutil.copy2(source, target)
        else:
            os.symlink(source, target)


def entries_of(home: str, folder: str) -> list[str]:
    """Settings first, since their names start with a dot."""
    return sorted(names_in(os.path.join(home, folder)), key=lambda name: not name.startswith("."))[:MOST_ENTRIES]


def link(source: str, target: str, names: list[str]) -> None:
    os.makedirs(target, exist_ok=True)
    for name in names:
        os.symlink(os.path.join(source, name), f"{target}/{name}")


def names_in(folder: str) -> list[str]:
    with suppress(OSError):
        return sorted(os.listdir(folder))
    return []
