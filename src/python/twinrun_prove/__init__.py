"""The Python half of `twinrun prove`. Its modules are loaded from memory, so nothing is installed on a side."""

from __future__ import annotations

import sys
from typing import Any


def load(sources: dict[str, str]) -> Any:
    """`sources` is in import order: a module may use those before it. Returns the last one."""
    module = package = sys.modules["twinrun_prove"] = type(sys)("twinrun_prove")
    package.__path__ = []
    for name, source in sources.items():
        module = sys.modules[f"twinrun_prove.{name}"] = type(sys)(f"twinrun_prove.{name}")
        module.__package__ = "twinrun_prove"
        setattr(package, name, module)
        exec(compile(source, f"<twinrun {name}>", "exec"), module.__dict__)
    return module
