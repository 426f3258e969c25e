"""What matrices, indexes and estimators need from a metric, whatever its kind of pattern."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._data import Ids, is_one_item

MetricLike: TypeAlias = str | Callable[..., float]
Patterns = TypeVar("Patterns", bound=Sized)
Purpose: TypeAlias = Literal["matrix", "condensed", "paired", "search"]

# "stored" patterns outlive the call; "query" patterns must leave the metric unchanged.
Role: TypeAlias = Literal["operand", "stored", "query"]

#: Takes the settings of a call. It gives None if the collections must be read whole after all.
PairedDriver: TypeAlias = Callable[[Any], NDArray[Any] | None]


class Metric(ABC, Generic[Patterns]):
    """A metric and its parameters. Callers ask its capabilities, never its name or class."""

    #: "vectors", "tables", "strings", "series" or, for a callable, "objects".
    kind: ClassVar[str]
    #: For messages.
    name: str
    #: Given and learnt.
    params: dict[str, Any]
    #: The metric in Rust. A callable has none.
    native: _native.Metric

    is_symmetric: bool = False
    #: Whether every distance is a whole number.
    is_integer: bool = False
    #: Whether it has nothing left to learn from data.
    is_settled: bool = True
    #: The kind of average that represents a group of patterns, if any does.
    mean: Literal["arithmetic", "barycenter"] | None = None
    #: Whether a tree of bounding boxes can search under it.
    has_box_bound: bool = False
    #: Whether the hash tables of the string index can.
    has_hash_filter: bool = False
    #: Whether it takes vectors in these forms, as well as dense ones.
    reads_sparse: bool = False
    reads_bits: bool = False
    #: Whether a distance between strings lies from 0 to 1.
    is_normalized: bool = False
    #: Whether it is Euclidean distance along the axes of a covariance, given or learnt.
    whitens: bool = False
    #: For a sum of unweighted powers: the order, and whether the root is taken.
    minkowski: tuple[float, bool] | None = None
    #: With fewer targets than this, a matrix is faster with queries and targets exchanged.
    lanes: int = 0

    @abstractmethod
    def read(self, X: Any, name: str, role: Role, n_jobs: int | None) -> Patterns:
        """Check and convert a collection."""

    @abstractmethod
    def bind(
        self, targets: Patterns, purpose: Purpose, n_jobs: int | None
    ) -> Callable[[Patterns], _native.Scan]:
        """Prepare targets once. The result scans any queries against them."""

    @abstractmethod
    def export(self, patterns: Patterns) -> dict[str, Any]:
        """The patterns as plain data, which `restore` reads back."""

    @abstractmethod
    def restore(self, stored: Mapping[str, Any]) -> Patterns: ...

    @abstractmethod
    def take(self, patterns: Patterns, rows: Ids) -> Patterns:
        """A copy of some rows."""

    @abstractmethod
    def concatenate(self, parts: Sequence[Patterns]) -> Patterns:
        """Comparable collections end to end. None of them is empty."""

    def read_one(self, item: Any, name: str, role: Role) -> Patterns:
        """One pattern, as a collection."""
        return self.read([item], name, role, 1)

    def as_plain(self, patterns: Patterns) -> object | None:
        """The patterns as Rust takes them, if a `str` or a flat array of floats is one of them."""
        return None

    def binding_cost(self, patterns: Patterns) -> int:
        """Taking and binding patterns lasts about as long as this many filtered searches."""
        return 32

    def paired_in_place(self, A: Any, B: Any) -> PairedDriver | None:
        """What measures the rows of two containers a block at a time, if that saves a copy."""
        return None

    def undoer(self) -> Callable[[], None]:
        """A function that makes the metric forget whatever reading adds to it from now on."""
        return lambda: None

    def trimmed(self, patterns: Patterns) -> tuple[Self, Patterns]:
        """The metric without what it remembers of other patterns, and these as it reads them."""
        return self, patterns

    def is_one_query(self, X: Any, stored: Patterns) -> bool:
        """`is_one_item`, for queries that will be compared with `stored`."""
        return self.is_one_item(X)

    def is_one_item(self, X: Any) -> bool:
        """Whether a query is one pattern rather than a collection."""
        return is_one_item(X)

    def shape(self, patterns: Patterns) -> tuple[int, ...]:
        """The number of patterns and, if they are vectors, of features."""
        return (len(patterns),)

    def settle(self, collections: Mapping[str, Patterns], n_jobs: int | None = None) -> Self:
        """The metric, with whatever it learns from these named collections."""
        return self

    def require_comparable(self, first: Patterns, second: Patterns, names: tuple[str, str]) -> None:
        """Raise unless patterns of the two collections have a distance."""

    def missing(self, patterns: Patterns) -> NDArray[np.bool_] | None:
        """Which patterns are missing, or None if all are present."""
        return None

    def require_present(self, patterns: Patterns, name: str) -> None:
        """Raise if a pattern is missing."""

    def require_symmetric(self, caller: str) -> None:
        """Raise if the order of a pair is known to matter."""

    def mirrored(self) -> Self | None:
        """The metric that gives the same distance for a pair the other way round, if any does."""
        return None

    def matrix_dtype(self, queries: Patterns, targets: Patterns, cutoff: float) -> type[Any]:
        return np.float64
