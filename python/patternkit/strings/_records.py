"""What `join` and `deduplicate` share: thresholds and folding."""

import re
import unicodedata
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, cast

from .._data import ROW, RowTypeError, as_flag, string_items
from .._metrics import resolve
from .._metrics.strings import StringMetric
from .._native import as_cutoff

# Only the accents of Latin, Greek and Cyrillic: in other scripts a mark is often a vowel.
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]")
# Unicode does not decompose a letter with a stroke.
_STROKES = str.maketrans("øØłŁđĐħĦŧŦ", "oOlLdDhHtT")
# 1 - 0.8 is just under 0.2 in floating point, and one edit in five must still pass.
_ROUNDING = 1e-12


def threshold(
    max_distance: float | None, min_similarity: float | None
) -> tuple[float, dict[str, Any]]:
    """The cutoff, and what it needs of the costs."""
    if min_similarity is None:
        return as_cutoff(max_distance, "max_distance"), {}
    if max_distance is not None:
        raise ValueError("pass either max_distance or min_similarity, not both")
    if not isinstance(min_similarity, Real) or not 0 <= min_similarity <= 1:
        raise ValueError(f"min_similarity must be a number from 0 to 1, not {min_similarity!r}")
    return 1 - float(min_similarity) + _ROUNDING, {"normalize": True}


def folded_costs(costs: Mapping[str, Any], fold_case: bool, fold_accents: bool) -> dict[str, Any]:
    """Checked costs that apply to folded text. Substitutions that fold together take the least."""
    fold_case, fold_accents = as_flag(fold_case, "fold_case"), as_flag(fold_accents, "fold_accents")
    table: dict[tuple[str, str], float] = {}
    for old, new, cost in cast(StringMetric, resolve("levenshtein", costs)).costs.substitutions:
        pair = chr(old), chr(new)
        if fold_case or fold_accents:
            pair = (
                _folded(pair[0], fold_case, fold_accents),
                _folded(pair[1], fold_case, fold_accents),
            )
        if len(pair[0]) == len(pair[1]) == 1 and pair[0] != pair[1]:
            table[pair] = min(cost, table.get(pair, cost))
    return {**costs, "substitutions": table or None}


def read_column(column: Any, name: str, fold_case: bool, fold_accents: bool) -> list[Any]:
    """Checked, folded and hashable strings, with None for each one that is missing."""
    items = string_items(column, name)
    lengths = StringMetric.checked().read(items, name, "operand", 1).lengths()
    strings: list[Any] = [
        None if length < 0 else item if isinstance(item, str | bytes) else _hashable(item)
        for item, length in zip(items, lengths.tolist(), strict=True)
    ]
    if not (fold_case or fold_accents):
        return strings
    for row, string in enumerate(strings):
        if not isinstance(string, str | None):
            raise RowTypeError(
                f"only str can be folded, but {name}[{ROW}] is {type(items[row]).__name__}",
                name,
                row,
            )
    return [string and _folded(string, fold_case, fold_accents) for string in strings]


def _hashable(item: Any) -> Hashable:
    return bytes(item) if isinstance(item, bytearray) else tuple(item)


def _folded(text: str, fold_case: bool, fold_accents: bool) -> str:
    text = text.casefold() if fold_case else text
    if text.isascii():
        return text
    if fold_accents:
        text = _ACCENTS.sub("", unicodedata.normalize("NFD", text)).translate(_STROKES)
    return unicodedata.normalize("NFC", text)
