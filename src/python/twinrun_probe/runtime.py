"""Measures what took effect in this Python process. Standard library only."""

from __future__ import annotations

import hashlib
import locale
import os
import platform
import re
import sys
import time
from typing import Any, Callable, Dict

from .builds import package_key, packages
from .files import read

Facts = Dict[str, Any]

CATEGORIES = ("LC_CTYPE", "LC_COLLATE", "LC_NUMERIC", "LC_TIME", "LC_MONETARY", "LC_MESSAGES")
OTHER_CATEGORIES = ("LC_PAPER", "LC_NAME", "LC_ADDRESS", "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION")
LOCALE_VARIABLES = {"LANG", "LC_ALL", "PYTHONUTF8", "PYTHONCOERCECLOCALE", *CATEGORIES, *OTHER_CATEGORIES}
#: Settings of pytest whose values hold no secret.
SHOWN_SETTINGS = (
    "filterwarnings|testpaths|norecursedirs|pythonpath|python_(files|classes|functions)|minversion|required_plugins"
    "|usefixtures|xfail_strict|strict(_[a-z_]+)?|doctest_optionflags|timeout|asyncio_[a-z_]+|log_(cli_)?level"
)
SHOWN_OPTIONS = r"(\s*(-[a-zA-Z]{1,3}|--[a-z][a-z-]{1,40}|error|no:\w{1,30}|auto|\d{1,3})(?!\S)){0,30}\s*"
#: Python's own options, each after a NUL, up to one of their letters. They end at a script, -c or -m.
PYTHON_OPTIONS = r"(?:\0-[bBdEiIOPqRsSuvx]*(?:(?:[XW]|-check-hash-based-pycs)\0?[^\0]+)?)*\0-[bBdiOPqRsSuvx]*"
WEEK, YEAR_2038 = 7 * 86400, 2145916800


def measure(plan: Facts, pluginmanager: Any = None) -> Facts:
    """The receipt, by field id. A field that cannot be read is left out, and so becomes `unknown`."""
    env = visible_env(plan)
    readers: dict[str, Callable[[], Any]] = {
        "hashseed": hashseed,
        "timezone": timezone,
        "locale": lambda: {**locales(env), **installed_locales(plan.get("tryLocales"))},
        "cwd": lambda: cwd(plan["root"], [".env", "conftest.py", *plan["configFiles"]]),
        "lock": lambda: lock(plan["root"], plan["lockFiles"]),
        "interpreter": interpreter,
        "python_build": python_build,
        "packages": lambda: packages(plan.get("folder")),
        "plugins": lambda: plugins(pluginmanager),
        "pytest_config": lambda: pytest_config(pluginmanager.get_plugin("pytestconfig"), plan["root"]),
        "sys_path": lambda: sys_path(plan),
        "platform": system,
        "env": lambda: {name: variable(name, value, plan) for name, value in env.items()},
        "terminal": lambda: os.isatty(0) or os.isatty(1),
        "umask": umask,
        "user": lambda: {"root": os.geteuid() == 0},
        "cpu_count": lambda: len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        "limits": limits,
    }
    receipt = {}
    for field, reader in readers.items():
        try:
            receipt[field] = reader()
        except (OSError, ValueError, AttributeError, ImportError, OverflowError):
            pass
    return {**receipt, **filesystem(plan.get("stateFolder"))}


def visible_env(plan: Facts) -> dict[str, str]:
    """The variables, less what twinrun added to reach pytest and what Python added by itself."""
    env = {**os.environ, **plan.get("hidden", {})}
    if plan.get("importRoots") and "PYTHONPATH" in env:
        entries = env["PYTHONPATH"].split(":")
        for added in set(plan["importRoots"]) & set(entries):
            entries.remove(added)
        env["PYTHONPATH"] = ":".join(entries) or None
    if env.get("LC_CTYPE") in ("C.UTF-8", "C.utf8") and at_start("LC_CTYPE") != env["LC_CTYPE"]:
        env["LC_CTYPE"] = at_start("LC_CTYPE")
    return {name: value for name, value in env.items() if value is not None}


def at_start(name: str) -> str | None:
    """A variable as the process received it, where the system remembers that."""
    pairs = remembered("environ")
    if pairs is None:
        return os.environ.get(name)
    return next((pair.partition("=")[2] for pair in pairs if pair.startswith(name + "=")), None)


def remembered(what: str) -> list[str] | None:
    path = "/proc/self/" + what
    return os.fsdecode(read(path)).split("\0")[:-1] if os.access(path, os.R_OK) else None


def variable(name: str, value: str, plan: Facts) -> Facts:
    pattern = plan["shown"].get(name)
    if pattern is not None and re.fullmatch(pattern, value):
        return {"value": value}
    if "digestKey" not in plan:
        return {}
    # A wrapper may build a value from the checkout's path, which is no difference between two checkouts.
    spellings = {"digest": value, "portable": value.replace(plan["root"], "<root>")}
    key = plan["digestKey"].encode()
    return {n: hashlib.blake2s(os.fsencode(text), key=key, digest_size=8).hexdigest() for n, text in spellings.items()}


