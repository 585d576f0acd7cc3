import sys

import pytest
from twinrun_probe import audit
from twinrun_probe.intercept import later_programs, shell_words


def test_each_listener_hears_its_own_events_once_and_may_refuse_them():
    heard = []
    audit.listen(["shop.open", "shop.close"], lambda *event: heard.append(event))
    audit.listen(["shop.close"], lambda *_: 1 / 0)

    sys.audit("shop.open", 9)
    sys.audit("shop.other")
    with pytest.raises(ZeroDivisionError):
        sys.audit("shop.close", 17)

    assert heard == [("shop.open", (9,)), ("shop.close", (17,))]


@pytest.mark.parametrize(
    "line, programs",
    [
        ("A=1 git status | wc -l", ["git", "wc"]),
        ("timeout 5s env -i convert a.png && echo `date`", ["convert", "echo", "date"]),
        ("if which jq; then cat 'a; b'; fi", ["jq", "cat", "fi"]),
    ],
)
def test_the_programs_of_a_shell_line(line, programs):
    assert list(later_programs(["sh", *shell_words(line)])) == programs
