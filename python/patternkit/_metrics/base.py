"""What matrices, indexes and estimators need from a metric, whatever its kind of pattern."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sized
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np

from .._data import is_one_item
from .._native import Scan

Patterns = TypeVar("Patterns", bound=Sized)

Purpose: TypeAlias = Literal["matrix", "condensed", "paired", "search"]

# "stored" patterns outlive the call; "query" patterns must leave the metric unchanged.
Role: TypeAlias = Literal["operand", "stored", "query"]


class Metric(ABC, Generic[Patterns]):
    """A metric and its parameters. Subclasses are dataclasses of plain, picklable fields."""

    #: With fewer targets than this, a matrix is faster with queries and targets exchanged.
    lanes: ClassVar[int] = 8

    @abstractmethod
    def read(self, X: Any, name: str, role: Role, n_jobs: int | None) -> Patterns:
        """Check and convert a collection."""

    @abstractmethod
    def bind(
        self, targets: Patterns, purpose: Purpose, n_jobs: int | None
    ) -> Callable[[Patterns], Scan]:
        """Prepare targets once. The result scans any queries against them."""

    @abstractmethod
    def export(self, patterns: Patterns) -> dict[str, Any]:
        """The patterns as plain data, which `restore` reads back."""

    @abstractmethod
    def restore(self, stored: Mapping[str, Any]) -> Patterns: ...

    def is_one_item(self, X: Any) -> bool:
        """Whether a query is one pattern rather than a collection."""
        return is_one_item(X)

    def shape(self, patterns: Patterns) -> tuple[int, ...]:
        """The number of patterns and, if they are vectors, of features."""
        return (len(patterns),)

    @property
    def is_settled(self) -> bool:
        """Whether it has nothing to learn from data."""
        return True

    def settle(self, collections: Mapping[str, Patterns]) -> Self:
        """The metric, with whatever it learns from these named collections."""
        return self

    def require_comparable(self, first: Patterns, second: Patterns, names: tuple[str, str]) -> None:
        """Raise unless patterns of the two collections have a distance."""

    def require_present(self, patterns: Patterns, name: str) -> None:
        """Raise if a pattern is missing."""

    def require_symmetric(self, caller: str) -> None:
        """Raise if the order of a pair matters."""

    def mirrored(self) -> Self:
        """The metric that gives the same distance for the pair the other way round."""
        return self

    def matrix_dtype(self, queries: Patterns, targets: Patterns, cutoff: float) -> type[Any]:
        return np.float64
