"""The packages that are installed in a folder, read from their metadata without importing any."""

from __future__ import annotations

import os
import re

from . import files

INFO = re.compile(r"(.+?)-(\d[^-]*)(-py[^-]+.*)?\.(dist|egg)-info")
EXTENSION = re.compile(r"\.(so|pyd|dylib)(\.[\d.]+)?$")
FOR_ONE_PYTHON = re.compile(r"\.((?:cpython|pypy)[^./]*)\.so$")


class Distribution:
    def __init__(self, site: str, info: str, name: str, version: str) -> None:
        self.site, self.info, self.name, self.version = site, info, name, version
        self._files: list[str] | None = None
        self._paths: set[str] | None = None

    def read(self, name: str) -> str:
        return files.read_text(os.path.join(self.site, self.info, name))

    def header(self, key: str) -> list[str]:
        text = self.read("METADATA") or self.read("PKG-INFO") or files.read_text(os.path.join(self.site, self.info))
        return re.findall(rf"^{key}: *(.*?)\r?$", text.partition("\n\n")[0], re.MULTILINE)

    def requirements(self) -> list[str]:
        """An egg-info keeps them in a file of its own, under a heading for each extra and marker."""
        found, heading = self.header("Requires-Dist"), ""
        for line in self.read("requires.txt").splitlines() if not found else []:
            if line.startswith("["):
                heading = line.strip("[]")
            elif line.strip() and not heading.partition(":")[0]:
                found.append(line + heading.replace(":", "; ", 1))
        return found

    def files(self) -> list[str]:
        """From the site folder. Scripts and data lie outside it."""
        if self._files is None:
            import csv

            listed = [row[0] for row in csv.reader(self.read("RECORD").splitlines()) if row]
            self._files = [path for path in listed or self._unlisted_files() if "__pycache__/" not in path]
        return self._files

    def paths(self) -> set[str]:
        """Its files, and every folder that holds one."""
        if self._paths is None:
            self._paths = {self.info}
            for path in self.files():
                while path and path not in self._paths:
                    self._paths.add(path)
                    path = path.rpartition("/")[0]
        return self._paths

    def entry_scripts(self) -> dict[str, str]:
        """The `module:function` of each command that it declares."""
        sections = re.findall(r"^\[(?:console|gui)_scripts\]((?:\n(?!\[).*)*)", self.read("entry_points.txt"), re.M)
        return dict(re.findall(r"^\s*([\w.+-]+)\s*=\s*([\w.]+\s*:\s*[\w.]+)", "\n".join(sections), re.M))

    def script_files(self) -> dict[str, str]:
        """Where each of its commands is. An install into a plain folder has them in a `bin` there."""
        found = {}
        for path in self.files():
            if re.fullmatch(r"(\.\./)*bin/[^/]+", path):
                name = os.path.basename(path)
                places = (os.path.join(self.site, "bin", name), os.path.normpath(os.path.join(self.site, path)))
                found[name] = next(filter(os.path.isfile, places), "")
        return found

    def is_compiled(self) -> bool:
        return any(map(EXTENSION.search, self.files())) or not all(tag.endswith("-any") for tag in self.tags())

    def is_editable(self) -> bool:
        """Its code is in a folder of the user's, and its version says little."""
        return self.editable_folder() is not None

    def editable_folder(self) -> str | None:
        origin = self.read("direct_url.json")
        if re.search(r'"editable":\s*true', origin):
            from urllib.parse import unquote

            return os.path.realpath(unquote("".join(re.findall(r'"url":\s*"file://[^/"]*([^"]*)', origin)) or "/"))
        # `setup.py develop` leaves its metadata among the source.
        return (
            self.site if self.info.endswith(".egg-info") and self.read("SOURCES.txt") and is_source(self.site) else None
        )

    def code_digest(self) -> str:
        """Of its Python files, by the hashes in its RECORD. Empty without any."""
        from zlib import crc32

        lines = sorted(line for line in self.read("RECORD").splitlines() if ".py,sha" in line and line[:3] != "../")
        return str(crc32("".join(lines).encode("utf-8", "replace"))) if lines else ""

    def is_from_index(self) -> bool:
        """conda's direct_url.json names a build folder, and does not mean a local install."""
        return not self.is_editable() and (not self.read("direct_url.json") or "conda" in self.read("INSTALLER"))

    def tags(self) -> list[str]:
        return re.findall(r"^Tag: *(\S+)", self.read("WHEEL"), re.MULTILINE)

    def fits(self, extension_suffix: str) -> bool:
        """Whether an interpreter that loads extensions with that ending can load these."""
        built_for = self._built_for()
        return not built_for or extension_suffix in built_for

    def replaces(self, other: Distribution) -> bool:
        """Whether it is the same release, and some interpreter could load both."""
        if (self.name, self.version) != (other.name, other.version):
            return False
        return not self._built_for() or any(map(other.fits, self._built_for()))

    def _built_for(self) -> set[str]:
        return {match[0] for match in map(FOR_ONE_PYTHON.search, self.files()) if match}

    def _unlisted_files(self) -> list[str]:
        """Debian's packages have no RECORD. In a namespace, `zope.interface` owns only `zope/interface`."""
        words = self.name.split("-")
        tops = self.read("top_level.txt").split() or ["_".join(words)]
        owned = [self.info]
        for top in tops:
            inner = f"{top}/{'_'.join(words[1:])}"
            is_shared = words[0] == top.lower() and words[1:] and not files.read_text(f"{self.site}/{top}/__init__.py")
            if is_shared and os.path.isdir(os.path.join(self.site, inner)):
                owned.append(inner)
            else:
                owned += [
                    name for name in os.listdir(self.site) if re.fullmatch(rf"{re.escape(top)}(\.py|\..*so)?", name)
                ]
        below = [path for top in owned for path, entry in files.walk(self.site, top + "/") if not entry.is_dir()]
        return [path for path in owned if not os.path.isdir(os.path.join(self.site, path))] + below


def is_source(folder: str) -> bool:
    return not folder.endswith("-packages") and any(os.path.isfile(f"{folder}/{up}setup.py") for up in ("", "../"))


known: dict[tuple[str, str], Distribution] = {}


def installed_in(site: str) -> list[Distribution]:
    found = []
    for info in sorted(os.listdir(site)) if os.path.isdir(site) else []:
        match = INFO.fullmatch(info)
        if match:
            name = re.sub(r"[-_.]+", "-", match[1]).lower()
            found.append(known.setdefault((site, info), Distribution(site, info, name, match[2])))
    return found
