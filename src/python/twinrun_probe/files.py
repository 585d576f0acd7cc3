"""Reads a file that need not be there."""

from __future__ import annotations


def read(path: str | bytes) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
