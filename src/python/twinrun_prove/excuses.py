"""Why some code may be out of reach of the tests on this machine."""

from __future__ import annotations

import ast
import re
from typing import Any

from .syntax import DEFINITIONS, last_name
from .version import Version

NO_COVER = "pragma: no cover"
PRAGMA = re.compile(r"#\s*pragma[:\s]?\s*(?:no\s*cover|.*\bcover\b)", re.I)
SYSTEM = re.compile(
    r"^(?:platform|system|version_info|implementation|python_implementation|TYPE_CHECKING|PY\d+\w*)$"
    r"|(?:^|_)(?i:win(?:dows|32|64)?|mac(?:os)?|darwin|osx|cygwin|pypy|jython|android|[a-z]*bsd)(?:_|$)"
)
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
        if isinstance(node, ast.If) and asks_for_system(node.test):
            return OTHER_SYSTEM
        if isinstance(node, ast.ExceptHandler) and last_name(node.type) in ("ImportError", "ModuleNotFoundError"):
            return OTHER_SYSTEM
        if isinstance(node, DEFINITIONS) and SYSTEM.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", f"_{node.name}")):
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


def asks_for_system(test: ast.expr) -> bool:
    def is_os_name(node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and node.attr == "name" and last_name(node.value) == "os"

    return any(is_os_name(node) or SYSTEM.search(last_name(node)) for node in ast.walk(test))
