"""Throwaway copies of a side's tree, for experiments that change files or the checkout's path."""

from __future__ import annotations

import json
import os
from contextlib import contextmanager
from typing import Iterator

from . import files
from .wire import Message, Refusal

SKIPPED = {
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    ".twinrun",
    ".twinrun-workspace",
}
MOST_BYTES = 2 << 30
MOST_NEIGHBOURS = 300
COPIES_KEPT = 2


class Copies:
    def __init__(self, root: str, scratch: str) -> None:
        self.root, self.scratch = root, scratch
        self._made: dict[str, tuple[str, str]] = {}
        self._count = 0

    def get(self, shape: Message) -> str:
        """The root of a copy of that shape. The last few are kept, as experiments alternate between two."""
        key = json.dumps(shape, sort_keys=True)
        made = self._made.pop(key, None) or self._make(shape)
        self._made[key] = made
        while len(self._made) > COPIES_KEPT:
            files.remove(self._made.pop(next(iter(self._made)))[0])
        return made[1]

    def _make(self, shape: Message) -> tuple[str, str]:
        self._count += 1
        top = os.path.join(self.scratch, str(self._count))
        ancestors: list[str] = []
        folder = os.path.dirname(self.root)
        while shape["parents"] and folder != "/":
            ancestors.insert(0, folder)
            folder = os.path.dirname(folder)
        names = ["_"] * len(ancestors) + [shape["name"]]
        if shape["marks"]:
            names[0] = f"a{shape['marks']}b" + ("" if ancestors else "/" + names[0])
        missing = shape["length"] - len(os.path.join(top, *names))
        padding = ["x" * min(100, missing - done - 1) for done in range(0, missing - 1, 101)]
        target = os.path.join(top, *padding, *names)
        os.makedirs(target)
        mirror = os.path.dirname(target)
        for ancestor in reversed(ancestors):
            self._link_neighbours(ancestor, mirror)
            mirror = os.path.dirname(mirror)
        self._bytes = 0
        self._copy("", target, {path.rstrip("/") for path in shape["hide"]})
        return top, target

    def _link_neighbours(self, ancestor: str, mirror: str) -> None:
        try:
            names = sorted(os.listdir(ancestor), key=lambda name: "." not in name)
        except OSError:
            return
        for name in names[:MOST_NEIGHBOURS]:
            path = os.path.join(ancestor, name)
            # A link that led back into the original tree would let a test change it.
            if not files.is_inside(self.root, path) and not os.path.lexists(os.path.join(mirror, name)):
                os.symlink(path, os.path.join(mirror, name))

    def _copy(self, folder: str, target: str, hidden: set[str]) -> None:
        import shutil

        for entry in os.scandir(os.path.join(self.root, folder)):
            path, copy = os.path.join(folder, entry.name), os.path.join(target, entry.name)
            if path in hidden or entry.name in SKIPPED or entry.path == self.scratch:
                continue
            if entry.is_symlink():
                link = os.readlink(entry.path)
                if files.is_inside(link, self.root):
                    link = os.path.relpath(link, os.path.dirname(entry.path))
                os.symlink(link, copy)
            elif entry.is_dir() and (entry.name == "node_modules" or files.is_environment(entry.path)):
                os.symlink(entry.path, copy)
            elif entry.is_dir() and os.access(entry.path, os.R_OK | os.X_OK):
                os.mkdir(copy)
                self._copy(path, copy, hidden)
            # A `.git` file points at the original repository.
            elif entry.is_file() and entry.name != ".git" and os.access(entry.path, os.R_OK):
                self._bytes += entry.stat().st_size
                if self._bytes > MOST_BYTES:
                    raise Refusal("copy-too-large", self.root)
                shutil.copy2(entry.path, copy)


@contextmanager
def patched(root: str, patch: dict[str, str]) -> Iterator[None]:
    """Replaces files of a copy for the length of one run."""
    moved = []
    try:
        for relative, text in patch.items():
            path = os.path.join(root, relative)
            if not files.is_inside(os.path.realpath(os.path.dirname(path)), root):
                raise Refusal("workspace-failed", f"{relative} lies outside the copy")
            os.rename(path, path + ".twinrun-original")
            moved.append(path)
            files.write_text(path, text)
            os.chmod(path, os.stat(path + ".twinrun-original").st_mode)
            files.drop_bytecode(path)
        yield
    finally:
        for path in moved:
            os.replace(path + ".twinrun-original", path)
            files.drop_bytecode(path)
