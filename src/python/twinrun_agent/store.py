"""A folder of packages that were fetched or copied. It outlasts the agent.

Each entry holds a `site-packages` folder, or a link to one or to a `python` elsewhere on this machine.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
from contextlib import contextmanager
from typing import Callable, Iterator

from . import files
from .distributions import Distribution, installed_in

#: Only an entry whose name starts with this is read. Change it when what earlier releases stored cannot be trusted:
#: those before format 2 could take a private name from the public index.
FORMAT = "format2-"
#: An entry is written and removed under this prefix, so that half of one cannot pass for a whole one.
DRAFT = "draft-"
#: Marks copies that the next mirror must not reuse.
ONCE = ".once"


class Store:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def paths(self, name: str) -> list[str]:
        return [f"{self.folder}/{entry}/{name}" for entry in self._entries() if entry.startswith(FORMAT)]

    def distributions(self) -> list[Distribution]:
        return [dist for site in self.paths("site-packages") for dist in installed_in(os.path.realpath(site))]

    @contextmanager
    def draft(self, once: bool = False) -> Iterator[str]:
        """A site folder to fill. It is removed unless `keep` gets it."""
        entry = f"{self.folder}/{DRAFT}{os.urandom(8).hex()}{ONCE if once else ''}"
        os.makedirs(f"{entry}/site-packages")
        try:
            yield f"{entry}/site-packages"
        finally:
            files.remove(entry)

    def keep(self, site: str, python: str) -> None:
        """A throwaway environment writes no bytecode, so it is made now."""
        argv = [python, "-ISB", "-m", "compileall", "-qq", site]
        subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        draft = os.path.dirname(site)
        os.rename(draft, f"{self.folder}/{os.path.basename(draft).replace(DRAFT, FORMAT)}")

    def link(self, name: str, target: str) -> None:
        entry = f"{self.folder}/{FORMAT}{hashlib.sha256(os.fsencode(target)).hexdigest()[:16]}"
        if not os.path.lexists(f"{entry}/{name}"):
            os.makedirs(entry, exist_ok=True)
            os.symlink(target, f"{entry}/{name}")

    def forget(self, is_unwanted: Callable[[Distribution], bool]) -> None:
        """Removes them from every entry. A site that is a link is someone's own environment, and is left alone."""
        for site in self.paths("site-packages"):
            for dist in [] if os.path.islink(site) else installed_in(site):
                if is_unwanted(dist):
                    shared = {path for each in installed_in(site) if each is not dist for path in each.files()}
                    # The metadata goes first, so that half a package cannot pass for a whole one.
                    for path in [dist.info, *set(dist.files()) - shared]:
                        if files.is_inside(os.path.normpath(os.path.join(site, path)), site):
                            files.remove(os.path.join(site, path))

    def keep_only(self, chosen: list[Distribution]) -> None:
        """Removes all other releases, with drafts and the entries of other formats."""
        used = {os.path.basename(os.path.dirname(dist.site)) for dist in chosen}
        for entry in set(self._entries()) - used:
            self._discard(entry)
        releases = {(dist.name, dist.version) for dist in chosen}
        self.forget(lambda dist: (dist.name, dist.version) not in releases)

    def discard_single_use(self) -> None:
        for entry in self._entries():
            if entry.endswith(ONCE):
                self._discard(entry)

    def _discard(self, entry: str) -> None:
        draft = f"{self.folder}/{DRAFT}{os.urandom(8).hex()}"
        os.rename(f"{self.folder}/{entry}", draft)
        files.remove(draft)

    def _entries(self) -> list[str]:
        return sorted(os.listdir(self.folder)) if os.path.isdir(self.folder) else []
