"""The environment variables that the agent's commands start with."""

from __future__ import annotations

import os
import sys

from .files import names_in
from .wire import Message


def inherited() -> dict[str, str]:
    """The login's variables. The launcher passes on those that Python or a pyenv shim change at start-up."""
    env = dict(os.environ)
    for argument in sys.argv[1:]:
        name, is_set, value = argument.partition("=")
        env.pop(name, None)
        if is_set:
            env[name] = value
    return env


def changed(base: dict[str, str], changes: dict[str, str | None]) -> dict[str, str]:
    env = {name: value for name, value in {**base, **changes}.items() if value is not None}
    if changes.get("LC_ALL") == "C.UTF-8" and not has_locale("C.UTF-8") and has_locale("UTF-8"):
        # macOS 14 has no C.UTF-8, and spells the same thing in this way.
        env = {name: value for name, value in env.items() if not name.startswith("LC_")}
        env.update(LANG="C", LC_CTYPE="UTF-8")
    return env


def differences(before: dict[str, str], after: dict[str, str]) -> Message:
    """Each variable that has another value, as `set`, and the programs in the folders that now start PATH.

    PATH is spelled as in a shell, such as `/venv/bin:$PATH`.
    """
    found = {name: "set" for name, value in after.items() if before.get(name) != value}
    if "PATH" not in found:
        return {"variables": found}
    ends = after["PATH"].rsplit(before.get("PATH") or os.defpath, 1)
    found["PATH"] = "$PATH".join(ends)[:1000]
    programs = [name for folder in ends[0].split(":") for name in names_in(folder)]
    return {"variables": found, "path": after["PATH"], "programs": programs}


def home_of(env: dict[str, str]) -> str:
    return env.get("HOME") or os.path.expanduser("~")


def has_locale(name: str) -> bool:
    import locale

    current = locale.setlocale(locale.LC_CTYPE)
    try:
        locale.setlocale(locale.LC_CTYPE, name)
    except locale.Error:
        return False
    locale.setlocale(locale.LC_CTYPE, current)
    return True
