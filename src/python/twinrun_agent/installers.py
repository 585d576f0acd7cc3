"""Wheels and lists of releases, through uv or pip.

An installer runs in a scratch folder and finds none of the user's settings. It gets one `source`, which the client made
from what `settings` reported, the variables that it needs to reach an index and log in, and the user's cooldown.
"""

from __future__ import annotations

import configparser
import glob
import os
import re
import sys
import time
from contextlib import suppress
from functools import cached_property
from urllib.parse import unquote, urlsplit

from . import files, interpreter
from .interpreter import Python
from .processes import Command
from .pythons import home_of
from .wire import Message, Refusal, Wire

TIMEOUT_SECONDS = 900
MAX_RELEASES = 300
WHEELS = ("--only-binary", ":all:")
INDEX_VARIABLE = re.compile(r"(PIP|UV)_((EXTRA_)?INDEX_URL|(DEFAULT_|NO_)?INDEX|FIND_LINKS)")
ACCESS_VARIABLE = re.compile(
    r"(PIP|UV)_(INDEX_\w+_(USERNAME|PASSWORD)|KEYRING_PROVIDER|CREDENTIALS_DIR|API_KEY|AUTH_TOKEN|\w+_ENDPOINT_URL"
    r"|(CLIENT_)?CERT|NATIVE_TLS|SYSTEM_CERTS|(TRUSTED|INSECURE)_HOST|PROXY|OFFLINE|\w*TIMEOUT|(NO_)?CACHE(_DIR)?"
    r"|PREVIEW(_FEATURES)?|USE_FEATURE|EXCLUDE_NEWER(_PACKAGE)?|UPLOADED_PRIOR_TO)"
)
FILE_VARIABLE = re.compile(r"PIP_(CLIENT_)?CERT|SSL_(CERT_FILE|CLIENT_CERT)|REQUESTS_CA_BUNDLE|NETRC")
NOT_THERE = re.compile(r"No matching distribution found for \S+|you\s+require\s+\S+")
UNKNOWN_TO_UV = re.compile(r"was\s+not\s+found\s+in\s+the")
#: After either of these, an installer goes on to say that the package is not there. pip ignores a plain HTTP index.
REFUSED = re.compile(r"40[13]\s+(Client Error|Unauthorized|Forbidden)")
UNREACHABLE = re.compile(
    r"Retrying \(|Could not fetch URL \S+ (?!404)|Failed to fetch|error sending request|network\s+was\s+disabled"
    r"|is being ignored|Skipping page"
)


class SourceUnusable(Exception):
    """Nothing can be fetched from a source, for the reason given."""


