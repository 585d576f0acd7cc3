"""Turns pytest's hooks into events about tests, for the probe and for the receipt script."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable, Iterator

import pytest

from . import failures

CHUNK = 500


class Recorder:
    """Under xdist each worker has one and reports for itself."""

    def __init__(
        self, root: str, pluginmanager: Any, send: Callable[..., None], worker: str, lists_tests: bool
    ) -> None:
        """`send` gets each event's kind and keys. All workers collect the same tests, so only one lists them."""
        self.root, self.worker, self.lists_tests = root, worker, lists_tests
        #: The folder that ids start from.
        self.rootdir: str = os.path.realpath(pluginmanager.get_plugin("pytestconfig").rootpath)
        self.collected: list[Any] = []
        self.ordinals: dict[Any, int] = {}
        #: The ids of the workers, if this is their controller.
        self.workers: set[str] = set()
        self._send = send
        self._compared: list[str] | None = None
        self._cases: dict[str, int] = {}
        self._handling = sys.exc_info()[1]
        # Read now, because tests replace both.
        self._getpid, self._pid = os.getpid, os.getpid()

    def emit(self, kind: str, **event: Any) -> None:
        if not self.is_in_fork():
            self._send(kind, **event)

    def is_in_fork(self) -> bool:
        """A test's forked child can fall back into pytest and run on. Its results are not the run's."""
        return self._getpid() != self._pid

    def test_id(self, nodeid: str) -> str:
        return nodeid

    def describe(self, error: BaseException) -> dict[str, Any]:
        return failures.of_exception(error, self.root)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        outcome: Any = yield
        error = outcome.excinfo and outcome.excinfo[1]
        if type(error).__name__ == "ConftestImportFailure":
            module = os.path.relpath(error.path, self.rootdir)
            self.emit("module", id=module, outcome="failed", failure=self.describe(error.__cause__ or error))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self.workers.add(node.gateway.id)

    def pytest_itemcollected(self, item: Any) -> None:
        function = item.nodeid.partition("[")[0]
        self.ordinals[item] = self._cases[function] = self._cases.get(function, -1) + 1
        self.collected.append(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_exception_interact(self, call: Any, report: Any) -> Iterator[None]:
        if report.when == "collect" and call.excinfo:
            error = call.excinfo.value
            wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
            failures.attach(report, self.describe((wrapped and error.__cause__) or error))
        yield

    def pytest_collectreport(self, report: Any) -> None:
        # The xdist controller repeats what workers said, but it alone sees that they collected different tests.
        mismatch = report.nodeid in self.workers
        if not report.passed and (mismatch or not self.workers):
            module = "(collection on xdist workers)" if mismatch else self.test_id(report.nodeid) or "."
            self.emit("module", id=module, outcome=report.outcome, failure=failures.of_report(report))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_finish(self, session: Any) -> Iterator[None]:
        # pytest calls this hook from a `finally`, so also when -x or pytest.exit has cut collection short.
        cut = sys.exc_info()[1] is not self._handling
        yield
        if not self.lists_tests:
            return
        if cut:
            self.emit("cut")
        chosen = self.collected if cut else session.items
        kept = set(chosen)
        for selected, items in ((True, chosen), (False, [i for i in self.collected if i not in kept])):
            # An empty list is sent too, as the sign that collection has ended.
            for start in range(0, len(items) or 1, CHUNK):
                tests = [[self.test_id(i.nodeid), self.ordinals.get(i, 0)] for i in items[start : start + CHUNK]]
                self.emit("items", selected=selected, tests=tests)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self.workers:
            self._compared = None
            self.emit("start", id=self.test_id(nodeid), worker=self.worker)

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._compared = failures.compared(left, right) if op == "==" else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        outcome: Any = yield
        if call.excinfo and not outcome.excinfo and outcome.get_result().failed:
            failure = self.describe(call.excinfo.value)
            # The last comparison may belong to an earlier assertion that the test caught.
            own = call.excinfo.type is AssertionError and " == " in failure["message"]
            failures.attach(outcome.get_result(), {**failure, "compared": self._compared if own else None})
            self._compared = None

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        # The xdist controller knows better than a worker only when that one has died.
        if self.workers and report.when != "???":
            return
        if (report.passed and report.when != "call") or (is_subtest and (report.passed or report.skipped)):
            return
        event = {"when": report.when, "outcome": report.outcome, "seconds": round(report.duration, 4)}
        if hasattr(report, "wasxfail"):
            event["xfail"] = True
        self.emit("report", id=self.test_id(report.nodeid), **event, **self.details(report))

    def details(self, report: Any) -> dict[str, Any]:
        return {} if report.passed else {"failure": failures.of_report(report)}

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if not self.workers:
            self.emit("finish", id=self.test_id(nodeid))
