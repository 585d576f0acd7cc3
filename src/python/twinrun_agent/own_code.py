"""The code of the agent and the probe, and the file that spares the next command sending and compiling it."""

from __future__ import annotations

import marshal
import os
import sys
from contextlib import suppress
from typing import Any, Callable

from . import files

#: What a plain comparison imports of the probe.
USUAL_PARTS = ("start", "runtime", "channel", "recorder", "failures", "imports", "changes", "cache")


class OwnCode:
    def __init__(
        self, modules: dict[str, Any], probe: dict[str, Any], path: str, signed: Callable[[bytes], bytes]
    ) -> None:
        """`path` is where to keep it: nowhere if it came from there. `signed` adds what the loader will check."""
        self.modules, self.probe, self.path, self.signed = modules, probe, path, signed
        for name in USUAL_PARTS if path else []:
            code = compile(probe[name], f"<twinrun_probe.{name}>", "exec", dont_inherit=True)
            # The probe looks for this name, so a pytest on another Python than the agent's compiles its own.
            probe[f"{name}.py.{sys.hexversion}.{sys.implementation.name}"] = marshal.dumps(code)

    def keep(self) -> None:
        """Makes no folder, so it writes only where twinrun has one. Without the file, the code is sent again."""
        path, self.path = self.path, ""
        if path:
            with suppress(OSError, ImportError):
                data = self.signed(marshal.dumps((self.modules, self.probe)))
                files.remove(path)
                with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                    file.write(data)


def write_probe(scratch: str, parts: dict[str, Any]) -> None:
    """Each part is a module's source, or the bytes of a file."""
    package = os.path.join(scratch, "probe", "twinrun_probe")
    os.makedirs(package, exist_ok=True)
    for name, part in parts.items():
        if isinstance(part, str):
            files.write_text(os.path.join(package, name + ".py"), part)
        else:
            with open(os.path.join(package, name), "wb") as file:
                file.write(part)
