"""Tells which connections lead outside a run.

Landlock could not do this: it tells only TCP ports apart, so it would shut out a test's own server too, and before
Linux 7 it lets a database's Unix socket through.
"""

from __future__ import annotations

import os
import socket
import stat
import struct
from contextlib import suppress
from typing import Iterator

from . import files
from .held_calls import HeldCall
from .processes import descendants_of


class Connections:
    def __init__(self, own: list[str], own_network: bool) -> None:
        """`own` are the folders whose sockets are the run's."""
        self.own, self.own_network = own, own_network
        self._is_outside: dict[str, bool] = {}
        self._served_outside: dict[str, set[str]] | None = None

    def outside_address(self, held: HeldCall) -> str | None:
        """As `host:port` or a path."""
        pid, raw = held.pid, address_in(held)
        family = struct.unpack_from("H", raw)[0] if raw else None
        if family == socket.AF_UNIX and raw[2:3].strip(b"\0"):
            return self._outside_socket(pid, os.fsdecode(raw[2:].partition(b"\0")[0]))
        if family == socket.AF_UNIX:
            name = os.fsdecode(raw[2:].replace(b"\0", b"@"))
            return name if self._is_served_outside(pid, name) else None
        if family not in (socket.AF_INET, socket.AF_INET6):
            return None
        port, packed = int.from_bytes(raw[2:4], "big"), raw[4:8] if family == socket.AF_INET else raw[8:24]
        host = socket.inet_ntop(family, packed).replace("::ffff:", "")
        is_here = host.startswith("127.") or host in ("0.0.0.0", "::", "::1")
        is_here = is_here or (not self.own_network and is_own_address(host))
        if is_here and not self._is_served_outside(pid, f":{port:04X}"):
            return None
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def _outside_socket(self, pid: int, given: str) -> str | None:
        path = os.path.realpath(os.path.join(os.readlink(f"/proc/{pid}/cwd"), given))
        if not is_socket(path) or any(files.is_inside(path, folder) for folder in self.own):
            return None
        with suppress(OSError):
            # In an overlay, a test may have put a socket of its own in that place.
            if os.stat(f"/proc/{pid}/root{path}").st_mtime_ns != os.stat(path).st_mtime_ns:
                return None
        return path

    def _is_served_outside(self, pid: int, address: str) -> bool:
        """Where nothing listens, the call can go on and fail by itself."""
        if self.own_network:
            # Linux takes some milliseconds to list its sockets, and here the list decides only what is reported.
            self._served_outside = listeners("self") if self._served_outside is None else self._served_outside
            return address in self._served_outside and address not in listeners(str(pid))
        sockets = None if address in self._is_outside else listeners("self").get(address)
        if sockets:
            self._is_outside[address] = not any(link in sockets for link in open_files(pid))
        return self._is_outside.get(address, False)


def address_in(held: HeldCall) -> bytes:
    if held.name in ("connect", "sendto"):
        place, size = held.args[1:3] if held.name == "connect" else held.args[4:6]
    else:
        place, size = struct.unpack("QI", held.read(held.args[1], 12))
    return held.read(place, min(size & 0xFFFFFFFF, 128)) if place else b""


def is_own_address(host: str) -> bool:
    """Such as the one that a container's name leads to."""
    with suppress(OSError), socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM
    ) as probe:
        # This sends nothing. It only has Linux choose the address that it would send from.
        probe.connect((host, 9))
        return bool(probe.getsockname()[0] == host)
    return False


def listeners(process: str) -> dict[str, set[str]]:
    """By port or abstract name: the sockets that serve it in the network of that process, as its links name them."""
    served = [(row[7], row[6]) for row in table(process, "unix") if row[7:]]
    for name in ("tcp", "tcp6", "udp", "udp6"):
        served += [(row[1][-5:], row[9]) for row in table(process, name) if row[2].endswith(":0000")]
    found: dict[str, set[str]] = {}
    for address, inode in served:
        found.setdefault(address, set()).add(f"socket:[{inode}]")
    return found


def table(process: str, name: str) -> list[list[str]]:
    lines = files.read_text(f"/proc/{process}/net/{name}").split("\n")[1:-1]
    return [line.split(None, 7 if name == "unix" else -1) for line in lines]


def open_files(likeliest: int) -> Iterator[str]:
    """Of all processes of the run."""
    yield from links_of(likeliest)
    for pid in descendants_of(os.getpid()):
        yield from links_of(pid)


def links_of(pid: int) -> Iterator[str]:
    with suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                yield os.readlink(f"/proc/{pid}/fd/{name}")


def served_paths() -> set[str]:
    """The Unix sockets of this machine's programs."""
    named = {row[7] for row in table("self", "unix") if row[7:] and row[7].startswith("/")}
    return {os.path.realpath(path) for path in named if is_socket(path)}


def is_socket(path: str) -> bool:
    try:
        return stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError:
        return False
