"""Which files are the project's, which of them are test code, and whether the project was imported from here."""

from __future__ import annotations

import os
import sys
from typing import Any

from twinrun_probe.unmocked import os_path

STANDARD_LIBRARY = os_path.dirname(os_path.realpath(os.__file__)) + "/"
TEST_TOOLS = {"pytest", "_pytest", "mock", "pytest_mock", "pytest_asyncio", "hypothesis"}


class Layout:
    def __init__(self, root: str, files: list[str], surely_tests: list[str], named_as_tests: list[str]) -> None:
        self.root, self.files = root, files
        self._surely_tests, self._named_as_tests = set(surely_tests), set(named_as_tests)
        self.collected: set[str | None] = set()
        self.packages = {file.split("/")[-2] for file in files if file.endswith("/__init__.py")}
        self._relative: dict[str, str | None] = {}

    def relative(self, path: str) -> str | None:
        """From the root, for a file of the project."""
        if path not in self._relative:
            real = "" if path.startswith("<") else os_path.realpath(path)
            inside = (real + "/").startswith(self.root + "/") and "-packages/" not in real[len(self.root) :]
            self._relative[path] = (real[len(self.root) + 1 :] or ".") if inside else None
        return self._relative[path]

    def may_be_test(self, file: str) -> bool:
        return file in self._surely_tests or file in self._named_as_tests

    def may_be_production(self, file: str) -> bool:
        """A module can have a test's name and hold no tests, as `shop/test_client.py` might."""
        return not (file in self._surely_tests or (file in self._named_as_tests and file in self.collected))

    def is_ours(self, name: str) -> bool:
        top = name.partition(".")[0]
        found = [attributes(sys.modules.get(module)) for module in (name, top)]
        if not any(found) or top in self.packages:
            return True
        paths = [path for known in found for path in [known.get("__file__"), *(known.get("__path__") or [])]]
        return any(isinstance(path, str) and self.relative(path) for path in paths)

    def loaded(self) -> dict[str, str]:
        """The package of each project file that has been imported."""
        found = {}
        for known in map(attributes, list(sys.modules.values())):
            file = isinstance(known.get("__file__"), str) and self.relative(known["__file__"])
            if file:
                found[file] = known.get("__package__") or ""
        return found

    def shadowed(self, changed: list[str]) -> list[list[str]]:
        """Project files whose modules came from somewhere else, such as an installed copy, each with that place."""
        files, by_module = set(self.files), {}
        for file in filter(self.may_be_production, self.files):
            parts = file.split("/")
            for depth in range(len(parts)):
                if "/".join([*parts[:depth], "__init__.py"]) in files:
                    break
                by_module["/".join(parts[depth:])] = file
        found = []
        for name, module in list(sys.modules.items()):
            path = attributes(module).get("__file__")
            if not isinstance(path, str):
                continue
            tail = name.replace(".", "/") + ("/__init__.py" if path.endswith("/__init__.py") else ".py")
            own = by_module.get(tail)
            if own and not self.relative(path) and self._stands_in(path, own, own in changed and "/" in tail):
                found.append([own, path])
        return found

    def _stands_in(self, path: str, own: str, by_name: bool) -> bool:
        if os_path.realpath(path).startswith(STANDARD_LIBRARY) and "-packages/" not in path:
            return False
        try:
            with open(path, "rb") as theirs, open(os_path.join(self.root, own), "rb") as ours:
                text = ours.read()
                return bool(text.strip()) and (by_name or text == theirs.read())
        except OSError:
            return False


def is_library(name: str) -> bool:
    """A framework can hand a test the project's settings, routes or templates, with no import of the project."""
    top = name.partition(".")[0]
    return top not in TEST_TOOLS and "-packages/" in str(attributes(sys.modules.get(name)).get("__file__"))


def attributes(module: object) -> dict[str, Any]:
    """Through `__dict__`, so that a lazy module stays unloaded."""
    return object.__getattribute__(module, "__dict__") if issubclass(type(module), type(sys)) else {}
