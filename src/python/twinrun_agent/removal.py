"""Removes from a workspace what twinrun sent or made there. What anyone else made, or has changed since, stays."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Iterable

from . import files

#: What Python and pytest make again by themselves.
CACHES = {"__pycache__", ".pytest_cache"}


def remove_unchanged(root: str, signatures: dict[str, list[int] | None], environments: bool = False) -> None:
    """A folder goes only once it is empty. With `environments`, those and the folders of tools go whole."""
    for relative in sorted(signatures, reverse=True):
        path = os.path.join(root, relative)
        folder, name = os.path.split(path)
        if os.path.realpath(folder) != folder or files.signature(path) != signatures[relative]:
            continue
        goes_whole = environments and (name in files.TOOL_FOLDERS or files.is_environment(path))
        with suppress(OSError):
            if goes_whole or not files.is_folder(path):
                files.remove(path)
                files.drop_bytecode(path)
            else:
                files.remove(os.path.join(path, "__pycache__"))
                os.rmdir(path)


def remove_synced(root: str, relative: str) -> None:
    """Removes a file that was sent, and the folders that this empties."""
    path = os.path.join(root, relative)
    folder = os.path.dirname(path)
    if os.path.realpath(folder) != folder or files.is_folder(path):
        return
    files.remove(path)
    files.drop_bytecode(path)
    # An emptied package would still import, as a namespace package.
    while folder != root and files.is_folder(folder) and set(os.listdir(folder)) <= {"__pycache__"}:
        files.remove(folder)
        folder = os.path.dirname(folder)


def remove_caches(root: str, beside: Iterable[str]) -> None:
    for folder in {"", *map(os.path.dirname, beside)}:
        for path in (os.path.join(root, folder, name) for name in CACHES):
            if os.path.realpath(path) == path:
                files.remove(path)


def is_cache(path: str) -> bool:
    return not CACHES.isdisjoint(path.split("/"))
