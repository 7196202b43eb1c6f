"""Phrases that notes and error messages share."""

import math
import re
import reprlib
from collections.abc import Iterable

_brief = reprlib.Repr()
_brief.maxstring = 60


def count(number: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few values on one line, and count the rest. A tuple is a row's tags."""
    values = ["; ".join(map(str, each)) if isinstance(each, tuple) else each for each in values]
    shown = ", ".join(_brief.repr(str(value)) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def split_assignment(assignment: str) -> tuple[str, str]:
    """Split ``NAME[=VALUE]`` at its first ASCII or full-width equals sign."""
    name, value, *_ = *re.split("[=＝]", assignment, maxsplit=1), ""
    return name.strip(), value.strip()


def shorten(text: str, length: int) -> str:
    """Return a text on one line of at most ``length`` characters."""
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def percent_range(low: float, high: float) -> str:
    """Round outwards, so that the printed interval holds whenever the exact one does."""
    return f"{math.floor(100 * low):.0f}% to {math.ceil(100 * high):.0f}%"
