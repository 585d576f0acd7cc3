"""Follows functions that a patch moves or renames, within a file or to another."""

from __future__ import annotations

from typing import Any, Callable, Dict, Tuple

from .syntax import meaning
from .version import Version

#: A file, and a function's qualified name in it.
Place = Tuple[str, str]
Functions = Dict[Place, Any]


class Moves:
    def __init__(self, versions: dict[str, tuple[Version, Version]]) -> None:
        """`versions` has the new and the old version of each file."""
        self.gone: Functions = {}
        come: Functions = {}
        for file, (new, old) in versions.items():
            self.gone.update(only_in(old, new, file))
            come.update(only_in(new, old, file))
        self.targets: dict[Place, Place] = {}
        #: For a function that has moved, what it was.
        self.origins: Functions = {}
        keys: list[Callable[[Place, Any], object]] = [
            lambda place, node: (place[1], content(node)),
            lambda place, node: (node.name, content(node)),
            lambda place, node: content(node),
            lambda place, node: place[1],
            lambda place, node: node.name.startswith("test") and node.name,
            lambda place, node: repr(meaning([node.args, node.body])),
        ]
        for key in keys:
            waiting: dict[object, list[Place]] = {}
            for place, node in come.items():
                if place not in self.origins:
                    waiting.setdefault(key(place, node), []).append(place)
            for place, node in self.gone.items():
                wanted = place not in self.targets and key(place, node)
                if wanted and waiting.get(wanted):
                    self.targets[place] = waiting[wanted].pop(0)
                    self.origins[self.targets[place]] = node


def only_in(version: Version, other: Version, file: str) -> Functions:
    names = [name for name in version.definitions if version.functions(name) and name not in other.definitions]
    return {(file, name): version.functions(name)[-1] for name in names}


def content(function: Any) -> str:
    """All but its name."""
    return repr(meaning([function.args, function.body, function.decorator_list]))
