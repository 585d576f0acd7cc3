"""What a command made in a tree, from a listing before it and one after."""

from __future__ import annotations

import os
import re
from contextlib import contextmanager, suppress
from typing import Iterator

from . import files
from .removal import is_cache
from .workspace import Workspace

PYTESTS_OWN = re.compile(r"(^|/)\.pytest_cache(/[^/]*|/v/cache(/.*)?)?$")


@contextmanager
def noting_what_is_made(root: str, workspace: Workspace | None, started: str = "") -> Iterator[list[str]]:
    """Gives a list to which it adds, at the end, what tests created since the file `started` was made.

    A workspace records those as `leftovers`, which the next run removes, and all that is new as `made`, for `clean`.
    """
    before = {path: entry.inode() for path, entry in files.walk(root)}
    known = workspace.state.get("made", {}) if workspace else {}
    intact = [path for path, signature in known.items() if files.signature(f"{root}/{path}") == signature]
    by_tests: list[str] = []
    try:
        yield by_tests
    finally:
        # A file that was only renamed is still its owner's.
        inodes = set(before.values())
        new = [path for path, entry in files.walk(root) if path not in before and entry.inode() not in inodes]
        by_tests += created_since(root, new, started)
        # Noting caches would cost most runs a write of the record.
        made = signatures(root, [path for path in [*intact, *new] if not is_cache(path)])
        if workspace and (by_tests or made != known):
            workspace.state.update(
                made=made, leftovers={**workspace.state.get("leftovers", {}), **signatures(root, by_tests)}
            )
            workspace.save()


def created_since(root: str, new: list[str], started: str) -> list[str]:
    """Leaves out what a wrapper built before pytest started, the folders of tools, and what pytest keeps for --lf."""
    created = []
    for path in new:
        if os.path.basename(path) not in files.TOOL_FOLDERS and not PYTESTS_OWN.search(path):
            with suppress(OSError):
                if os.lstat(f"{root}/{path}").st_ctime_ns >= os.lstat(started).st_ctime_ns:
                    created.append(path)
    return created


def signatures(root: str, paths: list[str]) -> dict[str, list[int] | None]:
    return {path: files.signature(f"{root}/{path}") for path in paths}
