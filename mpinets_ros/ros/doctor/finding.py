"""The result of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warning", "fault"]
    check: str  # what was looked at, as a word or two
    text: str
    remedy: str = ""


def ok(check: str, text: str) -> Finding:
    return Finding("ok", check, text)


def warning(check: str, text: str, remedy: str) -> Finding:
    return Finding("warning", check, text, remedy)


def fault(check: str, text: str, remedy: str) -> Finding:
    return Finding("fault", check, text, remedy)
