"""Shifts the wall clock that Python code sees. A run's `sitecustomize` calls this.

The clock of the C library stays as it is: timed waits hand its values to the kernel, and would hang.
"""

from __future__ import annotations

import datetime
import functools
import gc
import os
import sys
import time
import warnings
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Callable

from .stand_ins import Builtin

SECOND = 10**9
FILE_TIMES = ("st_atime", "st_mtime", "st_ctime")


def shift_clock(wanted: dict[str, float], began: float, first_file_time: int) -> None:
    """`began` is the run's start by the monotonic clock, and `first_file_time` by that of the file system."""
    monotonic = functools.partial(time.clock_gettime, time.CLOCK_MONOTONIC)
    shift = wanted["shift"] if "shift" in wanted else wanted["at"] + monotonic() - began - time.time()
    patches = Patches()
    shift_time(patches, round(shift * SECOND))
    shift_file_times(
        patches, round(shift * SECOND), lambda seconds: 0 <= seconds - first_file_time <= monotonic() - began + 2
    )
    # PyPy's datetime is Python code, which asks the time module.
    if sys.implementation.name == "cpython":
        shift_datetime(patches, time.time)
    patches.reach_earlier_imports()

    def keep_locks_alive(module: Any) -> None:
        """pytest removes the temporary folders of other runs once their locks look old."""
        module.LOCK_TIMEOUT = getattr(module, "LOCK_TIMEOUT", 0) + max(shift, 0)

    sys.meta_path.insert(0, ImportWatch(patches, {"_pytest.pathlib": keep_locks_alive, "_time_machine": patches.avoid}))


class Patches:
    """What was replaced in modules and in built-in types, which stay the very same types."""

    def __init__(self) -> None:
        self._made: list[tuple[Any, str, Any, Any]] = []
        if sys.implementation.name == "cpython":
            # A Python without it fails here, before anything is changed.
            import ctypes

            self._modified = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))

    def function(self, module: Any, name: str, call: Callable[..., Any]) -> Any:
        real = getattr(module, name)
        return self.replace(module, name, real, Builtin(real, call))

    def replace(self, owner: Any, name: str, real: Any, shifted: Any) -> Any:
        self._made.append((owner, name, real, shifted))
        self._swap(owner, name, real, shifted)
        return shifted

    def _swap(self, owner: Any, name: str, old: Any, new: Any) -> None:
        is_type = isinstance(owner, type)
        table = gc.get_referents(vars(owner))[0] if is_type else vars(owner)
        if table.get(name) is old:
            table[name] = new
            if is_type:
                self._modified(owner)

    def reach_earlier_imports(self) -> None:
        """A .pth file may have imported modules that hold the functions. The import system keeps the real ones."""
        shifted = {id(real): new for _, _, real, new in self._made if isinstance(new, Builtin)}
        modules = [each for name, each in sys.modules.items() if name != "posix" and type(each) is type(sys)]
        classes = [each for module in modules for each in vars(module).values() if type(each) is type]
        for holder in [*modules, *classes]:
            for name, value in list(vars(holder).items()):
                if id(value) in shifted:
                    setattr(holder, name, shifted[id(value)])

    def without(self, function: Callable[..., Any], *args: Any) -> Any:
        for owner, name, real, shifted in self._made:
            self._swap(owner, name, shifted, real)
        try:
            return function(*args)
        finally:
            for owner, name, real, shifted in self._made:
                self._swap(owner, name, real, shifted)

    def avoid(self, time_machine: Any) -> None:
        """time-machine writes into the C structures of the functions that it finds, so it must find the real ones."""
        for name in ("patch", "patch_if_needed", "unpatch"):
            if hasattr(time_machine, name):
                setattr(time_machine, name, functools.partial(self.without, getattr(time_machine, name)))


class ImportWatch:
    """Loads some modules with the real functions in place, then hands each to a function."""

    def __init__(self, patches: Patches, after: dict[str, Callable[[Any], None]]) -> None:
        self._patches, self._after = patches, after

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self._after else None
        if spec:
            loader: Any = spec.loader
            load = loader.exec_module

            def exec_module(module: Any) -> None:
                self._patches.without(load, module) if name == "_time_machine" else load(module)
                self._after[name](module)

            loader.exec_module = exec_module
        return spec


