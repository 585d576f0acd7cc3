import time


def test_total():
    assert 2 + 3 == 5


def test_day():
    print("zone:", time.tzname[0])
    assert time.strftime("%H", time.localtime(0)) == "09"
