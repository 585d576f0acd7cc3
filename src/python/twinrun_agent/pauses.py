"""Slows a run by stopping its processes in turns, which costs nobody any CPU."""

from __future__ import annotations

import os
import select
import signal
import time
from contextlib import suppress
from typing import Callable

from .processes import descendants_of, signal_all

TURN, MAX_PAUSE, LOOK_EVERY = 0.004, 0.5, 0.25


def slow_down(group: int, factor: float, start_file: str) -> Callable[[], None]:
    """Gives the function that ends it. A process of its own does the work, so that even if the agent is killed,
    there is someone to let the others go on."""
    agent = os.getpid()
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.setsid()
            os.dup2(reader, 0)
            null = os.open(os.devnull, os.O_WRONLY)
            for descriptor in (1, 2):
                os.dup2(null, descriptor)
            os.close(writer)
            os.closerange(3, 1024)
            pause_in_turns(agent, group, factor, start_file)
        finally:
            os._exit(0)
    os.close(reader)

    def end() -> None:
        os.close(writer)
        with suppress(ChildProcessError):
            os.waitpid(child, 0)

    return end


def pause_in_turns(agent: int, group: int, factor: float, start_file: str) -> None:
    def ends_within(seconds: float) -> bool:
        return bool(select.select([0], [], [], max(seconds, 0))[0])

    # Until pytest has started, slowing would only cost time.
    while not os.path.exists(start_file):
        if ends_within(TURN):
            return
    others: list[int] = []
    looked = 0.0
    while True:
        resumed = time.monotonic()
        if ends_within(TURN):
            return
        paused = [-group, *others]
        signal_all(paused, signal.SIGSTOP)
        try:
            now = time.monotonic()
            # By the turn that they really had, since this process may wake late on a busy machine.
            until = now + min((now - resumed) * (factor - 1), MAX_PAUSE)
            if now - looked > LOOK_EVERY:
                looked, others = now, [pid for pid in descendants_of(agent) if pid != os.getpid()]
            if ends_within(until - time.monotonic()):
                return
        finally:
            signal_all(paused, signal.SIGCONT)
