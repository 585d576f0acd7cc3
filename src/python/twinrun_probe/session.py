"""What the probe adds to the recorder: ids from the project's root, and what the process changed and imported."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any, Callable, Iterator

import pytest

from . import failures, imports
from .adjusted import Adjusted
from .changes import ChangeWatch
from .channel import Channel, Plan, arm_worker
from .narrowing import Narrowing
from .recorder import Recorder
from .unmocked import os_path


class SessionRecorder(Recorder):
    def __init__(self, plan: Plan, channel: Channel, pluginmanager: Any, rearm: Callable[[], None]) -> None:
        super().__init__(plan["root"], pluginmanager, channel.emit, channel.worker, channel.lists_tests)
        self.plan, self.channel, self.rearm = plan, channel, rearm
        self.adjusted = Adjusted(plan)
        self.watch = ChangeWatch(plan)
        self.narrowing = Narrowing()
        pluginmanager.register(self.narrowing, "twinrun-narrowing")
        # A settings file above the checkout moves rootdir, and every id with it.
        self._own_rootdir, is_above = self.rootdir, self.root.startswith(self.rootdir.rstrip("/") + "/")
        self.rootdir = first_rootdir(plan, self.root if is_above else self.rootdir)
        # Read now, because tests replace it.
        self._is_program = sys.argv[0].endswith(("pytest", "py.test", "pytest/__main__.py"))

    def test_id(self, nodeid: str) -> str:
        file, separator, rest = nodeid.partition("::")
        if self._own_rootdir == self.rootdir or not file:
            return nodeid
        return os_path.relpath(f"{self._own_rootdir}/{file}", self.rootdir) + separator + rest

    def describe(self, error: BaseException) -> dict[str, Any]:
        return {**super().describe(error), "imported": imports.behind(error, self.root)}

    def details(self, report: Any) -> dict[str, Any]:
        if report.passed and report.sections and self.plan.get("keepOutput"):
            return {"output": failures.output_of(report, 2000)}
        return super().details(report)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        yield
        # Wrappers often print the version first. That has no session to finish, and is no crash.
        if any(getattr(config.option, option, None) for option in ("version", "help", "markers")):
            self.emit("end", status=0, changes=[], imported=[], foreign=[])

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        if self.plan.get("color") and getattr(config.option, "color", "") == "auto":
            config.option.color = "yes"
        if self.plan.get("collectOnly"):
            config.option.collectonly = True

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        arm_worker(node, self.plan, self.channel, first=not self.workers)
        super().pytest_configure_node(node)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_finish(self, session: Any) -> Iterator[None]:
        yield from super().pytest_collection_finish(session)
        changes = self.watch.after_collection()
        if self.lists_tests:
            self.emit(
                "collected",
                rootdir=os_path.relpath(self.rootdir, self.root),
                narrowed=self.narrowing.words(session, len(self.collected)),
                assertsOff=sys.flags.optimize > 0 and session.config.getoption("assertmode", None) == "plain",
                changes=changes,
                **imports.summary(self.plan),
            )

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if not self.workers:
            self.watch.after_test(self.test_id(nodeid))
        super().pytest_runtest_logfinish(nodeid)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Iterator[None]:
        yield
        # Workers inherit what plugins did to the controller, which collects nothing and so has not said it yet.
        changes = self.watch.after_collection() if self.workers else self.watch.leaked()
        changes = [*self.adjusted.changes(), *changes][:200]
        status = None if self.worker else int(session.exitstatus)
        self.emit("end", status=status, changes=changes, **imports.summary(self.plan))

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        if self.worker or self.is_in_fork():
            return
        if self._is_program:
            with open(os_path.join(self.plan["folder"], "leaving"), "wb") as file:
                file.write(b"%d" % self._pid)
        else:
            # A script that calls pytest.main() may call it again.
            self.rearm()


def first_rootdir(plan: Plan, own: str) -> str:
    """Every pytest of a command spells its ids from one folder, so that tests of one name in two folders stay apart."""
    link = os_path.join(plan["folder"], "rootdir")
    with suppress(FileExistsError):
        os.symlink(own, link)
    return os.readlink(link)
