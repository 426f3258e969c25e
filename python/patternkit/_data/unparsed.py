"""Numbers that a loader left as text, because it did not know the file's mark for a gap."""

import re
from typing import Any

from numpy.typing import NDArray

from .values import is_missing

_GAP_MARKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?", "."}
# A leading zero, as in a postcode, is the sign of a code.
_NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def gap_mark_among_numbers(values: NDArray[Any]) -> str | None:
    """The first text such as "NA" in a column whose other values all are, or spell, numbers."""
    mark, has_number = None, False
    seen: set[str] = set()
    for value in values:
        if not isinstance(value, str):
            if not is_missing(value):
                if isinstance(value, bool) or not isinstance(value, int | float):
                    return None
                has_number = True
        elif value not in seen:
            seen.add(value)
            if _NUMBER.fullmatch(value.strip()):
                has_number = True
            elif value.strip().lower() not in _GAP_MARKS:
                return None
            elif mark is None:
                mark = str(value)
    return mark if has_number else None


def gap_mark_advice(mark: str) -> str:
    return (
        f"if {mark!r} marks a gap, read the file with null_values={mark!r} (polars, Arrow) or "
        f"na_values={mark!r} (pandas, DuckDB)"
    )
