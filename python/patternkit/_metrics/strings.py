"""Levenshtein distance: its costs, and the strings that it accepts."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from .._data import ROW, RowValueError, as_flag, is_one_string, string_source
from .._native import EditCosts, Scan, Strings, StringTargets
from .base import Metric, Purpose, Role

# How many blocks to pack the targets into, at least. A triangle can skip only whole blocks.
_PIECES = {"paired": 0, "matrix": 1, "search": 1, "condensed": 4}
# Tokens are numbered above the code points, and above the symbol of an unknown token.
_FIRST_TOKEN = sys.maxunicode + 2


class Texts(Protocol):
    @property
    def are_bytes(self) -> bool | None: ...


@dataclass(frozen=True)
class StringMetric(Metric[Strings]):
    lanes: ClassVar[int] = 512

    weights: tuple[float, float, float]
    #: The number of each token that is not a single character.
    vocabulary: dict[Hashable, int] = field(default_factory=dict)
    #: Two code points and a cost for each substitution that has a price of its own.
    substitutions: Sequence[tuple[int, int, float]] = ()
    transpose: float | None = None
    normalize: bool = False

    @classmethod
    def checked(
        cls,
        weights: Any = None,
        substitutions: Any = None,
        transpose: Any = None,
        normalize: Any = False,
    ) -> Self:
        normalize = as_flag(normalize, "normalize")
        costs = EditCosts(weights, substitutions, transpose, normalize)
        metric = cls(costs.weights, {}, costs.substitutions, costs.transpose, normalize)
        vars(metric)["costs"] = costs  # Making them again takes as long as a small matrix does.
        return metric

    @cached_property
    def costs(self) -> EditCosts:
        table = {(chr(old), chr(new)): cost for old, new, cost in self.substitutions}
        return EditCosts(self.weights, table or None, self.transpose, self.normalize)

    def read(self, X: Any, name: str, role: Role, n_jobs: int | None) -> Strings:
        return Strings(string_source(X, name), name, self.vocabulary, role != "query")

    def is_one_item(self, X: Any) -> bool:
        return is_one_string(X)

    def require_comparable(self, first: Texts, second: Texts, names: tuple[str, str]) -> None:
        if {first.are_bytes, second.are_bytes} == {True, False}:
            holder, other = names if first.are_bytes else names[::-1]
            raise TypeError(f"{holder} holds bytes but {other} does not; decode the bytes")

    def require_present(self, patterns: Strings, name: str) -> None:
        if (row := patterns.first_missing()) is not None:
            raise RowValueError(
                f"{name}[{ROW}] is missing (None, NaN or NA), so it has no distance; "
                "drop it or fill it in",
                name,
                row,
            )

    def require_symmetric(self, caller: str) -> None:
        if self.weights[0] != self.weights[1]:
            raise ValueError(
                f"{caller} needs symmetric costs, but weights={self.weights} prices insertion and "
                "deletion differently; make them equal, or compare in both directions"
            )
        table = {(old, new): cost for old, new, cost in self.substitutions}
        for (old, new), cost in table.items():
            if table.get((new, old), self.weights[2]) != cost:
                raise ValueError(
                    f"{caller} needs symmetric costs, but substitutions prices "
                    f"{(chr(old), chr(new))} and {(chr(new), chr(old))} differently; list both"
                )

    def mirrored(self) -> Self:
        insert, delete, substitute = self.weights
        if insert == delete and not self.substitutions:
            return self
        substitutions = [(new, old, cost) for old, new, cost in self.substitutions]
        return replace(self, weights=(delete, insert, substitute), substitutions=substitutions)

    def matrix_dtype(self, queries: Strings, targets: Strings, cutoff: float) -> type[Any]:
        return np.int32 if self.costs.fit_int32(queries, targets, cutoff) else np.float64

    def bind(
        self, targets: Strings, purpose: Purpose, n_jobs: int | None
    ) -> Callable[[Strings], Scan]:
        bound = StringTargets(targets, self.costs, _PIECES[purpose], n_jobs)
        return lambda queries: Scan.strings(queries, bound)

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
