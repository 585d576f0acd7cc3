"""The requests about packages: what is installed, getting other versions into a store, and running with them."""

from __future__ import annotations

import os
import re
import zipfile
from functools import cached_property

from . import environments, files, interpreter, pythons
from .distributions import Distribution, installed_in
from .installers import Installer, SourceUnusable
from .interpreter import Python
from .store import Store
from .wire import Message, Refusal, Wire
from .workspace import data_reader

#: Files that tell where a package came from or how it was built, and so may hold a password.
NEVER_SENT = re.compile(r"-info/((direct|provenance)_url|uv_\w+)\.json$|(^|/)\.(env|netrc|pypirc)$")
#: Files that may name a requirement by its URL.
WITH_URLS = re.compile(r"-info(/(METADATA|PKG-INFO|requires\.txt|dependency_links\.txt))?$")
#: pip names one missing release a call, and takes a second or two over each.
QUICK_PIP_CALLS = 5
#: Reads requirements with `packaging`, which every pytest brings. Each becomes [name, versions, whether it applies].
READ_REQUIREMENTS = """
import json
stored_sites, packages = json.load(sys.stdin)
sys.path += stored_sites
from packaging.requirements import Requirement
def read(line):
    try:
        found = Requirement(line)
        applies = not found.marker or found.marker.evaluate({"extra": ""})
    except ValueError:
        return []
    return [[found.name, str(found.specifier), applies]] if applies or "extra" not in str(found.marker) else []
answer = [[each for line in lines for each in read(line)] for lines in packages]
"""


