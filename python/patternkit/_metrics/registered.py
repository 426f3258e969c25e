"""A metric of Rust's registry. A subclass adds only how to read one kind of pattern."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np

from .. import _native
from .._data import as_floats, shape_of
from .base import Metric, Patterns, Purpose, Role

Summary: TypeAlias = dict[str, Any]

#: A metric learns from runs of this many rows, merged in order. One process and a cluster cut the
#: same runs, so they round alike and give the same distances.
LEARNING_ROWS = 1 << 14


@dataclass(frozen=True, eq=False)
class RegisteredMetric(Metric[Patterns]):
    """Any fields that a subclass adds are stored with the metric, so they are a format."""

    native: _native.Metric

    def __post_init__(self) -> None:
        vars(self).update(self.native.capabilities())

    @classmethod
    def named(cls, name: str, params: Mapping[str, Any]) -> Self:
        plain = {
            key: as_floats(value, key).astype(np.float64) if shape_of(value) else value
            for key, value in params.items()
        }
        return cls(_native.Metric(cls.kind, name, plain, False))

    @cached_property
    def params(self) -> dict[str, Any]:  # type: ignore[override]
        return self.native.params()

    @abstractmethod
    def convert(self, X: Any, name: str, role: Role, n_jobs: int | None) -> Patterns:
        """A collection as this kind of pattern, before the metric's own checks."""

    def to_native(self, patterns: Patterns) -> Any:
        """The patterns in the form that native calls take."""
        return patterns

    def read(self, X: Any, name: str, role: Role, n_jobs: int | None) -> Patterns:
        patterns = self.convert(X, name, role, n_jobs)
        self.native.check(self.to_native(patterns), name)
        return patterns

    def bind(
        self, targets: Patterns, purpose: Purpose, n_jobs: int | None
    ) -> Callable[[Patterns], _native.Scan]:
        bound = self.native.bind(self.to_native(targets), purpose, n_jobs)
        return lambda queries: _native.Scan.bound(
            None if queries is targets else self.to_native(queries), bound
        )

    def settle(self, collections: Mapping[str, Patterns], n_jobs: int | None = None) -> Self:
        if self.is_settled:
            return self
        name, shapes = " and ".join(collections), list(map(self.shape, collections.values()))
        width = max(shape[1] if shape[1:] else 1 for shape in shapes)
        self.native.check_size(sum(shape[0] for shape in shapes), width, name)
        summaries = (self.summaries(patterns, n_jobs) for patterns in collections.values())
        return self.learn(chain.from_iterable(summaries), name)

    def summaries(self, patterns: Patterns, n_jobs: int | None) -> Iterator[Summary]:
        """What there is to learn from each run of rows."""
        rows = self.to_native(patterns)
        for start in range(0, len(patterns), LEARNING_ROWS):
            yield self.native.summarise(rows, start, start + LEARNING_ROWS, n_jobs)

    def learn(self, summaries: Iterable[Summary], name: str) -> Self:
        """The settled metric, from the summaries of all of the data called `name`, in order."""
        summaries = iter(summaries)
        total = reduce(self.native.merge, summaries, next(summaries, {}))
        return replace(self, native=self.native.learn(total, name))

    def require_symmetric(self, caller: str) -> None:
        if not self.is_symmetric:
            raise ValueError(f"{caller} needs {self.native.asymmetry}")

    def mirrored(self) -> Self | None:
        if self.is_symmetric:
            return self
        native = self.native.mirrored()
        return None if native is None else replace(self, native=native)

    def matrix_dtype(self, queries: Patterns, targets: Patterns, cutoff: float) -> type[Any]:
        if not self.is_integer:
            return np.float64
        return self.integer_dtype(self.longest(queries), self.longest(targets), cutoff)

    def longest(self, patterns: Patterns) -> int:
        return _native.longest_pattern(self.to_native(patterns))

    def integer_dtype(self, longest_query: int, longest_target: int, cutoff: float) -> type[Any]:
        """int32, if that holds every entry of a matrix."""
        fits = self.native.fits_int32(longest_query, longest_target, cutoff)
        return np.int32 if fits else np.float64
