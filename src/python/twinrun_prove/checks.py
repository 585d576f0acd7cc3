"""Reads what a function checks. Whatever might be a check counts as one."""

from __future__ import annotations

import ast
import builtins
import re
import warnings
from typing import Iterator

from .syntax import Function, is_literal, is_logging, is_prose, last_name

CHECKING = re.compile(r"assert|raises|warns|deprecated_call|fail|check|verif|expect|ensure|should|match|compare", re.I)
CATCH_ALL = {"AssertionError", "Exception", "BaseException"}
MOCKING = {"patch", "object", "setattr"}
READING = {"getsource", "getsourcelines", "get_instructions", "co_code", "co_consts", "co_names"}
COMPARISONS = {"assertEqual": ast.Eq, "assertNotEqual": ast.NotEq, "assertIs": ast.Is, "assertIn": ast.In}


def checks_in(function: Function) -> set[str]:
    """Any of `real`, `constant` (true whatever the code does) and `swallowed` (its failure is caught and dropped)."""
    return set(each_check(function))


def each_check(function: Function) -> Iterator[str]:
    for statement in function.body:
        yield from walk(statement, False)
        if always_returns(statement):
            return


def always_returns(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return always_true(node.test) and any(map(always_returns, node.body))
    return isinstance(node, ast.Return)


def is_weaker(function: Function, old: Function) -> bool:
    """Whether an edit may have taken something from a test. If not, its faults are older than the edit."""
    new_checks, old_checks = (list(each_check(side)) for side in (function, old))
    new_names, old_names = ({last_name(node) for node in ast.walk(side)} for side in (function, old))
    new_calls, old_calls = (sum(map(is_plain_call, ast.walk(side))) for side in (function, old))
    return (
        new_checks.count("real") < old_checks.count("real")
        or new_checks.count("swallowed") > old_checks.count("swallowed")
        or new_calls < old_calls
        or bool((new_names - old_names) & (MOCKING | READING))
    )


def is_plain_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and not kind_of(node) and not hasattr(builtins, last_name(node))


def reads_source(function: Function) -> bool:
    return any(last_name(node) in READING for node in ast.walk(function))


def mocked_calls(function: Function) -> set[str]:
    """The names that it both replaces and calls."""
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    given = [part for call in calls if last_name(call) in MOCKING for part in call.args[:2]]
    texts = [part.value for part in given if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    return {text.rpartition(".")[2] for text in texts} & set(map(last_name, calls))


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
        asserts = isinstance(node, ast.Assert) or last_name(node).startswith("assert")
        yield "swallowed" if swallowed and kind == "real" and asserts else kind
    guarded = node.body if isinstance(node, ast.Try) and swallows(node) else []
    if isinstance(node, ast.With) and any(suppresses(item.context_expr) for item in node.items):
        guarded = node.body
    for child in ast.iter_child_nodes(node):
        yield from walk(child, swallowed or child in guarded)


def swallows(node: ast.Try) -> bool:
    """A handler that does more than pass, log or return may keep the failure. A body that leaves may be a retry."""

    def drops(statement: ast.stmt) -> bool:
        return (
            is_logging(statement) or is_prose(statement) or (isinstance(statement, ast.Return) and not statement.value)
        )

    if isinstance(node.body[-1], (ast.Raise, ast.Return, ast.Break)):
        return False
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
