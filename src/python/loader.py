"""The first thing that a side runs. It is sent with every command, so it is short, and any Python 3 can read it."""

import marshal
import os
import sys
from importlib.machinery import ModuleSpec


def start(seal: str, place: str, in_cache: str) -> None:
    """Runs the agent that an earlier command kept at `place`, or else asks for its source."""
    if sys.version_info < (3, 7):  # noqa: UP036
        sys.exit("twinrun needs Python 3.8 or newer; {} is {}".format(sys.executable, sys.version.split()[0]))  # noqa: UP032
    os.write(1, b"\0twinrun-agent-1\0")
    cache = in_cache and (os.environ.get("XDG_CACHE_HOME") or ".cache")
    path = place and os.path.join(os.environ.get("HOME") or os.path.expanduser("~"), cache, place)

    def signed(data: bytes) -> bytes:
        # hashlib would load OpenSSL.
        from _blake2 import blake2b

        return blake2b(sys.version.encode() + data, key=seal.encode()).digest() + data

    early = None
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            kept = file.read(1 << 22)
        if signed(kept[64:]) != kept:
            raise ValueError
        modules, probe = marshal.loads(kept[64:])
    except Exception:
        (modules, probe), early = ask()
    parent = sys.modules["twinrun_agent"] = type(sys)("twinrun_agent")
    parent.__path__ = []

    class Importer:
        def find_spec(self, name: str, *_: object) -> object:
            return ModuleSpec(name, self) if name.startswith("twinrun_agent.") else None  # type: ignore[arg-type]

        def create_module(self, spec: object) -> None:
            return None

        def exec_module(self, module: object) -> None:
            name = vars(module)["__name__"].partition(".")[2]
            if isinstance(modules[name], str):
                modules[name] = compile(modules[name], "<twinrun " + name + ">", "exec")
            exec(modules[name], vars(module))

    sys.meta_path.insert(0, Importer())  # type: ignore[arg-type]
    __import__("twinrun_agent.main")
    parent.main.serve(parent.own_code.OwnCode(modules, probe, "" if early is None else path, signed), early or b"")


def ask() -> "tuple[list[dict[str, str]], bytes]":
    """The sources, and the frames that were sent ahead of them."""
    import json
    import signal

    try:
        from zlib import decompress
    except ImportError:
        decompress = None  # type: ignore[assignment]
    os.write(1, b"C\0\0\0\1" + (b"-" if decompress is None else b"z"))
    # Nothing else would end this process if the client froze now.
    signal.alarm(600)
    early = b""
    while True:
        head = sys.stdin.buffer.read(5) or sys.exit()
        payload = sys.stdin.buffer.read(int.from_bytes(head[1:], "big"))
        if head[:1] == b"C":
            signal.alarm(0)
            return json.loads(payload if decompress is None else decompress(payload)), early
        early += head + payload
