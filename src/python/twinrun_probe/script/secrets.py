"""Keeps secrets out of what the receipt script and pytest print."""

from __future__ import annotations

import os
import re

SHORTEST_SECRET = 6
PASSWORD_WITHIN = r"(?i)://[^\s:/]*:(\S+)@|://([\w-]{20,})@|(?:password|\bpwd|secret|token|key)=([^\s;&]+)"
#: The options whose values choose or arrange tests.
OPEN_OPTION = (
    r"-[qvsxl]*[kmnprcW]|--(deselect|ignore|ignore-glob|rootdir|import-mode|numprocesses|dist|maxfail|tb|color"
    r"|durations|timeout|cov|cov-report|junit-?xml|randomly-seed|random-order-(seed|bucket))"
)


def secret_values(secret_name: str) -> set[str]:
    """What the variables hold now, in the spellings that ids and messages give it."""
    found = set()
    for name, value in os.environ.items():
        if re.search(secret_name, name, re.I) or "PRIVATE KEY-----" in value:
            found.update([value.strip(), *value.splitlines()])
        found.update(part for parts in re.findall(PASSWORD_WITHIN, value) for part in parts)
    return {
        spelling
        for value in found
        if len(value) >= SHORTEST_SECRET
        for spelling in (value, repr(value)[1:-1], ascii(value)[1:-1], repr(os.fsencode(value))[2:-1])
    }


def masked(text: str, secrets: set[str]) -> str:
    for secret in sorted((each for each in secrets if each in text), key=len, reverse=True):
        text = text.replace(secret, "***")
    for secret in secrets if "..." in text else ():
        text = without_ends(text, secret)
    return text


def without_ends(text: str, secret: str) -> str:
    """pytest cuts the middle out of a long value, and leaves its ends around an ellipsis."""
    parts = text.split("...")
    for index, part in enumerate(parts):
        start = part.rfind(secret[:SHORTEST_SECRET])
        if index < len(parts) - 1 and start >= 0 and secret.startswith(part[start:]):
            part = part[:start] + "***"
        end = part.find(secret[-SHORTEST_SECRET:]) + SHORTEST_SECRET
        if index > 0 and end >= SHORTEST_SECRET and secret.endswith(part[:end]):
            part = "***" + part[end:]
        parts[index] = part
    return "...".join(parts)


def safe_parameters(parameters: str, source: str, secrets: set[str], printed: bool) -> str | None:
    """A case's `[…]`, unless it may hold a secret. `source` is its file, and `printed` whether pytest showed its id."""
    # A password such as "postgres" is an ordinary word where the test itself has it.
    if any(each in parameters and not (re.fullmatch("[a-z]{1,12}", each) and each in source) for each in secrets):
        return None
    if printed:
        return parameters
    # pytest joins values with hyphens, and numbers those that have no text of their own.
    computed = [word for word in parameters[1:-1].split("-") if (re.sub(r"\d{1,5}$", "", word) or word) not in source]
    return parameters if sum(map(len, computed)) < SHORTEST_SECRET else None


def safe_arguments(args: list[str], paths: list[str]) -> list[str]:
    """pytest does not print its arguments, so a plugin's option keeps its name alone."""
    words = []
    for before, word in zip(["", *args], args):
        name, equals, _ = word.partition("=")
        if re.fullmatch(OPEN_OPTION, before) or word in paths:
            words.append(word)
        elif word.startswith("--"):
            words.append(word if not equals or re.fullmatch(OPEN_OPTION, name) else name + "=***")
        elif word.startswith("-"):
            is_open = len(word) == 2 or re.fullmatch("-[qvsxl]+", word) or re.match(OPEN_OPTION, word)
            words.append(word if is_open else word[:2] + "***")
        else:
            words.append("***")
    return words