class Packages:
    def __init__(self, wire: Wire, root: str, scratch: str, store: str, own: Message, env: dict[str, str]) -> None:
        self.wire, self.root, self.scratch, self.store, self.env = wire, root, scratch, Store(store), env
        python = interpreter.inspect(own["python"], root, env)
        if not python:
            raise Refusal("environment-unreadable", own["python"])
        self.is_bare = own.get("bare", False)
        self.own = python._replace(sites=[]) if self.is_bare else python
        self.installed = {dist.name: dist for site in reversed(self.own.sites) for dist in installed_in(site)[::-1]}
        self._pythons: dict[str, Python | None] = {}
        self._built: object = None

    def on_list(self, request: Message) -> Message:
        packages = self._describe(list(self.installed.values()))
        return {"packages": packages, "sites": self.own.sites, "platform": pythons.platform_of(self.own)}

    def on_interpreter(self, request: Message) -> Message:
        """Which release of that minor this machine has, and which installed packages were built for another."""
        python = self._python(request["wanted"])
        misfits = [name for name, dist in self.installed.items() if python and not dist.fits(python.extension_suffix)]
        return {"found": python and f"{python.implementation} {python.version}", "misfits": misfits}

    def on_fetch(self, request: Message) -> Message:
        """Installs from `source`, if there is one, those that are not at hand. Describes all that then are."""
        python, wanted = self._python(request["interpreter"]) or self.own, request["wanted"]
        operator = "" if request["newest"] else "=="
        lacking = [name + operator + version for name, version in wanted if not self.find(name, version, python)]
        before, obstacle = self.store.distributions(), None
        try:
            if request["source"] and lacking:
                self._install(request["source"], lacking, python, request["quick"])
        except SourceUnusable as error:
            obstacle = str(error)
        if request["newest"]:
            wanted = [(dist.name, dist.version) for dist in self.store.distributions() if dist not in before]
        found = [self.find(name, version, python) for name, version in wanted]
        return {"packages": self._describe([dist for dist in found if dist]), "obstacle": obstacle}

    def on_settings(self, request: Message) -> Message:
        try:
            return {"settings": self._installer.settings(request["subfolder"])}
        except SourceUnusable as error:
            return {"settings": str(error)}

    def on_releases(self, request: Message) -> Message:
        try:
            is_known, versions = self._installer.releases(request["source"], request["name"], request["between"])
        except SourceUnusable as error:
            return {"isKnown": False, "versions": [], "wheelsOnly": True, "obstacle": str(error)}
        wheels_only = self._installer.tool_for(request["source"]) == "uv"
        return {"isKnown": is_known, "versions": versions[:2000], "wheelsOnly": wheels_only, "obstacle": None}

    def on_pack(self, request: Message) -> Message:
        path = os.path.join(self.scratch, "packages.zip")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for dist in (self.installed[name] for name in request["names"]):
                inside = (name for name in dist.files() if not name.startswith(("../", "/")))
                if dist.is_editable():
                    inside = (name for name in inside if files.is_inside(name, dist.info))
                sources = {name: f"{dist.site}/{name}" for name in inside if not NEVER_SENT.search(name)}
                sources.update({f"bin/{name}": source for name, source in dist.script_files().items()})
                for name, source in sources.items():
                    if not os.path.isfile(source) or name in archive.NameToInfo:
                        continue
                    if WITH_URLS.search(name):
                        with open(source, "rb") as file:
                            archive.writestr(name, re.sub(rb"://[^/\s]*@", b"://", file.read()))
                    else:
                        archive.write(source, name)
        return {"path": path}

    def on_unpack(self, request: Message) -> Message:
        read, left, path = data_reader(self.wire), request["size"], os.path.join(self.scratch, "packages.zip")
        with open(path, "wb") as file:
            while left:
                left -= file.write(read(left))
        with self.store.draft(request["once"]) as site, zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                os.chmod(archive.extract(member, site), member.external_attr >> 16 & 0o755 | 0o600)
            copies = installed_in(site)
            self.store.forget(lambda stored: any(copy.replaces(stored) for copy in copies))
            self.store.keep(site, self.own.executable)
        os.unlink(path)
        return {}

    def on_borrow(self, request: Message) -> Message:
        """Takes note of another environment on this machine."""
        self.store.link("python", request["executable"])
        for site in request["sites"]:
            self.store.link("site-packages", site)
        return {}

    def environment(self, changes: Message, interpreter: str | None, by_file: bool) -> str:
        """Builds a throwaway environment, and returns its folder. A version of None takes a package away."""
        python = self._python(interpreter) if interpreter else self.own
        if not python:
            raise Refusal("package-missing", str(interpreter))
        chosen = []
        for name, version in {**{name: dist.version for name, dist in self.installed.items()}, **changes}.items():
            # One that was built for another Python is left as it is, if no better one was fetched.
            dist = version and (self.find(name, version, python) or (name not in changes and self.installed[name]))
            if version and not dist:
                raise Refusal("package-missing", f"{name} {version}")
            chosen += [dist] if dist else []
        folder = os.path.join(self.scratch, "environment")
        # A wrapper may have installed into the last one, and would only do so again.
        if (python, chosen, by_file) != self._built:
            self._built = None
            environments.build(folder, self.own, python, chosen, by_file)
            self._built = (python, chosen, by_file)
        return folder

    def find(self, name: str, version: str, python: Python) -> Distribution | None:
        """That release, installed or in the store, in a build that `python` can load."""
        own = self.installed.get(name)
        if own and own.version == version and (python is self.own or own.fits(python.extension_suffix)):
            return own
        same = (dist for dist in self.store.distributions() if (dist.name, dist.version) == (name, version))
        return next((dist for dist in same if not dist.is_editable() and dist.fits(python.extension_suffix)), None)

    def _python(self, wanted: str | None) -> Python | None:
        if wanted and wanted not in self._pythons:
            hints = [os.readlink(link) for link in self.store.paths("python") if os.path.islink(link)]
            self._pythons[wanted] = pythons.find(wanted, hints, self.root, self.env)
        return self._pythons[wanted] if wanted else None

    @cached_property
    def _installer(self) -> Installer:
        return Installer(self.wire, self.own, self.root, self.scratch, self.env)

    def _install(self, source: Message, wanted: list[str], python: Python, quick: bool) -> None:
        """One missing release fails a whole call. The rest are tried without it, or in halves if it is not named."""
        parts, calls = [wanted], 0
        while parts and not (quick and calls == QUICK_PIP_CALLS and self._installer.tool_for(source) == "pip"):
            part, calls = parts.pop(0), calls + 1
            with self.store.draft() as site:
                blamed = self._installer.install(source, part, python, site)
                if blamed is None:
                    self.store.keep(site, python.executable)
                    continue
            halves = [part[: len(part) // 2], part[len(part) // 2 :]] if len(part) > 1 else []
            parts += filter(None, [[each for each in part if each not in blamed]] if blamed else halves)

    def _describe(self, found: list[Distribution]) -> list[Message]:
        lines = [dist.requirements() for dist in found]
        question = [self.store.paths("site-packages") if self.is_bare else [], lines]
        read = interpreter.ask(self.own.executable, READ_REQUIREMENTS, question, self.env) if any(lines) else lines
        # A mirror's Python has no `packaging` until that has reached the store.
        if read is None and not self.is_bare:
            raise Refusal("environment-unreadable", self.own.executable)
        return [
            {
                "name": dist.name,
                "version": dist.version,
                "requires": requires[:500],
                "requiresPython": "".join(dist.header("Requires-Python")[:1]),
                "editable": dist.is_editable(),
                "ofProject": files.is_inside(dist.editable_folder() or "/", self.root),
                "code": dist.code_digest(),
                "fromIndex": dist.is_from_index(),
                # conda's and Debian's builds lean on libraries outside the package, so no tag speaks for them.
                "builtFor": ([] if "conda" in dist.read("INSTALLER") else dist.tags()) if dist.is_compiled() else None,
            }
            for dist, requires in zip(found, read or [[] for _ in found])
        ]