class Installer:
    def __init__(self, wire: Wire, own: Python, root: str, scratch: str, env: dict[str, str]) -> None:
        self.wire, self.own, self.root, self.folder = wire, own, root, os.path.join(scratch, "installer")
        self.home = env.get("HOME") or os.path.expanduser("~")
        self.config = env.get("XDG_CONFIG_HOME") or f"{self.home}/.config"
        self.system_configs = (env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
        self.env = {**self._pip_files_as_variables(env), **{name: value for name, value in env.items() if value}}
        self.uv = interpreter.locate("uv", root, env.get("PATH", os.defpath))
        self._unreachable: set[str] = set()
        self._isolated = self._isolate()

    def settings(self, subfolder: str) -> Message:
        """All that may tell uv or pip of an index, for a command typed in that folder. Earlier files count for more."""
        env, start = self.env, os.path.normpath(os.path.join(self.root, subfolder))
        folders = [os.path.normpath(os.path.join(start, env.get("UV_PROJECT", "")))]
        while folders[-1] != os.path.dirname(folders[-1]):
            folders.append(os.path.dirname(folders[-1]))
        near = [os.path.join(folder, name) for folder in folders for name in ("uv.toml", "pyproject.toml")]
        system = list(filter(os.path.isfile, (f"{each}/uv/uv.toml" for each in [*self.system_configs, "/etc"])))
        paths = [*near, f"{self.config}/uv/uv.toml", *system[:1]]
        if "UV_CONFIG_FILE" in env or env.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
            near, paths = [], [os.path.join(start, env.get("UV_CONFIG_FILE", ""))]
        levels = {path: "project" if files.is_inside(path, self.root) else "above" for path in near}
        return {
            "hasUv": bool(self.uv),
            "root": self.root,
            "folder": start,
            "home": self.home,
            "variables": {name: value for name, value in env.items() if INDEX_VARIABLE.fullmatch(name)},
            "files": [
                {"path": path, "text": files.read_text(path, 1 << 18), "level": levels.get(path, "machine")}
                for path in filter(os.path.isfile, paths)
            ],
        }

    def tool_for(self, source: Message) -> str:
        if not self.uv and not self._pip:
            raise SourceUnusable("it has neither uv nor pip")
        return "uv" if self.uv and (source["tool"] == "uv" or not self._pip) else "pip"

    def install(self, source: Message, wanted: list[str], python: Python, target: str) -> list[str] | None:
        """Installs wheels, without their dependencies. On failure none is installed, and it gives those it blames."""
        options = ["--target", target, "--no-deps", *(["--no-compile"] if self.tool_for(source) == "pip" else [])]
        code, output = self._run(source, python, ["install", *WHEELS, *options, *wanted])
        lacking = set(re.findall(r"[\w.-]+==[\w.!+-]*\w", " ".join(NOT_THERE.findall(output))))
        return None if code == 0 else [each for each in wanted if each in lacking]

    def releases(self, source: Message, name: str, between: list[str] | None) -> tuple[bool, list[str]]:
        """Whether the source has any file of that name, usable or not, and at least its releases in a range."""
        if self.tool_for(source) == "pip":
            _, output = self._run(source, self.own, ["index", "versions", name])
            is_named = re.search(rf"link.*/{name.replace('-', '[-_.]+')}-\d", output, re.IGNORECASE)
            listed = re.search(r"^Available versions: (.*)", output, re.MULTILINE)
            return bool(is_named) or not NOT_THERE.search(output), listed[1].strip().split(", ") if listed else []
        if not between:
            return not UNKNOWN_TO_UV.search(self._compile(source, name)), []
        # uv lists nothing, but can be asked again and again for the newest wheel below the last one.
        oldest, newest = between
        found: list[str] = []
        while len(found) < MAX_RELEASES and oldest not in found:
            output = self._compile(source, f"{name}>={oldest},{'<' + found[-1] if found else '<=' + newest}")
            pinned = re.search(r"^[\w.-]+==(\S+)$", output, re.MULTILINE)
            if not pinned or pinned[1] in found:
                break
            found.append(pinned[1])
        return bool(found), found

    def _compile(self, source: Message, requirement: str) -> str:
        files.write_text(f"{self.folder}/wanted.in", requirement)
        words = ["compile", "wanted.in", "--no-deps", "--no-header", "--no-annotate", *WHEELS]
        return self._run(source, self.own, words)[1]

    def _run(self, source: Message, python: Python, words: list[str]) -> tuple[int | None, str]:
        tool = self.tool_for(source)
        unreachable = SourceUnusable(f"its {tool} cannot reach an index")
        folders = (unquote(urlsplit(url).path) for url in source["pip"].values() if url.startswith("file:"))
        if source["uv"] in self._unreachable or not all(map(os.path.exists, folders)):
            raise unreachable
        files.write_text(f"{self.folder}/uv.toml", source["uv"])
        if tool == "uv":
            argv = [str(self.uv), "pip", *words, "--python", python.executable]
        else:
            is_own = python is self.own and self._pip[0] == python.executable
            # Only at this verbosity does pip tell a refusal from a package that is not there.
            argv = [*self._pip, *words, "-vv", *([] if is_own else ["--python-version", python.version])]
        code, output = output_of(self.wire, argv, self.folder, {**self._isolated, **source["pip"]})
        if code and REFUSED.search(output):
            raise SourceUnusable(f"its {tool} was refused by an index, which needs valid credentials")
        if code and UNREACHABLE.search(output):
            self._unreachable.add(source["uv"])
            raise unreachable
        return code, output

    def _isolate(self) -> dict[str, str]:
        """Makes the scratch folder, and gives the variables for running there."""
        config = f"{self.folder}/config"
        files.remove(self.folder)
        os.makedirs(f"{config}/uv")
        # uv stops at the first of each that it finds. A keyring or a version manager still finds its own settings.
        for path in (f"{self.folder}/pyproject.toml", f"{config}/uv/uv.toml"):
            files.write_text(path, "")
        with suppress(OSError):
            for name in set(os.listdir(self.config)) - {"uv"}:
                os.symlink(f"{self.config}/{name}", f"{config}/{name}")
        env = {
            name: value
            for name, value in self.env.items()
            if not name.startswith(("PIP_", "UV_")) or ACCESS_VARIABLE.fullmatch(name)
        }
        for name in filter(FILE_VARIABLE.fullmatch, env):
            env[name] = os.path.join(self.root, os.path.expanduser(env[name]))
        env.update(XDG_CONFIG_HOME=config, XDG_CONFIG_DIRS=":".join([config, *self.system_configs]))
        env.update(PIP_CONFIG_FILE=os.devnull, PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_NO_INPUT="1", PIP_RETRIES="1")
        env.update(PYTHONDONTWRITEBYTECODE="1", UV_PYTHON_DOWNLOADS="never", NO_COLOR="1")
        return env

    @cached_property
    def _pip(self) -> list[str]:
        """A venv may have none, and then Python's own wheel of it still runs."""
        standard = os.path.join(glob.escape(os.path.dirname(home_of(self.own))), "lib", self.own.library)
        wheels = glob.glob(standard + "/ensurepip/_bundled/pip-*.whl") + glob.glob("/usr/share/python-wheels/pip-*.whl")
        path, python = self.env.get("PATH", os.defpath), self.own.executable
        programs = filter(None, (interpreter.locate(name, self.root, path) for name in ("pip3", "pip")))
        for argv in [[python, "-m", "pip"], *([python, f"{w}/pip"] for w in wheels), *([each] for each in programs)]:
            if output_of(self.wire, [*argv, "--version"], self.folder, self._isolated)[0] == 0:
                return argv
        return []

    def _pip_files_as_variables(self, env: dict[str, str]) -> dict[str, str]:
        """Read here, since they count even where no pip runs, and `pip config list` does not say which file wins."""
        named = env.get("PIP_CONFIG_FILE", "")
        system = [*(f"{each}/pip" for each in self.system_configs), "/etc"]
        user = [f"{self.home}/.pip", f"{self.config}/pip"]
        if sys.platform == "darwin":
            system += ["/opt/homebrew/share/pip", "/Library/Application Support/pip"]
            user += [f"{self.home}/Library/Application Support/pip"]
        named = named and os.path.join(self.root, named)
        folders = [*system, *([] if os.path.exists(named) else user), self.own.prefix]
        parser = configparser.RawConfigParser(strict=False)
        parser.optionxform = lambda optionstr: "PIP_" + optionstr.lstrip("-").upper().replace("-", "_")  # type: ignore[method-assign]
        try:
            for path in [] if named == os.devnull else [*(f"{each}/pip.conf" for each in folders), named]:
                parser.read_string(files.read_text(path).lstrip("\ufeff"))
        except configparser.Error:
            # Its message would quote the line, which may hold a password.
            raise SourceUnusable("its pip.conf cannot be parsed") from None
        sections = filter(parser.has_section, ("global", "install"))
        return {name: value for section in sections for name, value in parser.items(section) if value}


def output_of(wire: Wire, argv: list[str], folder: str, env: dict[str, str]) -> tuple[int | None, str]:
    parts: list[bytes] = []
    try:
        command = Command(wire, argv, folder, env, {})
    except Refusal:
        return 127, ""
    command.send_output = parts.append
    deadline = time.monotonic() + TIMEOUT_SECONDS
    command.follow(lambda: "timeout" if time.monotonic() > deadline else None)
    return command.code, b"".join(parts).decode("utf-8", "replace")
