"""Finds the Python that runs the tests, and where its editable installs point."""

from __future__ import annotations

import os
import subprocess

from . import files
from .wire import Message

# site has already read the .pth files, and an editable install's finder keeps its table in MAPPING.
INSPECT = """
import sys
del sys.path[0]
has_pytest = any(getattr(f, 'find_spec', None) and f.find_spec('pytest', None) for f in sys.meta_path)
mapped = [i for n, m in list(sys.modules.items()) if n.startswith('__editable__') for i in getattr(m, 'MAPPING', {}).items()]
for finder in sys.meta_path:
    mapped += getattr(finder, '_redirections', {}).items()
print('\\n' + ascii([sys.executable, list(sys.version_info[:2]), has_pytest, sys.prefix, sys.base_prefix, sys.path, mapped]))
"""  # noqa: E501
SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin")
USUAL_FOLDERS = (
    ".local/bin",
    ".cargo/bin",
    ".pyenv/bin",
    ".pyenv/shims",
    ".pixi/bin",
    "miniforge3/bin",
    "miniconda3/bin",
)
MARK = "twinrun-path:"


def find_python(root: str, env: dict[str, str], wanted: str | None, search_login: bool, need_pytest: bool) -> Message:
    """The first candidate with pytest; else the first that runs at all, so that the client can say what is missing."""
    active = [env[name] + "/bin/python" for name in ("VIRTUAL_ENV",) if env.get(name)]
    candidates = [wanted] if wanted else [*active, ".venv/bin/python", "python3", "python"]
    first: Message | None = None
    tried = set()
    for login in (False, True)[: 1 + search_login]:
        path = login_path(env, first=True) if login else env.get("PATH", os.defpath)
        for candidate in candidates:
            program = locate(os.path.expanduser(candidate), root, path)
            if not program or program in tried:
                continue
            tried.add(program)
            found = inspect(program, root, {**env, "PATH": path})
            if found and found["hasPytest"]:
                return {"python": found}
            first = first or found
        if first and not need_pytest:
            break
    return {"python": first}


def locate(program: str, folder: str, path: str) -> str | None:
    places = [folder] if "/" in program else path.split(":")
    for place in places:
        full = os.path.normpath(os.path.join(folder, place, program))
        if os.path.isfile(full) and os.access(full, os.X_OK):
            return full
    return None


def inspect(program: str, root: str, env: dict[str, str]) -> Message | None:
    import ast

    try:
        done = subprocess.run(
            [program, "-B", "-c", INSPECT], cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
        line = done.stdout.splitlines()[-1].decode()
        executable, version, has_pytest, prefix, base_prefix, sys_path, mapped = ast.literal_eval(line)
    except (OSError, subprocess.TimeoutExpired, IndexError, ValueError, SyntaxError):
        return None

    def in_project(path: str) -> str | None:
        real = os.path.realpath(path)
        installed = {"site-packages", "dist-packages"} & set(real.split("/")) or any(
            files.is_inside(real, os.path.realpath(folder) + "/lib") for folder in (prefix, base_prefix)
        )
        # pip keeps editable dependencies in the environment's own src folder.
        environment = os.path.realpath(prefix)
        installed = installed or (files.is_inside(real, environment) and not files.is_inside(root, environment))
        return os.path.relpath(real, root) if files.is_inside(real, root) and not installed else None

    declared = {os.path.normpath(os.path.join(root, entry)) for entry in env.get("PYTHONPATH", "\0").split(":")}
    roots = [in_project(entry) for entry in sys_path if entry not in declared]
    renamed = {}
    for name, target in mapped:
        place = in_project(target[: -len("/__init__.py")] if target.endswith("/__init__.py") else target)
        if not place:
            continue
        place = place[:-3] if place.endswith(".py") else place
        in_step = ("/" + place).endswith("/" + name.replace(".", "/"))
        if in_step:
            roots.append(place[: -len(name)].rstrip("/") or ".")
        # A namespace package may have other parts elsewhere, so it is found through its folder on sys.path.
        namespace = "." in name or (os.path.isdir(target) and not os.path.isfile(target + "/__init__.py"))
        if not (in_step and namespace):
            renamed[name] = place
    return {
        "executable": executable,
        "version": version,
        "hasPytest": has_pytest,
        "environment": prefix if prefix != base_prefix else None,
        "path": sys_path[:1000],
        "editable": {"roots": list(dict.fromkeys(filter(None, roots))), "renamed": renamed},
    }


login_folders: list[str] | None = None


def login_path(env: dict[str, str], first: bool) -> str:
    """PATH with the folders that a person gets at a prompt, where uv, pyenv and conda add themselves."""
    global login_folders
    if login_folders is None:
        usual = (os.path.join(os.path.expanduser("~"), folder) for folder in USUAL_FOLDERS)
        login_folders = ask_login_shell(env) + [folder for folder in usual if os.path.isdir(folder)]
    own = env.get("PATH", os.defpath).split(":")
    return ":".join(dict.fromkeys(login_folders + own if first else own + login_folders))


def setup_path(env: dict[str, str]) -> str:
    """The login's PATH, after the folders that /etc/profile dropped from it, such as those that an image adds."""
    path = login_path(env, first=True).split(":")
    own = env.get("PATH", "").split(":")
    dropped = [folder for folder in own if folder not in ["", *SYSTEM_FOLDERS, *(login_folders or [])]]
    return ":".join(dict.fromkeys(dropped + path))


def ask_login_shell(env: dict[str, str]) -> list[str]:
    shell = env.get("SHELL") or "/bin/sh"
    line = f"/bin/sh -c 'echo; echo \"{MARK}$PATH\"'"
    # csh takes -l only when it is the sole option.
    argv = [shell, "-l"] if shell.endswith("csh") else [shell, "-l", "-i", "-c", line]
    try:
        output = subprocess.run(
            argv, input=line.encode() + b"\n", env=env, capture_output=True, timeout=10, start_new_session=True
        ).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    except OSError:
        return []
    found = [text[len(MARK) :] for text in os.fsdecode(output).splitlines() if text.startswith(MARK)]
    return [folder for folder in found[-1].split(":") if folder.startswith("/")] if found else []
