"""The record of a workspace, and what is removed from one."""

from __future__ import annotations

import json
from pathlib import Path

import pytest
from twinrun_agent import files
from twinrun_agent.removal import remove_synced, remove_unchanged
from twinrun_agent.workspace import is_sound, new_record


def make(root: Path, *paths: str) -> None:
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("")


def listing(root: Path) -> list[str]:
    return sorted(str(path.relative_to(root)) for path in root.rglob("*"))


@pytest.mark.parametrize(
    "changes",
    [
        '{"format": 2}',
        '{"buckets": null}',
        '{"digest": 1}',
        '{"buckets": {"1": {"digest": null, "files": {"../x": null}}}}',
        '{"buckets": {"1": {"digest": null, "files": {"x": ["tag"]}}}}',
        '{"made": {"/x": null}}',
        '{"leftovers": {"a/../../x": null}}',
    ],
)
def test_a_record_that_is_malformed_or_leads_outside_is_not_used(changes: str) -> None:
    assert is_sound(new_record())
    assert not is_sound({**new_record(), **json.loads(changes)})


def test_nothing_is_removed_through_a_folder_that_has_become_a_link(tmp_path: Path) -> None:
    make(tmp_path, "theirs/rates.txt", "shop/a.py")
    root = tmp_path / "shop"
    (root / "data").symlink_to(tmp_path / "theirs")

    remove_synced(str(root), "data/rates.txt")
    remove_unchanged(str(root), {"data/rates.txt": files.signature(f"{root}/data/rates.txt")}, environments=True)

    assert listing(tmp_path / "theirs") == ["rates.txt"]


def test_a_synced_file_takes_its_emptied_folders_along_and_no_others(tmp_path: Path) -> None:
    make(tmp_path, "a/b/old.py", "a/b/__pycache__/old.pyc", "a/mine", "was-file/mine")

    remove_synced(str(tmp_path), "a/b/old.py")
    remove_synced(str(tmp_path), "was-file")

    assert listing(tmp_path) == ["a", "a/mine", "was-file", "was-file/mine"]


@pytest.mark.parametrize("environments", [False, True])
def test_what_was_changed_or_added_since_stays(tmp_path: Path, environments: bool) -> None:
    make(tmp_path, "out/made", "var/made", "edited", "env/pyvenv.cfg")
    made = ["out", "out/made", "var", "var/made", "edited", "env"]
    signatures = {path: files.signature(f"{tmp_path}/{path}") for path in made}
    make(tmp_path, "var/mine")
    (tmp_path / "edited").write_text("by hand")

    remove_unchanged(str(tmp_path), signatures, environments)

    assert listing(tmp_path) == ["edited", *([] if environments else ["env", "env/pyvenv.cfg"]), "var", "var/mine"]
