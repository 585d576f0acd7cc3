"""Compiles the project's modules so that each expression through which a value can come in reports to a watcher.

Such an expression, a site, becomes `(watcher.enter(site) or watcher.leave(site, expression))[0]`. That adds no frame
and no scope, so `await`, `super()`, class bodies and tracebacks stay as they are.
"""

from __future__ import annotations

import ast
import hashlib
import marshal
import sys
from collections import Counter
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, Callable

import pytest
from _pytest.assertion import rewrite

from .unmocked import os_path

#: The watcher's name among the builtins.
WATCHER = "__twinrun__"
#: The marks at the end of a site's name: a statement that may change state, one that does so through a local variable,
#: and a part of an assertion.
EFFECT, LOCAL, CHECK = "e", "l", "c"

VALUES = (ast.Call, ast.Attribute, ast.Subscript, ast.Compare, ast.BinOp, ast.JoinedStr, ast.Await)
#: Python reads these as they are written, or allows only certain expressions in them.
AS_WRITTEN = {"annotation", "returns", "pattern", "type_params"}
CLOSED = {"JoinedStr", "TemplateStr", "TypeAlias"}


def install(root: str, cache: str) -> None:
    """From now on the project's modules have sites. Their bytecode is kept in `cache`, and never in `__pycache__`."""
    usual_code, usual_exec = SourceFileLoader.get_code, rewrite.AssertionRewritingHook.exec_module

    def own(path: str) -> str | None:
        real = os_path.realpath(path)
        return real[len(root) + 1 :] if real.startswith(root + "/") and "-packages/" not in real else None

    def get_code(loader: Any, name: str) -> CodeType | None:
        file = own(loader.path)
        return compiled(loader.path, file, cache) if file else usual_code(loader, name)

    def exec_module(hook: Any, module: ModuleType) -> None:
        path = vars(module)["__spec__"].origin
        file = own(path)
        if not file:
            return usual_exec(hook, module)
        return exec(compiled(path, file, cache, hook.config), vars(module))

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    rewrite.AssertionRewritingHook.exec_module = exec_module  # type: ignore[method-assign, assignment]


# Bound now, because tests replace it.
def compiled(path: str, file: str, cache: str, config: Any = None, open: Callable[..., Any] = open) -> CodeType:
    """With pytest's `config`, the asserts are rewritten first, so that they fail with their usual messages."""
    with open(path, "rb") as handle:
        source = handle.read()
    recipe = ascii((path, sys.version, sys.flags.optimize, config and pytest.__version__))
    kept = os_path.join(cache, hashlib.sha256(recipe.encode() + source).hexdigest())
    with suppress(OSError, EOFError, ValueError), open(kept, "rb") as handle:
        code: CodeType = marshal.loads(handle.read())
        return code
    tree = ast.parse(source, path)
    sites = Sites(file, tree)
    if config:
        rewrite.rewrite_asserts(tree, source, path, config)
    code = compile(sites.visit(tree), path, "exec", dont_inherit=True)
    # A run beside this one may have made it first.
    with suppress(OSError), open(kept, "xb") as handle:
        handle.write(marshal.dumps(code))
    return code


