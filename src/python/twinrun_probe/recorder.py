"""Turns pytest's hooks into events. What they mean is decided by the client. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from typing import Any, Callable, Iterator

import pytest

from . import failures, imports
from .changes import ChangeWatch
from .channel import Channel, Plan, arm_worker

CHUNK = 500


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
            self.channel.emit("module", id=os.path.relpath(error.path, rootdir), outcome="failed", failure=failure)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        if self.plan.get("color") and getattr(config.option, "color", "") == "auto":
            config.option.color = "yes"

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self.distributed = True
        arm_worker(node, self.plan, self.channel)

    def pytest_itemcollected(self, item: Any) -> None:
        function = item.nodeid.partition("[")[0]
        self.ordinals[item] = self._cases[function] = self._cases.get(function, -1) + 1
        self.collected.append(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_exception_interact(self, call: Any, report: Any) -> Iterator[None]:
        if report.when == "collect" and call.excinfo:
            error = call.excinfo.value
            wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
            report.twinrun = failures.of_exception((wrapped and error.__cause__) or error, self.plan["root"])
        yield

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and not self.distributed:
            module = self.test_id(report.nodeid) or "."
            self.channel.emit("module", id=module, outcome=report.outcome, failure=failures.of_report(report))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_finish(self, session: Any) -> Iterator[None]:
        yield
        if self.channel.worker not in ("", "gw0"):
            self.watch.after_collection()
            return
        chosen = set(session.items)
        for selected, items in ((True, session.items), (False, [i for i in self.collected if i not in chosen])):
            for start in range(0, len(items), CHUNK):
                tests = [[self.test_id(i.nodeid), self.ordinals.get(i, 0)] for i in items[start : start + CHUNK]]
                self.channel.emit("items", selected=selected, tests=tests)
        self.channel.emit(
            "collected",
            rootdir=os.path.relpath(self.rootdir, self.plan["root"]),
            narrowed=narrowing(session.config),
            changes=self.watch.after_collection(),
            **imports.survey(self.plan),
        )

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self.distributed:
            self.compared = None
            self.channel.emit("start", id=self.test_id(nodeid), worker=self.channel.worker)

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self.compared = [failures.shown(left), failures.shown(right)] if op == "==" else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        outcome: Any = yield
        if call.excinfo and not outcome.excinfo and outcome.get_result().failed:
            compared = self.compared if call.excinfo.type is AssertionError else None
            failure = failures.of_exception(call.excinfo.value, self.plan["root"])
            outcome.get_result().twinrun = {**failure, "compared": compared}
            self.compared = None

    def pytest_runtest_logreport(self, report: Any) -> None:
        subtest = hasattr(report, "context")
        crashed = report.when == "???"
        # Workers report for themselves; the xdist controller only knows better when one has died.
        if (self.distributed and not crashed) or (report.passed and (subtest or report.when != "call")):
            return
        if subtest and report.skipped:
            return
        event = {"when": report.when, "outcome": report.outcome, "seconds": round(report.duration, 4)}
        if hasattr(report, "wasxfail"):
            event["xfail"] = True
        if not report.passed:
            event["failure"] = failures.of_report(report)
        elif self.plan.get("keepOutput") and report.sections:
            event["output"] = failures.output_of(report, 2000)
        self.channel.emit("report", id=self.test_id(report.nodeid), **event)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if not self.distributed:
            self.watch.after_test(self.test_id(nodeid))
            self.channel.emit("finish", id=self.test_id(nodeid))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Iterator[None]:
        # pytest goes back to the starting folder before this hook, so a leaked chdir was noted test by test.
        changes = self.watch.leaked()
        yield
        status = None if self.channel.worker else int(session.exitstatus)
        self.channel.emit("end", status=status, changes=changes, **imports.survey(self.plan))

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        if self.channel.worker:
            return
        if sys.argv[0].endswith(("pytest", "py.test", "pytest/__main__.py")):
            with open(os.path.join(self.plan["folder"], "leaving"), "w") as file:
                file.write(str(os.getpid()))
        else:
            # A script that calls pytest.main() may call it again.
            self.rearm()


def narrowing(config: Any) -> list[str]:
    """The paths and options, from wherever they came, that keep a run from being the whole suite."""
    options = {"keyword": "-k", "markexpr": "-m", "deselect": "--deselect", "ignore": "--ignore"}
    options.update(ignore_glob="--ignore-glob", lf="--lf", stepwise="--stepwise", override_ini="-o", inifilename="-c")
    found = [flag for option, flag in options.items() if getattr(config.option, option, None)]
    return found + [str(path) for path in getattr(config.option, "file_or_dir", [])][:20]
