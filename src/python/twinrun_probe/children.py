"""Sees the programs that a test starts, with no audit hook, which would slow a plain run."""

from __future__ import annotations

import functools
import os
import re
import subprocess
import sys
from typing import Any, Callable

from .runtime import PYTHON_OPTIONS
from .unmocked import fsdecode, os_path

__tracebackhide__ = True

PYTHON = r"(?:^|/)(?:python|pypy)[\d.]*t?$"
#: How `env` or a shell keeps PYTHONPATH from a Python.
DROPS_VARIABLE = r"\benv (?:-i?|--ignore-environment) |(?:unset|-u) PYTHONPATH\b|PYTHONPATH=(?!\S*PYTHONPATH)"


def on_start(listener: Callable[[Any, Any], Any]) -> None:
    """`listener` gets the `args` and `env` of each `Popen`, and gives the `env` to start it with."""
    popen: Any = subprocess.Popen
    start = popen._execute_child

    @functools.wraps(start)
    def start_seen(self: Any, args: Any, *more: Any) -> None:
        # `Popen` takes any iterable, and a generator can be read only once.
        args = args if isinstance(args, (str, bytes, os.PathLike)) else list(args)
        start(self, args, *more[:5], listener(args, more[5]), *more[6:])

    popen._execute_child = start_seen


def words_of(args: Any) -> list[str]:
    """Those of a list of arguments or a shell line. A line inside an argument, as after `sh -c`, is split too."""
    parts = args if isinstance(args, (list, tuple)) else [args]
    texts = [fsdecode(part) for part in parts if isinstance(part, (str, bytes, os.PathLike))]
    program = texts[:1] if parts is args else []
    return [*program, *re.findall(r"[^\s;&|()`]+", re.sub("[\"']", "", " ".join(texts[len(program) :])))]


def keep_redirect(folder: str) -> None:
    """Keeps the redirect of editable installs for a Python that a test starts with variables of its own."""
    # The other programs of a virtual environment are its console scripts.
    own = sys.executable if sys.prefix == sys.base_prefix else os_path.dirname(sys.executable) + "/"

    def redirected(args: Any, env: Any) -> Any:
        given = os.environ if env is None else env
        is_python = "PYTHONPATH" in given or "".join(words_of(args)[:1]).startswith(own)
        path = fsdecode(given.get("PYTHONPATH", ""))
        if is_python and folder not in path.split(":"):
            return {**given, "PYTHONPATH": ":".join(filter(None, [folder, path]))}
        return env

    on_start(redirected)


def escapes_redirect(args: Any) -> bool:
    """Whether the command itself keeps PYTHONPATH from a Python, which then gets the editable install as it is."""
    words = words_of(args)
    after_python = ("\0".join(["", *words[at + 1 :]]) for at, word in enumerate(words) if re.search(PYTHON, word))
    is_ignored = any(re.match(PYTHON_OPTIONS + "[IE]", options) for options in after_python)
    return is_ignored or bool(re.search(DROPS_VARIABLE, " ".join(words)))
