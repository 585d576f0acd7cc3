"""A folder that twinrun owns on a side, and the record of what it put there.

The client spreads the tree over buckets and gives each a digest, so only buckets that differ are exchanged.
"""

from __future__ import annotations

import fcntl
import json
import os
import time
from typing import Callable

from . import files
from .removal import remove_caches, remove_synced, remove_unchanged
from .wire import DATA, Message, Refusal, Wire

STATE = ".twinrun-workspace"
LOCK_WAIT = 600


class Workspace:
    def __init__(self, wire: Wire, root: str) -> None:
        self.wire, self.root = wire, root
        self.folder = os.path.join(root, STATE)
        self._claim()
        self.state = self._load()
        self._real_folders = {""}
        self._new_folders: set[str] = set()
        self._wanted: list[tuple[Message, Message]] = []
        self._digests: dict[str, str] = {}

    def check(self) -> None:
        """Forgets the content of every file that changed since it was written."""
        self._real_folders, self._new_folders = {""}, set()
        for bucket, path, _ in self.written():
            bucket["files"][path] = bucket["digest"] = self.state["digest"] = None

    def written(self) -> list[tuple[Message, str, str | None]]:
        """The synced files that were written or removed since, each with its bucket and its tag."""
        prefix = self.root + "/"
        return [
            (bucket, path, record and record[0])
            for bucket in self.state["buckets"].values()
            for path, record in bucket["files"].items()
            if record is None or record[1] != files.signature(prefix + path)
        ]

    def remove_leftovers(self) -> None:
        """Removes what the last run's tests created. It stays until now, so that people can look at it."""
        leftovers = self.state.pop("leftovers", {})
        if leftovers:
            remove_unchanged(self.root, leftovers)
            self.save()

    def paths(self) -> list[str]:
        return [path for bucket in self.state["buckets"].values() for path in bucket["files"]]

    def plan(self, buckets: dict[str, Message]) -> list[int]:
        """Removes what left the tree. Returns the positions, among all entries given, of those to send."""
        self.state["digest"] = None
        positions, position, leaving, arriving = [], 0, [], False
        for key, wanted in buckets.items():
            bucket = self.state["buckets"].setdefault(key, {"files": {}})
            bucket["digest"], self._digests[key] = None, wanted["digest"]
            held, bucket["files"] = bucket["files"], {}
            for entry in wanted["entries"]:
                arriving = arriving or entry["path"] not in held
                record = held.pop(entry["path"], None)
                if record is None or record[0] != entry["tag"]:
                    record = None
                    positions.append(position)
                    self._wanted.append((entry, bucket["files"]))
                bucket["files"][entry["path"]] = record
                position += 1
            leaving += held
        for path in leaving:
            remove_synced(self.root, path)
        # Saved before any write, so that a sync that is cut off still knows which files are its own.
        if arriving or leaving:
            self.save()
        return positions

    def receive(self, digest: str) -> None:
        read = data_reader(self.wire)
        for entry, records in self._wanted:
            self._write(entry, read)
            records[entry["path"]] = [entry["tag"], files.signature(f"{self.root}/{entry['path']}")]
        for key, bucket_digest in self._digests.items():
            self.state["buckets"][key]["digest"] = bucket_digest
        self.state["digest"] = digest
        self.save()
        if self._wanted and os.stat(os.path.join(self.folder, "state.json")).st_ctime_ns % 10**9 == 0:
            # With whole-second stamps, a test's edit in this same second would leave no trace.
            time.sleep(1)
        self._wanted, self._digests = [], {}

    def save(self) -> None:
        path = os.path.join(self.folder, "state.json")
        files.write_text(path + ".new", json.dumps(self.state, separators=(",", ":")))
        os.replace(path + ".new", path)

    def unlock(self) -> None:
        self._lock.close()

    def destroy(self, keeps_claim: bool) -> list[str]:
        """Removes what twinrun sent or made. Gives the rest, with which the folder stays a workspace if asked."""
        if self.state.get("unreadable"):
            raise Refusal("workspace-unreadable", self.root)
        edited = {path for _, path, tag in self.written() if tag and not holds(self.root, path, tag)}
        made = {**self.state.get("leftovers", {}), **self.state.get("made", {})}
        remove_caches(self.root, beside=[*self.paths(), *made])
        remove_unchanged(self.root, made, environments=True)
        for path in set(self.paths()) - edited:
            remove_synced(self.root, path)
        rest = [name + "/" * files.is_folder(f"{self.root}/{name}") for name in sorted(self._names())]
        self.state = new_record()
        self.save()
        # The mark of ownership goes last, so an interrupted clean can be repeated.
        for name in set(os.listdir(self.folder)) - {"state.json"} if rest and keeps_claim else [""]:
            files.remove(os.path.join(self.folder, name))
        return rest

    def _names(self) -> set[str]:
        return set(os.listdir(self.root)) - {"lost+found", STATE}

    def _claim(self) -> None:
        os.makedirs(self.root, exist_ok=True)
        if self._names() and not files.is_folder(self.folder):
            raise Refusal("dir-not-owned", self.root)
        os.makedirs(self.folder, exist_ok=True)
        self._lock = open(os.path.join(self.folder, "lock"), "w")
        for attempt in range(LOCK_WAIT * 10):
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if not attempt:
                    self.wire.tell({"waiting": True})
                self.wire.check()
                time.sleep(0.1)
                continue
            # Whoever held the lock may have been `clean`.
            return None if os.fstat(self._lock.fileno()).st_nlink else self._claim()
        raise Refusal("workspace-busy", self.root)

    def _load(self) -> Message:
        try:
            with open(os.path.join(self.folder, "state.json"), encoding="utf-8") as file:
                state: Message = json.load(file)
        except FileNotFoundError:
            # The record is saved before any file, so files without one are of unknown origin.
            state = {} if self._names() else new_record()
        except ValueError:
            state = {}
        return state if is_sound(state) else {"unreadable": True}

    def _write(self, entry: Message, read: Callable[[int], memoryview]) -> None:
        folder, path = entry["path"].rpartition("/")[0], f"{self.root}/{entry['path']}"
        self._make_folder(folder)
        # Even in a new folder the name may be taken, where the file system ignores case.
        if folder not in self._new_folders or os.access(path, os.F_OK, follow_symlinks=False):
            files.remove(path)
            files.drop_bytecode(path)
        if "target" in entry:
            os.symlink(entry["target"], path)
            return
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            left = entry["size"]
            while left:
                left -= file.write(read(left))
            os.fchmod(file.fileno(), entry["mode"])

    def _make_folder(self, folder: str) -> None:
        if folder in self._real_folders:
            return
        self._make_folder(folder.rpartition("/")[0])
        path = os.path.join(self.root, folder)
        if not files.is_folder(path):
            files.remove(path)
            os.mkdir(path)
            self._new_folders.add(folder)
        elif not os.access(path, os.W_OK | os.X_OK):
            # A test took the permission away.
            os.chmod(path, os.stat(path).st_mode | 0o700)
        self._real_folders.add(folder)


