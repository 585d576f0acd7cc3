"""Compares two versions of each file: which definitions changed, and how to break them. It runs none of them."""

from __future__ import annotations

import ast
import base64
import json
import re
import sys
from importlib.util import decode_source
from typing import Any, Iterator

from . import breaks
from .breaks import Placed
from .syntax import (
    DEFINITIONS,
    FUNCTIONS,
    first_line,
    is_literal,
    is_prose,
    last_line,
    last_name,
    meaning,
    names_in,
    own_nodes,
    parse,
)

CODING = re.compile(r"^([ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")


def main(files: list[dict[str, str]]) -> None:
    edits = [{"file": file["file"], **compare(base64.b64decode(file["new"]), file["old"])} for file in files]
    json.dump(edits, sys.stdout)


def compare(new_bytes: bytes, old_text: str) -> dict[str, Any]:
    try:
        new = Version(decode_source(new_bytes))
    except (SyntaxError, ValueError, RecursionError) as error:
        return {"error": str(error)}
    try:
        old = Version(old_text)
    except (SyntaxError, ValueError, RecursionError):
        old = Version("")
    values = [name for name, nodes in new.values.items() if meaning(nodes) != meaning(old.values.get(name))]
    replaced = [name for name in values if len(new.values[name]) == len(old.values.get(name, [])) == 1]
    old_loose, old_examples = old.loose_code(), old.examples()
    return {
        "lines": new.lines,
        "units": [*changed_functions(new, old), *(changed_value(new, old, name) for name in replaced)],
        "edited": edited(new, old, set(values)),
        "doctests": [name for name, text in new.examples().items() if text != old_examples.get(name)],
        "loose": values != replaced or any(code not in old_loose for code in new.loose_code()),
    }


class Version:
    def __init__(self, text: str) -> None:
        lines = text.split("\n")
        # A broken file is written as UTF-8, whatever the real one is.
        self.lines = [CODING.sub(r"\1utf-8", line) for line in lines[:2]] + lines[2:]
        self.tree = parse("\n".join(self.lines))
        self.definitions: dict[str, list[Any]] = {}
        self.scopes: list[tuple[str, Any]] = [("", self.tree)]
        self._gather(self.tree, "", True)
        self.values: dict[str, list[Any]] = {}
        for prefix, scope in self.scopes:
            for node in scope.body:
                name = assigned_name(node)
                if name and not name.startswith("__"):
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

    def examples(self) -> dict[str, str]:
        nodes = {"": self.tree, **{name: nodes[-1] for name, nodes in self.definitions.items()}}
        texts = {name: ast.get_docstring(node) or "" for name, node in nodes.items()}
        return {name: text[text.index(">>>") :] for name, text in texts.items() if ">>>" in text}


def assigned_name(node: ast.stmt) -> str:
    if isinstance(node, ast.Assign) and len(node.targets) == 1 and isinstance(node.targets[0], ast.Name):
        return node.targets[0].id
    return (
        node.target.id if isinstance(node, ast.AnnAssign) and node.value and isinstance(node.target, ast.Name) else ""
    )


def changed_functions(new: Version, old: Version) -> Iterator[dict[str, Any]]:
    """One name may have several definitions: overloads, or one for each platform."""
    for name in new.definitions:
        news = unmatched(new.functions(name), old.functions(name))
        olds = unmatched(old.functions(name), new.functions(name))
        for index, node in enumerate(news):
            twin = Placed(olds[index], old.lines) if len(olds) == len(news) else None
            ways = breaks.of_function(Placed(node, new.lines), twin)
            if ways:
                yield unit("function", name, node, ways)


def unmatched(nodes: list[Any], others: list[Any]) -> list[Any]:
    known = [meaning(node, nested=False) for node in others]
    return [node for node in nodes if meaning(node, nested=False) not in known]


def changed_value(new: Version, old: Version, name: str) -> dict[str, Any]:
    node, twin = new.values[name][0], old.values[name][0]
    kind = "constant" if is_literal(node.value) and is_literal(twin.value) else "value"
    return unit(kind, name, node, breaks.of_value(Placed(node, new.lines), Placed(twin, old.lines)))


def unit(kind: str, name: str, node: ast.stmt, ways: list[breaks.Break]) -> dict[str, Any]:
    return {"kind": kind, "name": name, "first": first_line(node), "last": last_line(node), "breaks": ways}


def edited(new: Version, old: Version, values: set[str]) -> list[str]:
    """What makes a test new: a new class, or a function with other code or with other cases in its decorators."""
    found = [name for name in new.definitions if name not in old.definitions]
    for name in new.definitions:
        known = [meaning(node) for node in old.functions(name)]
        for node in new.functions(name):
            if meaning(node) not in known or any(names_in(part) & values for part in node.decorator_list):
                found.append(name)
    return found
