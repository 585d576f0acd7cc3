"""Finds the tests that a mark skips whatever a sandbox allows."""

from __future__ import annotations

import ast
from typing import Iterator

from .syntax import last_name

#: A condition that uses nothing else asks only which system and which Python this is.
PLATFORM = {"sys", "os", "platform", "name", "version_info", "system", "machine", "startswith"}


def marked_skips(body: list[ast.stmt], scope: tuple[str, ...] = ()) -> Iterator[str]:
    """The qualified names of functions and classes. The whole module has the empty name."""
    for node in body:
        if isinstance(node, ast.Assign) and last_name(node.targets[0]) == "pytestmark":
            if any(map(is_fixed_skip, getattr(node.value, "elts", [node.value]))):
                yield ".".join(scope)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            if any(map(is_fixed_skip, node.decorator_list)):
                yield ".".join((*scope, node.name))
            elif isinstance(node, ast.ClassDef):
                yield from marked_skips(node.body, (*scope, node.name))


def is_fixed_skip(mark: ast.expr) -> bool:
    name = last_name(mark)
    if name not in ("skipif", "skipIf", "skipUnless") or not isinstance(mark, ast.Call) or not mark.args:
        return name == "skip"
    names = {last_name(node) for node in ast.walk(mark.args[0]) if isinstance(node, (ast.Name, ast.Attribute))}
    return bool(names) and names <= PLATFORM
