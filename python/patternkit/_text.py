"""Users' labels and our numbers, as text for tables and pictures."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any


def width(text: str) -> int:
    """In a terminal's columns."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def inert(label: Any) -> str:
    """A label on one line, without control characters that a terminal would obey."""
    return "".join(
        c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(label)
    )


def percent(share: float) -> str:
    """Only a perfect score prints as 100%, and only none as 0%."""
    if math.isnan(share):
        return "NaN"
    digits = next((d for d in range(1, 9) if 0 < round(100 * share, d) < 100), 1)
    return f"{share:.{digits}%}"


def figure(value: float, scoring: str) -> str:
    """A score, in the form that is usual for its measure."""
    if scoring in ("accuracy", "balanced_accuracy") or math.isnan(value):
        return percent(value)
    # An area of 0.9996 is not perfect, and a loss of 0.0004 is not none.
    digits = next((d for d in range(3, 7) if round(value, d) not in (0, 1)), 3)
    return f"{value:.{digits}f}"


def span(ends: Sequence[float], scoring: str = "accuracy") -> str:
    return " to ".join(figure(end, scoring) for end in ends)


def amount(count: float) -> str:
    return f"{count:.1f}".removesuffix(".0")
