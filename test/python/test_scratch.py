import os

from twinrun_agent import scratch


def test_only_the_folders_of_agents_that_have_ended_are_swept(monkeypatch, tmp_path):
    monkeypatch.setattr(scratch, "temp_folders", lambda env: [str(tmp_path)])
    (live, live_lock), (_, dead_lock) = scratch.make({}), scratch.make({})
    os.close(dead_lock)
    for name in ("twinrun-0123abcd/notes", "twinrun-notes/in-use"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()

    scratch.remove_abandoned({})

    assert set(os.listdir(tmp_path)) == {os.path.basename(live), "twinrun-0123abcd", "twinrun-notes"}
    os.close(live_lock)
