"""Ends a watched run between two tests once a file was saved, so that no teardown is lost."""

from __future__ import annotations

import os
from typing import Any, Iterator

import pytest

from .channel import Plan


class WindDown:
    def __init__(self, plan: Plan) -> None:
        self.flag = os.path.join(plan["folder"], "wind-down")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        yield
        if os.path.exists(self.flag):
            item.session.shouldstop = "a file was saved"
