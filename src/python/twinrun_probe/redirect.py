"""Points editable installs at the tree under test. A run's `sitecustomize` calls this.

Putting the tree on PYTHONPATH would be simpler, but would let its files hide the standard library and
expose folders that the install does not, and on the copy alone.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


def redirect(root: str, origins: list[str], roots: list[str], mapped: dict[str, str], own_folder: str) -> None:
    sys.path[:] = [entry for entry in sys.path if entry != own_folder]
    served = {os.path.dirname(path) or "." for name, path in mapped.items() if os.path.basename(path) == name}
    for relative in roots:
        target = os.path.normpath(os.path.join(root, relative))
        known = {target, *(os.path.normpath(os.path.join(origin, relative)) for origin in origins)}
        sys.path[:] = [target if os.path.realpath(entry) in known else entry for entry in sys.path]
        if target not in sys.path and relative not in served:
            # This interpreter lacks the install, and may have an old copy among its packages.
            packages = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
            sys.path.insert(next(packages, len(sys.path)), target)
    if mapped:
        finder = Finder({name: os.path.normpath(os.path.join(root, path)) for name, path in mapped.items()})
        sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    run_hidden_sitecustomize()


class Finder:
    def __init__(self, places: dict[str, str]) -> None:
        self.places = places

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.places:
            return None
        from importlib.util import spec_from_file_location

        place = self.places[name]
        for file in (place + "/__init__.py", place + ".py"):
            if os.path.isfile(file):
                return spec_from_file_location(name, file)
        if not os.path.isdir(place):
            return None
        namespace = ModuleSpec(name, None, is_package=True)
        namespace.submodule_search_locations = [place]
        return namespace


def run_hidden_sitecustomize() -> None:
    if PathFinder.find_spec("sitecustomize"):
        del sys.modules["sitecustomize"]
        __import__("sitecustomize")
