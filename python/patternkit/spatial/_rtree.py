"""Exact search among points and boxes that come, go and move."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data import (
    Floats,
    Ids,
    RowOrder,
    as_integer,
    as_jobs,
    as_matrix,
    as_radius,
    column_names,
    looks_like_bounds,
    require_aligned,
    require_corner_order,
    require_same_column_order,
)
from .._index import CartesianTree, MutableTree, Rows, Space
from .._native import Metric
from .._results import Pairs
from .._runtime import drive
from .._versions import State

#: An empty tree allocates a page, of 256 bytes for each dimension.
_MAX_DIM = 1 << 20

_EUCLIDEAN = Metric("vectors", "euclidean", {}, False)


class RTree(CartesianTree, MutableTree):
    """A changeable index of points and boxes, under Euclidean distance.

    Wherever it takes items or queries, a row of `dim` numbers is a point, and a row of ``2 * dim``
    is a closed box ``(min0, min1, ..., max0, max1, ...)``. The distance between boxes is that
    between their closest points. A call that fails changes nothing. Many threads may query and
    change the tree at once, and it can be pickled or saved. A tree of float32 stays so until it is
    given a value that float32 cannot hold.

    Parameters
    ----------
    points : array-like of shape (points, dim), optional
        The first content. For boxes, see `from_boxes`.
    dim : int, optional
        The number of coordinates of a point. It is needed if there are no `points`, or if they
        look like boxes.
    ids : integers, optional
        A unique id in [0, ``NO_MATCH``) for each point. By default, row numbers.
    n_jobs : int, optional
        How many cores to use, for building and for any query that names none. By default, all that
        the process may use.

    Examples
    --------
    >>> tree = RTree([[0, 0], [5, 5]])
    >>> tree.insert([1, 1, 2, 2])
    2
    >>> tree.update(0, [9, 9])
    >>> tree.query([2, 0], k=2)
    Neighbors(distances=array([1.        , 5.83095189]), indices=array([2, 1]))
    """

    __slots__ = ("_may_be_boxes",)
    _takes_boxes = True
    #: Whether every row that was given as a point would also be a box of half the dimensions.
    _may_be_boxes: bool

    def __init__(
        self,
        points: ArrayLike | None = None,
        *,
        dim: int | None = None,
        ids: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        if dim is None and looks_like_bounds(points):
            raise _boxes_as_points("points has the columns of boxes")
        rows = as_matrix([] if points is None else points, "points", n_jobs=as_jobs(n_jobs))
        if dim is None and not rows.shape[1]:
            raise ValueError("an RTree without points needs dim, as in RTree(dim=2)")
        self._build(points, rows, rows.shape[1] if dim is None else dim, ids, n_jobs)
        self._may_be_boxes = dim is None and _are_upright(rows)

    @classmethod
    def from_boxes(
        cls, boxes: ArrayLike, ids: ArrayLike | None = None, *, n_jobs: int | None = None
    ) -> Self:
        """A tree of boxes.

        Parameters
        ----------
        boxes : array-like of shape (boxes, 2 * dim)
            Each row is ``(min0, min1, ..., max0, max1, ...)``, like the ``bounds`` of a GeoSeries.
        ids, n_jobs
            As for `RTree`.

        Returns
        -------
        RTree
            It takes points too.

        Examples
        --------
        >>> RTree.from_boxes([[0, 0, 2, 2], [5, 5, 6, 6]]).query_box([1, 1, 3, 3]).indices
        array([0])
        """
        rows = as_matrix(boxes, "boxes", n_jobs=as_jobs(n_jobs))
        if rows.shape[1] % 2 or not rows.shape[1]:
            raise ValueError(
                "boxes must have a minimum and a maximum for each dimension in each row, but has "
                f"shape {rows.shape}; for an empty tree, write RTree(dim=...)"
            )
        require_corner_order(column_names(boxes), "boxes")
        tree = cls.__new__(cls)
        tree._build(boxes, rows, rows.shape[1] // 2, ids, n_jobs)
        return tree

    def _build(self, given: Any, rows: Floats, dim: int, ids: Any, n_jobs: int | None) -> None:
        require_aligned(points=given, ids=ids)
        space = euclidean_space(dim)
        if rows.shape[1] not in (0, dim, 2 * dim):
            raise ValueError(f"points has {rows.shape[1]} features, but dim is {dim}")
        self._plant(
            rows if len(rows) else np.empty((0, dim)), space, ids, n_jobs, RowOrder.of(given)
        )
        self._columns, self._may_be_boxes = column_names(given), False

    def join(
        self, other: "RTree", r: float = 0.0, *, n_jobs: int | None = None, progress: bool = False
    ) -> Pairs:
        """Every pair of an item of this tree and one of `other` within `r`; at 0, that intersect.

        Parameters
        ----------
        other : RTree
            A tree of as many dimensions, or this one.
        r : float
            The largest distance, inclusive.
        n_jobs, progress
            As for `query`.

        Returns
        -------
        Pairs
            `first` holds this tree's ids and `second` the other's, so either may be the larger.

        Examples
        --------
        >>> RTree([[1, 1], [9, 9]]).join(RTree.from_boxes([[8, 8, 9, 9]]))
        Pairs(first=array([1]), second=array([0]), distances=array([0.]))
        """
        if not isinstance(other, RTree):
            raise TypeError(f"other must be an RTree, not {type(other).__name__}")
        radius, may_be_boxes = as_radius(r), self._may_be_boxes or other._may_be_boxes
        if other.dim != self.dim:
            reason = f"other has {other.dim} dimensions, but this tree has {self.dim}"
            raise _boxes_as_points(reason) if may_be_boxes else ValueError(reason)
        if may_be_boxes and not radius:
            raise _boxes_as_points("the points of a tree look like boxes")
        require_same_column_order(other._columns, self._columns, ("other", "this tree"))
        driver = partial(self._tree.join, other._tree)
        return Pairs(*drive(driver, radius, self._jobs(n_jobs), progress))

    def _require_pairs(self, radius: float) -> None:
        if self._may_be_boxes and not radius:
            raise _boxes_as_points("the points of this tree look like boxes")

    def levels(self) -> list[NDArray[np.float64]]:
        """The bounding box of every node.

        Returns
        -------
        list of arrays of shape (nodes, 2 * dim)
            One for each level, from the root down.

        Examples
        --------
        >>> RTree([[0, 5], [3, 1]]).levels()
        [array([[0., 1., 3., 5.]])]
        """
        return [boxes.reshape(-1, 2 * self.dim) for boxes in self._tree.levels()]

    @property
    def _takes_points(self) -> bool:
        return not self._may_be_boxes

    def _read_boxes(self, boxes: Any) -> Rows:
        rows = super()._read_boxes(boxes)
        if self._may_be_boxes and len(rows.matrix) and rows.matrix.shape[1] == self.dim:
            raise _boxes_as_points("the points of this tree look like boxes")
        return rows

    def _insert(self, items: Any, ids: Ids | None) -> tuple[Ids, bool]:
        added = super()._insert(items, ids)
        if self._columns is None and len(added[0]) == len(self):
            self._columns = column_names(items)
        return added

    def _export(self) -> State:
        return super()._export() | {"may_be_boxes": self._may_be_boxes}

    def _restore(self, state: State, is_mapped: bool) -> None:
        self._reopen(state, euclidean_space(state["dim"]))
        self._columns, self._may_be_boxes = state["columns"], bool(state.get("may_be_boxes"))


def euclidean_space(dim: int) -> Space:
    if (dim := as_integer(dim, "dim", 1)) > _MAX_DIM:
        raise ValueError(f"dim must be at most {_MAX_DIM:,}, not {dim:,}")
    return dim, _EUCLIDEAN, None


def _are_upright(rows: Floats) -> bool:
    """Whether the rows could all be boxes in the plane or in space. A few usually settle it."""
    if rows.shape[1] not in (4, 6):
        return False
    lows, highs = np.split(rows, 2, axis=1)
    return bool((lows[:64] <= highs[:64]).all() and (lows <= highs).all() and (lows < highs).any())


def _boxes_as_points(reason: str) -> ValueError:
    return ValueError(
        f"{reason}. For boxes, build the tree with RTree.from_boxes; for points, pass dim="
    )
