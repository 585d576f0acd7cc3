"""File operations that never follow a link and that cope with what tests leave behind."""

from __future__ import annotations

import os
import stat
from typing import Iterator

#: What tools keep for themselves. No walk enters these, and they outlast a run.
TOOL_FOLDERS = {
    *("__pycache__", ".mypy_cache", ".ruff_cache", ".twinrun", ".twinrun-workspace"),
    *(".tox", ".nox", ".venv", ".pixi", "node_modules"),
}


def walk(root: str, folder: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each path below `root`, a folder before what it holds. Environments are not entered."""
    try:
        entries = list(os.scandir(os.path.join(root, folder)))
    except OSError:
        return
    if folder and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
        return
    for entry in entries:
        yield folder + entry.name, entry
        if entry.name not in TOOL_FOLDERS and entry.is_dir(follow_symlinks=False):
            yield from walk(root, f"{folder}{entry.name}/")


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def signature(path: str) -> list[int] | None:
    """Changes with any write, since a ctime cannot be put back. A folder has only its mode."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return [status.st_mode] if stat.S_ISDIR(status.st_mode) else [status.st_size, status.st_ctime_ns, status.st_ino]


def sha256(path: str) -> str | None:
    """Of a file's content or a link's target. None for anything else."""
    import hashlib

    try:
        if os.path.islink(path):
            return hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()
        if not os.path.isfile(path):
            return None
        digest = hashlib.sha256()
        with open(path, "rb") as file:
            for part in iter(lambda: file.read(1 << 20), b""):
                digest.update(part)
        return digest.hexdigest()
    except OSError:
        return None


def remove(path: str) -> None:
    """Removes a file, a link or a whole folder, read-only ones included."""
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return
    if not stat.S_ISDIR(mode):
        os.unlink(path)
        return
    if mode & 0o700 != 0o700:
        os.chmod(path, 0o700)
    for name in os.listdir(path):
        remove(os.path.join(path, name))
    os.rmdir(path)


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def is_environment(path: str) -> bool:
    return any(os.path.exists(os.path.join(path, sign)) for sign in ("pyvenv.cfg", "conda-meta"))


def is_inside(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def drop_bytecode(path: str) -> None:
    """Python trusts bytecode whose source has the same size and the same second of mtime."""
    folder, name = os.path.split(path)
    cache = os.path.join(folder, "__pycache__")
    if name.endswith(".py") and is_folder(cache):
        for cached in os.listdir(cache):
            if cached.startswith(name[:-2]):
                remove(os.path.join(cache, cached))


def read_text(path: str, most: int = -1) -> str:
    """Nothing, if it cannot be read."""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read(most)
    except OSError:
        return ""


def write_text(path: str, text: str) -> None:
    with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        file.write(text)


def extra_files(root: str, known: list[str], most: int = 2000) -> list[str]:
    """What `root` holds beyond the `known` paths. A folder with none of them is listed whole, as `name/`."""
    folders = {""}
    for path in known:
        folder = path.rpartition("/")[0]
        while folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    expected = folders.union(known)
    extra = []
    for folder in folders:
        if not is_folder(os.path.join(root, folder)):
            continue
        for entry in os.scandir(os.path.join(root, folder)):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if path not in expected and not is_environment(entry.path):
                extra.append(path + "/" if entry.is_dir(follow_symlinks=False) else path)
    return sorted(extra)[:most]


def content_digest(root: str, path: str, most_files: int = 500, most_bytes: int = 4 << 20) -> str:
    """Of a file, or of a folder written as `name/`. Large files, and all but the first few, count by their size.

    The digest then starts with `size:`, since an equal one proves nothing.
    """
    import hashlib

    inside = (name for name, entry in walk(root, path) if entry.is_file()) if path.endswith("/") else [path]
    parts = []
    for index, name in enumerate(sorted(inside)):
        full = os.path.realpath(os.path.join(root, name))
        size = (signature(full) or [0])[0]
        parts.append((name, (sha256(full) if index < most_files and size <= most_bytes else None) or size))
    is_read = all(isinstance(content, str) for _, content in parts)
    return ("" if is_read else "size:") + hashlib.sha256(ascii(parts).encode()).hexdigest()


def make_folders(root: str, folders: list[str]) -> list[str]:
    """Returns those that were not there, and the new ones above them."""
    made = []
    for folder in folders:
        names = folder.strip("/").split("/")
        for path in ("/".join(names[: depth + 1]) for depth in range(len(names))):
            if not os.path.lexists(os.path.join(root, path)):
                os.mkdir(os.path.join(root, path))
                made.append(path)
    return made
