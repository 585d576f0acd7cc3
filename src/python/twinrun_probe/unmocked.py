"""Functions on paths for code that runs inside a test. They never reach a mock, not even through one another."""

from __future__ import annotations

import genericpath
import os
import shutil
from types import FunctionType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any


def copies_of(*modules: ModuleType) -> list[Any]:
    """The modules as they are now. Their functions look up names, and each other's module, in the copies."""
    copies = {id(vars(module)): SimpleNamespace(**vars(module)) for module in modules}
    for names in map(vars, copies.values()):
        for name, value in names.items():
            if isinstance(value, ModuleType):
                names[name] = copies.get(id(vars(value)), value)
            elif isinstance(value, FunctionType) and id(value.__globals__) in copies:
                own = vars(copies[id(value.__globals__)])
                names[name] = FunctionType(value.__code__, own, name, value.__defaults__, value.__closure__)
                names[name].__kwdefaults__ = value.__kwdefaults__
    return list(copies.values())


if not TYPE_CHECKING:
    os, shutil, *_ = copies_of(os, shutil, os.path, genericpath)
os_path, fsdecode, fsencode, which = os.path, os.fsdecode, os.fsencode, shutil.which