def new_record() -> Message:
    return {"format": 1, "digest": None, "setup": None, "buckets": {}}


def holds(root: str, path: str, tag: str | None) -> bool:
    return (tag or "").partition(":")[2] == files.sha256(os.path.join(root, path))


def is_sound(state: Message) -> bool:
    """Whether a record has the form that `save` gives it, and names no path outside the workspace."""
    try:
        buckets = state["buckets"].values()
        records = {path: record for bucket in buckets for path, record in bucket["files"].items()}
        digests = [state["digest"], state["setup"], *(bucket["digest"] for bucket in buckets)]
        paths = {**records, **state.get("leftovers", {}), **state.get("made", {})}
        return (
            state["format"] == 1
            and all(digest is None or isinstance(digest, str) for digest in digests)
            and all(record is None or (isinstance(record[0], str) and len(record) == 2) for record in records.values())
            and not any(path[0] == "/" or "/../" in f"/{path}/" for path in paths)
        )
    except (TypeError, LookupError, AttributeError):
        return False


def data_reader(wire: Wire) -> Callable[[int], memoryview]:
    """The data frames as one stream; each call gives at most `size` bytes."""
    rest = memoryview(b"")

    def read(size: int) -> memoryview:
        nonlocal rest
        while not rest:
            kind, payload = wire.receive()
            rest = memoryview(payload if kind == DATA else b"")
        part, rest = rest[:size], rest[size:]
        return part

    return read
