"""What the run imported: which distributions, and whether project code came from elsewhere. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from typing import Any, Iterable

from . import runtime
from .channel import Plan

STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + "/"


def survey(plan: Plan) -> dict[str, Any]:
    modules = dict(sys.modules)
    return {"imported": owners(modules), "foreign": foreign_modules(modules, plan)[:20]}


def owners(module_names: Iterable[str]) -> list[str]:
    tops = {name.partition(".")[0] for name in module_names}
    return [name for name, provided in top_levels() if provided & tops]


@lru_cache(maxsize=None)
def top_levels() -> list[tuple[str, set[str]]]:
    found = []
    for name, _, folder in runtime.distributions():
        provided = {name.replace("-", "_")}
        if not os.path.isdir(os.path.join(os.path.dirname(folder), name.replace("-", "_"))):
            for listing in ("top_level.txt", "RECORD"):
                try:
                    with open(os.path.join(folder, listing), encoding="utf-8", errors="replace") as file:
                        provided.update(line.strip().partition("/")[0].partition(".")[0] for line in file)
                    break
                except OSError:
                    pass
        found.append((name, provided))
    return found


def foreign_modules(modules: dict[str, Any], plan: Plan) -> list[dict[str, Any]]:
    """Modules that the tree has and that were loaded from outside it, or from the checkout that it is a copy of."""
    root = plan["root"]
    folders = {os.path.join(root, relative) for relative in [".", "src", *plan["editable"]["roots"]]}
    folders.update(os.path.join(os.getcwd(), relative) for relative in (".", "src") if inside(os.getcwd(), root))
    names = {name.partition(".")[0] for folder in filter(os.path.isdir, folders) for name in os.listdir(folder)}
    found = []
    for name, module in modules.items():
        # Through __dict__, so that lazy modules stay unloaded.
        file = object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, type(sys)) else None
        if not isinstance(file, str) or not file.endswith(".py") or name.startswith("__"):
            continue
        from_origin = any(inside(file, origin) for origin in plan["origins"])
        if not from_origin and name.partition(".")[0] not in names:
            continue
        file = os.path.realpath(file)
        installed = "/site-packages/" in file or "/dist-packages/" in file
        if not installed and (inside(file, root) or file.startswith(STANDARD_LIBRARY)):
            continue
        relative = name.replace(".", "/") + ("/__init__.py" if file.endswith("/__init__.py") else ".py")
        own = [path for path in (os.path.join(folder, relative) for folder in folders) if os.path.isfile(path)]
        if any(os.path.realpath(path) == file for path in own):
            continue
        if installed and own and not any(same_content(file, path) for path in own) and provides_package(own, name):
            found.append({"module": name, "path": file})
        elif not installed and (own or from_origin):
            found.append({"module": name, "path": file})
    return found


def provides_package(own: list[str], name: str) -> bool:
    """A loose script or an empty `__init__.py` that shares a dependency's name is not that dependency's source."""
    return any(
        os.path.getsize(path) and ("." in name or "/src/" in path or path.endswith("/__init__.py") or installs(path))
        for path in own
    )


def installs(path: str) -> bool:
    """Whether the packaging files beside a top-level module name it."""
    folder, name = os.path.split(path)
    for settings in ("pyproject.toml", "setup.cfg", "setup.py"):
        try:
            with open(os.path.join(folder, settings), encoding="utf-8", errors="replace") as file:
                lines = [line.replace("-", "_") for line in file]
        except OSError:
            continue
        if any(name[:-3] in line for line in lines if line.strip().startswith(("name", "py_modules"))):
            return True
    return False


def inside(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")


def same_content(one: str, other: str) -> bool:
    try:
        with open(one, "rb") as first, open(other, "rb") as second:
            return first.read() == second.read()
    except OSError:
        return False
