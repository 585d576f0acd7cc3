"""The agent's requests. Each gets one reply or one error, in the order asked."""

from __future__ import annotations

import errno
import json
import os
import re
import signal
import sys
import threading
import time

from . import files, interpreter, processes
from .copies import Copies, patched
from .run import run_pytest
from .wire import JSON, Gone, Message, Refusal, Wire
from .workspace import STATE, Workspace, differing_files

ERROR_CODES = {
    errno.ENOSPC: "workspace-full",
    errno.EDQUOT: "workspace-full",
    errno.EFBIG: "workspace-full",
    errno.EROFS: "workspace-read-only",
    errno.EACCES: "workspace-read-only",
    errno.EPERM: "workspace-read-only",
}


def serve() -> None:
    wire = Wire()
    agent = Agent(wire)
    processes.adopt_orphans()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(wire, "gone", True))
    threading.Thread(target=agent.watch, daemon=True).start()
    try:
        while True:
            kind, payload = wire.receive()
            if kind == JSON:
                wire.tell(agent.answer(json.loads(payload)))
    except Gone:
        pass
    except BaseException:
        sys.excepthook(*sys.exc_info())
    agent.leave()


class Agent:
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.env = inherited_env()
        self.scratch = ""
        self.root = ""
        self.origins: list[str] = []
        self.workspace: Workspace | None = None

    def answer(self, request: Message) -> Message:
        try:
            return {"reply": getattr(self, "on_" + request["op"])(request)}
        except Refusal as refusal:
            return {"error": {"code": refusal.code, "detail": str(refusal)}}
        except OSError as error:
            detail = f"{error.strerror}: {error.filename or self.root}"
            return {"error": {"code": ERROR_CODES.get(error.errno or 0, "workspace-failed"), "detail": detail}}

    def watch(self) -> None:
        """Leaves even when the main thread is stuck writing to a client that no longer reads."""
        while not (self.wire.gone or self.wire.silent()):
            time.sleep(0.5)
        self.wire.gone = True
        time.sleep(processes.INTERRUPT_GRACE + 2)
        self.leave()

    def leave(self) -> None:
        try:
            processes.end_descendants()
            if self.scratch:
                files.remove(self.scratch)
        finally:
            os._exit(0)

    def on_hello(self, request: Message) -> Message:
        self.wire.patience = request["patience"]
        if "baseEnv" in request:
            self.env = request["baseEnv"]
        self.scratch = make_scratch()
        package = os.path.join(self.scratch, "probe", "twinrun_probe")
        os.makedirs(package)
        for name, source in request["probe"].items():
            files.write_text(os.path.join(package, name + ".py"), source)
        secret = re.compile(request["secretName"], re.IGNORECASE)
        secrets = sorted((value for name, value in self.env.items() if secret.search(name)), key=len)[:1000]
        while sum(map(len, secrets)) > request["secretChars"]:
            secrets.pop()
        return {"time": time.time(), "secrets": secrets}

    def on_enter(self, request: Message) -> Message:
        """Uses a checkout as it is."""
        self._set_root(request)
        if not os.path.isdir(self.root):
            raise Refusal("dir-missing", self.root)
        entries = request.get("entries")
        return {
            "root": self.root,
            "differing": differing_files(self.root, entries)[:1000] if entries else [],
            "extra": files.extra_files(self.root, [entry["path"] for entry in entries]) if entries else [],
        }

    def on_open(self, request: Message) -> Message:
        self._set_root(request)
        self._refuse_project()
        workspace = self.workspace = Workspace(self.wire, self.root)
        if workspace.state.get("unreadable"):
            raise Refusal("workspace-unreadable", self.root)
        workspace.check()
        state = workspace.state
        buckets = {key: bucket["digest"] for key, bucket in state["buckets"].items()}
        return {"root": self.root, "digest": state["digest"], "buckets": buckets, "setup": state["setup"]}

    def on_plan(self, request: Message) -> Message:
        assert self.workspace
        return {"wanted": self.workspace.plan(request["buckets"])}

    def on_receive(self, request: Message) -> Message:
        assert self.workspace
        self.workspace.receive(request["digest"])
        return {}

    def on_survey(self, request: Message) -> Message:
        found = interpreter.find_python(
            self.root, self._env(request), request["python"], request["searchLogin"], request["needPytest"]
        )
        extra = files.extra_files(self.root, self.workspace.paths()) if self.workspace else []
        return {**found, "extra": extra}

    def on_setup(self, request: Message) -> Message:
        env = self._env(request)
        # On the client's machine, what a login drops may be the user's active environment, which setup must not change.
        env["PATH"] = interpreter.login_path(env, first=True) if self.origins else interpreter.setup_path(env)
        self._record_setup(None)
        command = processes.Command(self.wire, ["/bin/sh", "-c", request["line"]], self.root, env, {})
        deadline = time.monotonic() + request["timeout"]
        ended = command.follow(lambda: "timeout" if time.monotonic() > deadline else None)
        if ended == "exited" and command.code == 0:
            self._record_setup(request["stamp"])
        return {"code": command.code, "timedOut": ended == "timeout"}

    def on_run(self, request: Message) -> Message:
        env = self._env(request)
        if request["searchLogin"]:
            env["PATH"] = interpreter.login_path(env, first=False)
        root, origins = self.root, self.origins
        if request["copy"]:
            root, origins = self.copies.get(request["copy"]), [self.root, *origins]
        elif self.workspace:
            request["plan"]["stateFolder"] = self.workspace.folder
        os.makedirs(os.path.join(root, request["subfolder"]), exist_ok=True)
        for relative, target in request["links"].items():
            path = os.path.join(root, relative)
            if not os.path.lexists(path) and os.path.isdir(os.path.dirname(path)):
                os.symlink(target, path)
        with patched(root, request["patch"] if request["copy"] else {}):
            return run_pytest(self.wire, request, root, env, self.scratch, origins)

    def on_clean(self, request: Message) -> Message:
        self._set_root(request)
        self._refuse_project()
        owned = files.is_folder(os.path.join(self.root, STATE))
        if owned:
            shared = self._is_shared()
            Workspace(self.wire, self.root).destroy(only_synced=shared)
            for folder in [self.root, os.path.dirname(self.root)][: 0 if shared else 1 if request["dir"] else 2]:
                try:
                    os.rmdir(folder)
                except OSError:
                    pass
        return {"root": self.root, "removed": owned}

    def _is_shared(self) -> bool:
        """A folder that was empty when it became the workspace may since have come to hold a home or the project."""
        return any(files.is_inside(os.path.realpath(path), self.root) for path in [self._home(), *self.origins])

    def _refuse_project(self) -> None:
        if any(files.is_inside(self.root, origin) for origin in self.origins):
            raise Refusal("dir-in-project", self.root)

    def _home(self) -> str:
        return self.env.get("HOME") or os.path.expanduser("~")

    def _set_root(self, request: Message) -> None:
        home = self._home()
        cache = os.path.join(home, self.env.get("XDG_CACHE_HOME") or ".cache")
        folder = request["dir"] or os.path.join(cache, "twinrun", request["cacheName"])
        if folder == "~" or folder.startswith("~/"):
            folder = home + folder[1:]
        self.origins = request["origins"]
        self.root = os.path.realpath(os.path.join(self.origins[0] if self.origins else home, folder))
        self.copies = Copies(self.root, self.scratch)

    def _env(self, request: Message) -> dict[str, str]:
        return {name: value for name, value in {**self.env, **request["env"]}.items() if value is not None}

    def _record_setup(self, stamp: str | None) -> None:
        if self.workspace:
            self.workspace.state["setup"] = stamp
            self.workspace.save()


def inherited_env() -> dict[str, str]:
    """The login's variables. The launcher passes on those that Python or a pyenv shim change at start-up."""
    env = dict(os.environ)
    for argument in sys.argv[1:]:
        name, is_set, value = argument.partition("=")
        env.pop(name, None)
        if is_set:
            env[name] = value
    return env


def make_scratch() -> str:
    for parent in filter(None, (os.environ.get("TMPDIR"), "/tmp", "/var/tmp")):
        path = os.path.join(os.path.realpath(parent), "twinrun-" + os.urandom(4).hex())
        try:
            os.mkdir(path, 0o700)
        except OSError as error:
            failure = error
        else:
            return path
    raise failure
