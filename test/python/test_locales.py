"""Other systems' locales, through a setlocale that accepts what theirs does."""

import locale

from twinrun_agent import variables
from twinrun_probe import runtime

GERMAN = {"LC_ALL": "de_DE.UTF-8", "LC_TIME": "de_DE.UTF-8"}


def accept(monkeypatch, is_known):
    held = {}

    def setlocale(category, name=None):
        if name is not None:
            if not is_known(name):
                raise locale.Error
            held[category] = name or GERMAN["LC_ALL"]
        return held.get(category, "C")

    monkeypatch.setattr(locale, "setlocale", setlocale)


def test_where_there_is_no_c_utf8_as_on_macos_14_its_other_spelling_is_set(monkeypatch):
    accept(monkeypatch, lambda name: name in ("C", "UTF-8"))

    assert variables.changed(GERMAN, {"LC_ALL": "C.UTF-8"}) == {"LANG": "C", "LC_CTYPE": "UTF-8"}


def test_where_any_name_is_accepted_as_on_musl_none_counts_as_installed(monkeypatch):
    accept(monkeypatch, lambda name: True)

    found = runtime.locales(GERMAN)

    assert (found["categories"]["LC_NUMERIC"], found["missing"]) == ("C.UTF-8", ["de_DE.UTF-8"])
    assert runtime.installed_locales(["de_DE.UTF-8"]) == {"installed": []}
