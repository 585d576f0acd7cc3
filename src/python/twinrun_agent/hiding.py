"""Takes programs and paths away from a run: by deleting them in its overlay, or else through throwaway stand-ins."""

from __future__ import annotations

import os
import shutil

from . import files
from .variables import home_of
from .wire import Message

MAX_ENTRIES, MAX_NEIGHBOURS = 500, 300
MAX_COPIED_BYTES = 1 << 20


def paths_to_delete(hide: Message, env: dict[str, str], needed: list[str]) -> set[str]:
    """For an overlay. Of a folder that holds something `needed` to start pytest, only the rest goes."""
    folders = [entry for entry in env.get("PATH", os.defpath).split(":") if entry.startswith("/")]
    programs = [os.path.join(folder, name) for name in hide.get("programs", []) for folder in folders]
    # A link on PATH may lead to the program itself, which a test can look for too.
    programs += [real for real in map(os.path.realpath, programs) if os.path.basename(real) in hide["programs"]]
    in_home = [os.path.join(home_of(env), entry) for entry in hide.get("inHome", [])]
    return {*leaving_out([*programs, *hide.get("paths", [])], needed), *leaving_out(in_home, [*needed, *folders])}


def leaving_out(paths: list[str], needed: list[str]) -> list[str]:
    kept = {spelling for path in needed for spelling in (entry_at(path), os.path.realpath(path))}
    found, waiting = [], [entry_at(path) for path in paths]
    for path in waiting:
        leads_to = os.path.realpath(path)
        if not any(files.is_inside(each, path) or files.is_inside(each, leads_to) for each in kept):
            found += [path] if os.path.lexists(path) else []
        elif leads_to not in kept and not os.path.islink(path):
            waiting += [os.path.join(path, name) for name in files.names_in(path)]
    return found


def entry_at(path: str) -> str:
    """The real path of the last name, which may be a link."""
    folder, name = os.path.split(os.path.normpath(path))
    return os.path.join(os.path.realpath(folder), name)


def use_stand_ins(request: Message, env: dict[str, str], folder: str) -> None:
    """Without an overlay. The probe hides the rest, from pytest's own process alone."""
    names = [name for name in request["hide"].get("programs", []) if "/" not in name]
    if names:
        request["hiddenEnv"]["PATH"] = path_without(env.get("PATH", os.defpath), names, os.path.join(folder, "path"))
    if "inHome" in request["hide"] and not request["freshHome"]:
        real, env["HOME"] = home_of(env), os.path.join(folder, "home")
        mirror_home(real, env["HOME"], request["hide"]["inHome"])


def path_without(search: str, programs: list[str], folder: str) -> str:
    entries = search.split(":")
    for index, entry in enumerate(entries):
        if entry.startswith("/") and any(os.path.lexists(f"{entry}/{name}") for name in programs):
            # A program may look for its files beside its own folder, as Python does for pyvenv.cfg.
            parent, own = os.path.split(os.path.normpath(entry))
            neighbours = [name for name in files.names_in(parent)[:MAX_NEIGHBOURS] if name != own]
            link(parent, f"{folder}/{index}", neighbours)
            entries[index] = f"{folder}/{index}/{own}"
            link(entry, entries[index], [name for name in files.names_in(entry) if name not in programs])
    return ":".join(entries)


def mirror_home(real: str, mirror: str, hidden: list[str]) -> None:
    """Small files are copied, so that writes to them stay in the mirror. Folders can be huge, and are linked."""
    os.makedirs(mirror, exist_ok=True)
    for name in set(files.names_in(real)) - set(hidden):
        source, target = f"{real}/{name}", f"{mirror}/{name}"
        inside = [path[len(name) + 1 :] for path in hidden if path.startswith(name + "/")]
        if inside and os.path.isdir(source):
            mirror_home(source, target, inside)
        elif os.path.isfile(source) and os.path.getsize(source) <= MAX_COPIED_BYTES and os.access(source, os.R_OK):
            shutil.copy2(source, target)
        else:
            os.symlink(source, target)


def entries_of(home: str, folder: str) -> list[str]:
    """Settings first, since their names start with a dot."""
    return sorted(files.names_in(os.path.join(home, folder)), key=lambda name: not name.startswith("."))[:MAX_ENTRIES]


def link(source: str, target: str, names: list[str]) -> None:
    os.makedirs(target, exist_ok=True)
    for name in names:
        os.symlink(os.path.join(source, name), f"{target}/{name}")
