import os
import shutil
import sys
from contextlib import ExitStack
from unittest import mock

from twinrun_probe.unmocked import fsdecode, os_path, which

MOCKED = "os.getcwd os.stat os.lstat os.access os.fspath os.path.join os.path.abspath os.path.normpath os.path.exists"


def test_no_function_reaches_a_mock_through_another():
    def answers(path, decode, find):
        folder, name = path.split(sys.executable)
        return path.relpath("a/../b"), path.realpath("."), path.isfile(__file__), decode(b"a"), find(name, path=folder)

    expected = answers(os.path, os.fsdecode, shutil.which)
    with ExitStack() as stack:
        mocks = [stack.enter_context(mock.patch(name)) for name in MOCKED.split()]
        found = answers(os_path, fsdecode, which)
        calls = [call for each in mocks for call in each.mock_calls]
    assert (found, calls) == (expected, [])
