"""Exact search among fixed points of few dimensions."""

from typing import Any, Self

import numpy as np

from .._data import Floats, as_jobs, require_same_column_order
from .._metrics import Metric, from_state, resolve, to_state
from .._metrics.vectors import VectorMetric, VectorSet
from .._native import SpatialIndex
from ._cartesian import CartesianTree
from ._tree import TreeSearch

_EUCLIDEAN = VectorMetric.named("euclidean", {})


class KDTree(CartesianTree):
    """Exact nearest-neighbour, radius, pair and box search among points that do not change.

    Its answers are those of `ScanIndex`, bit for bit. It is the faster of the two up to about ten
    dimensions. An id is a row number of `X`. The tree owns a float64 copy of `X`, can be
    pickled or saved, and can be queried from many threads at once.

    Parameters
    ----------
    X : array-like of shape (points, dim)
    metric : str
        "euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski" or "mahalanobis".
    n_jobs : int, optional
        The number of threads, for building and for any query that names none.
    **params
        `p`, `w` or `VI`. If `VI` is needed and not given, it is estimated from `X`.

    Examples
    --------
    >>> tree = KDTree([[0, 0], [3, 4], [1, 0]])
    >>> tree.query([0, 0], k=3)
    Neighbors(distances=array([0., 1., 5.]), indices=array([0, 2, 1]))
    >>> tree.query_box([0.5, -1, 9, 9]).indices
    array([1, 2])
    """

    _takes_boxes = False

    def __init__(
        self, X: Any, metric: str = "euclidean", *, n_jobs: int | None = None, **params: Any
    ) -> None:
        n_jobs = as_jobs(n_jobs)
        rule = _require_bounded(resolve(metric, params), metric)
        points = rule.read(X, "X", "operand", n_jobs)
        self._build(rule.settle({"X": points}), points, n_jobs)

    @classmethod
    def _of(cls, metric: VectorMetric, points: VectorSet, n_jobs: int | None) -> Self:
        tree = cls.__new__(cls)
        tree._build(metric, points, n_jobs)
        return tree

    def _build(self, metric: VectorMetric, points: VectorSet, n_jobs: int | None) -> None:
        self._metric, self._columns, self._n_jobs = metric, points.columns, n_jobs
        self._dim: int = points.matrix.shape[1]
        self._plain: SpatialIndex | None = None
        if len(points):
            self._tree = _tree_of(points.matrix, metric, n_jobs)
        else:
            self._tree = _tree_of(np.empty((0, self._dim or 1)), _EUCLIDEAN, 1)

    @property
    def dim(self) -> int:
        """The number of coordinates of a point. It is 0 for a tree of an empty list."""
        return self._dim

    @property
    def nbytes(self) -> int:
        """The memory that the index uses, its copy of the data included."""
        return super().nbytes + (0 if self._plain is None else self._plain.bytes())

    def _tree_for_boxes(self) -> SpatialIndex:
        if not self._metric.whitens:
            return self._tree
        # Under Mahalanobis distance the tree's axes are not the caller's, so boxes need another.
        if self._plain is None:
            self._plain = _tree_of(self._points(), _EUCLIDEAN, self._n_jobs)
        return self._plain

    def _scan_patterns(self, queries: VectorSet) -> TreeSearch:
        require_same_column_order(queries.columns, self._columns, ("X", "the index"))
        return TreeSearch(self._tree, self._fitted(queries.matrix, "X", True, False))

    def _points(self) -> Floats:
        ids, rows, _ = self._tree.items()
        points = np.empty_like(rows)
        points[ids] = rows
        return points

    def _export(self) -> dict[str, Any]:
        points = self._metric.export(VectorSet(self._points()[:, : self._dim], self._columns))
        return {"metric": to_state(self._metric), "patterns": points, "n_jobs": self._n_jobs}

    def _restore(self, state: dict[str, Any]) -> None:
        metric = _require_bounded(from_state(*state["metric"]), state["metric"])
        self._build(metric, metric.restore(state["patterns"]), as_jobs(state["n_jobs"]))


def _tree_of(points: Floats, metric: VectorMetric, n_jobs: int | None) -> SpatialIndex:
    dim = points.shape[1]
    return SpatialIndex(points, dim, metric.native, None, 0, n_jobs)


def _require_bounded(metric: Metric[Any], given: object) -> VectorMetric:
    if isinstance(metric, VectorMetric) and metric.has_box_bound:
        return metric
    raise ValueError(
        f"KDTree takes Minkowski and Mahalanobis metrics, not {given!r}; ScanIndex takes any metric"
    )
