"""What the run imported: which distributions, and whether project code came from elsewhere."""

from __future__ import annotations

import os
import re
import sys
import traceback
from functools import lru_cache
from typing import Any, Iterable

from . import builds
from .channel import Plan
from .files import read

#: As its modules spell it, and without links.
STANDARD_LIBRARY = (os.path.dirname(os.__file__) + "/", os.path.dirname(os.path.realpath(os.__file__)) + "/")
STARTING_FOLDER = os.getcwd()


def summary(plan: Plan) -> dict[str, Any]:
    modules = {name: module for name, module in sys.modules.copy().items() if isinstance(name, str)}
    imported = owners(modules)
    return {
        "imported": imported,
        "edited": builds.edited_builds(imported),
        "foreign": foreign_modules(modules, plan)[:20],
        "modules": files_below(modules, plan["root"])[:20000] if plan.get("listModules") else [],
    }


def files_below(modules: dict[str, Any], root: str) -> list[str]:
    """With the links that lead to them. One that leads out of the project would be of no use on a host."""
    paths: set[str] = set()
    for file in loaded_files(modules).values():
        if "-packages/" in file or file.startswith(STANDARD_LIBRARY):
            continue
        real = os.path.realpath(file)
        if inside(real, root):
            paths.update([real, *links_on(file)])
    return sorted(path[len(root) + 1 :] for path in paths if path.startswith(root + "/"))


def links_on(path: str) -> list[str]:
    folder, name = os.path.split(path)
    own = [os.path.join(os.path.realpath(folder), name)] if os.path.islink(path) else []
    return own + links_on(folder) if name else []


def behind(error: BaseException, root: str) -> list[str]:
    """The distributions that a failure passed through, or that the project's code on its way imports."""
    names = {error.name} if isinstance(error, ImportError) and isinstance(error.name, str) else set()
    missing = [name.partition(".")[0].replace("_", "-").lower() for name in names]
    # A test may have replaced anything that this calls, and the list only orders the screen.
    try:
        spaces = [frame.f_globals for frame, _ in traceback.walk_tb(error.__traceback__)]
        waiting = [space for space in spaces if is_projects(space, root)]
        # The frames before the project's first are pytest's own.
        first = next((at for at, space in enumerate(spaces) if is_projects(space, root)), len(spaces))
        names.update(str(space.get("__name__")) for space in spaces[first:])
        while waiting:
            for name in modules_named(waiting.pop()) - names:
                names.add(name)
                module = sys.modules.get(name)
                if issubclass(type(module), type(sys)):
                    space = object.__getattribute__(module, "__dict__")
                    waiting += [space] if is_projects(space, root) else []
        return [name[:200] for name in missing + owners(names)][:50]
    except Exception:
        return []


def is_projects(space: dict[str, Any], root: str) -> bool:
    file = space.get("__file__")
    return isinstance(file, str) and inside(file, root) and "-packages/" not in file


def modules_named(space: dict[str, Any]) -> set[str]:
    """Where a module's globals come from. Those that start with @ are put there by pytest."""
    found = []
    for value in [value for key, value in space.copy().items() if not key.startswith(("@", "__"))]:
        if issubclass(type(value), type(sys)):
            found.append(object.__getattribute__(value, "__dict__").get("__name__"))
        else:
            found.append((value if issubclass(type(value), (type, type(inside))) else type(value)).__module__)
    return {name for name in found if isinstance(name, str)}


def owners(module_names: Iterable[str]) -> list[str]:
    tops = {name.partition(".")[0] for name in module_names}
    return [name for name, provided in top_levels() if provided & tops]


@lru_cache(maxsize=None)
def top_levels() -> list[tuple[str, set[str]]]:
    found = []
    for name, _, folder in builds.distributions():
        provided = {name.replace("-", "_")}
        if not os.path.isdir(os.path.join(os.path.dirname(folder), name.replace("-", "_"))):
            listing = os.fsdecode(read(f"{folder}/top_level.txt") or read(f"{folder}/RECORD"))
            provided.update(line.strip().partition("/")[0].partition(".")[0] for line in listing.splitlines())
        found.append((name, provided))
    return found


