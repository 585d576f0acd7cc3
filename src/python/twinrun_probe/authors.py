"""Finds which installed plugins set variables, and which reorder the tests."""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Any, Iterator

import pytest

from .builds import package_key
from .environ import PYTESTS_OWN, on_write
from .files import read
from .runtime import remembered

MAX_VARIABLES = 200


class Authors:
    def __init__(self, pluginmanager: Any) -> None:
        plugins = [(each, package_key(dist.project_name)) for each, dist in pluginmanager.list_plugin_distinfo()]
        self._by_package = {module_of(plugin).partition(".")[0]: name for plugin, name in plugins}
        self._set_by: dict[str, str] = {}
        self._reordered_by: set[str] = set()
        self._note_early_variables(plugins)
        on_write(self._note_variable)
        pluginmanager.register(self, "twinrun-authors")

    def summary(self) -> dict[str, Any]:
        return {"setBy": dict(list(self._set_by.items())[:MAX_VARIABLES]), "reorderedBy": sorted(self._reordered_by)}

    def _note_early_variables(self, plugins: list[tuple[Any, str]]) -> None:
        """Plugins are imported before the probe. What was set by then is put down to the one whose code names it."""
        inherited = remembered("environ")
        early = [name for name, value in os.environ.items() if inherited and f"{name}={value}" not in inherited]
        for plugin, package in plugins if early else []:
            file = getattr(sys.modules.get(module_of(plugin)), "__file__", None)
            code = os.fsdecode(read(file or "")).replace("'", '"')
            self._set_by.update({name: package for name in early if f'"{name}"' in code})

    def _note_variable(self, name: str, _: str) -> None:
        frame: FrameType | None = sys._getframe()
        # Up to the hook's caller: a plugin may leave the work to a library.
        while frame and not name.startswith(PYTESTS_OWN):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if package in self._by_package:
                self._set_by[name[:200]] = self._by_package[package]
            if package in self._by_package or package in ("pluggy", "_pytest"):
                break
            frame = frame.f_back

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: Any) -> Iterator[None]:
        hooks = [(hook, hook.function) for hook in session.config.hook.pytest_collection_modifyitems.get_hookimpls()]
        for hook, function in hooks:
            package = self._by_package.get(module_of(function).partition(".")[0])
            if package and "items" in hook.argnames:
                hook.function = self._watching(hook, function, package)
        yield
        for hook, function in hooks:
            hook.function = function

    def _watching(self, hook: Any, function: Any, package: str) -> Any:
        def step(items: list[Any], action: Any, *args: Any) -> Any:
            before = list(items)
            try:
                return action(*args)
            finally:
                both = set(before) & set(items)
                if [item for item in before if item in both] != [item for item in items if item in both]:
                    self._reordered_by.add(package)

        def plain(*args: Any) -> Any:
            return step(args[hook.argnames.index("items")], function, *args)

        def wrapper(*args: Any) -> Any:
            """Other plugins run while a wrapper waits, so its two halves are watched apart."""
            items, halves = args[hook.argnames.index("items")], function(*args)
            try:
                given = step(items, next, halves)
                try:
                    result = yield given
                except BaseException as error:
                    halves.throw(error)
                else:
                    step(items, halves.send, result)
            except StopIteration as end:
                return end.value

        return wrapper if hook.hookwrapper or getattr(hook, "wrapper", False) else plain


def module_of(thing: Any) -> str:
    return str(thing.__name__ if isinstance(thing, type(sys)) else getattr(thing, "__module__", ""))
