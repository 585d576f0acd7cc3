"""The other interpreters of a machine."""

from __future__ import annotations

import glob
import os
import re

from . import files
from .interpreter import Python, inspect
from .wire import Message

#: Where pyenv, uv and conda keep interpreters, each under a variable's folder or else under the home folder.
PLACES = (
    ("PYENV_ROOT", ".pyenv", "versions/*"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "*"),
    ("MAMBA_ROOT_PREFIX", "micromamba", "envs/*"),
    *(("", home, envs) for home in ("*conda3", "miniforge3", ".conda") for envs in (".", "envs/*")),
)


def find(wanted: str, hints: list[str], root: str, env: dict[str, str]) -> Python | None:
    """For `CPython 3.12.1`: that release, else another of the same minor."""
    implementation, _, version = wanted.partition(" ")
    minor = ".".join(version.split(".")[:2])
    home = env.get("HOME") or os.path.expanduser("~")
    prefixes = files.read_text(os.path.join(home, ".conda/environments.txt")).splitlines()
    for variable, usual, pattern in PLACES:
        top = glob.escape(env[variable]) if env.get(variable) else os.path.join(glob.escape(home), usual)
        prefixes += sorted(glob.glob(os.path.join(top, pattern)), reverse=True)
    folders = [*env.get("PATH", os.defpath).split(":"), *(os.path.join(prefix, "bin") for prefix in prefixes)]
    name = ("pypy" if implementation == "PyPy" else "python") + minor
    nearest = None
    for candidate in filter(os.path.isfile, dict.fromkeys([*hints, *(os.path.join(each, name) for each in folders)])):
        python = inspect(candidate, root, env)
        if python and f"{python.implementation} {python.version}" == wanted:
            return python
        if is_minor(python, wanted):
            nearest = nearest or python
    return nearest


def is_minor(python: Python | None, wanted: str) -> bool:
    return bool(python and f"{python.implementation} {python.version}".split(".")[:2] == wanted.split(".")[:2])


def home_of(python: Python) -> str:
    """The folder of the interpreter that a venv is made from."""
    named = re.search(r"^home *= *(.+)", files.read_text(os.path.join(python.prefix, "pyvenv.cfg")), re.MULTILINE)
    return named[1].strip() if named else os.path.dirname(os.path.realpath(python.executable))


def platform_of(python: Python) -> Message:
    """What decides which compiled code it can load."""
    keys = ("executable", "implementation", "version", "abi", "system", "machine", "libc")
    return {key: getattr(python, key) for key in keys}
