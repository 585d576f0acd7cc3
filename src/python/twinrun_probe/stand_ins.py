"""Replaces functions of the standard library, in a way that code which holds or inspects them does not notice."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any, Callable, Iterator

__tracebackhide__ = True


class Builtin:
    """Stands in for a built-in function: it does not bind as a method, and pickles by name."""

    def __init__(self, real: Any, call: Callable[..., Any]) -> None:
        """`call` gets the real function, and then the arguments."""
        functools.update_wrapper(self, real)
        self._real, self._call = real, call
        for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if real in supported:
                supported.add(self)

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._call(self._real, *args, **options)

    def __repr__(self) -> str:
        return repr(self._real)

    def __reduce__(self) -> str:
        return str(self._real.__name__)


def replace(module: Any, name: str, call: Callable[..., Any]) -> None:
    real = getattr(module, name)
    stand_in = Builtin(real, call)
    setattr(module, name, stand_in)
    # Some versions of pathlib and glob hold on to the functions themselves.
    for library, class_name in (("pathlib", "_NormalAccessor"), ("glob", "_StringGlobber")):
        holder = getattr(sys.modules.get(library), class_name, None)
        if getattr(holder, name, None) is real:
            setattr(holder, name, stand_in)


def replace_listings(arrange: Callable[[Any, list[Any]], list[Any]]) -> None:
    """`arrange` gets a folder and the names in it, and gives those that a listing is to show, in their order."""

    def listdir(real: Any, path: Any = None) -> list[Any]:
        return arrange(path, real(path))

    def scandir(real: Any, path: Any = None) -> Scan:
        with real(path) as entries:
            by_name = {entry.name: entry for entry in entries}
        return Scan(iter([by_name[name] for name in arrange(path, list(by_name))]))

    replace(os, "listdir", listdir)
    replace(os, "scandir", scandir)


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
