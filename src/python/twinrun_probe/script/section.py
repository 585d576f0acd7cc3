"""What the receipt script prints after pytest. saved/ci/script.ts reads it, and tells what its words mean.

It is plain text, so that a CI system can mask its own secrets in it. Its syntax has no braces or brackets, which are
masked all over a log once a secret is JSON.
"""

from __future__ import annotations

import json
import os
from functools import lru_cache
from typing import Any, Iterator

from ..files import read
from .run import Run
from .secrets import safe_arguments, safe_parameters

LINE_CHARS = 900


def section(run: Run, args: list[str], checked_out: list[str], passed: bool) -> str:
    lines: list[str] = []
    for word, *texts in (*about_run(run, args, checked_out, passed), *about_tests(run)):
        entry = " ".join(filter(None, [word, *map(json.dumps, texts)]))
        if not lines or word in ("file", "module") or len(lines[-1]) + len(entry) > LINE_CHARS:
            lines.append("run|")
        lines[-1] += " " + entry
    body = "".join(f"{line} ;\n" for line in lines)
    return f"\n=== test run ===\n{body}=== end test run: {len(lines)} lines ===\n"


def about_run(run: Run, args: list[str], checked_out: list[str], passed: bool) -> Iterator[tuple[str, ...]]:
    option = run.config and run.config.option
    ran = {test for test, result in run.tests.items() if not result.get("module") and result["outcome"] != "not-run"}
    is_whole = run.selected is not None and not run.is_cut and run.selected <= ran and bool(ran or passed)
    yield "ended", "early" if not is_whole else "green" if passed else "red"
    yield "time", str(int(run.started))
    yield from (("commit", commit) for commit in checked_out)
    yield "rootdir", run.rootdir
    paths = getattr(option, "file_or_dir", None) or [word for word in args if os.path.exists(word.partition("::")[0])]
    yield from (("arg", run.output.secrets.mask(word)) for word in safe_arguments(args, paths))
    yield from shuffling(option)


def shuffling(option: Any) -> Iterator[tuple[str, ...]]:
    if hasattr(option, "randomly_seed"):
        yield "shuffle", "pytest-randomly", str(option.randomly_seed)
    elif getattr(option, "random_order_enabled", False) or ":" not in getattr(option, "random_order_bucket", ":"):
        yield "shuffle", "pytest-random-order", str(option.random_order_seed).rpartition(":")[2]


def about_tests(run: Run) -> Iterator[tuple[str, ...]]:
    """Worker by worker. Whatever is as it was for the test before is left out."""
    option = run.config and run.config.option
    is_verbose, has_tracebacks = getattr(option, "verbose", 0) > 0, getattr(option, "tbstyle", "") != "no"
    secrets = run.output.secrets
    last: dict[str, str | None] = {"worker": None, "outcome": "passed"}
    cases: dict[str, int] = {}
    for test, result in sorted(run.tests.items(), key=lambda pair: pair[1].get("worker") or ""):
        file, _, name = test.partition("::")
        function, bracket, rest = name.partition("[")
        failure = result.get("failure")
        now = {"worker": result.get("worker"), "file": file, "outcome": result["outcome"]}
        is_module = result.get("module") or not name
        for key, value in now.items():
            if value != last.get(key) and not (is_module and key == "file"):
                last.update({key: value, "function": None})
                yield key, value or ""
        if is_module:
            yield "module" if result.get("module") else "item", secrets.mask(test) if bracket else test
        elif bracket:
            source = source_of(os.path.join(run.rootdir, file))
            shown = safe_parameters(bracket + rest, source, secrets, is_verbose or bool(failure and has_tracebacks))
            ordinal = run.ordinals.get(test, 0)
            parameters = shown or f"[***{ordinal}]"
            yield "", parameters if function == last["function"] else function + parameters
            if ordinal != cases.get(f"{file}::{function}", 0):
                yield "case", str(ordinal)
            cases[f"{file}::{function}"] = ordinal + 1
            last["function"] = function
        else:
            yield "", name
            last["function"] = None
        if failure:
            message = secrets.mask(failure["message"]) if has_tracebacks else ""
            yield "raised", failure["type"], message, failure["place"] or ""


@lru_cache(maxsize=64)
def source_of(path: str) -> str:
    return read(path).decode("utf-8", "replace")