class Sites(ast.NodeTransformer):
    """A site's name is `file:line:number:marks`, which is the same on every Python."""

    def __init__(self, file: str, tree: ast.AST) -> None:
        self.file = file
        self.counts: Counter[int] = Counter()
        self.check_lines: set[int] = set()
        self.shared_names: set[str] = set()
        self.local_names: set[str] = set()
        #: Parts of a larger site: a callee, and a call that is a whole statement.
        self.parts: set[ast.AST] = set()
        for node in ast.walk(tree):
            if is_check(node):
                self.check_lines.update(range(vars(node)["lineno"], vars(node)["end_lineno"] + 1))
            elif isinstance(node, (ast.Global, ast.Nonlocal)):
                self.shared_names.update(node.names)
            elif isinstance(node, ast.arg):
                self.local_names.add(node.arg)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.col_offset:
                self.local_names.add(node.id)
        self.local_names -= self.shared_names

    def visit(self, node: Any) -> Any:
        is_pytests = isinstance(node, (ast.Assign, ast.Expr, ast.Raise)) and words_a_failed_assert(node)
        may_fail = is_check(node.value if isinstance(node, ast.Expr) else node) and isinstance(node, ast.stmt)
        changed = node if is_pytests else self._with_sites(node)
        if may_fail or (is_pytests and isinstance(node, ast.Raise)):
            return ast.With([ast.withitem(call("checking", place(node)), None)], [changed], **place(node))
        return changed

    def _with_sites(self, node: Any) -> Any:
        marks = self._effect_of(node)
        if isinstance(node, ast.Call) or (marks and isinstance(node, ast.Expr)):
            self.parts.add(node.func if isinstance(node, ast.Call) else node.value)
        if type(node).__name__ not in CLOSED:
            aside = {field: vars(node).pop(field) for field in AS_WRITTEN.intersection(vars(node))}
            vars(node).update(dict.fromkeys(aside))
            self.generic_visit(node)
            vars(node).update(aside)

        if isinstance(node, (ast.For, ast.comprehension)) and not getattr(node, "is_async", False):
            node.iter = self._walked(node.iter)
        elif isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Load):
            node.value = self._walked(node.value)
        elif isinstance(node, ast.Assign) and all(isinstance(each, (ast.Tuple, ast.List)) for each in node.targets):
            node.value = self._walked(node.value)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Try, ast.With, ast.AsyncWith)):
            start = int(isinstance(node.body[0], ast.Expr) and isinstance(node.body[0].value, ast.Constant))
            node.body[start:] = reporting_errors(node.body[start:])

        if marks:
            site, at = self._name(node, marks), place(node)
            done = ast.Expr(call("leave", at, site, ast.Constant(None, **at)), **at)
            only_inputs = ast.Expr(ast.Tuple(inputs_of(node), ast.Load(), **at), **at)
            return ast.If(call("enter", at, site), [only_inputs], [node, done], **at)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if isinstance(node, VALUES) and is_read and node not in self.parts:
            site = self._name(node, "")
            at = place(node)
            either = ast.BoolOp(ast.Or(), [call("enter", at, site), call("leave", at, site, node)], **at)
            first: Any = ast.Constant(0, **at)
            if sys.version_info < (3, 9):
                first = ast.Index(first)
            return ast.Subscript(either, first, ast.Load(), **at)
        return node

    def _effect_of(self, node: Any) -> str:
        """The marks of a statement that may leave state behind. Empty for any other node."""
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            return EFFECT if getattr(node, "module", None) != "__future__" else ""
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            changed: ast.expr = node.value
        elif isinstance(node, (ast.Assign, ast.AugAssign, ast.Delete)):
            changed = node.target if isinstance(node, ast.AugAssign) else node.targets[0]
            if not isinstance(changed, (ast.Attribute, ast.Subscript)):
                return EFFECT if getattr(changed, "id", None) in self.shared_names else ""
        else:
            return ""
        root: Any = changed
        while isinstance(root, (ast.Call, ast.Attribute, ast.Subscript)):
            root = root.func if isinstance(root, ast.Call) else root.value
        return EFFECT + LOCAL if getattr(root, "id", None) in self.local_names else EFFECT

    def _walked(self, node: ast.expr) -> ast.expr:
        return call("walk", place(node), self._name(node, ""), node)

    def _name(self, node: Any, marks: str) -> ast.expr:
        line = node.lineno
        self.counts[line] += 1
        marks += CHECK if line in self.check_lines else ""
        return ast.Constant(f"{self.file}:{line}:{self.counts[line]}:{marks}", **place(node))


def inputs_of(statement: Any) -> list[ast.expr]:
    """What is still evaluated when a statement is left out, since it may have effects of its own."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return [*statement.value.args, *(keyword.value for keyword in statement.value.keywords)]
    return [statement.value] if hasattr(statement, "value") else []


def reporting_errors(body: list[Any]) -> list[Any]:
    """An expression cannot catch what it raises, so the block around it tells the watcher."""
    if not body:
        return body
    at = place(body[-1])
    handler = ast.ExceptHandler(None, None, [ast.Expr(call("raised", at), **at), ast.Raise(None, None, **at)], **at)
    return [ast.Try(body, [handler], [], [], **place(body[0]))]


def words_a_failed_assert(statement: ast.AST) -> bool:
    return any(getattr(node, "id", "").startswith(("@pytest_ar", "@py_format")) for node in ast.walk(statement))


def is_check(node: ast.AST) -> bool:
    callee = getattr(node, "func", None)
    return isinstance(node, ast.Assert) or "assert" in getattr(callee, "attr", getattr(callee, "id", ""))


def call(method: str, at: dict[str, Any], *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(WATCHER, ast.Load(), **at), method, ast.Load(), **at)
    return ast.Call(function, list(arguments), [], **at)


def place(node: Any) -> dict[str, Any]:
    """Only its start: Python puts a method's call on the last line that the method's node covers."""
    line, column = node.lineno, node.col_offset
    return {"lineno": line, "end_lineno": line, "col_offset": column, "end_col_offset": column}
