"""What the receipt script asks git. Without git or a repository, these stay unknown."""

from __future__ import annotations

import os
import re
from typing import Any

MAX_IGNORED = 200
LEFT_BY_TOOLS = (
    r"(^|/)(__pycache__|node_modules|htmlcov|[^/]*\.egg-info|[^/]*\.py[co]|\.DS_Store|\.coverage[^/]*"
    r"|\.(tox|nox|pixi|direnv|eggs|cache|hypothesis|twinrun|benchmarks|idea|vscode|\w+[_-]cache))(/|$)"
)


def commits(root: str) -> list[str]:
    """HEAD and, where GitHub made it by merging a pull request, the head of that."""
    head, _, subject = (ask_git(root, "log", "-1", "--no-show-signature", "--format=%H %s") or "").partition(" ")
    return [head, *re.findall(r"^Merge ([0-9a-f]{40,64}) into [0-9a-f]+$", subject)] if head else []


def ignored_files(root: str) -> dict[str, Any]:
    """The field, by name only and less caches and environments."""
    listing = ask_git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    listed = sorted(filter(None, (listing or "").split("\0")))
    marks = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
    kept = [
        path
        for path in listed
        if not re.search(LEFT_BY_TOOLS, path) and not any(os.path.exists(os.path.join(root, path, m)) for m in marks)
    ]
    # git also names a folder that is not ignored, if all in it is. That may be no more than a cache.
    holders = {path for path, after in zip(listed, listed[1:]) if path.endswith("/") and after.startswith(path)}
    kept = [path for path in kept if path not in holders]
    return {} if listing is None or len(kept) > MAX_IGNORED else {"ignored_file": kept}


def ask_git(root: str, *args: str) -> str | None:
    import subprocess

    try:
        done = subprocess.run(["git", *args], cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.SubprocessError):
        return None
    return None if done.returncode else done.stdout.decode("utf-8", "replace")
