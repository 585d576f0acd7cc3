"""The probe: a pytest plugin that measures the process it is in and reports each test.

PYTEST_DONT_REWRITE
"""

import sys
from importlib.machinery import FileFinder

# coverage.py leaves out code whose file name starts with "<". Otherwise the probe would count in the project's total.
LOADER = """
class Loader:
    def __init__(self, name, path):
        self.name, self.path = name, path

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        with open(self.path, "rb") as file:
            code = compile(file.read(), f"<{self.name}>", "exec")
        exec(code, module.__dict__)
"""
exec(LOADER)
sys.path_importer_cache[__path__[0]] = FileFinder(__path__[0], (globals()["Loader"], [".py"]))

from .start import pytest_addoption  # noqa: E402

__all__ = ["pytest_addoption"]
