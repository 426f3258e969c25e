"""Numbers that a loader left as text, and how to tell them from codes that are made of digits."""

import re
from typing import Any

from numpy.typing import NDArray

from .values import is_missing

_GAP_MARKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?", "."}
# A leading zero, as in a postcode, is the sign of a code.
_NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_FRACTION = re.compile(r"\.0*[1-9]")
# Groups of three digits, or in India of two. Addresses, versions and dates are grouped otherwise.
_GROUPED = r"[1-9][0-9]{0,2}(?P<gap>[,.' \u00a0\u202f])([0-9]{3}(?P=gap)|[0-9]{2},)*[0-9]{3}"
# A decimal comma, groups of thousands, a currency or a percentage.
_FORMATTED = re.compile(
    rf"[+-]?[$€£¥]? ?(0|[1-9][0-9]*|{_GROUPED})((?!(?P=gap))[,.][0-9]+)? ?[%$€£]?"
)

#: With more distinct values than this, numbers are more likely to be measurements than levels.
_MOST_LEVELS = 20
#: A column of measurements may hold this many other words, such as "unknown" or "<0.1".
_MOST_STRAYS = 2
#: Whole numbers that all have one width of at least this are postcodes or the like.
_CODE_WIDTH = 5
_SAMPLED_ROWS = 256


def gap_mark_among_numbers(values: NDArray[Any]) -> str | None:
    """The first text such as "NA" in a column whose other values all are, or spell, numbers."""
    texts, has_number = _texts(values)
    others = [text for text in texts if not _NUMBER.fullmatch(text.strip())]
    are_gaps = all(text.strip().lower() in _GAP_MARKS for text in others)
    return others[0] if others and are_gaps and (has_number or len(others) < len(texts)) else None


def gap_mark_advice(mark: str) -> str:
    return (
        f"if {mark!r} marks a gap, read the file with null_values={mark!r} (polars, Arrow) or "
        f"na_values={mark!r} (pandas, DuckDB)"
    )


def unparsed_complaint(values: NDArray[Any], is_among_text: bool) -> str | None:
    """Why a column of text seems to hold measurements, and the remedy; or None if it does not.

    `is_among_text` says that its table has no column of numbers, as when nothing was parsed.
    Beside one, plain whole numbers were made text on purpose.
    """
    # Most columns of categories show at once that they hold no number.
    sample, has_number = _texts(values[:: max(len(values) // _SAMPLED_ROWS, 1)])
    is_wordy = any(text.strip().lower() not in _GAP_MARKS for text in sample)
    if is_wordy and not has_number and not any(map(_is_numeral, sample)):
        return None
    if (mark := gap_mark_among_numbers(values)) is not None:
        return f"holds numbers and the text {mark!r}; {gap_mark_advice(mark)}"
    texts = [text.strip() for text in _texts(values)[0]]
    numerals = list(filter(_is_numeral, texts))
    strays = sorted(set(texts).difference(numerals))
    is_plain = not strays and all(map(_NUMBER.fullmatch, numerals))
    if is_plain and (fraction := next(filter(_FRACTION.search, numerals), None)):
        return f"holds numbers as text, such as {fraction!r}; convert the column to numbers"
    if len(numerals) <= _MOST_LEVELS or len(strays) > _MOST_STRAYS or _are_codes(numerals, strays):
        return None
    if strays:
        return f"holds numbers and the text {strays[0]!r}; {gap_mark_advice(strays[0])}"
    if is_plain and not is_among_text:
        return None
    example = next((text for text in numerals if not text.isdigit()), numerals[0])
    return f"holds numbers as text, such as {example!r}; convert the column to numbers"


def _texts(values: NDArray[Any]) -> tuple[list[str], bool]:
    """The distinct strings, and whether a number is beside them. Beside anything else, none."""
    items = values.tolist()
    try:
        distinct = dict.fromkeys(items)
    except TypeError:
        return [], False
    others = [item for item in distinct if not isinstance(item, str) and not is_missing(item)]
    if any(isinstance(item, bool) or not isinstance(item, int | float) for item in others):
        return [], False
    return [str(item) for item in distinct if isinstance(item, str)], bool(others)


def _is_numeral(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text := text.strip()) or _FORMATTED.fullmatch(text))


def _are_codes(numerals: list[str], strays: list[str]) -> bool:
    widths = set(map(len, numerals))
    is_fixed = len(widths) == 1 and min(widths) >= _CODE_WIDTH and all(map(str.isdigit, numerals))
    return is_fixed or any(map(str.isdigit, strays))
