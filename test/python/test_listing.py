import glob
import os
import pathlib
from types import SimpleNamespace

import pytest
from twinrun_probe import listing

NAMES = list("dbfaec")


@pytest.fixture
def listed(monkeypatch, tmp_path):
    """Gives the order of one folder under a mode, and the events that were sent."""
    for name in NAMES:
        (tmp_path / name).touch()
    holders = [os, getattr(pathlib, "_NormalAccessor", None), getattr(glob, "_StringGlobber", None)]

    def under(**wanted):
        events = []
        with monkeypatch.context() as undone:
            for holder in filter(None, holders):
                for name in {"listdir", "scandir"} & set(vars(holder)):
                    undone.setattr(holder, name, vars(holder)[name])
            listing.install(wanted, SimpleNamespace(emit=lambda kind, **event: events.append(event)))
            names = os.listdir(tmp_path)
            with os.scandir(tmp_path) as entries:
                assert [entry.name for entry in entries] == [path.name for path in tmp_path.glob("*")] == names
            assert os.scandir in os.supports_fd
        return names, events

    return under


def test_listings_are_sorted_reversed_or_shuffled_by_a_seed(listed):
    assert listed(mode="sorted")[0] == list("abcdef")
    assert listed(mode="reversed")[0] == list("fedcba")
    assert listed(mode="shuffled", seed=1) == listed(mode="shuffled", seed=1) != listed(mode="shuffled", seed=2)


def test_a_recorded_order_is_replayed_and_one_that_does_not_fit_is_ignored(listed):
    real, [event] = listed(mode="record")

    def replayed(order):
        return listed(mode="replay", orders={event["key"]: order})[0]

    assert [replayed(event["order"]), replayed(event["order"][::-1]), replayed([0, 0])] == [real, real[::-1], real]
