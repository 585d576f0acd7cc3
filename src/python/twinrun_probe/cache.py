"""Keeps pytest's cache out of a checkout that must stay untouched. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from typing import Any

import pytest


class CacheElsewhere:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        # `-o cache_dir` would have to pass through the wrapper, and draws a warning under -p no:cacheprovider.
        config._inicache["cache_dir"] = self.folder
