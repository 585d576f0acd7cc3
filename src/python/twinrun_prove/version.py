"""One version of a Python file: its definitions and values, by qualified name."""

from __future__ import annotations

import ast
import re
from typing import Any

from .syntax import DEFINITIONS, FUNCTIONS, is_prose, last_name, meaning, own_nodes, parse

CODING = re.compile(r"^([ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")


class Version:
    def __init__(self, text: str) -> None:
        lines = text.split("\n")
        # A broken file is written as UTF-8, whatever the real one is.
        self.lines = [CODING.sub(r"\1utf-8", line) for line in lines[:2]] + lines[2:]
        self.tree = parse("\n".join(self.lines))
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self.definitions: dict[str, list[Any]] = {}
        self.scopes: list[tuple[str, Any]] = [("", self.tree)]
        self._gather(self.tree, "", True)
        self.values: dict[str, list[Any]] = {}
        for prefix, scope in self.scopes:
            for node in scope.body:
                name = assigned_name(node)
                # A module's __version__ or __all__ changes no behaviour, unlike a class's __slots__.
                if name and (prefix or not name.startswith("__")):
                    self.values.setdefault(prefix + name, []).append(node)

    def _gather(self, scope: ast.AST, prefix: str, on_import: bool) -> None:
        for node in own_nodes(scope):
            if not isinstance(node, DEFINITIONS):
                continue
            role = [f".{name}" for name in map(last_name, node.decorator_list) if name in ("setter", "deleter")]
            self.definitions.setdefault(prefix + node.name + "".join(role), []).append(node)
            is_class = on_import and isinstance(node, ast.ClassDef)
            if is_class:
                self.scopes.append((f"{prefix}{node.name}.", node))
            self._gather(node, f"{prefix}{node.name}.", is_class)

    def functions(self, name: str) -> list[Any]:
        return [node for node in self.definitions.get(name, []) if isinstance(node, FUNCTIONS)]

    def loose_code(self) -> list[object]:
        """What runs on import, other than definitions, imports and plain assignments."""
        plain = (*DEFINITIONS, ast.Import, ast.ImportFrom)
        return [
            (prefix, meaning(node, nested=False))
            for prefix, scope in self.scopes
            for node in scope.body
            if not (isinstance(node, plain) or is_prose(node) or assigned_name(node))
        ]

    def documented(self) -> dict[str, Any]:
        return {"": self.tree, **{name: nodes[-1] for name, nodes in self.definitions.items()}}

    def examples(self) -> dict[str, str]:
        return {name: examples_of(node) for name, node in self.documented().items() if examples_of(node)}


def examples_of(node: Any) -> str:
    return "".join((ast.get_docstring(node) or "").partition(">>>")[1:])


def assigned_name(node: ast.stmt) -> str:
    if isinstance(node, ast.Assign) and len(node.targets) == 1 and isinstance(node.targets[0], ast.Name):
        return node.targets[0].id
    return (
        node.target.id if isinstance(node, ast.AnnAssign) and node.value and isinstance(node.target, ast.Name) else ""
    )
