"""Recognises an arm by the names of its joints."""

import re


def arm_prefix(names: list[str]) -> str | None:
    """What the names of seven joints have in front of `joint1` to `joint7`."""
    prefixes = [found[1] for name in names if (found := re.fullmatch("(.*)joint[1-7]", name))]
    return next((prefix for prefix in prefixes if prefixes.count(prefix) == 7), None)
