"""File operations that never follow a link and that cope with what tests leave behind."""

from __future__ import annotations

import os
import stat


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


def write_text(path: str, text: str) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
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
