"""Reports what each test touches outside the project, and how long it takes."""

from __future__ import annotations

import hashlib
import stat
import sys
import time
from contextlib import suppress
from types import FrameType
from typing import Any, Dict, Iterator

import pytest

from . import audit
from .authors import Authors
from .channel import Plan
from .environ import PYTESTS_OWN, on_lookup
from .imports import STANDARD_LIBRARY
from .intercept import Interceptor
from .session import SessionRecorder
from .unmocked import os_path, which
from .unseen import Unseen

Touch = Dict[str, Any]

MAX_TOUCHES, MAX_PER_TEST, DIGEST_BYTES = 2000, 200, 1 << 20
#: Some tens of milliseconds, which is several turns of a scheduler.
BENCHMARK_STEPS = 1_500_000


class Uses:
    def __init__(self) -> None:
        self.touched: set[str] = set()
        self.variables: set[str] = set()
        self.hosts: set[str] = set()
        self.wall = 0.0


class Tracer(Interceptor):
    """Imports and fixtures wider than a test count for every test, under the empty id."""

    def __init__(self, plan: Plan, recorder: SessionRecorder, pluginmanager: Any) -> None:
        super().__init__(plan)
        self.plan, self.recorder = plan, recorder
        self.authors = Authors(pluginmanager)
        self._unseen = Unseen()
        self._touches: dict[str, Touch] = {}
        self._fresh: set[str] = set()
        self._unread: set[str] = set()
        self._shared, self._own = Uses(), Uses()
        self._uses: Uses | None = self._shared
        self._home = os_path.normpath(os_path.expanduser("~"))
        self._python = self._identity(sys.executable)
        # Bound now, because tests replace them. In a list, since freezegun looks through attributes for its own.
        self._clock = [time.perf_counter]
        self._open = open

    def install(self) -> None:
        super().install()
        self._unseen.install()
        on_lookup(self._note_variable)
        audit.listen(["socket.getaddrinfo"], lambda _, args: self._look_up(*args[:2]))

    def _note_variable(self, name: str, frame: FrameType) -> None:
        if self._uses and not name.startswith(PYTESTS_OWN) and not is_for_pytest(frame):
            self._uses.variables.add(name[:200])

    def _look_up(self, host: Any, port: Any) -> None:
        """The sandbox sees the addresses that are connected to, but not their names."""
        if self._uses and type(host) is str and type(port) in (int, str):
            self._uses.hosts.add(f"{host[:255]}:{port}"[:300])

    def on_path(self, path: str, use: str) -> None:
        touch = self._touch(path, path, use)
        if touch and use == "list" and touch["found"] == "folder" and "names" not in touch:
            with suppress(OSError):
                names = self.listdir(path)
                touch["names"] = sorted(names) if len(names) <= MAX_PER_TEST else None
                self._fresh.add(path)

    def on_program(self, name: str, search: str | None, use: str) -> None:
        at = name if "/" in name else which(name, path=search)
        if at and self._identity(at) == self._python:
            return
        # Taking a program off PATH hides it from a shell too.
        touch = self._touch(name, at, "start" if use == "pass" and at != name else use, is_program=True)
        if touch and at and at != name:
            touch["at"] = at[:1000]

    def _touch(self, key: str, path: str | None, use: str, is_program: bool = False) -> Touch | None:
        """What was there at the first touch, before the test could change it."""
        if not self._uses or (key not in self._touches and len(self._touches) >= MAX_TOUCHES):
            return None
        self._uses.touched.add(key)
        if key not in self._touches:
            self._touches[key] = self._look(path)
            self._fresh.add(key)
        touch = self._touches[key]
        marks = {**({} if use == "pass" else {"direct": True}), **({"program": True} if is_program else {})}
        if not marks.keys() <= touch.keys():
            touch.update(marks)
            self._fresh.add(key)
        uses_content = use in ("read", "update", "start", "pass")
        if uses_content and touch["found"] in ("file", "executable") and "digest" not in touch:
            self._unread.add(key)
        return touch

    def _look(self, path: str | None) -> Touch:
        if not path:
            return {"found": "none"}
        try:
            mode = self.stat(path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return {"found": "none"}
        except OSError:
            return {"found": "other"}
        if stat.S_ISREG(mode) and not path.startswith(("/proc/", "/sys/")):
            return {"found": "executable" if mode & 0o111 else "file"}
        return {"found": "folder" if stat.S_ISDIR(mode) else "other"}

    def _identity(self, path: str) -> tuple[int, ...] | None:
        try:
            return self.stat(path)[1:3]
        except OSError:
            return None

    def _digest(self, path: str) -> str:
        """Keyed like those of variables, so it means nothing once the command has ended."""
        try:
            with self._open(path, "rb") as file:
                start = b"%d %b" % (self.stat(path).st_size, file.read(DIGEST_BYTES))
        except OSError:
            return "unreadable"
        return hashlib.blake2s(start, key=self.plan["digestKey"].encode(), digest_size=8).hexdigest()

    def _report(self, test: str, uses: Uses, **more: Any) -> None:
        unread, self._unread = self._unread, set()
        for key in unread:
            self._touches[key]["digest"] = self.unobserved(self._digest, self._touches[key].get("at", key))
        fresh, self._fresh = self._fresh | unread, set()
        used = {name: sorted(getattr(uses, name))[:MAX_PER_TEST] for name in ("touched", "variables", "hosts")}
        self.recorder.emit(
            "trace",
            id=test,
            touches={key: self._touches[key] for key in fresh},
            uses={**used, "wall": uses.wall, "unseen": self.unobserved(self._unseen.summary)},
            facts=more,
        )

    def _counting_for(self, uses: Uses | None) -> Iterator[None]:
        before, self._uses = self._uses, uses
        start = self._clock[0]()
        yield
        if uses:
            uses.wall += self._clock[0]() - start
        self._uses = before

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        self._own = Uses()
        # Between the phases, it is pytest that reads files, to explain a failure.
        yield from self._counting_for(None)
        self._report(self.recorder.test_id(item.nodeid), self._own)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        yield from self._counting_for(self._own)

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        if fixturedef.scope == "function":
            yield
        else:
            yield from self._counting_for(self._shared)

    def pytest_collection_finish(self) -> None:
        self._report_shared()

    def pytest_unconfigure(self) -> None:
        if not self.recorder.workers:
            self._report_shared(**({"pace": self._pace()} if self.plan["trace"] == "pace" else {}))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        yield
        # A conftest that cannot be imported ends the run here.
        self._report_shared()

    def _report_shared(self, **more: Any) -> None:
        self._report("", self._shared, home=self._home, project=self.project, **self.authors.summary(), **more)

    def _pace(self) -> dict[str, float]:
        """A fixed piece of work. A test's own time cannot tell a slow machine from a wait for something else."""
        uses = Uses()
        for _ in self._counting_for(uses):
            sum(step & 1 for step in range(BENCHMARK_STEPS))
        return {"wall": uses.wall}


def is_for_pytest(frame: FrameType) -> bool:
    """Whether pytest made a lookup, itself or through the standard library, as it does for TMPDIR to capture output."""
    # This runs inside a test, which may have replaced any function of `os`.
    while frame.f_back and is_standard(frame.f_code.co_filename):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).startswith("_pytest.")


def is_standard(file: str) -> bool:
    return file.startswith((*STANDARD_LIBRARY, "<frozen ")) and "-packages/" not in file
