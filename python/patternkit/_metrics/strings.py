"""Reads strings, and sequences of tokens."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._data import ROW, Ids, RowValueError, arrow_string_columns, is_one_string, string_source
from .._native import EditCosts, Strings, fold_strings, paired_columns, pick_strings
from .base import PairedDriver, Role
from .registered import RegisteredMetric

# Tokens are numbered above the code points, and above the symbol of an unknown token.
_FIRST_TOKEN = sys.maxunicode + 2
_SYMBOLS_PER_PIECE = 1 << 20


class Texts(Protocol):
    @property
    def are_bytes(self) -> bool | None: ...


@dataclass(frozen=True, eq=False)
class StringMetric(RegisteredMetric[Strings]):
    kind = "strings"

    #: The number of each token that is not a single character.
    vocabulary: dict[Hashable, int] = field(default_factory=dict)

    @classmethod
    def checked(cls, **costs: Any) -> Self:
        return cls.named("levenshtein", costs)

    @cached_property
    def costs(self) -> EditCosts:
        return EditCosts(self.native)

    def convert(self, X: Any, name: str, role: Role, n_jobs: int | None) -> Strings:
        strings = Strings(string_source(X, name), name, self.vocabulary, role != "query", n_jobs)
        return fold_strings(self.native, strings, name, n_jobs)

    def as_plain(self, patterns: Strings) -> object | None:
        return None if patterns.are_bytes else patterns

    def paired_in_place(self, A: Any, B: Any) -> PairedDriver | None:
        columns = arrow_string_columns(A, B)
        return partial(paired_columns, self.native, *columns) if columns else None

    def is_one_item(self, X: Any) -> bool:
        return is_one_string(X)

    def is_one_query(self, X: Any, stored: Strings) -> bool:
        return is_one_string(X, among_text=len(stored) > 0 and not self.vocabulary)

    def require_comparable(self, first: Texts, second: Texts, names: tuple[str, str]) -> None:
        if {first.are_bytes, second.are_bytes} == {True, False}:
            holder, other = names if first.are_bytes else names[::-1]
            raise TypeError(f"{holder} holds bytes but {other} does not; decode the bytes")

    def missing(self, patterns: Strings) -> NDArray[np.bool_] | None:
        return None if patterns.first_missing() is None else patterns.lengths() < 0

    def require_present(self, patterns: Strings, name: str) -> None:
        if (row := patterns.first_missing()) is not None:
            raise RowValueError(
                f"{name}[{ROW}] is missing (None, NaN or NA), so it has no distance; "
                "drop it or fill it in",
                name,
                row,
            )

    def take(self, patterns: Strings, rows: Ids) -> Strings:
        return pick_strings([patterns], rows)

    def concatenate(self, parts: Sequence[Strings]) -> Strings:
        return pick_strings(parts, None)

    def undoer(self) -> Callable[[], None]:
        known = len(self.vocabulary)

        def undo() -> None:
            while len(self.vocabulary) > known:
                self.vocabulary.popitem()

        return undo

    def trimmed(self, patterns: Strings) -> tuple[Self, Strings]:
        # Another thread may be adding tokens, which the patterns then do not hold.
        if not (tokens := list(self.vocabulary)):
            return self, patterns
        symbols = patterns.symbols()
        is_token = symbols >= _FIRST_TOKEN
        used, places = np.unique(symbols[is_token] - _FIRST_TOKEN, return_inverse=True)
        symbols[is_token] = places + _FIRST_TOKEN
        vocabulary = {tokens[old]: new for new, old in enumerate(used.tolist(), _FIRST_TOKEN)}
        renumbered = Strings.from_arrays(symbols, patterns.lengths(), patterns.are_bytes)
        return replace(self, vocabulary=vocabulary), renumbered

    def export(self, patterns: Strings) -> dict[str, Any]:
        symbols, lengths = patterns.symbols(), patterns.lengths()
        narrowed = _cast(symbols, np.min_scalar_type(symbols.max(initial=0)), "unsafe")
        return {"symbols": narrowed, "lengths": lengths, "are_bytes": patterns.are_bytes}

    def restore(self, stored: Mapping[str, Any]) -> Strings:
        numbers = range(_FIRST_TOKEN, _FIRST_TOKEN + len(self.vocabulary))
        if list(self.vocabulary.values()) != list(numbers):
            raise ValueError("its tokens are not numbered in order")
        symbols = _cast(stored["symbols"], np.uint32, "safe")
        lengths = stored["lengths"].astype(np.int64, casting="safe")
        return Strings.from_arrays(symbols, lengths, stored["are_bytes"])


def _cast(symbols: NDArray[Any], dtype: DTypeLike, rule: Literal["safe", "unsafe"]) -> NDArray[Any]:
    """Like `astype`, in pieces, between which Ctrl-C is heard."""
    cast = np.empty(symbols.shape, dtype)
    for start in range(0, len(symbols), _SYMBOLS_PER_PIECE):
        piece = slice(start, start + _SYMBOLS_PER_PIECE)
        np.copyto(cast[piece], symbols[piece], rule)
    return cast
