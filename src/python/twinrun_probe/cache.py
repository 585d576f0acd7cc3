"""Keeps pytest's cache out of a checkout, and has every side choose tests by one cache."""

from __future__ import annotations

import os
from typing import Any

import pytest

from .channel import Plan

#: The options that choose or order tests by each key of the cache.
READERS = {"cache/lastfailed": ("lf", "failedfirst"), "cache/stepwise": ("stepwise", "stepwise_skip")}


class Cache:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        if self.plan.get("keepCacheOut"):
            # `-o cache_dir` would have to pass through the wrapper, and draws a warning under -p no:cacheprovider.
            config._inicache["cache_dir"] = os.path.join(self.plan["folder"], "cache")
        keys = [key for key, options in READERS.items() if any(getattr(config.option, o, False) for o in options)]
        if keys and "lastFailed" in self.plan:
            # pytest makes its cache and reads it in one hook, so only the class can be reached in time.
            read, given = pytest.Cache.get, self.plan["lastFailed"]

            def get(cache: Any, key: str, default: Any) -> Any:
                if key not in keys:
                    return read(cache, key, default)
                keys.remove(key)
                return given.get(key, default)

            pytest.Cache.get = get  # type: ignore[method-assign,assignment]