def is_travelling() -> bool:
    """Whether time-machine has set the time, which is then to be taken as it is."""
    module = sys.modules.get("time_machine")
    return bool(getattr(module, "traveller_stack", None) or getattr(module, "coordinates_stack", None))


def shift_time(patches: Patches, nanoseconds: int) -> None:
    def offset(unit: int, clock: int = time.CLOCK_REALTIME) -> Any:
        if clock != time.CLOCK_REALTIME or is_travelling():
            return 0
        return nanoseconds if unit == 1 else nanoseconds / unit

    def by_default_now(real: Any, *args: Any) -> Any:
        return real(now()) if not args or (len(args) == 1 and args[0] is None) else real(*args)

    for suffix, unit in (("", SECOND), ("_ns", 1)):
        for name in ("time", "clock_gettime"):
            patches.function(time, name + suffix, lambda real, *args, unit=unit: real(*args) + offset(unit, *args))
    for name in ("localtime", "gmtime", "ctime"):
        patches.function(time, name, by_default_now)
    # Bound now, because tests replace both.
    now, local = time.time, time.localtime
    patches.function(time, "asctime", lambda real, *args: real(*args or [local()]))
    patches.function(time, "strftime", lambda real, *args: real(*args, local()) if len(args) == 1 else real(*args))


def shift_datetime(patches: Patches, seconds: Callable[[], float]) -> None:
    date, moment, utc = datetime.date, datetime.datetime, datetime.timezone.utc
    from_timestamp, real_today = vars(moment)["fromtimestamp"], vars(date)["today"]
    with warnings.catch_warnings(record=True) as deprecations:
        warnings.simplefilter("always")
        moment.utcnow()

    def now(cls: type, tz: Any = None) -> Any:
        return from_timestamp(cls, seconds(), tz)

    def utcnow(cls: type) -> Any:
        for each in deprecations:
            # Filters choose by the caller's module.
            warnings.warn(str(each.message), each.category, stacklevel=2)
        at = from_timestamp(moment, seconds(), utc)
        return cls(at.year, at.month, at.day, at.hour, at.minute, at.second, at.microsecond, None)

    def today(cls: type) -> Any:
        """Only for a plain date does Python 3.14 read the clock by itself. Otherwise it asks time.time."""
        return date.fromtimestamp(seconds()) if cls is date else real_today(cls)

    methods: list[tuple[type, Any]] = [(moment, now), (moment, utcnow)]
    for owner, method in methods + [(date, today)] * (sys.version_info >= (3, 14)):
        real = vars(owner)[method.__name__]
        patches.replace(owner, method.__name__, real, classmethod(functools.update_wrapper(method, real, updated=())))


def shift_file_times(patches: Patches, nanoseconds: int, is_of_this_run: Callable[[int], bool]) -> None:
    """What the kernel stamps during the run is shifted too, so a new file looks new. A time that code set is kept."""
    set_by_code: set[int] = set()
    real_stat = os.stat

    def stat(real: Any, *args: Any, **options: Any) -> Any:
        status = real(*args, **options)
        stamped = [
            (index, name)
            for index, name in enumerate(FILE_TIMES, 7)
            if is_of_this_run(status[index]) and getattr(status, name + "_ns") not in set_by_code
        ]
        if not stamped:
            return status
        kind, (listed, named) = status.__reduce__()
        listed = list(listed)
        for index, name in stamped:
            named[name + "_ns"] = shifted = getattr(status, name + "_ns") + nanoseconds
            listed[index], named[name] = shifted // SECOND, shifted // SECOND + shifted % SECOND * 1e-9
        return kind(listed, named)

    def utime(real: Any, path: Any, times: Any = None, **options: Any) -> None:
        real(path, times, **options)
        if times or options.pop("ns", None):
            status = real_stat(path, **options)
            set_by_code.update((status.st_atime_ns, status.st_mtime_ns))

    for name in ("stat", "lstat", "fstat", "utime"):
        patches.function(os, name, utime if name == "utime" else stat)
    if sys.implementation.name == "cpython":
        of_entry = vars(os.DirEntry)["stat"]
        patches.replace(os.DirEntry, "stat", of_entry, lambda entry, **options: stat(of_entry, entry, **options))