def hashseed() -> Facts:
    seed = at_start("PYTHONHASHSEED") or ""
    # sys.orig_argv came with Python 3.10.
    words = getattr(sys, "orig_argv", None) or remembered("cmdline") or []
    fixed = seed.strip().isdigit() and not sys.flags.ignore_environment
    # Only for the seed 0 does a flag tell of -R.
    if fixed and sys.flags.hash_randomization:
        fixed = int(seed) > 0 and not re.match(PYTHON_OPTIONS + "R", "\0".join(["", *words[1:]]))
    return {
        "declared": os.environ.get("PYTHONHASHSEED"),
        "effective": int(seed) if fixed else None,
        "fingerprint": format(hash("twinrun") % 2**32, "08x"),
    }


def timezone() -> Facts:
    declared = os.environ.get("TZ")
    now = time.localtime()
    is_utc = (now.tm_zone, now.tm_gmtoff, time.daylight) == ("UTC", 0, 0)
    offsets = [] if is_utc else [time.localtime(moment).tm_gmtoff for moment in range(0, YEAR_2038, WEEK)]
    name = (declared or "").lstrip(":")
    path = "/etc/localtime" if declared is None else os.path.join(os.environ.get("TZDIR", "/usr/share/zoneinfo"), name)
    if declared is None or name.startswith("/"):
        linked = os.readlink(path) if os.path.islink(path) else path
        name = linked.partition("zoneinfo/")[2]
    rule, data = None, read(path) if os.path.isfile(path) else b""
    # A zone file ends in the POSIX rule for today, which works where tzdata is missing.
    if data.startswith(b"TZif") and data.endswith(b"\n"):
        rule = data[:-1].rpartition(b"\n")[2].decode("ascii", "replace")
    return {
        "declared": declared,
        "name": name or None,
        "rule": rule,
        "tzname": list(time.tzname),
        "offset": now.tm_gmtoff,
        "offsets": "utc" if not any(offsets) else hashlib.sha256(repr(offsets).encode()).hexdigest()[:12],
    }


def locales(env: dict[str, str]) -> Facts:
    categories, missing = {}, set()
    for name in CATEGORIES:
        category = getattr(locale, name, None)
        if category is None:
            continue
        current = locale.setlocale(category)
        # What code gets once it calls setlocale. The category is put back at once.
        try:
            categories[name] = locale.setlocale(category, "")
            if categories[name] not in ("C", "POSIX", "C.UTF-8") and accepts_locale("no_SUCH.locale"):
                # musl takes any name, and then behaves as under C.UTF-8.
                missing.add(categories[name])
                categories[name] = "C.UTF-8"
        except locale.Error:
            categories[name] = "C"
            missing.add(env.get("LC_ALL") or env.get(name) or env.get("LANG") or "")
        finally:
            locale.setlocale(category, current)
    try:
        reported = str(locale.getlocale())
    except ValueError:
        reported = "unknown"
    codeset = locale.nl_langinfo(locale.CODESET) if hasattr(locale, "CODESET") else locale.getpreferredencoding(False)
    return {
        "declared": {name: value for name, value in env.items() if name in LOCALE_VARIABLES},
        "categories": categories,
        "missing": sorted(missing),
        "encoding": "UTF-8" if sys.flags.utf8_mode else codeset,
        "filesystemEncoding": sys.getfilesystemencoding(),
        "utf8Mode": bool(sys.flags.utf8_mode),
        "reported": reported,
    }


def installed_locales(names: list[str] | None) -> Facts:
    if not names:
        return {}
    return {"installed": [] if accepts_locale("no_SUCH.locale") else list(filter(accepts_locale, names))}


def accepts_locale(name: str) -> bool:
    current = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, name)
    except locale.Error:
        return False
    locale.setlocale(locale.LC_NUMERIC, current)
    return True


def cwd(root: str, settings_files: list[str]) -> Facts:
    above: set[str] = set()
    folder = root
    while folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        above.update(name for name in settings_files if os.path.isfile(os.path.join(folder, name)))
    here = os.getcwd()
    return {"path": here, "root": root, "relative": os.path.relpath(here, root), "above": sorted(above)}


def pytest_config(config: Any, root: str) -> Facts:
    """pytest has read its config file by now. It will load each conftest.py from there down to the project."""
    file = config.inipath and os.path.abspath(config.inipath)
    folder = root
    conftests: list[str] = []
    while file and folder != os.path.dirname(file) and folder.startswith(os.path.dirname(file).rstrip("/") + "/"):
        folder = os.path.dirname(folder)
        conftests += filter(os.path.isfile, [os.path.join(folder, "conftest.py")])
    outside = [path for path in (file, *conftests) if path and not path.startswith(root + os.sep)]
    digest = hashlib.sha256()
    for path in filter(os.path.isfile, outside):
        with open(path, "rb") as opened:
            digest.update(opened.read().replace(b"\r\n", b"\n"))
    options = {}
    # pytest 9 renamed this table, and wraps its values.
    for name, setting in (config._inicfg if hasattr(config, "_inicfg") else config.inicfg).items():
        value = getattr(setting, "value", setting)
        text = " ".join(" ".join(map(str, value if isinstance(value, list) else [value])).split())
        is_shown = re.fullmatch(SHOWN_SETTINGS, name) or (name == "addopts" and re.fullmatch(SHOWN_OPTIONS, text))
        options[name] = text[:500].replace(root, "<root>") if is_shown else None
    return {
        "file": file and os.path.relpath(file, root),
        "rootdir": os.path.relpath(config.rootpath, root),
        "options": options,
        "conftests": [os.path.relpath(path, root) for path in conftests],
        "outsideDigest": digest.hexdigest()[:12] if outside else None,
    }


