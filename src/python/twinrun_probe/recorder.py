"""Turns pytest's hooks into events. What they mean is decided by the client."""

from __future__ import annotations

import json
import os
import sys
from typing import Any, Callable, Iterator

import pytest

from . import failures, imports
from .changes import ChangeWatch
from .channel import Channel, Plan, arm_worker

CHUNK = 500
PLAIN_PASS = ',"when":"call","outcome":"passed","seconds":%.4f'


class Recorder:
    def __init__(self, plan: Plan, channel: Channel, rearm: Callable[[], None]) -> None:
        self.plan, self.channel, self.rearm = plan, channel, rearm
        self.watch = ChangeWatch(plan)
        self.collected: list[Any] = []
        self.ordinals: dict[Any, int] = {}
        self.compared: list[str] | None = None
        self.distributed = False
        self.id_prefix = ""
        self._cases: dict[str, int] = {}
        self._workers: set[str] = set()
        self._worker = ',"worker":' + json.dumps(channel.worker)
        self._handling = sys.exc_info()[1]
        # Read now, because tests replace both.
        self._getpid, self._pid = os.getpid, os.getpid()
        self._is_program = sys.argv[0].endswith(("pytest", "py.test", "pytest/__main__.py"))

    def _emit(self, kind: str, **event: Any) -> None:
        """A test's forked child can fall back into pytest and run on. Its results are not the run's."""
        if self._getpid() == self._pid:
            if kind in ("items", "collected", "end") or "failure" in event or "output" in event:
                self.channel.tell_secrets()
            self.channel.emit(kind, **event)

    def _emit_short(self, kind: str, nodeid: str, rest: str = "") -> None:
        if self._getpid() == self._pid:
            self.channel.emit_short(kind, self.test_id(nodeid), rest)

    def test_id(self, nodeid: str) -> str:
        return nodeid[len(self.id_prefix) :] if nodeid.startswith(self.id_prefix) else nodeid

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        rootdir, root = os.path.realpath(early_config.rootpath), self.plan["root"]
        # A settings file above the checkout moves rootdir, and every id with it.
        if root.startswith(rootdir.rstrip("/") + "/"):
            self.id_prefix, rootdir = os.path.relpath(root, rootdir) + "/", root
        self.rootdir = rootdir
        outcome: Any = yield
        error = outcome.excinfo and outcome.excinfo[1]
        if type(error).__name__ == "ConftestImportFailure":
            failure = failures.of_exception(error.__cause__ or error, root)
            self._emit("module", id=os.path.relpath(error.path, rootdir), outcome="failed", failure=failure)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        yield
        # Wrappers often print the version first. That has no session to finish, and is no crash.
        if any(getattr(config.option, option, None) for option in ("version", "help", "markers")):
            self._emit("end", status=0, changes=[], imported=[], foreign=[])

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        if self.plan.get("color") and getattr(config.option, "color", "") == "auto":
            config.option.color = "yes"

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        arm_worker(node, self.plan, self.channel, first=not self.distributed)
        self.distributed = True
        self._workers.add(node.gateway.id)

    def pytest_itemcollected(self, item: Any) -> None:
        function = item.nodeid.partition("[")[0]
        self.ordinals[item] = self._cases[function] = self._cases.get(function, -1) + 1
        self.collected.append(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_exception_interact(self, call: Any, report: Any) -> Iterator[None]:
        if report.when == "collect" and call.excinfo:
            error = call.excinfo.value
            wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
            failures.attach(report, self._failure((wrapped and error.__cause__) or error))
        yield

    def _failure(self, error: BaseException) -> dict[str, Any]:
        root = self.plan["root"]
        return {**failures.of_exception(error, root), "imported": imports.behind(error, root)}

    def pytest_collectreport(self, report: Any) -> None:
        # The xdist controller repeats what workers said, but it alone sees that they collected different tests.
        mismatch = report.nodeid in self._workers
        if not report.passed and (mismatch or not self.distributed):
            module = "(collection on xdist workers)" if mismatch else self.test_id(report.nodeid) or "."
            self._emit("module", id=module, outcome=report.outcome, failure=failures.of_report(report))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_finish(self, session: Any) -> Iterator[None]:
        # pytest calls this hook from a `finally`, so also when -x or pytest.exit has cut collection short.
        cut = sys.exc_info()[1] is not self._handling
        yield
        if not self.channel.lists_tests:
            self.watch.after_collection()
            return
        if cut:
            self._emit("cut")
        chosen = self.collected if cut else session.items
        kept = set(chosen)
        for selected, items in ((True, chosen), (False, [i for i in self.collected if i not in kept])):
            for start in range(0, len(items), CHUNK):
                tests = [[self.test_id(i.nodeid), self.ordinals.get(i, 0)] for i in items[start : start + CHUNK]]
                self._emit("items", selected=selected, tests=tests)
        self._emit(
            "collected",
            rootdir=os.path.relpath(self.rootdir, self.plan["root"]),
            narrowed=narrowing(session.config),
            assertsOff=sys.flags.optimize > 0 and session.config.getoption("assertmode", None) == "plain",
            changes=self.watch.after_collection(),
            **imports.summary(self.plan),
        )

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self.distributed:
            self.compared = None
            self._emit_short("start", nodeid, self._worker)

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self.compared = failures.compared(left, right) if op == "==" else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        outcome: Any = yield
        if call.excinfo and not outcome.excinfo and outcome.get_result().failed:
            failure = self._failure(call.excinfo.value)
            # The last comparison may belong to an earlier assertion that the test caught.
            own = call.excinfo.type is AssertionError and " == " in failure["message"]
            failures.attach(outcome.get_result(), {**failure, "compared": self.compared if own else None})
            self.compared = None

    def pytest_runtest_logreport(self, report: Any) -> None:
        subtest = hasattr(report, "context")
        crashed = report.when == "???"
        # Workers report for themselves; the xdist controller only knows better when one has died.
        if (self.distributed and not crashed) or (report.passed and (subtest or report.when != "call")):
            return
        if subtest and report.skipped:
            return
        if report.passed and not report.sections and not hasattr(report, "wasxfail"):
            self._emit_short("report", report.nodeid, PLAIN_PASS % report.duration)
            return
        event = {"when": report.when, "outcome": report.outcome, "seconds": round(report.duration, 4)}
        if hasattr(report, "wasxfail"):
            event["xfail"] = True
        if not report.passed:
            event["failure"] = failures.of_report(report)
        elif self.plan.get("keepOutput") and report.sections:
            event["output"] = failures.output_of(report, 2000)
        self._emit("report", id=self.test_id(report.nodeid), **event)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if not self.distributed:
            self.watch.after_test(self.test_id(nodeid))
            self._emit_short("finish", nodeid)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Iterator[None]:
        yield
        # Workers inherit what plugins did to the controller, which collects nothing and so has not said it yet.
        changes = self.watch.after_collection() if self.distributed else self.watch.leaked()
        status = None if self.channel.worker else int(session.exitstatus)
        self._emit("end", status=status, changes=changes, **imports.summary(self.plan))

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        if self.channel.worker or self._getpid() != self._pid:
            return
        if self._is_program:
            with open(os.path.join(self.plan["folder"], "leaving"), "wb") as file:
                file.write(b"%d" % self._pid)
        else:
            # A script that calls pytest.main() may call it again.
            self.rearm()


def narrowing(config: Any) -> list[str]:
    """The paths and options, from wherever they came, that keep a run from being the whole suite."""
    options = {"keyword": "-k", "markexpr": "-m", "deselect": "--deselect", "ignore": "--ignore"}
    options.update(ignore_glob="--ignore-glob", lf="--lf", stepwise="--stepwise", override_ini="-o", inifilename="-c")
    options.update(testmon="--testmon", picked_mode="--picked")
    found = [flag for option, flag in options.items() if getattr(config.option, option, None)]
    return found + [str(path) for path in getattr(config.option, "file_or_dir", [])][:20]
