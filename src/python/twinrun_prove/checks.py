"""Reads what a function checks. Whatever might be a check counts as one."""

from __future__ import annotations

import ast
import re
import warnings
from typing import Iterator

from .syntax import Function, is_literal, last_name

CHECKING = re.compile(r"assert|raises|warns|deprecated_call|fail|check|verif|expect|ensure|should|match|compare", re.I)
CATCH_ALL = {"AssertionError", "Exception", "BaseException"}
COMPARISONS = {"assertEqual": ast.Eq, "assertNotEqual": ast.NotEq, "assertIs": ast.Is, "assertIn": ast.In}


def checks_in(function: Function) -> set[str]:
    """Any of `real`, `constant` (true whatever the code does) and `swallowed` (its failure is caught and dropped)."""
    return {kind for statement in function.body for kind in walk(statement, False)}


def is_inert(function: Function) -> bool:
    """Whether it takes no fixture, and holds nothing but literals and constant checks."""

    def inert(node: ast.stmt) -> bool:
        value = node.value if isinstance(node, (ast.Expr, ast.Assign, ast.Return)) else node
        if isinstance(value, ast.Assert):
            return is_literal(value.test)
        if isinstance(value, ast.Call):
            return kind_of(value) == "constant"
        return value is None or isinstance(value, ast.Pass) or is_literal(value)

    given = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    return given <= {"self"} and all(map(inert, function.body))


def walk(node: ast.AST, swallowed: bool) -> Iterator[str]:
    kind = kind_of(node)
    if kind:
        yield "swallowed" if swallowed and kind == "real" and isinstance(node, ast.Assert) else kind
    guarded = node.body if isinstance(node, ast.Try) and swallows(node) else []
    if isinstance(node, ast.With) and any(suppresses(item.context_expr) for item in node.items):
        guarded = node.body
    for child in ast.iter_child_nodes(node):
        yield from walk(child, swallowed or child in guarded)


def swallows(node: ast.Try) -> bool:
    """A handler that does more than pass or print may keep the failure for later."""

    def drops(statement: ast.stmt) -> bool:
        printed = isinstance(statement, ast.Expr) and last_name(statement.value) == "print"
        return printed or isinstance(statement, ast.Pass)

    for handler in node.handlers:
        if not handler.type or CATCH_ALL & set(map(last_name, ast.walk(handler.type))):
            return not node.orelse and all(map(drops, handler.body))
    return False


def suppresses(node: ast.expr) -> bool:
    given = node.args if isinstance(node, ast.Call) and last_name(node) == "suppress" else []
    return bool(CATCH_ALL & set(map(last_name, given)))


def kind_of(node: ast.AST) -> str | None:
    if isinstance(node, ast.Assert):
        return "constant" if always_true(node.test) else "real"
    if isinstance(node, ast.Raise):
        return "real"
    if not isinstance(node, ast.Call) or not CHECKING.search(last_name(node)):
        return None
    name, given = last_name(node), node.args
    claim: ast.expr | None = None
    if name == "assertTrue" and given:
        claim = given[0]
    elif name == "assertFalse" and given:
        claim = ast.UnaryOp(ast.Not(), given[0])
    elif name in COMPARISONS and len(given) > 1:
        claim = ast.Compare(given[0], [COMPARISONS[name]()], [given[1]])
    return "constant" if claim and always_true(claim) else "real"


def always_true(node: ast.expr) -> bool:
    """A false literal is a real check: `assert False` marks a line that must not be reached."""
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
        return any(map(always_true, node.values))
    if isinstance(node, ast.Tuple) and any(not isinstance(part, ast.Starred) for part in node.elts):
        return True
    if not is_literal(node) or any(isinstance(part, (ast.Pow, ast.LShift)) for part in ast.walk(node)):
        return False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return bool(eval(compile(ast.fix_missing_locations(ast.Expression(node)), "<literal>", "eval"), {}))
    except Exception:
        return False
