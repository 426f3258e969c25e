"""Exact search among fixed points of few dimensions."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .._data import Ids, as_floats, as_integer, require_label_order
from .._metrics import Metric, VectorMetric, VectorOptions, from_state, resolve, to_state
from .._versions import State
from .cartesian import CartesianTree, dense_rows
from .dataset import Dataset
from .search import Reals
from .tree import Space

_EUCLIDEAN = VectorMetric.named("euclidean", {})


class KDTree(CartesianTree):
    """Exact nearest-neighbour, radius, pair and box search among points that do not change.

    Its answers are those of `ScanIndex`, bit for bit. It is the faster of the two up to about ten
    dimensions. An id is a row number of `X`. The tree owns a copy of `X`, in which float32 stays
    float32. It can be pickled, saved or mapped, and can be queried from many threads at once.

    Parameters
    ----------
    X : array-like of shape (points, dim)
        The points.
    metric : str
        "euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "seuclidean" or
        "mahalanobis".
    boxsize : float or one for each axis, optional
        Makes space periodic: an axis wraps round after this length, or never if it is 0 or
        infinite. Points, queries and boxes may lie anywhere, and the nearest image counts.
    n_jobs : int, optional
        How many cores to use, for building and for any query that names none. By default, all that
        the process may use.
    **params
        `p`, `w`, `V` or `VI`. If `V` or `VI` is needed and not given, it is estimated from `X`.

    Examples
    --------
    >>> tree = KDTree([[0, 0], [3, 4], [1, 0]])
    >>> tree.query([0, 0], k=3)
    Neighbors(distances=array([0., 1., 5.]), indices=array([0, 2, 1]))
    >>> tree.query_box([0.5, -1, 9, 9]).indices
    array([1, 2])
    """

    __slots__ = ("_dim", "_metric")
    _takes_boxes = False

    def __init__(
        self,
        X: ArrayLike | Dataset,
        metric: str = "euclidean",
        *,
        boxsize: ArrayLike | None = None,
        n_jobs: int | None = None,
        **params: Unpack[VectorOptions],
    ) -> None:
        own = X.metric if isinstance(X, Dataset) else _bounded(resolve(metric, params, X), metric)
        self._build(Dataset.read(X, own, {}, n_jobs, copy=False), boxsize, n_jobs)

    def _build(self, data: Dataset, boxsize: Any, n_jobs: int | None) -> None:
        points = dense_rows(data)
        space = self._settle(
            data.metric, points.shape[1], data.patterns.columns, boxsize, len(points)
        )
        self._plant(
            points if len(points) else np.empty((0, space[0])), space, None, n_jobs, data.order
        )

    def _settle(self, metric: Any, dim: int, columns: Any, boxsize: Any, size: int) -> Space:
        self._metric: Metric[Any] = _bounded(metric, metric.name)
        self._dim, self._columns = dim, columns
        if boxsize is not None and metric.whitens:
            raise ValueError("boxsize needs a Minkowski metric, not Mahalanobis distance")
        require_label_order(boxsize, "boxsize", columns, "columns")
        periods = None if boxsize is None or not dim else _as_periods(boxsize, dim)
        # Without points, the metric's parameters have no width to agree with.
        return dim or 1, (metric if size else _EUCLIDEAN).native, periods

    @property
    def metric(self) -> Metric[Any]:
        """The metric, with what it learnt from the data. Only the package itself needs it."""
        return self._metric

    @property
    def dim(self) -> int:
        """The number of coordinates of a point. It is 0 for a tree of an empty list."""
        return self._dim

    @property
    def ids(self) -> Ids:
        """The ids of all the points: their row numbers."""
        return np.arange(len(self), dtype=np.int64)

    def _items(self) -> tuple[Ids, Reals]:
        ids, rows = self._tree.items()
        order = np.zeros_like(ids)
        order.put(ids, self.ids, mode="clip")
        return self.ids, rows.take(order, axis=0)

    def _export(self) -> State:
        own = {"metric": to_state(self._metric), "boxsize": self._space[2], "size": len(self)}
        return super()._export() | own

    def _restore(self, state: State, is_mapped: bool) -> None:
        metric = from_state(*state["metric"])
        if "tree" not in state:
            self._build(Dataset(metric, metric.restore(state["patterns"])), None, state["n_jobs"])
            return
        dim = as_integer(state["dim"], "dim", 0)
        space = self._settle(metric, dim, state["columns"], state["boxsize"], state["size"])
        self._reopen(state, space, dim if metric.whitens and state["size"] else 0)


def _as_periods(boxsize: Any, dim: int) -> list[float]:
    sizes = as_floats(boxsize, "boxsize").astype(np.float64)
    if sizes.shape not in ((), (dim,)):
        raise ValueError(
            f"boxsize must be one length, or one for each of the {dim} axes, but has shape "
            f"{sizes.shape}; a box that is not rectangular is not supported"
        )
    if not (sizes >= 0).all():
        raise ValueError(f"boxsize must be positive, or 0 for an axis that is open, not {boxsize}")
    periods: list[float] = np.broadcast_to(np.where(sizes > 0, sizes, np.inf), dim).tolist()
    return periods


def _bounded(metric: Metric[Any], given: object) -> Metric[Any]:
    if metric.has_box_bound:
        return metric
    raise ValueError(
        f"KDTree takes Minkowski and Mahalanobis metrics, not {given!r}; ScanIndex takes any metric"
    )
