"""The probe's one audit hook. Python calls every hook on every event and never removes one, so listeners share it."""

from __future__ import annotations

import sys
from typing import Any, Callable, Iterable, Tuple

Listener = Callable[[str, Tuple[Any, ...]], None]

__tracebackhide__ = True

#: The events that start a program.
START_EVENTS = ("subprocess.Popen", "os.posix_spawn", "os.exec", "os.system")

listeners: dict[str, list[Listener]] = {}


def listen(events: Iterable[str], listener: Listener) -> None:
    """What a listener raises reaches the code that caused the event."""
    if not listeners:
        sys.addaudithook(announce)
    for event in events:
        listeners.setdefault(event, []).append(listener)


def announce(event: str, args: tuple[Any, ...]) -> None:
    for listener in listeners.get(event, ()):
        listener(event, args)
