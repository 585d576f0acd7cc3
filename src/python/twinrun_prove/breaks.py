"""The ways to break a function or a value, each as a replacement for some lines of its file."""

from __future__ import annotations

import ast
from typing import Any, Dict, NamedTuple

from .syntax import FUNCTIONS, Function, first_line, is_prose, last_line, last_name, meaning, own_nodes, parse

Break = Dict[str, Any]

EMPTY_VALUES = ["0", '""', "[]", "{}"]


class Placed(NamedTuple):
    """A statement, and the lines of the file that holds it."""

    node: Any
    lines: list[str]


def of_function(new: Placed, old: Placed | None) -> list[Break]:
    restored = old and (old_definition(new, old) or old_body(new, old))
    found = [restored] if restored and compiles(new.lines, restored) else []
    if is_stub(new.node) or only_passes_on(new.node):
        return found
    first = statements(new.node)[0]
    for kind, statement in shortcuts(new.node):
        if meaning(ast.parse(statement).body) != meaning(new.node.body):
            found.append(inserted(new.lines, first, statement, kind))
    return found


def of_value(new: Placed, old: Placed) -> list[Break]:
    text = ast.get_source_segment("\n".join(old.lines), old.node.value)
    return [spliced("old", "old value", new.lines, new.node.value, f"({text})")]


def of_class(new: Placed, old: Placed) -> list[Break]:
    """For other base classes, keywords or decorators."""
    new_head, old_head = ([side.node.decorator_list, side.node.bases, side.node.keywords] for side in (new, old))
    if meaning(new_head) == meaning(old_head):
        return []
    indent = lead(new.lines, new.node)[1]

    def source(node: ast.AST) -> str:
        return ast.get_source_segment("\n".join(old.lines), node) or ""

    keywords = [f"{f'{each.arg}=' if each.arg else '**'}{source(each.value)}" for each in old.node.keywords]
    head = [f"{indent}@{source(each)}" for each in old.node.decorator_list]
    head.append(f"{indent}class {new.node.name}({', '.join([*map(source, old.node.bases), *keywords])}):")
    first = new.node.body[0]
    start, (before, inner) = first_line(first), lead(new.lines, first)
    head.append(inner + new.lines[start - 1][len(before) :].lstrip())
    change = replacement("old", "old base classes and decorators", first_line(new.node), start, head)
    return [change] if compiles(new.lines, change) else []


def spliced(kind: str, label: str, lines: list[str], node: Any, text: str) -> Break:
    """Only the node is replaced, since its line may hold other code."""
    before = lines[node.lineno - 1].encode()[: node.col_offset].decode()
    after = lines[node.end_lineno - 1].encode()[node.end_col_offset :].decode()
    return replacement(kind, label, node.lineno, node.end_lineno, [before + text + after])


def is_stub(function: Function) -> bool:
    body = statements(function)
    return not body or (isinstance(body[0], ast.Raise) and last_name(body[0].exc) == "NotImplementedError")


def only_passes_on(function: Function) -> bool:
    """An `__init__` that hands its arguments to `super()`. An exception keeps them even without it."""
    body = statements(function)
    call = getattr(body[0], "value", None) if len(body) == 1 else None
    if function.name != "__init__" or not isinstance(call, ast.Call) or last_name(call) != "__init__":
        return False
    given = [getattr(node, "value", node) for node in [*call.args, *call.keywords]]
    return [getattr(node, "id", None) for node in given] == parameters(function)[1:]


def only_refuses(function: Function) -> bool:
    """It can raise and has no result, so to call it is to check it."""
    own = list(own_nodes(function))
    has_result = any(isinstance(node, (ast.Return, ast.Yield, ast.YieldFrom)) and node.value for node in own)
    return not has_result and any(isinstance(node, (ast.Raise, ast.Assert)) for node in own)


def statements(function: Function) -> list[ast.stmt]:
    return [node for node in function.body if not is_prose(node)]


def shortcuts(function: Function) -> list[tuple[str, str]]:
    """One false and one true value, as either may be the real one. Spares are for callers that choke on both."""
    own = list(own_nodes(function))
    if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in own):
        # A context manager that never yields fails in any test, whatever the test checks.
        must_yield = any(last_name(node).endswith("contextmanager") for node in function.decorator_list)
        return [("trivial", statement) for statement in ["return", "yield None; return"][must_yield:]]
    if not any(isinstance(node, ast.Return) and node.value for node in own) or function.name == "__init__":
        return [("trivial", "return None")]
    given = [name for name in parameters(function) if name not in ("self", "cls")][:1]
    decorator = ["lambda function: function"] if any(isinstance(node, FUNCTIONS) for node in own) else []
    spares = [("spare", f"return {value}") for value in given + decorator + EMPTY_VALUES]
    return [("trivial", "return None"), ("trivial", "return True"), *spares]


def parameters(function: Function) -> list[str]:
    return [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]


def inserted(lines: list[str], first: ast.stmt, statement: str, kind: str) -> Break:
    """The real body stays behind the new statement, so a generator is still one and the docstring is kept."""
    number = first_line(first)
    line, (head, indent) = lines[number - 1], lead(lines, first)
    text = [f"{head}{statement}; {line[len(head) :]}"] if head else [indent + statement, line]
    return replacement(kind, statement, number, number, text)


def old_definition(new: Placed, old: Placed) -> Break | None:
    """For other defaults or decorators. With other parameters, every caller would fail, whatever it checks."""
    old_head, new_head = (meaning([side.node.args, side.node.decorator_list]) for side in (old, new))
    if old_head == new_head or parameters(new.node) != parameters(old.node):
        return None
    return swapped(new.lines, [new.node], old.lines, [old.node])


def old_body(new: Placed, old: Placed) -> Break | None:
    if meaning(new.node.body) == meaning(old.node.body):
        return None
    return swapped(new.lines, statements(new.node) or new.node.body, old.lines, statements(old.node) or old.node.body)


def swapped(lines: list[str], nodes: list[Any], old_lines: list[str], old_nodes: list[Any]) -> Break:
    (head, indent), (old_head, old_indent) = lead(lines, nodes[0]), lead(old_lines, old_nodes[0])
    text = old_lines[first_line(old_nodes[0]) - 1 : last_line(old_nodes[-1])]
    if old_head:
        text[0] = old_indent + text[0][len(old_head) :]
    moved = [indent + line[len(old_indent) :] if line.startswith(old_indent) else line for line in text]
    return replacement("old", "old body", first_line(nodes[0]), last_line(nodes[-1]), [head, *moved])


def lead(lines: list[str], node: ast.stmt) -> tuple[str, str]:
    """The code before a statement on its line, as in `def f(): return 1`, and its indent on a line of its own."""
    before = lines[first_line(node) - 1].encode()[: node.col_offset].decode()
    return (before, before[: -len(before.lstrip())] + " ") if before.strip() else ("", before)


def replacement(kind: str, label: str, first: int, last: int, lines: list[str]) -> Break:
    return {"kind": kind, "label": label, "first": first, "last": last, "lines": lines}


def compiles(lines: list[str], change: Break) -> bool:
    text = "\n".join(lines[: change["first"] - 1] + change["lines"] + lines[change["last"] :])
    try:
        compile(parse(text), "<broken>", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True