def lock(root: str, names: list[str]) -> Facts:
    """The lock files of the nearest folder that has any, from the working folder up to the project root."""
    folder = os.getcwd() if (os.getcwd() + "/").startswith(root + "/") else root
    while True:
        present = sorted(name for name in os.listdir(folder) if os.path.isfile(os.path.join(folder, name)))
        found = [name for name in names if name in present] or sorted(
            (name for name in present if re.fullmatch(r"requirements.*\.txt", name)), key=len
        )
        if found or folder == root:
            break
        folder = os.path.dirname(folder)
    files = {}
    for name in found:
        with open(os.path.join(folder, name), "rb") as file:
            text = file.read().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        files[os.path.relpath(os.path.join(folder, name), root)] = hashlib.sha256(text).hexdigest()[:12]
    return {"hash": next(iter(files.values()), None), "files": files}


def interpreter() -> Facts:
    return {
        "implementation": platform.python_implementation(),
        "version": "{}.{}".format(*sys.version_info),
        "abi": getattr(sys, "abiflags", "") + ("" if sys.maxsize > 2**32 else " 32-bit"),
        "executable": sys.executable,
    }


def python_build() -> Facts:
    conda = os.path.isdir(os.path.join(sys.prefix, "conda-meta"))
    kind = "venv" if sys.prefix != sys.base_prefix else "conda" if conda else "system"
    return {"version": platform.python_version(), "kind": kind}


def plugins(pluginmanager: Any) -> dict[str, str]:
    """Each look at `metadata` parses a file, and a distribution is listed once for each of its plugins."""
    found = {getattr(each, "_dist", each) for _, each in pluginmanager.list_plugin_distinfo()}
    return dict(sorted((package_key(data["name"]), data["version"]) for data in (each.metadata for each in found)))


def sys_path(plan: Facts) -> Facts:
    roots = [plan["root"], *plan.get("origins", [])]
    editable = plan.get("editable", {}).get("roots", [])
    # A copy reaches the project's code by another road than an editable install, which is no difference.
    skipped = {os.path.normpath(os.path.join(root, relative)) for root in roots for relative in editable}
    skipped.update(plan.get("importRoots", []))
    prefixes = [(sys.prefix, "<python>"), (sys.base_prefix, "<python>"), (plan["root"], "<root>")]
    prefixes.append((os.path.expanduser("~"), "~"))
    prefixes.sort(key=lambda pair: -len(pair[0]))
    entries = []
    for entry in (os.path.abspath(entry) for entry in sys.path if not entry.startswith("__editable__")):
        if entry not in skipped:
            inside = (label + entry[len(path) :] for path, label in prefixes if (entry + "/").startswith(path + "/"))
            entries.append(next(inside, entry))
    return {"head": sys.path[:5], "entries": list(dict.fromkeys(entries))}


def system() -> Facts:
    name, release, machine = platform.system(), platform.release(), platform.machine()
    try:
        libc = os.confstr("CS_GNU_LIBC_VERSION") or ""
    except (ValueError, OSError, AttributeError):
        libc = ""
    # On Linux, platform.platform() starts a subprocess to arrive at this same text.
    with_libc = "-with-" + libc.replace(" ", "") if libc else ""
    description = f"{name}-{release}-{machine}{with_libc}" if name == "Linux" else platform.platform()
    return {"system": name, "machine": machine, "libc": libc, "description": description}


def umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask


def limits() -> Facts:
    import resource

    return dict(zip(("openFiles", "hardOpenFiles"), resource.getrlimit(resource.RLIMIT_NOFILE)))


def filesystem(state_folder: str | None) -> Facts:
    import tempfile

    orders, case_sensitive = {}, None
    for place, parent in [("temp", None)] + [("workspace", state_folder)] * bool(state_folder):
        names = [f"{place[0]}{letter}" for letter in "dbhfaecg"]
        # Looking up the temp folder through tempfile would fix it before a conftest can set TMPDIR.
        cached = tempfile.tempdir
        try:
            with tempfile.TemporaryDirectory(prefix="twinrun-", dir=parent) as folder:
                for name in names:
                    open(os.path.join(folder, name), "wb").close()
                orders[place] = "".join(name[1] for name in os.listdir(folder))
                case_sensitive = not os.path.exists(os.path.join(folder, names[0].upper()))
        except OSError:
            pass
        finally:
            tempfile.tempdir = cached
    return {"listing_order": orders, "filesystem": {"caseSensitive": case_sensitive}} if orders else {}
