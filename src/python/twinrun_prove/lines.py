"""The ways to break the changed statements of a function, one at a time."""

from __future__ import annotations

import ast
from typing import Any, Iterator

from .breaks import Break, compiles, spliced
from .syntax import DEFINITIONS, Function, is_logging, is_prose, last_name, meaning, own_nodes

#: Another value of the same type. For a type that it does not know it raises, and so never counts against a test.
WRONG = (
    "(lambda v: {'bool': lambda: not v, 'int': lambda: v + 1, 'Decimal': lambda: v + 1, 'Fraction': lambda: v + 1,"
    " 'float': lambda: v + 1 + (v if v > 0 else -v), 'str': lambda: 'wrong', 'bytes': lambda: b'wrong',"
    " 'list': lambda: [... for _ in v] or [...], 'tuple': lambda: (*[... for _ in v],) or (...,), 'set': lambda: {...},"
    " 'dict': lambda: {k: ... for k in v} or {...: ...}}[v.__class__.__name__]())"
)
BOUNDS = {ast.Lt: "<=", ast.LtE: "<", ast.Gt: ">=", ast.GtE: ">"}
REMOVABLE = (ast.Expr, ast.AugAssign, ast.Raise, ast.Delete, ast.Break, ast.Continue)
SILENT = (*DEFINITIONS, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal, ast.Assert)
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def changed_statements(function: Function, old: Function | None) -> list[ast.stmt]:
    known = [own_meaning(node) for node in statements(old)] if old else []
    found = []
    for node in statements(function):
        if own_meaning(node) in known:
            known.remove(own_meaning(node))
        else:
            found.append(node)
    return found


def statements(function: Function) -> list[ast.stmt]:
    return [node for node in own_nodes(function) if isinstance(node, ast.stmt) and not is_prose(node)]


def own_parts(node: ast.stmt) -> list[Any]:
    """Without the blocks that it holds."""
    return [value for name, value in ast.iter_fields(node) if name not in BLOCKS]


def own_meaning(node: ast.stmt) -> object:
    return [type(node), meaning(own_parts(node))] if any(hasattr(node, name) for name in BLOCKS) else meaning(node)


def describe(node: Any, function: Function, lines: list[str], parents: dict[Any, Any]) -> dict[str, Any] | None:
    """A statement with its breaks. `last` is the end of its own code, and `end` that of the block that it guards."""
    if isinstance(node, SILENT) or only_logs(node):
        return None
    found = [each for each in alterations(node, function, lines) if compiles(lines, each)]
    if not found:
        return None
    guard = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise)
    defensive = guard or isinstance(node, ast.Raise) or isinstance(parents[node], ast.ExceptHandler)
    last = max(node.lineno, *(each["last"] for each in found))
    return {"first": node.lineno, "last": last, "end": node.end_lineno, "defensive": defensive, "breaks": found}


def only_logs(node: ast.stmt) -> bool:
    """What a program prints may be its whole result."""
    parts: list[Any] = node.body + node.orelse if isinstance(node, ast.If) else [node]
    return all(is_logging(part) and last_name(part.value) != "print" for part in parts)


def alterations(node: Any, function: Function, lines: list[str]) -> Iterator[Break]:
    def replaced(kind: str, label: str, part: Any, text: str) -> Break:
        return spliced(kind, label, lines, part, text)

    def source(part: ast.AST) -> str:
        return ast.get_source_segment("\n".join(lines), part) or ""

    is_assignment = isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value
    value = node.value if is_assignment or isinstance(node, ast.Return) else None
    is_none = isinstance(value, ast.Constant) and value.value is None
    if isinstance(node, REMOVABLE) or (is_assignment and not binds_alone(node, function)):
        yield replaced("line", "without this line", node, "pass")
    elif isinstance(node, ast.Return) and (is_none or not value):
        if node is not function.body[-1] and not is_last(node, function.body):
            yield replaced("line", "without this line", node, "pass")
    elif value and not is_none and function.name != "__hash__":
        kind, verb = ("value", "returns") if isinstance(node, ast.Return) else ("line", "assigns")
        yield replaced(kind, f"when it {verb} a wrong value of the right type", value, f"{WRONG}(({source(value)}))")
    if isinstance(node, (ast.For, ast.AsyncFor)):
        yield replaced("line", "when this loop never runs", node.iter, " ()")
    for test, is_loop in conditions(node):
        shown = "this condition" if test is getattr(node, "test", None) else f"`{short(source(test))}`"
        for truth in [False] if is_loop else [False, True]:
            yield replaced("line", f"when {shown} is {'always' if truth else 'never'} true", test, f"({truth})")
        for part in test.values if isinstance(test, ast.BoolOp) else []:
            neutral = isinstance(test.op, ast.And)
            yield replaced("line", f"without `{short(source(part))}`", part, f"({neutral})")
        for inner in ast.walk(test):
            if isinstance(inner, ast.Compare) and len(inner.ops) == 1 and type(inner.ops[0]) in BOUNDS:
                sign = BOUNDS[type(inner.ops[0])]
                text = f"(({source(inner.left)}) {sign} ({source(inner.comparators[0])}))"
                yield replaced("bound", f"with `{sign}` in `{short(source(inner))}`", inner, text)


def conditions(node: ast.stmt) -> Iterator[tuple[Any, bool]]:
    """Each with whether it is a loop's, which would never end if it were always true."""
    if isinstance(node, (ast.If, ast.While)) and not isinstance(node.test, ast.Constant):
        yield node.test, isinstance(node, ast.While)
    parts = [each for part in own_parts(node) for each in (part if isinstance(part, list) else [part])]
    for inner in (inner for part in parts if isinstance(part, ast.AST) for inner in ast.walk(part)):
        if isinstance(inner, ast.IfExp):
            yield inner.test, False
        elif isinstance(inner, ast.comprehension):
            yield from ((test, False) for test in inner.ifs)


def binds_alone(node: Any, function: Function) -> bool:
    """Then the function would fail without it, whatever the tests check."""

    def bound(nodes: Any) -> list[str]:
        names = [part.id for part in nodes if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
        return names + [part.arg for part in nodes if isinstance(part, ast.arg)]

    before = [part for part in own_nodes(function) if getattr(part, "lineno", node.lineno) < node.lineno]
    shared = [name for part in before if isinstance(part, (ast.Global, ast.Nonlocal)) for name in part.names]
    return bool(set(bound(list(ast.walk(node)))) - {*bound([*before, *ast.walk(function.args)]), *shared})


def is_last(node: ast.stmt, block: list[Any]) -> bool:
    """Whether nothing more would run after it anyway."""
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return is_last(node, last.body) or is_last(node, last.orelse)
    if isinstance(last, ast.Try):
        return any(is_last(node, each.body) for each in last.handlers)
    return last is node


def short(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= 50 else words[:49] + "…"
