"""Has Linux refuse writes and signals that go outside a run. It needs no namespace and no rights."""

from __future__ import annotations

import glob
import os
import struct
from contextlib import suppress

from .kernel import call, give_up_setuid

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
#: PyPy lacks this name.
O_PATH = 0o10000000
WRITE_FILE, TRUNCATE = 1 << 1, 1 << 14
#: Those two, and removing, making, linking and moving anything. Linux has them all since 6.2.
WRITING = WRITE_FILE | 0b11_1111_1111 << 4 | TRUNCATE
SIGNALS, FIRST_ABI_WITH_SIGNALS = 1 << 1, 6
#: Devices that store nothing, and graphics cards.
DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "nvidia*", "dri", "kfd")


def refuse_outside(folders: list[str] | None) -> None:
    """Signals, since Linux 6.12, and all writes but those to `folders`. With None, writes stay as they are."""
    scopes = 0
    with suppress(OSError):
        scopes = SIGNALS if call("syscall", CREATE_RULESET, None, 0, 1) >= FIRST_ABI_WITH_SIGNALS else 0
    # It takes one set of rules for both, as a second would forbid moving files.
    if folders is not None:
        restrict(
            WRITING, scopes, {**dict.fromkeys(devices(), WRITE_FILE | TRUNCATE), **dict.fromkeys(folders, WRITING)}
        )
    elif scopes:
        restrict(0, scopes, {})


def devices() -> list[str]:
    return [path for name in DEVICES for path in glob.glob(f"/dev/{name}")]


def restrict(handled: int, scopes: int, rules: dict[str, int]) -> None:
    attributes = struct.pack("QQQ", handled, 0, scopes)
    ruleset = call("syscall", CREATE_RULESET, attributes, len(attributes), 0)
    for path, allowed in rules.items():
        descriptor = os.open(path, O_PATH)
        call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
        os.close(descriptor)
    give_up_setuid()
    call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
