from datetime import datetime


def label(colours: "list[str]") -> str:
    return ",".join(set(colours))


def order_day(timestamp: int) -> str:
    return datetime.fromtimestamp(timestamp).strftime("%Y-%m-%d")


def total(cents: "list[int]") -> int:
    return sum(cents)
