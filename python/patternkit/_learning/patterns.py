"""Collections of any kind of pattern as arrays, so that they can be cut up and compared."""

import math
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any, NamedTuple, Self

import numpy as np

from .._data import Table, as_floats, as_jobs, as_matrix, as_objects, is_one_item, is_sparse
from .._metrics import Metric, MetricLike, from_state, resolve, to_state
from .._runtime import allocate, drive, nearest
from .arrays import Array


def as_collection(X: Any) -> Array:
    """An array whose first axis counts the patterns: of floats if it can be, else of objects."""
    try:
        array = as_floats(X, "X")
    except (TypeError, ValueError):
        if is_sparse(X):
            raise
        return as_objects(X, "X")
    return array if array.ndim > 2 else as_matrix(array, "X")


def describe_input(tags: Any, metric: MetricLike, params: Any) -> None:
    """Set scikit-learn's input tags to what a metric reads. A faulty one is for `fit` to report."""
    try:
        found = resolve(metric, params or {})
    except (TypeError, ValueError):
        return
    tags.sparse, tags.three_d_array = found.reads_sparse, found.kind in ("series", "objects")
    tags.allow_nan = tags.categorical = found.kind == "tables"
    tags.string = found.kind in ("tables", "strings", "objects")
    tags.one_d_array, tags.two_d_array = (
        found.kind in ("strings", "objects"),
        found.kind != "strings",
    )


def _table_rows(table: Table) -> Array:
    if table.matrix is not None:
        return table.matrix
    rows = np.empty(table.shape, object)
    for place, column in enumerate(table.columns):
        distinct, codes = column.factorize()
        rows[:, place] = np.fromiter([*distinct, None], object, len(distinct) + 1)[codes]
    return rows


def copy_rows(patterns: Array, rows: Any) -> Array:
    """Some patterns, sharing no memory with the caller's."""
    chosen: Array = patterns[rows]
    return deepcopy(chosen) if chosen.dtype == object else chosen.copy()


def learning_params(metric: MetricLike, params: object) -> dict[str, Any]:
    """An estimator's `metric_params`, over the defaults that suit learning."""
    if not isinstance(params, Mapping | None):
        raise TypeError(f"metric_params must be a dict, not {params!r}")
    # By Gower's own formula a nearly empty row is at 0 from many, so it would be every prototype.
    defaults = {"min_overlap": 0.5} if metric == "gower" else {}
    return {**defaults, **(params or {})}


class Measure(NamedTuple):
    """A metric whose parameters are settled, on arrays of patterns."""

    metric: Metric[Any]
    n_jobs: int | None

    @classmethod
    def of(cls, metric: MetricLike, params: Any, n_jobs: object, X: Any = None) -> Self:
        """A look at `X` settles a name that vectors and strings share."""
        return cls(resolve(metric, learning_params(metric, params), X), as_jobs(n_jobs))

    @classmethod
    def restored(cls, state: tuple[str, dict[str, Any]], n_jobs: object) -> Self:
        return cls(from_state(*state), as_jobs(n_jobs))

    def state(self) -> tuple[str, dict[str, Any]]:
        return to_state(self.metric)

    @property
    def may_be_asymmetric(self) -> bool:
        return not self.metric.is_symmetric

    def collect(self, X: Any, name: str = "X", *, is_query: bool = False) -> Array:
        """Check a collection, and return it as an array, which is sparse if `X` is."""
        return self._collected(X, name, is_query)[0]

    def learnt(self, X: Any) -> tuple[Array, Self]:
        """`collect`, and the measure with what it learns from `X` in its own column types."""
        patterns, read = self._collected(X, "X", is_query=False)
        return patterns, self._replace(metric=self.metric.settle({"X": read})) if len(
            read
        ) else self

    def _collected(self, X: Any, name: str, is_query: bool) -> tuple[Array, Any]:
        X = list(X) if isinstance(X, Iterator) else X
        read = self.metric.read(X, name, "query" if is_query else "operand", self.n_jobs)
        self.metric.require_present(read, name)
        if self.metric.kind in ("vectors", "tables"):
            return read.matrix if self.metric.kind == "vectors" else _table_rows(
                Table(X, name=name)
            ), read
        if is_one_item(X):
            raise ValueError(f"{name} must be a collection, with one pattern in each row")
        return read if isinstance(read, np.ndarray) else as_objects(X, name), read

    def shape(self, patterns: Array) -> tuple[int, ...]:
        """The number of patterns and, if they are vectors or rows of a table, of features."""
        has_features = self.metric.kind in ("vectors", "tables", "objects")
        return patterns.shape if has_features and patterns.ndim == 2 else patterns.shape[:1]

    def to(self, targets: Array) -> Callable[[Array], Array]:
        """Prepare targets. The result gives the float64 distances from any patterns to them."""
        scan = self._scanner(targets, "matrix")

        def distances(queries: Array) -> Array:
            out = allocate((queries.shape[0], targets.shape[0]), np.float64)
            if out.size:
                fill = scan(queries).fill
                drive(lambda settings: fill("rows", out, settings), math.inf, self.n_jobs, False)
            return out

        return distances

    def nearest(self, queries: Array, targets: Array) -> tuple[Array, Array]:
        """The distance and the position of the first nearest target of each query."""
        scan = self._scanner(targets, "search")(queries)
        found = nearest(scan, queries.shape[0], 1, math.inf, self.n_jobs, progress=False)
        if not found.found.all():
            raise ValueError(f"X[{found.found.argmin()}] is infinitely far from every prototype")
        return found.distances[:, 0], found.indices[:, 0]

    def _scanner(self, targets: Array, purpose: Any) -> Callable[[Array], Any]:
        stored = self.metric.read(targets, "the prototypes", "operand", self.n_jobs)
        bound = self.metric.bind(stored, purpose, self.n_jobs)

        def scan(queries: Array) -> Any:
            read = self.metric.read(queries, "X", "query", self.n_jobs)
            self.metric.require_comparable(read, stored, ("X", "the prototypes"))
            return bound(read)

        return scan
