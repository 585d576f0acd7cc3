"""The plugin of the green run: notes what each test calls, and what the tests in changed files check."""

from __future__ import annotations

import inspect
from types import CodeType
from typing import Any, Iterator

import pytest
from twinrun_probe.unmocked import os_path

from .cases import case_digest
from .checks import checks_in, is_inert, mocked_calls, reads_source
from .layout import Layout, is_library
from .pauses import Pauses
from .tracer import Activity, Tracer
from .uses import Source


class Plugin:
    def __init__(self, plan: dict[str, Any], channel: Any) -> None:
        self.channel, data = channel, plan["plugin"]
        self.changed = set(data["changed"])
        self.layout = Layout(plan["root"], data["files"], data["surelyTests"], data["namedAsTests"])
        self.preloaded = sorted(self.changed.intersection(self.layout.loaded()))
        self.sources: dict[str, Source] = {}
        self.fixtures: dict[str, Activity] = {}
        self.requested: set[str] = set()
        self.raised = False
        self.tracer = Tracer(self.layout, self.changed, data["lines"])

    def pytest_configure(self, config: Any) -> None:
        self.recorder = config.pluginmanager.get_plugin("twinrun-recorder")
        if not self.tracer.monitoring:
            config.pluginmanager.register(Pauses(self.tracer), "twinrun-pauses")

    def pytest_itemcollected(self, item: Any) -> None:
        if isinstance(item, pytest.Function):
            self.layout.collected.add(self.layout.relative(str(item.path)))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        """A wide fixture runs once, on behalf of every test that asks for it."""
        if fixturedef.scope == "function":
            yield
            return
        outer = self.tracer.switch(self.fixtures.setdefault(fixturedef.argname, Activity()))
        yield
        outer.add(self.tracer.switch(outer))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self) -> Iterator[None]:
        """The innermost wrapper sees a failure before another can drop it."""
        outcome: Any = yield
        self.raised |= bool(outcome.excinfo)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: Any) -> Iterator[None]:
        outcome: Any = yield
        self.raised |= not outcome.excinfo and outcome.get_result().failed
        self.requested.update(getattr(getattr(item, "_request", None), "fixturenames", ()))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        self.requested = set(getattr(item, "fixturenames", ()))
        self.raised = False
        # Each node that is set up has pytest's own finalizer.
        inherits = any(len(finalizers) > 1 for finalizers, _ in item.session._setupstate.stack.values())
        between = self.tracer.switch(Activity())
        yield
        activity = self.tracer.switch(between)
        for name in self.requested.intersection(self.fixtures):
            activity.add(self.fixtures[name])
        try:
            data = {**self.describe(item, activity), "inheritsFixtures": inherits}
        except Exception:
            # A test without a note is never judged, and the run must not suffer for it.
            return
        self.channel.emit("note", id=self.recorder.test_id(item.nodeid), data=data)

    def pytest_sessionfinish(self) -> None:
        data = {
            "hasProduction": not all(map(self.layout.may_be_test, self.layout.files)),
            "preloaded": self.preloaded,
            "called": self.in_changed_files(self.functions(self.tracer.activity)),
            "lines": sorted(self.tracer.activity.lines),
            "read": sorted(self.tracer.activity.read),
            "used": sorted(self.tracer.used),
            "shadowed": self.layout.shadowed(list(self.changed))[:20],
        }
        self.channel.emit("note", data=data)

    def describe(self, item: Any, activity: Activity) -> dict[str, Any]:
        called = self.functions(activity)
        home = self.layout.relative(str(item.path)) or ""
        data: dict[str, Any] = {"kind": "other", "file": home, "names": []}
        if hasattr(item, "dtest"):
            module = home[:-3].replace("/__init__", "").rpartition("/")[2]
            data.update(kind="doctest", names=[[home, f".{item.name}.".partition(f".{module}.")[2].rstrip(".")]])
        elif isinstance(item, pytest.Function):
            data.update(self.describe_function(item, home, called))
        outside = set(activity.outside)
        # A pool that is already running starts no process.
        if any("/multiprocessing/" in code.co_filename for code in list(activity.codes.values())):
            outside.add("process")
        if any(self.layout.relative(os_path.abspath(path)) for path in list(activity.paths)):
            outside.add("file")
        own = data.pop("own", None)
        production = [place for place in called if place != own and self.layout.may_be_production(place[0])]
        return {
            **data,
            "ordinal": self.recorder.ordinals.get(item, 0),
            "production": len(production),
            "called": self.in_changed_files(production),
            "lines": sorted(activity.lines),
            "read": sorted(activity.read),
            "outside": sorted(outside),
            "case": case_digest(item) if home in self.changed else "",
            "forced": self.raised or bool(own and own not in called and "untraced" not in outside),
        }

    def describe_function(self, item: Any, home: str, called: set[tuple[str, int]]) -> dict[str, Any]:
        function = inspect.unwrap(item.function)
        own = self.place(function.__code__) if hasattr(function, "__code__") else None
        classes = [item.cls.__qualname__] if item.cls else []
        names = [[home, name] for name in [*classes, ".".join([*classes, item.originalname])]]
        if own:
            names.append([own[0], function.__qualname__.replace(".<locals>", "")])
        data = {"kind": "function", "names": names, "own": own}
        if not own or not any(file in self.changed for file, _ in names):
            return data
        body = self.source(own[0]).functions.get(own[1])
        if not body:
            return data
        places = {own, *(place for place in called if self.layout.may_be_test(place[0]))}
        ran = [(self.source(file), line) for file, line in places if line in self.source(file).functions]
        unseen = any(source.uses_unseen(source.functions[line]) for source, line in ran)
        # Cases can come from a hook or from marks on the class or module, which the function does not show.
        cases = hasattr(item, "callspec") and not body.decorator_list
        bases = [base.__name__ for base in getattr(item.cls, "__mro__", ())]
        fields = any(self.source(file).class_uses_unseen(name) for file in {home, own[0]} for name in bases)
        given = [item._fixtureinfo.name2fixturedefs.get(name) for name in item._fixtureinfo.argnames]
        lent = any(is_library(fixtures[-1].func.__module__) for fixtures in given if fixtures)
        reading = {
            "own": sorted(checks_in(body)),
            "checked": any("real" in checks_in(source.functions[line]) for source, line in ran),
            "inert": is_inert(body),
            "readsSource": any(reads_source(source.functions[line]) for source, line in ran),
            "mocked": sorted(mocked_calls(body, self.source(own[0]).is_foreign))[:20],
            "unseen": unseen or cases or fields or lent,
        }
        return {**data, "reading": reading}

    def functions(self, activity: Activity) -> set[tuple[str, int]]:
        """The body of a module or of a class is not a call."""
        codes = [code for code in list(activity.codes.values()) if code.co_flags & inspect.CO_NEWLOCALS]
        return set(filter(None, map(self.place, codes)))

    def place(self, code: CodeType) -> tuple[str, int] | None:
        file = self.layout.relative(code.co_filename)
        return (file, code.co_firstlineno) if file else None

    def in_changed_files(self, places: Any) -> list[tuple[str, int]]:
        return sorted(place for place in places if place[0] in self.changed)

    def source(self, file: str) -> Source:
        if file not in self.sources:
            with open(os_path.join(self.layout.root, file), "rb") as stream:
                self.sources[file] = Source(stream.read(), self.layout.loaded().get(file, ""), self.layout)
        return self.sources[file]
