"""Which installer a side uses."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
from twinrun_agent.installer_settings import SourceUnusable
from twinrun_agent.installers import Installer
from twinrun_agent.interpreter import inspect

SOURCE = {"tool": "pip", "uv": "", "pip": {"PIP_NO_INDEX": "1"}}


def test_a_python_that_can_run_no_pip_gets_the_one_on_path_that_starts(tmp_path: Path) -> None:
    def add_program(name: str, line: str) -> None:
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        os.chmod(tmp_path / name, 0o755)

    for name in ("python", "pip3"):
        add_program(name, "exit 1")
    real = inspect(sys.executable, str(tmp_path), {})
    assert real
    own = real._replace(executable=str(tmp_path / "python"), prefix=str(tmp_path), path=[], library="absent")
    wire: Any = SimpleNamespace(check=lambda: None, stop_requested=False)

    def install() -> object:
        env = {"HOME": str(tmp_path), "PATH": str(tmp_path)}
        return Installer(wire, own, str(tmp_path), str(tmp_path), env).install(SOURCE, ["levy==1"], own, "site")

    with pytest.raises(SourceUnusable, match="neither uv nor pip"):
        install()

    add_program("pip", 'echo "$@" > "$HOME/asked"')
    assert install() is None
    # That pip belongs to another Python, so it must be told which one the wheels are for.
    assert (tmp_path / "asked").read_text().endswith(f" levy==1 -vv --python-version {own.version}\n")