def foreign_modules(modules: dict[str, Any], plan: Plan) -> list[dict[str, Any]]:
    """Modules that the tree has and that were loaded from outside it, or from the checkout that it is a copy of."""
    root, renamed = plan["root"], plan["editable"]["renamed"]
    starts = [".", "src", *plan["editable"]["roots"]]
    if inside(STARTING_FOLDER, root):
        starts += [STARTING_FOLDER, STARTING_FOLDER + "/src"]
    folders = sorted({os.path.normpath(os.path.join(root, start)) for start in starts})
    names = {name.partition(".")[0] for folder in filter(os.path.isdir, folders) for name in os.listdir(folder)}
    names.update(renamed)
    files = loaded_files(modules)
    origins = tuple(origin + "/" for origin in plan["origins"])
    # An environment may lie inside the project, with editable dependencies in its own src folder.
    prefix = os.path.realpath(sys.prefix)
    holds_project = any(inside(tree, prefix) for tree in [root, *plan["origins"]])
    found = []
    for name, file in files.items():
        top, _, rest = name.partition(".")
        from_origin = file.startswith(origins)
        if not from_origin and top not in names:
            continue
        # An extension that mypyc or Cython compiled is installed beside its source, which stands for it.
        file = re.sub(r"(?:\.[\w-]+)?\.so$", ".py", file)
        if not file.endswith(".py") or (file != files[name] and not os.path.isfile(file)):
            continue
        file = os.path.realpath(file)
        installed = "/site-packages/" in file or "/dist-packages/" in file
        if not installed and (inside(file, root) or file.startswith(STANDARD_LIBRARY)):
            continue
        installed = installed or (inside(file, prefix) and not holds_project)
        ending = "/__init__.py" if file.endswith("/__init__.py") else ".py"
        places = [(folder, os.path.join(folder, *name.split(".")) + ending) for folder in folders]
        if top in renamed:
            places.append((root, os.path.join(root, renamed[top], *filter(None, rest.split("."))) + ending))
        own = [(folder, path) for folder, path in places if os.path.isfile(path)]
        if any(os.path.realpath(path) == file for _, path in own):
            continue
        if installed:
            stale = all(read(file) != read(path) for _, path in own)
            foreign = stale and any(is_source_of(name, folder, path, path in files.values()) for folder, path in own)
        else:
            foreign = bool(own) or from_origin
        if foreign:
            found.append({"module": name, "path": file})
    return found


def loaded_files(modules: dict[str, Any]) -> dict[str, str]:
    """Through `type` and `__dict__`, so that lazy modules stay unloaded and proxies untouched."""
    files = {}
    for name, module in modules.items():
        if issubclass(type(module), type(sys)) and not name.startswith("__") and name != "sitecustomize":
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str):
                files[name] = file
    return files


def is_source_of(name: str, folder: str, path: str, loaded: bool) -> bool:
    """Whether a file of the tree is what an installed module was built from, or merely shares its name."""
    in_src = os.path.basename(folder) == "src"
    declared = declared_names(os.path.dirname(folder) if in_src else folder)
    if declared & {name.partition(".")[0].lower(), *(owner.replace("-", "_") for owner in owners([name]))}:
        return True
    # As when src/celery.py is imported as src.celery, beside the real celery.
    if loaded or not os.path.getsize(path):
        return False
    if in_src and os.path.isfile(os.path.join(folder, "__init__.py")):
        return False
    return "." in name or path.endswith("/__init__.py") or (in_src and not declared)


@lru_cache(maxsize=None)
def declared_names(folder: str) -> set[str]:
    """The words that a folder's packaging files give as the project's name or its modules."""
    words: set[str] = set()
    for settings in ("pyproject.toml", "setup.cfg", "setup.py"):
        text = os.fsdecode(read(f"{folder}/{settings}")).lower().replace("-", "_")
        for value in re.findall(r"(?:^|[(,])\s*(?:name|py_modules)\s*=\s*(\[[^]]*|[^,\n]*)", text, re.MULTILINE):
            words.update(re.findall(r"\w+", value.replace(".", "_")))
    return words


def inside(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")
