"""Exact search among points and boxes that come, go and move."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._data import Floats, as_ids, as_integer, as_jobs, as_matrix, column_names
from .._native import Metric, SpatialIndex
from .._results import Pairs
from ._cartesian import CartesianTree
from ._tree import ChangeableTree

#: An empty tree allocates a page, of 256 bytes for each dimension.
_MAX_DIM = 1 << 20

_EUCLIDEAN = Metric("vectors", "euclidean", {}, False)


class RTree(CartesianTree, ChangeableTree):
    """A changeable index of points and boxes, under Euclidean distance.

    Wherever it takes items or queries, a row of `dim` numbers is a point, and a row of ``2 * dim``
    is a closed box ``(min0, min1, ..., max0, max1, ...)``. The distance between boxes is that
    between their closest points. A call that fails changes nothing. Many threads may query and
    change the tree at once, and it can be pickled or saved.

    Parameters
    ----------
    points : array-like of shape (points, dim), optional
        The first content. For boxes, see `from_boxes`.
    dim : int, optional
        The number of coordinates of a point. It is needed if there are no `points`.
    ids : integers, optional
        A unique id in [0, ``NO_MATCH``) for each point. By default, row numbers.
    n_jobs : int, optional
        The number of threads, for building and for any query that names none.

    Examples
    --------
    >>> tree = RTree([[0, 0], [5, 5]])
    >>> tree.insert([1, 1, 2, 2])
    2
    >>> tree.update(0, [9, 9])
    >>> tree.query([2, 0], k=2)
    Neighbors(distances=array([1.        , 5.83095189]), indices=array([2, 1]))
    """

    _takes_boxes = True

    def __init__(
        self,
        points: Any = None,
        *,
        dim: int | None = None,
        ids: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        n_jobs = as_jobs(n_jobs)
        rows = as_matrix([] if points is None else points, "points", n_jobs=n_jobs)
        if dim is None and not rows.shape[1]:
            raise ValueError("an RTree without points needs dim, as in RTree(dim=2)")
        self._build(rows, rows.shape[1] if dim is None else dim, ids, 0, n_jobs)
        self._columns = column_names(points)

    @classmethod
    def from_boxes(cls, boxes: Any, ids: Any = None, *, n_jobs: int | None = None) -> Self:
        """Load boxes, each a row ``(min0, min1, ..., max0, max1, ...)``."""
        n_jobs = as_jobs(n_jobs)
        rows = as_matrix(boxes, "boxes", n_jobs=n_jobs)
        if rows.shape[1] % 2 or not rows.shape[1]:
            raise ValueError(
                "boxes must have a minimum and a maximum for each dimension in each row, but has "
                f"shape {rows.shape}; for an empty tree, write RTree(dim=...)"
            )
        tree = cls.__new__(cls)
        tree._build(rows, rows.shape[1] // 2, ids, 0, n_jobs)
        tree._columns = column_names(boxes)
        return tree

    def _build(self, rows: Floats, dim: int, ids: Any, next_id: int, n_jobs: int | None) -> None:
        dim = as_integer(dim, "dim", 1)
        if dim > _MAX_DIM:
            raise ValueError(f"dim must be at most {_MAX_DIM:,}, not {dim:,}")
        if rows.shape[1] not in (0, dim, 2 * dim):
            raise ValueError(f"points has {rows.shape[1]} features, but dim is {dim}")
        rows = rows if len(rows) else np.empty((0, dim))
        given = None if ids is None else as_ids(ids)
        self._tree = SpatialIndex(rows, dim, _EUCLIDEAN, given, next_id, n_jobs)
        self._n_jobs = n_jobs

    def insert(self, items: Any, ids: Any = None) -> Any:
        """Add one item or many, and return the id or ids.

        By default, ids count up from above the largest that the tree has ever held.
        """
        chosen = self._tree.insert_one(items, ids)
        return self._insert(self._read(items, "items"), ids) if chosen is None else chosen

    def update(self, ids: Any, items: Any) -> None:
        """Give one id or many a new point or box. An unknown id raises KeyError."""
        if self._tree.update_one(ids, items) is None:
            self._update(ids, self._read(items, "items"))

    def join(
        self, other: "RTree", r: float = 0.0, *, n_jobs: int | None = None, progress: bool = False
    ) -> Pairs:
        """Every pair of an item of this tree and one of `other` within `r`; at 0, that intersect.

        `first` holds this tree's ids and `second` the other's, so either may be the larger.
        """
        if not isinstance(other, RTree):
            raise TypeError(f"other must be an RTree, not {type(other).__name__}")
        if other.dim != self.dim:
            raise ValueError(f"other has {other.dim} dimensions, but this tree has {self.dim}")
        return self._pairs(other._tree, r, n_jobs, progress)

    def levels(self) -> list[NDArray[np.float64]]:
        """The bounding box of every node: an array of boxes for each level, from the root down."""
        return [boxes.reshape(-1, 2 * self.dim) for boxes in self._tree.levels()]

    def _export(self) -> dict[str, Any]:
        return super()._export() | {"dim": self.dim, "columns": self._columns}

    def _restore(self, state: dict[str, Any]) -> None:
        rows, next_id = as_matrix(state["rows"], "rows"), as_integer(state["next_id"], "next_id", 0)
        self._build(rows, state["dim"], state["ids"], next_id, as_jobs(state["n_jobs"]))
        self._columns = state["columns"]
