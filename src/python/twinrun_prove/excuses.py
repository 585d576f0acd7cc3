"""Why some code may be out of reach of the tests on this machine."""

from __future__ import annotations

import ast
import re
from types import SimpleNamespace
from typing import Any

from .syntax import DEFINITIONS, last_name, snake_case
from .version import Version

NO_COVER = "pragma: no cover"
PRAGMA = re.compile(r"#\s*pragma[:\s]?\s*(?:no\s*cover|.*\bcover\b)", re.I)
#: Names that say which system it is, whatever they belong to.
SURE = re.compile(
    r"^(?:version_info|python_implementation|type_checking|py\d+\w*)$"
    r"|(?:^|_)(?:win32|win64|macos|darwin|osx|cygwin|pypy|jython|[a-z]*bsd)(?:_|$)"
)
#: These are everyday words too, as in `sliding_windows` and `verify_mac`.
MAYBE = "(?:win|windows|mac|android)"
FLAG = re.compile(rf"(?:^|_)(?:is|on)_{MAYBE}(?:_|$)")
SYSTEM_TEXT = re.compile(r"win|win32|windows|nt|posix|linux|darwin|cygwin|java|cpython|pypy|[a-z]*bsd", re.I)
OWNERS = {"platform": "sys", "implementation": "sys", "name": "os", "system": "platform", "machine": "platform"}
WINDOWS_ONLY = {"winreg", "msvcrt", "windll", "wintypes", "WinDLL"}
OTHER_SYSTEM = "for another system"
LOGGING = "only its logging changed"


def excuse(node: Any, version: Version) -> str | None:
    """From the statement itself, and from all that it lies in."""
    child = None
    while node in version.parents:
        if any(PRAGMA.search(line) for line in heading(node, child, version.lines)):
            return NO_COVER
        if isinstance(node, ast.If) and child and "__name__" in map(last_name, ast.walk(node.test)):
            return "run as a script"
        if isinstance(node, ast.If) and asks_for_system(node.test) and child not in branch_taken(node):
            return OTHER_SYSTEM
        if isinstance(node, ast.ExceptHandler) and last_name(node.type) in ("ImportError", "ModuleNotFoundError"):
            return OTHER_SYSTEM
        if isinstance(node, DEFINITIONS) and is_named_for_system(node.name, version.tree):
            return OTHER_SYSTEM
        child, node = node, version.parents[node]
    return None


def heading(node: Any, child: Any, lines: list[str]) -> list[str]:
    """The lines whose comment speaks for `child`, or without one for the statement itself."""
    if not hasattr(node, "lineno"):
        return []
    branch = getattr(node, "orelse", None)
    if isinstance(branch, list) and child in branch:
        return lines[node.body[-1].end_lineno : branch[0].lineno - 1]
    body = getattr(node, "body", None)
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    last = max(node.lineno, body[0].lineno - 1) if isinstance(body, list) else node.end_lineno
    return lines[first - 1 : last]


def is_named_for_system(name: str, module: ast.Module) -> bool:
    """An everyday word counts only in a file that deals with systems."""
    if re.search(rf"(?:^|_){MAYBE}(?:_|$)", snake_case(name)):
        if any(last_name(node) in WINDOWS_ONLY or tells_system(node) for node in ast.walk(module)):
            return True
    return bool(SURE.search(snake_case(name)))


def asks_for_system(test: ast.expr) -> bool:
    parts = list(ast.walk(test))
    texts = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    is_compared = any(map(SYSTEM_TEXT.fullmatch, texts))
    names = {snake_case(last_name(part)) for part in parts}
    return (
        any(map(tells_system, parts))
        or any(map(SURE.search, names))
        or (is_compared and any(re.search("platform|system|implementation", name) for name in names))
    )


def branch_taken(node: ast.If) -> list[ast.stmt]:
    """The branch that both Linux and macOS take, if the condition asks nothing but which system it is."""
    allowed = {"", "sys", "os", "platform", "name", "system", "startswith", "lower"}
    if not {last_name(part) for part in ast.walk(node.test)} <= allowed:
        return []

    def holds_on(system: str) -> bool:
        names = {
            "sys": SimpleNamespace(platform=system.lower()),
            "os": SimpleNamespace(name="posix"),
            "platform": SimpleNamespace(system=lambda: system),
        }
        return bool(eval(compile(ast.Expression(node.test), "<condition>", "eval"), names))

    try:
        answers = set(map(holds_on, ["Linux", "Darwin"]))
    except Exception:
        return []
    return [] if len(answers) > 1 else node.body if True in answers else node.orelse


def tells_system(node: ast.AST) -> bool:
    """As `sys.platform`, `WINDOWS` and `on_mac()` do, and `order.platform` does not."""
    name = last_name(node)
    if isinstance(node, ast.Attribute) and OWNERS.get(name) == last_name(node.value).lstrip("_"):
        return True
    return bool(FLAG.search(snake_case(name)) or (name.isupper() and re.fullmatch(f"_*{MAYBE}", name.lower())))
