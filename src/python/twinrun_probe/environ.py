"""Tells of each variable as it is set or looked up."""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from types import FrameType
from typing import Any, Callable

#: What pytest and its coverage plugin set for themselves.
PYTESTS_OWN = ("PYTEST_CURRENT_TEST", "PYTEST_VERSION", "PYTEST_XDIST_", "COV_CORE_", "COVERAGE_")

__tracebackhide__ = True


def on_write(tell: Callable[[str, str], None]) -> None:
    putenv, decode = os.putenv, os.fsdecode

    def telling(name: Any, value: Any) -> None:
        putenv(name, value)
        if name != b"PYTEST_CURRENT_TEST":
            tell(decode(name), decode(value))

    os.putenv = telling
    # Before Python 3.9, `os.environ` has a reference of its own.
    if hasattr(os.environ, "putenv"):
        vars(os.environ)["putenv"] = telling


def on_lookup(tell: Callable[[str, FrameType], None]) -> None:
    """`tell` gets the name, and the frame of `os.environ.__getitem__`."""
    environ: Any = os.environ
    if not hasattr(environ, "encodekey"):
        return
    encode, decode, interned = environ.encodekey, environ.decodekey, []

    @lru_cache(maxsize=None)
    def listed(encoded: bytes) -> Any:
        """Going over all variables shows no interest in any. It gives these very objects as their names."""
        # Without a twin, `setattr` would intern the name, and it would become the one that source code has.
        interned.append(sys.intern(decode(encoded)))
        # To PyPy, strings that share their bytes are one object.
        return decode(bytes(bytearray(encoded)))

    def telling(name: str) -> Any:
        encoded, frame = encode(name), sys._getframe(1)
        # Another listener's.
        while frame.f_code is telling.__code__ and frame.f_back:
            frame = frame.f_back
        if frame.f_code.co_name == "__getitem__" and type(name) is str and name is not listed(encoded):
            tell(name, frame)
        return encoded

    environ.encodekey, environ.decodekey = telling, listed
