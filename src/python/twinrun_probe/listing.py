"""Records or sets the order in which this process sees directory entries."""

from __future__ import annotations

import glob
import hashlib
import os
import pathlib
import random
from typing import Any, Callable, Iterator, TypeVar

from .channel import Channel

Entry = TypeVar("Entry")
MOST_LISTINGS, MOST_ENTRIES = 500, 2000


def install(wanted: dict[str, Any], channel: Channel) -> None:
    listdir, scandir = os.listdir, os.scandir
    recorded: set[str] = set()

    def arranged(entries: list[Entry], name_of: Callable[[Entry], Any]) -> list[Entry]:
        ranks = sorted(range(len(entries)), key=lambda index: os.fsencode(name_of(entries[index])))
        ordered = [entries[index] for index in ranks]
        if wanted["mode"] in ("sorted", "reversed"):
            return ordered if wanted["mode"] == "sorted" else ordered[::-1]
        # A listing is known by the names in it, so an order carries over to a folder with another path.
        key = hashlib.sha256(b"/".join(os.fsencode(name_of(entry)) for entry in ordered)).hexdigest()[:12]
        if wanted["mode"] == "shuffled":
            random.Random(f"{wanted['seed']}{key}").shuffle(ordered)
            return ordered
        if wanted["mode"] == "replay":
            order = wanted["orders"].get(key, [])
            return [ordered[rank] for rank in order] if sorted(order) == list(range(len(ordered))) else entries
        if key not in recorded and len(recorded) < MOST_LISTINGS and 1 < len(entries) <= MOST_ENTRIES:
            recorded.add(key)
            channel.emit("listing", key=key, order=sorted(range(len(ranks)), key=ranks.__getitem__))
        return entries

    def ordered_listdir(*args: Any, **options: Any) -> Any:
        return arranged(listdir(*args, **options), lambda name: name)

    def ordered_scandir(*args: Any, **options: Any) -> Any:
        with scandir(*args, **options) as entries:
            return Scan(iter(arranged(list(entries), lambda entry: entry.name)))

    os.listdir, os.scandir = ordered_listdir, ordered_scandir
    os.supports_fd.update((ordered_listdir, ordered_scandir))
    # Some versions of pathlib and glob hold on to the functions themselves.
    for holder in (getattr(pathlib, "_NormalAccessor", None), getattr(glob, "_StringGlobber", None)):
        for name, real in (("listdir", listdir), ("scandir", scandir)):
            if getattr(holder, name, None) is real:
                setattr(holder, name, staticmethod(getattr(os, name)))


class Scan:
    """Stands in for the iterator that os.scandir returns."""

    def __init__(self, entries: Iterator[Any]) -> None:
        self._entries = entries

    def __iter__(self) -> Scan:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> Scan:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())
