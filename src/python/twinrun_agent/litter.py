"""What tests create in a workspace. It is noted when the agent leaves, so that the next command starts without it."""

from __future__ import annotations

import json
import os

from . import files
from .workspace import Workspace


class Litter:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.record = os.path.join(workspace.folder, "litter.json")
        # What the workspace holds beyond the tree, if that is known. None of it is the tests' doing.
        self.before: list[str] | None = None
        self.watching = False

    def watch(self) -> None:
        """Called before each run."""
        if self.before is None:
            self.before = files.extra_files(self.workspace.root, self.workspace.paths())
        self.watching = True

    def note(self) -> None:
        if not self.watching or self.before is None:
            return
        now = files.extra_files(self.workspace.root, self.workspace.paths(), since=self.workspace.claimed)
        files.write_text(self.record, json.dumps(sorted(set(now) - set(self.before))))

    def noted(self) -> list[str]:
        """Without those that someone has touched since, which are no longer the tests' alone."""
        try:
            with open(self.record, encoding="utf-8") as file:
                paths, when = json.load(file), os.fstat(file.fileno()).st_ctime_ns
        except (OSError, ValueError):
            return []
        return [path for path in paths if self._unchanged(os.path.join(self.workspace.root, path).rstrip("/"), when)]

    def sweep(self, paths: list[str]) -> None:
        for path in paths:
            path = os.path.join(self.workspace.root, path).rstrip("/")
            folder = os.path.dirname(path)
            if os.path.realpath(folder) == folder and os.access(folder, os.W_OK):
                files.remove(path)
                files.drop_bytecode(path)
        files.remove(self.record)
        self.before = None

    def _unchanged(self, path: str, when: int) -> bool:
        try:
            names = os.listdir(path) if files.is_folder(path) and os.access(path, os.R_OK | os.X_OK) else []
            own = os.lstat(path).st_ctime_ns <= when
        except OSError:
            return False
        return own and all(self._unchanged(os.path.join(path, name), when) for name in names)
