"""Finds uses of the project that leave no call to see: constants, dataclasses, caches, extension modules."""

from __future__ import annotations

import ast
import builtins
import inspect
import sys
from importlib.util import resolve_name
from types import FunctionType, ModuleType
from typing import Any

from .layout import Layout, is_library
from .syntax import FUNCTIONS, Function, first_line, last_name, names_in, own_nodes, parse

#: These reach code or files that no import statement names.
INDIRECT = {
    *("import_module", "__import__", "importorskip", "modules", "exec", "eval", "run_path", "run_module"),
    *("__file__", "exists", "is_file", "is_dir", "isfile", "isdir", "stat", "rootpath", "rootdir"),
    *("metadata", "version", "entry_points", "resources"),
}
#: What is passed to these is replaced or only looked at.
NOT_A_USE = {"hasattr", "callable", "patch", "object", "setattr", "Mock", "MagicMock", "create_autospec"}
#: Used beside the project's names, as in `print(shop.LIMIT)`, without keeping anything.
HARMLESS = {*dir(builtins), "pytest", "mock"}
#: Python raises these before a function of the project's has started.
REFUSALS = {"TypeError", "AttributeError", "ImportError", "ModuleNotFoundError"}


class Source:
    """One file of test code."""

    def __init__(self, text: bytes, package: str, layout: Layout) -> None:
        self.tree, self.layout = parse(text), layout
        #: Names that may hold something of the project's, other than by importing it.
        self.derived: set[str] = set()
        self.functions = {first_line(node): node for node in ast.walk(self.tree) if isinstance(node, FUNCTIONS)}
        self.imports: dict[str, tuple[str, list[str]]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self._bind(node, package)
        self._derive()

    def uses_unseen(self, function: Function) -> bool:
        early = [*function.decorator_list, function.args]
        if any(map(self._mentions, early)) or any(map(self._uses, function.body)):
            return True
        return self._imports_for_effect(function) or (
            self._mentions(function) and any(map(expects_refusal, ast.walk(function)))
        )

    def class_uses_unseen(self, name: str) -> bool:
        return f"class {name}" in self.derived

    def is_foreign(self, name: str) -> bool:
        return name in sys.modules and name not in self.imports and not self.layout.is_ours(name)

    def _imports_for_effect(self, function: Function) -> bool:
        """An import whose name goes unused is there for its effect, such as a warning or an error."""
        aliases = [node for node in ast.walk(function) if isinstance(node, ast.alias)]
        unused = {alias.asname or alias.name.partition(".")[0] for alias in aliases} - names_in(function)
        return bool(unused & set(self.imports))

    def _bind(self, node: ast.Import | ast.ImportFrom, package: str) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                module = alias.name if alias.asname else alias.name.partition(".")[0]
                found: dict[str, list[str]] = {alias.asname or module: []}
            else:
                module = resolve_name("." * node.level + (node.module or ""), package)
                every = dir(sys.modules.get(module)) if alias.name == "*" else []
                found = {alias.asname or alias.name: [alias.name], **{name: [name] for name in every if name[0] != "_"}}
            if self.layout.is_ours(module):
                self.imports.update({name: (module, path) for name, path in found.items()})
            elif is_library(module):
                self.derived.update(found)

    def _derive(self) -> None:
        """Follows what the file's own statements do with those names on import."""
        for node in own_nodes(self.tree):
            if isinstance(node, ast.ClassDef):
                fields = [part for part in node.body if not isinstance(part, FUNCTIONS)]
                if any(map(self._mentions, [*node.decorator_list, *node.bases, *fields])):
                    self.derived.update([node.name, f"class {node.name}"])
            elif isinstance(node, FUNCTIONS):
                if self._mentions(node):
                    self.derived.add(f"def {node.name}")
            elif isinstance(node, ast.stmt) and not isinstance(node, (ast.If, ast.Try)) and self._mentions(node):
                self.derived.update(names_in(node) - set(self.imports) - HARMLESS)

    def _mentions(self, node: ast.AST) -> bool:
        known = any(name in self.imports or {name, f"def {name}"} & self.derived for name in names_in(node))
        return known or any(last_name(part) in INDIRECT for part in ast.walk(node))

    def _uses(self, node: ast.AST) -> bool:
        if last_name(node) in INDIRECT or (isinstance(node, ast.Name) and node.id in self.derived):
            return True
        if self._target(node):
            return True
        if isinstance(node, ast.Call) and last_name(node) in NOT_A_USE:
            return False
        # A call of a plain function would have been seen, and that one exists says nothing of what it does.
        harmless = node.func if isinstance(node, ast.Call) else existence_claim(node)
        target = self._target(harmless)
        skipped = harmless if target and isinstance(target[0], (FunctionType, ModuleType)) else None
        return any(self._uses(child) for child in ast.iter_child_nodes(node) if child is not skipped)

    def _target(self, node: ast.AST | None) -> tuple[Any] | None:
        """What a dotted name of the project's stands for, as far as that is known without running any code."""
        path: list[str] = []
        while isinstance(node, ast.Attribute):
            path.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name) or node.id not in self.imports:
            return None
        module, start = self.imports[node.id]
        value: Any = sys.modules.get(module)
        for name in start + path:
            value = vars(value).get(name) if type(value) is ModuleType else None
        # A generator does not start until it is asked for a value.
        if type(value) is FunctionType and (inspect.isgeneratorfunction(value) or inspect.isasyncgenfunction(value)):
            return (None,)
        # A wrapper from elsewhere, such as a cache, may answer without calling what it wraps.
        return (value if type(value) in (FunctionType, ModuleType) and "__wrapped__" not in vars(value) else None,)


def expects_refusal(node: ast.AST) -> bool:
    """As in `pytest.raises(TypeError)` for a signature, or `not hasattr(shop, "gone")`."""
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not) and last_name(node.operand) == "hasattr"
    if not isinstance(node, ast.Call) or not node.args:
        return False
    if last_name(node) == "assertFalse":
        return last_name(node.args[0]) == "hasattr"
    return "raises" in last_name(node).lower() and bool(REFUSALS & names_in(node.args[0]))


def existence_claim(node: ast.AST) -> ast.AST | None:
    """The `x` of `assert x` or of `x is not None`."""
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.IsNot):
        return node.left if isinstance(node.comparators[0], ast.Constant) else None
    return node.test if isinstance(node, ast.Assert) else None
