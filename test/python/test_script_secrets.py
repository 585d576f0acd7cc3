import pytest
from twinrun_probe.script.secrets import masked, safe_arguments, safe_parameters, secret_values

TOKEN = "Qz81hTw0pLm4Xc7vBn2Kd9sFg5Jr3Ye6Ua"


def test_secrets_are_known_by_name_or_as_a_password_and_in_each_spelling(monkeypatch):
    monkeypatch.setattr(
        "os.environ", {"A_TOKEN": "tok\\en-1", "B_TOKEN": "short", "DB": "pg://me:hunter22@db", "C": TOKEN}
    )

    assert secret_values("TOKEN") == {"tok\\en-1", "tok\\\\en-1", "hunter22"}


def test_the_ends_that_pytest_leaves_of_a_long_secret_are_masked():
    assert masked(f"{TOKEN} == '{TOKEN[:9]}...{TOKEN[-8:]}'", {TOKEN}) == "*** == '***...***'"


@pytest.mark.parametrize(
    "parameters, printed, is_shown",
    [
        ("[plain-2]", False, True),
        ("[from_a_vault]", False, False),
        ("[from_a_vault]", True, True),
        (f"[{TOKEN}]", True, False),
    ],
)
def test_parameters_are_shown_if_the_source_or_pytest_shows_them(parameters, printed, is_shown):
    assert safe_parameters(parameters, "cases = ['plain']", {TOKEN}, printed) == (parameters if is_shown else None)


def test_only_options_that_choose_tests_keep_their_values():
    args = "-q -k cart --db=sesame --db sesame -Xsesame --maxfail=2 tests"

    assert safe_arguments(args.split(), ["tests"]) == "-q -k cart --db=*** --db *** -X*** --maxfail=2 tests".split()
