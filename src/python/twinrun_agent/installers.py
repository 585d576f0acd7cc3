"""Wheels and lists of releases from the index that this machine is set up for, through uv or pip."""

from __future__ import annotations

import glob
import os
import re
import time

from . import files, interpreter
from .processes import Command
from .pythons import Python
from .wire import Refusal, Wire

SECONDS = 900
MOST_RELEASES = 300
WHEELS = ("--only-binary", ":all:")
UV_VARIABLES = re.compile(r"UV_(INDEX|DEFAULT_INDEX|EXTRA_INDEX|FIND_LINKS|CONFIG_FILE|OFFLINE)")
INDEX_SETTING = r"index[-_]url|find[-_]links|no[-_]index"
NO_INDEX = re.compile(r"no-index|Ignoring indexes|index lookups were disabled")
NOT_THERE = re.compile(r"No matching distribution found for \S+|you\s+require\s+\S+")
UNREACHABLE = re.compile(
    r"Retrying \(|Connection(Error| refused)|Failed to fetch|error sending request|dns error", re.I
)


class NoInstaller(Exception):
    """Nothing can be fetched on this machine, for the reason given."""


class Installer:
    def __init__(self, wire: Wire, own: Python, root: str, scratch: str, env: dict[str, str]) -> None:
        self.wire, self.own, self.root, self.scratch = wire, own, root, scratch
        # These would ask for hashes or other versions, or refuse to run outside a venv.
        self.env = {
            name: value for name, value in env.items() if not re.search("^(PIP|UV)_(CONSTR|REQUIRE|OVER)", name)
        }
        self.env.update(PYTHONDONTWRITEBYTECODE="1", UV_PYTHON_DOWNLOADS="never", NO_COLOR="1", PIP_NO_INPUT="1")
        self.env.update(PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_REQUIRE_VIRTUALENV="0", PIP_USER="0", PIP_RETRIES="1")
        self.is_set_up = False
        self.name, self.argv = self._choose()

    def install(self, wanted: list[str], python: Python, target: str) -> list[str] | None:
        """All of `name==version`, as wheels and without their dependencies, or none. Then it gives those at fault."""
        options = ["--target", target, "--no-deps", "--no-compile" if self.name == "pip" else "--no-sources"]
        code, output = self._run(["install", *WHEELS, *self._for(python), *options, *wanted])
        lacking = set(re.findall(r"[\w.-]+==[\w.!+-]*\w", " ".join(NOT_THERE.findall(output))))
        return None if code == 0 else [each for each in wanted if each in lacking]

    def releases(self, name: str, oldest: str, newest: str) -> list[str]:
        """There may be some outside the range too. uv names only those with a wheel, since it would build the rest."""
        if self.name == "pip":
            _, output = self._run(["index", "versions", name, *self._for(self.own)])
            listed = re.search(r"^Available versions: (.*)", output, re.MULTILINE)
            # pip goes on without an index that it cannot reach, and lists what the others have.
            return listed[1].strip().split(", ") if listed and not UNREACHABLE.search(output) else []
        # uv lists nothing, but can be asked again and again for the newest release below the last one.
        found: list[str] = []
        while len(found) < MOST_RELEASES and oldest not in found:
            asked = os.path.join(self.scratch, "wanted.in")
            files.write_text(asked, f"{name}>={oldest},{'<' + found[-1] if found else '<=' + newest}\n")
            code, output = self._run(["compile", asked, "--no-deps", "--no-header", *WHEELS, *self._for(self.own)])
            pinned = re.search(r"^[\w.-]+==(\S+)", output, re.MULTILINE)
            if code or not pinned:
                break
            found.append(pinned[1])
        return found

    def _for(self, python: Python) -> list[str]:
        is_own = python is self.own and self.argv[0] == python.executable
        which = ["--python", python.executable] if self.name == "uv" else ["--python-version", python.version]
        return [] if is_own else which

    def _run(self, words: list[str]) -> tuple[int | None, str]:
        code, output = self._output([*self.argv, *words])
        if code and NO_INDEX.search(output):
            raise NoInstaller(f"its {self.name} has no index")
        if code and UNREACHABLE.search(output):
            raise NoInstaller(f"its {self.name} cannot reach an index")
        return code, output

    def _output(self, argv: list[str]) -> tuple[int | None, str]:
        return output_of(self.wire, argv, self.root, self.env)

    def _choose(self) -> tuple[str, list[str]]:
        """If only one of the two is set up for an index, the other would look for a private name in public."""
        path = self.env.get("PATH", os.defpath)
        uv = interpreter.locate("uv", self.root, path)
        pip, pip_settings = self._find_pip(path)
        for_pip = bool(re.search(INDEX_SETTING, pip_settings + " ".join(self.env), re.IGNORECASE))
        for_uv = self._is_uv_set_up()
        self.is_set_up = for_pip or for_uv
        if uv and (for_uv or not for_pip):
            return "uv", [uv, "pip"]
        if pip and (for_pip or not for_uv):
            if re.search(r"no-index='(true|1|yes|on)'", pip_settings, re.I) and "find-links" not in pip_settings:
                raise NoInstaller("its pip has no index")
            return "pip", pip
        raise NoInstaller(
            "it has neither uv nor pip" if not (uv or pip) else "its index is set for a missing installer"
        )

    def _find_pip(self, path: str) -> tuple[list[str] | None, str]:
        """A venv may have none, and then Python's own wheel of it still runs."""
        standard = os.path.join(glob.escape(os.path.dirname(self.own.home)), "lib", self.own.library)
        wheels = glob.glob(standard + "/ensurepip/_bundled/pip-*.whl") + glob.glob("/usr/share/python-wheels/pip-*.whl")
        programs = filter(None, (interpreter.locate(name, self.root, path) for name in ("pip3", "pip")))
        python = self.own.executable
        for argv in [[python, "-m", "pip"], *([python, f"{w}/pip"] for w in wheels), *([each] for each in programs)]:
            code, settings = self._output([*argv, "config", "list"])
            if code == 0:
                return argv, settings
        return None, ""

    def _is_uv_set_up(self) -> bool:
        home = self.env.get("XDG_CONFIG_HOME") or os.path.join(self.env.get("HOME", "/"), ".config")
        own = (files.read_text(f"{folder}/uv.toml") for folder in (self.root, f"{home}/uv", "/etc/uv"))
        sections = re.findall(r"^\[+tool\.uv.*(?:\n(?!\[).*)*", files.read_text(f"{self.root}/pyproject.toml"), re.M)
        settings = "\n".join([*own, *sections])
        return any(map(UV_VARIABLES.match, self.env)) or bool(re.search(rf"{INDEX_SETTING}|index(\]\]|\s*=)", settings))


def output_of(wire: Wire, argv: list[str], folder: str, env: dict[str, str]) -> tuple[int | None, str]:
    parts: list[bytes] = []
    try:
        command = Command(wire, argv, folder, env, {})
    except Refusal:
        return 127, ""
    command.send_output = parts.append
    deadline = time.monotonic() + SECONDS
    command.follow(lambda: "timeout" if time.monotonic() > deadline else None)
    return command.code, b"".join(parts).decode("utf-8", "replace")
