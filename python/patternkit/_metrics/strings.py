"""Reads strings, and sequences of tokens."""

import sys
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from .._data import ROW, RowValueError, is_one_string, string_source
from .._native import EditCosts, Strings
from .base import Role
from .registered import RegisteredMetric

# Tokens are numbered above the code points, and above the symbol of an unknown token.
_FIRST_TOKEN = sys.maxunicode + 2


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
        return Strings(string_source(X, name), name, self.vocabulary, role != "query", n_jobs)

    def is_one_item(self, X: Any) -> bool:
        return is_one_string(X)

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

    def export(self, patterns: Strings) -> dict[str, Any]:
        symbols, lengths = patterns.symbols(), patterns.lengths()
        narrowed = symbols.astype(np.min_scalar_type(symbols.max(initial=0)))
        return {"symbols": narrowed, "lengths": lengths, "are_bytes": patterns.are_bytes}

    def restore(self, stored: Mapping[str, Any]) -> Strings:
        numbers = range(_FIRST_TOKEN, _FIRST_TOKEN + len(self.vocabulary))
        if list(self.vocabulary.values()) != list(numbers):
            raise ValueError("its tokens are not numbered in order")
        symbols, lengths = stored["symbols"].astype(np.uint32), stored["lengths"].astype(np.int64)
        return Strings.from_arrays(symbols, lengths, stored["are_bytes"])
