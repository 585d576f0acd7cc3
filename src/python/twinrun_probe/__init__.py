"""The probe: a pytest plugin that measures the process it is in and reports each test.

PYTEST_DONT_REWRITE
"""

import sys
from importlib.machinery import FileFinder

# coverage.py leaves out code whose file name starts with "<". Otherwise the probe would count in the project's total.
LOADER = """
import marshal
from contextlib import suppress

class Loader:
    def __init__(self, name, path):
        self.name, self.path = name, path

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        # The folder lasts as long as one twinrun command, so only its first run pays for compiling.
        cached = f"{self.path}.{sys.hexversion}.{sys.implementation.name}"
        try:
            with open(cached, "rb") as file:
                code = marshal.loads(file.read())
        except (OSError, EOFError, ValueError):
            with open(self.path, "rb") as file:
                code = compile(file.read(), f"<{self.name}>", "exec")
            with suppress(OSError), open(cached, "wb") as file:
                file.write(marshal.dumps(code))
        exec(code, module.__dict__)
"""
exec(LOADER)
sys.path_importer_cache[__path__[0]] = FileFinder(__path__[0], (globals()["Loader"], [".py"]))

from .start import pytest_addoption  # noqa: E402

__all__ = ["pytest_addoption"]
