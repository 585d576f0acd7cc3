"""A throwaway copy of a side's tree, which every experiment finds as the first one did."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from . import bytecode, files
from .wire import Message, Refusal

MOST_BYTES = 2 << 30
MOST_NEIGHBOURS = 300
LINKED = (".venv", ".pixi", "node_modules")
#: Files whose text can set a variable or an option.
SETTINGS = re.compile(r"(^|/)(\.env[^/]*|[^/]*\.(env|ini|cfg|toml))$")
LARGEST_SETTINGS = 1 << 20
NAME = r"[^\s/:;,=()|&<>'\"]+"


class Copy:
    def __init__(self, original: str, scratch: str, origins: list[str]) -> None:
        """`origins` are the checkouts on this machine that nothing in the copy may lead back to."""
        self.original, self.origins = original, origins
        self.root = self._spelling = ""
        self._scratch, self._top = scratch, ""
        self._shape: Message = {}
        self._moves = 0
        #: The names of the bytecode that each source file has.
        self._cached: dict[str, list[str]] = {}
        self._paths, self._bytes = self._list()
        self._signatures: dict[str, list[int] | None] = {}

    def reset(self, shape: Message, hide: list[str], patch: dict[str, str | Message]) -> None:
        """Undoes all that earlier runs did to it, and gives it that path, those gaps and those edits."""
        if self._bytes > MOST_BYTES:
            raise Refusal("copy-too-large", self.original)
        has_moved = shape != self._shape
        if has_moved:
            self._move(shape)
        hidden, wanted = {path.rstrip("/") for path in hide}, {}
        for path in self._paths:
            if path in hidden or path.rpartition("/")[0] in hidden:
                hidden.add(path)
            else:
                wanted[path] = True
        for path, entry in files.walk(self.root):
            if path not in wanted and entry.name not in files.TOOL_FOLDERS:
                files.remove(entry.path)
                files.drop_bytecode(entry.path)
        unbuilt = []
        for path in wanted:
            target = f"{self.root}/{path}"
            is_changed = path not in self._signatures or files.signature(target) != self._signatures[path]
            if path in self._cached and (is_changed or has_moved):
                unbuilt.append(path)
            if is_changed:
                self._copy(path, self.original)
                # The repository behind a `.git` file lies outside the copy, where no signature covers it.
                if not (path.rpartition("/")[2] == ".git" and os.path.isfile(target)):
                    self._signatures[path] = files.signature(target)
        for path in unbuilt:
            bytecode.carry_over(f"{self.original}/{path}", f"{self.root}/{path}", self._cached[path])
        for path, content in sorted(patch.items()):
            if isinstance(content, str):
                self._replace(path, content)
            else:
                self.take([path], content["from"])

    def take(self, paths: list[str], source: str) -> None:
        """Gives it those paths as the tree at `source` has them, or lacks them, until the next reset."""
        for path in (path.rstrip("/") for path in paths):
            target = f"{self.root}/{path}"
            if ".." in path.split("/") or not files.is_inside(os.path.realpath(os.path.dirname(target)), self.root):
                continue
            files.remove(target)
            files.drop_bytecode(target)
            if os.path.lexists(f"{source}/{path}"):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                self._copy(path, source)

    def relocate(self, text: str) -> str:
        """Each path into an original, however it is spelt, leads into the copy instead. Environments stay."""

        def moved(match: re.Match[str]) -> str:
            path = os.path.normpath(os.path.expanduser(match[0])).replace("//", "/")
            for spelling in (path, os.path.realpath(path)):
                for origin in self.origins:
                    rest = spelling[len(origin) :]
                    if files.is_inside(spelling, origin) and not self._is_shared(origin, rest):
                        return self._spelling + rest
            return match[0]

        starts = "|".join(map(re.escape, self.origins))
        return re.sub(rf"(?<![\w.~])(?:(?:{starts})(?!{NAME})|~(?=/)|/{NAME})(?:/{NAME})*", moved, text)

    def _is_shared(self, origin: str, rest: str) -> bool:
        names = rest.split("/")
        folders = (origin + "/".join(names[: depth + 1]) for depth in range(1, len(names)))
        return files.is_inside(origin + rest, self._scratch) or any(map(files.is_environment, folders))

    def _list(self) -> tuple[list[str], int]:
        """Files that appear later are in no copy, so that all experiments see the same ones."""
        paths, size = [], 0
        for path, entry in files.walk(self.original):
            if entry.name == "__pycache__":
                with suppress(OSError):
                    for name in os.listdir(entry.path):
                        source = os.path.join(os.path.dirname(path), name.partition(".")[0] + ".py")
                        self._cached.setdefault(source, []).append(name)
            is_cache = entry.name in files.TOOL_FOLDERS and entry.name not in LINKED
            if not (is_cache or "/.pytest_cache/" in f"/{path}/" or files.is_inside(entry.path, self._scratch)):
                paths.append(path)
                size += (files.signature(entry.path) or [0])[0] if entry.is_file(follow_symlinks=False) else 0
        return paths, size

    def _move(self, shape: Message) -> None:
        self._moves += 1
        top = os.path.join(self._scratch, "c", str(self._moves))
        ancestors: list[str] = []
        folder = os.path.dirname(self.original)
        while shape["parents"] and folder != "/":
            ancestors.insert(0, folder)
            folder = os.path.dirname(folder)
        names = ["_"] * len(ancestors) + [shape["name"]]
        if shape["marks"]:
            names[0] = f"a{shape['marks']}b" + ("" if ancestors else "/" + names[0])
        missing = shape["length"] - len(os.path.join(top, *names))
        padding = ["x" * min(100, missing - done - 1) for done in range(0, missing - 1, 101)]
        root = os.path.join(top, *padding, *names)
        os.makedirs(root)
        # Where the temp folder lies below a hidden config file, pytest would climb on and find the real one.
        hidden = [os.path.normpath(f"{self.original}/{path}") for path in shape["hideAbove"]]
        if any(files.is_inside(top, os.path.dirname(path)) and not path.endswith(".py") for path in hidden):
            # Under another name, or a receipt would take it for the hidden one.
            name = "tox.ini" if "pytest.ini" in map(os.path.basename, hidden) else "pytest.ini"
            files.write_text(os.path.join(top, name), "[pytest]\n")
        if self.root:
            os.rename(self.root, root)
            files.remove(self._top)
        self.root, self._top, self._shape = root, top, shape
        # A value that was safe without quotes must stay so, whatever characters this path has gained.
        self._spelling = root
        if set(shape["marks"]) - set(self.original):
            self._spelling = os.path.join(top, "tree")
            os.symlink(root, self._spelling)
        # Bytecode and settings hold the old path.
        for path, entry in files.walk(root):
            if entry.name == "__pycache__" or (SETTINGS.search(path) and entry.is_file()):
                files.remove(entry.path)
        for ancestor in reversed(ancestors):
            root = os.path.dirname(root)
            self._link_neighbours(ancestor, root)

    def _link_neighbours(self, ancestor: str, mirror: str) -> None:
        names = sorted(files.names_in(ancestor), key=lambda name: "." not in name)
        for name in names[:MOST_NEIGHBOURS]:
            path, link = os.path.join(ancestor, name), os.path.join(mirror, name)
            if os.path.relpath(path, self.original) in self._shape["hideAbove"]:
                continue
            # A link that led back into the original tree, or to a repository around it, would let a test change it.
            if not files.is_inside(self.original, path) and name != ".git" and not os.path.lexists(link):
                os.symlink(self._link_target(path, path, link), link)

    def _link_target(self, source: str, target: str, link: str) -> str:
        real = os.path.realpath(source)
        for origin in self.origins:
            if files.is_inside(real, origin) and not self._is_shared(origin, real[len(origin) :]):
                return os.path.relpath(self.root + real[len(origin) :], os.path.dirname(link))
        return target

    def _copy(self, path: str, tree: str) -> None:
        import shutil

        source, target = f"{tree}/{path}", f"{self.root}/{path}"
        files.remove(target)
        files.drop_bytecode(target)
        if os.path.islink(source):
            os.symlink(self._link_target(source, os.readlink(source), target), target)
        elif os.path.isdir(source) and (os.path.basename(path) in LINKED or files.is_environment(source)):
            os.symlink(source, target)
        elif os.path.isdir(source):
            os.mkdir(target)
            os.chmod(target, os.stat(source).st_mode | 0o700)
        elif os.path.basename(path) == ".git":
            private = os.path.join(self._scratch, "c", "git", path.replace("/", "%"))
            if copy_repository(source, private):
                files.write_text(target, f"gitdir: {private}\n")
        elif os.path.isfile(source) and os.access(source, os.R_OK):
            shutil.copy2(source, target)
        elif os.path.exists(source) and not os.path.isfile(source):
            os.symlink(source, target)  # A socket or a pipe.
        if SETTINGS.search(path) and os.path.isfile(target) and os.path.getsize(target) <= LARGEST_SETTINGS:
            with open(target, "rb") as file:
                text = file.read().decode("utf-8", "surrogateescape")
            if self.relocate(text) != text:
                self._replace(path, self.relocate(text))

    def _replace(self, path: str, text: str) -> None:
        target = os.path.join(self.root, path)
        if not files.is_inside(os.path.realpath(os.path.dirname(target)), self.root):
            raise Refusal("workspace-failed", f"{path} lies outside the copy")
        mode = os.stat(target).st_mode
        os.unlink(target)
        files.write_text(target, text)
        os.chmod(target, mode)
        files.drop_bytecode(target)


def copy_repository(pointer: str, target: str) -> bool:
    """For a worktree or a submodule: a repository with the same commit, refs and index, which borrows the objects."""
    import shutil

    named = re.match(r"gitdir: (.+)", files.read_text(pointer))
    own = os.path.join(os.path.dirname(pointer), named[1]) if named else ""
    common = os.path.join(own, files.read_text(own + "/commondir").strip())
    files.remove(target)
    if not named or not os.path.isdir(common + "/refs"):
        return False
    os.makedirs(target + "/objects/info")
    files.write_text(target + "/objects/info/alternates", os.path.realpath(common + "/objects") + "\n")
    settings = re.sub(r"(?im)^\s*(worktree|bare)\s*=.*", "", files.read_text(common + "/config"))
    files.write_text(target + "/config", settings)
    shared = ("refs", "packed-refs", "reftable", "shallow", "info")
    for source in [*(f"{common}/{name}" for name in shared), f"{own}/HEAD", f"{own}/index"]:
        if os.path.exists(source):
            copy = shutil.copytree if os.path.isdir(source) else shutil.copy2
            copy(source, os.path.join(target, os.path.basename(source)))
    return True
