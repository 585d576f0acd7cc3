"""twinrun's folders in the temp folder. Each is locked while in use, so that those of a killed agent can be told."""

from __future__ import annotations

import fcntl
import os
import re
from contextlib import contextmanager, nullcontext, suppress
from typing import Iterator

from . import files

NAME = re.compile(r"twinrun-[0-9a-f]{8}")
LOCK = "in-use"


def make(env: dict[str, str]) -> tuple[str, int]:
    """Gives the folder and its lock."""
    for parent in temp_folders(env):
        path = os.path.join(parent, "twinrun-" + os.urandom(4).hex())
        try:
            os.mkdir(path, 0o700)
        except OSError as error:
            failure = error
        else:
            return path, lock_of(path)
    raise failure


def lock_of(folder: str) -> int:
    """The file gets its name once it is held, so no other agent can find it free. Some file systems have no locks."""
    try:
        lock = os.open(f"{folder}/{LOCK}.new", os.O_WRONLY | os.O_CREAT, 0o600)
    except OSError:
        os.rmdir(folder)
        raise
    with suppress(OSError):
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.rename(f"{folder}/{LOCK}.new", f"{folder}/{LOCK}")
    return lock


@contextmanager
def throwaway(env: dict[str, str]) -> Iterator[str]:
    folder, lock = make(env)
    try:
        yield folder
    finally:
        discard(folder)
        os.close(lock)


@contextmanager
def temp_folder(scratch: str, env: dict[str, str]) -> Iterator[str]:
    """An empty TMPDIR for one run, on the file system of the usual one."""
    # A sandbox shows the scratch folder as one mount, and only within a mount can a test move a file to its copy.
    is_beside = temp_folders(env)[0] == os.path.dirname(scratch)
    with nullcontext(scratch) if is_beside else throwaway(env) as folder:
        os.mkdir(folder + "/t", 0o700)
        try:
            yield folder + "/t"
        finally:
            files.remove(folder + "/t")


def discard(folder: str) -> None:
    """The lock goes last, so that another agent can finish the work."""
    with suppress(FileNotFoundError):
        for name in sorted(os.listdir(folder), key=lambda name: name == LOCK):
            files.remove(os.path.join(folder, name))
        os.rmdir(folder)


def remove_abandoned(env: dict[str, str]) -> None:
    """A copy that a killed agent left may hold a secret."""
    for parent in temp_folders(env):
        for name in filter(NAME.fullmatch, files.names_in(parent)):
            remove_if_abandoned(os.path.join(parent, name))


def remove_if_abandoned(folder: str) -> None:
    with suppress(OSError):
        if files.is_folder(folder) and os.lstat(folder).st_uid == os.geteuid():
            with open(os.path.join(folder, LOCK), "r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                discard(folder)


def temp_folders(env: dict[str, str]) -> list[str]:
    return list(dict.fromkeys(os.path.realpath(path) for path in (env.get("TMPDIR"), "/tmp", "/var/tmp") if path))
