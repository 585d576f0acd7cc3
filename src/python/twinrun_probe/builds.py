"""The installed packages, and the digests that tell two builds of one version apart."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import re
import sys
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

from .files import read

#: What a RECORD lists that depends on where or how a wheel was installed, or that twinrun never copies.
OUTSIDE_SITE = (b"../", b'"../', b"/", b"bin/")
NOT_OF_A_BUILD = (b".pyc,sha", b".pth,", b"/.env,", b"/.netrc,", b"/.pypirc,")


def package_key(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def distributions() -> list[tuple[str, str, str]]:
    """Name, version and metadata folder, from folder names alone: importlib.metadata is a hundred times slower."""
    found: dict[str, tuple[str, str, str]] = {}
    for folder in sys.path:
        entries = os.listdir(folder) if os.path.isdir(folder) else []
        for entry in sorted(entry for entry in entries if entry.endswith("-info")):
            match = re.fullmatch(r"(.+?)-(\d[^-]*)(-py[^-]+.*)?\.(dist|egg)-info", entry)
            if match:
                name = package_key(match[1])
                found.setdefault(name, (name, match[2], os.path.join(folder, entry)))
    return sorted(found.values())


def packages(run_folder: str | None) -> dict[str, Any]:
    """`target` is what compiled packages were built for: their builds can only be compared where that is the same."""
    found = distributions()
    records = read_records([info for _, _, info in found], run_folder and f"{os.path.dirname(run_folder)}/builds.json")
    return {
        "versions": {name: version for name, version, _ in found},
        "builds": {name: records[info][0] for name, _, info in found if records[info][0]},
        "compiled": [name for name, _, info in found if records[info][1]],
        "target": f"{EXTENSION_SUFFIXES[0].strip('.')} {platform.machine()}",
    }


def read_records(infos: list[str], cache: str | None) -> dict[str, tuple[str, bool]]:
    """Each one's build, and whether it is compiled. With a `cache`, a command reads each RECORD only once."""
    known, found = {}, {}
    with suppress(ValueError):
        known = json.loads(read(cache or ""))
    count = len(known)
    for info in infos:
        key = info
        with suppress(OSError):
            status = os.stat(info + "/RECORD")
            key = f"{status.st_dev} {status.st_ino} {status.st_ctime_ns}"
        if key not in known:
            known[key] = build_of(info), bool(re.search(rb"(?m)^Tag:(?!.*-any)", read(info + "/WHEEL")))
        found[info] = known[key]
    if cache and len(known) > count:
        with suppress(OSError), open(cache, "w", encoding="ascii") as file:
            json.dump(known, file)
    return found


def edited_builds(names: list[str]) -> dict[str, str]:
    """Looking at each file of every package would take too long."""
    builds = {name: edited_build(info) for name, _, info in distributions() if name in names}
    return {name: build for name, build in builds.items() if build}


@lru_cache(maxsize=None)
def edited_build(info: str) -> str:
    """Empty if it is as recorded. conda changes files without recording that."""
    build = "" if b"conda" in read(info + "/INSTALLER") else build_of(info, sees_edits=True)
    return build if build and build != build_of(info) else ""


def build_of(info: str, sees_edits: bool = False) -> str:
    """A digest of a package's files, from the hashes that its installer recorded. Empty if there are none."""
    if re.search(rb'"editable":\s*true', read(info + "/direct_url.json")):
        return ""
    record, left_out = read(info + "/RECORD"), (*OUTSIDE_SITE, os.fsencode(os.path.basename(info)))
    # A line without a hash ends in commas.
    lines = [line for line in record.splitlines() if line[-2:] not in (b",,", b"") and not line.startswith(left_out)]
    for mark in (each for each in NOT_OF_A_BUILD if each in record):
        lines = [line for line in lines if mark not in line]
    if lines and sees_edits:
        site, written = os.fsencode(os.path.dirname(info)), os.stat(info + "/RECORD").st_mtime_ns
        lines = [as_it_is_now(line, site, written) for line in lines]
    return hashlib.sha256(b"\n".join(sorted(lines))).hexdigest()[:12] if lines else ""


def as_it_is_now(line: bytes, site: bytes, written: int) -> bytes:
    """An installer writes the RECORD last, so only a file that is newer, or of another size, need be read."""
    from base64 import urlsafe_b64encode

    name, size = line.rsplit(b",", 2)[0], line.rpartition(b",")[2]
    path = os.path.join(site, name.strip(b'"'))
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return name
    if status.st_mtime_ns <= written and size == b"%d" % status.st_size:
        return line
    digest = urlsafe_b64encode(hashlib.sha256(read(path)).digest()).rstrip(b"=")
    # Some wheels pad their hashes.
    return line if digest in line else b"%s,sha256=%s,%d" % (name, digest, status.st_size)
