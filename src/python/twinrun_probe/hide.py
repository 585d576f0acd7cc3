"""Makes some paths and programs seem absent to this process, where no overlay deletes them."""

from __future__ import annotations

import errno
import os
from typing import Any

from .channel import Plan, own_spelling
from .intercept import Interceptor
from .stand_ins import replace, replace_listings
from .unmocked import fsdecode, os_path, which

__tracebackhide__ = True


class Hider(Interceptor):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        paths, programs = ([own_spelling(name) for name in plan["hide"].get(key, [])] for key in ("paths", "programs"))
        self._paths = tuple(path + "/" for path in (*paths, *programs) if path.startswith("/"))
        self._programs = {name for name in programs if "/" not in name}

    def install(self) -> None:
        replace_listings(lambda folder, names: [name for name in names if self._is_listed(folder or ".", name)])
        super().install()
        # It answers with False where the others raise.
        replace(os, "access", answer_no)

    def on_path(self, path: str, use: str) -> None:
        if self._is_hidden(path):
            raise failure(errno.EACCES if use in ("write", "pass") else errno.ENOENT, path)

    def on_program(self, name: str, search: str | None, use: str) -> None:
        if use != "pass" and (name in self._programs or self._is_hidden(name)):
            raise failure(errno.ENOENT, name)

    def _is_listed(self, folder: Any, name: Any) -> bool:
        path = None if isinstance(folder, int) else self.outside(os_path.join(fsdecode(folder), fsdecode(name)))
        return not path or not self.unobserved(self._is_hidden, path)

    def _is_hidden(self, path: str) -> bool:
        is_program = os_path.basename(path) in self._programs and bool(which(path))
        return is_program or (path + "/").startswith(self._paths)


def answer_no(real: Any, *args: Any, **options: Any) -> Any:
    try:
        return real(*args, **options)
    except FileNotFoundError:
        return False


def failure(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)
