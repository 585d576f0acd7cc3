"""Records or sets the order in which this process sees directory entries."""

from __future__ import annotations

import hashlib
import random
from typing import Any

from .channel import Channel
from .stand_ins import replace_listings
from .unmocked import fsencode

MAX_LISTINGS, MAX_ENTRIES = 500, 2000


def install(wanted: dict[str, Any], channel: Channel) -> None:
    recorded: set[str] = set()

    def arrange(folder: object, names: list[Any]) -> list[Any]:
        ordered = sorted(names, key=fsencode)
        if wanted["mode"] in ("sorted", "reversed"):
            return ordered if wanted["mode"] == "sorted" else ordered[::-1]
        # A listing is known by the names in it, so an order carries over to a folder with another path.
        key = hashlib.sha256(b"/".join(map(fsencode, ordered))).hexdigest()[:12]
        if wanted["mode"] == "shuffled":
            random.Random(f"{wanted['seed']}{key}").shuffle(ordered)
            return ordered
        if wanted["mode"] == "replay":
            order = wanted["orders"].get(key, [])
            return [ordered[rank] for rank in order] if sorted(order) == list(range(len(ordered))) else names
        if key not in recorded and len(recorded) < MAX_LISTINGS and 1 < len(names) <= MAX_ENTRIES:
            recorded.add(key)
            ranks = {name: rank for rank, name in enumerate(ordered)}
            channel.emit("listing", key=key, order=[ranks[name] for name in names])
        return names

    replace_listings(arrange)
