"""The queries of the two trees whose items are rows of coordinates."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from .._data import (
    Floats,
    as_filter,
    as_floats,
    as_matrix,
    as_radius,
    column_names,
    is_one_item,
    require_same_column_order,
)
from .._data.numbers import non_finite_error
from .._native import SpatialIndex
from .._results import Matches, Neighbors
from ._tree import Rows, Rule, TreeIndex

Predicate: TypeAlias = Literal["intersects", "within", "contains"]


class CartesianTree(TreeIndex):
    #: Whether items and queries may be boxes. Such a tree's ids need not be row numbers.
    _takes_boxes: ClassVar[bool]
    #: The column names of the dataframe that the tree was built from.
    _columns: list[Any] | None

    @property
    def dim(self) -> int:
        """The number of coordinates of a point."""
        return self._tree.dim

    def query(
        self,
        X: Any,
        k: int = 1,
        *,
        max_distance: float | None = None,
        allowed: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """The `k` nearest items of each query that lie within `max_distance`, inclusive.

        `X` has one query in each row, or is one query; then the result has no leading axis.
        Unfilled places hold ``inf`` and ``NO_MATCH``. `allowed` limits the search to some items:
        it is a boolean mask indexed by id, or a collection of ids.
        """
        is_plain = allowed is None and n_jobs is None and not progress
        if is_plain and (found := self._tree.nearest_one(X, self._takes_boxes, k, max_distance)):
            # The named tuple's own constructor would add a tenth to the time of a single query.
            return tuple.__new__(Neighbors, found)
        mask = as_filter(allowed, None if self._takes_boxes else len(self))
        return self._nearest(self._read(X, "X"), k, max_distance, mask, n_jobs, progress)

    def iter_nearest(self, x: Any) -> Iterator[tuple[float, int]]:
        """Yield (distance, id) for every item, nearest to `x` first, working only as far as asked.

        If the index changes meanwhile, the iterator goes on with the items that then come after
        the last one that it gave.
        """
        rows = self._read(x, "x")
        if not rows.is_single:
            raise ValueError(f"x must be one query, but has shape {rows.matrix.shape}")
        return self._tree.cursor(rows.matrix)

    def query_radius(
        self, X: Any, r: float, *, n_jobs: int | None = None, progress: bool = False
    ) -> Matches:
        """Every item within `r` of each query, inclusive. One query gives one row."""
        is_plain = n_jobs is None and not progress
        if is_plain and (found := self._tree.select_one(X, self._takes_boxes, None, as_radius(r))):
            return tuple.__new__(Matches, found)
        return self._select(self._read(X, "X"), self._near(r), n_jobs, progress)

    def count_radius(
        self, X: Any, r: float, *, n_jobs: int | None = None, progress: bool = False
    ) -> Any:
        """How many matches `query_radius` has for each query. One query gives an int."""
        return self._count(self._read(X, "X"), self._near(r), n_jobs, progress)

    def query_box(
        self,
        boxes: Any,
        predicate: Predicate = "intersects",
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Matches:
        """The items that intersect each box, lie within it, or contain it, in order of id.

        A box is ``(min0, min1, ..., max0, max1, ...)``. It is closed, and may be infinite.
        """
        tree, is_plain = self._tree_for_boxes(), n_jobs is None and not progress
        if is_plain and (found := tree.select_one(boxes, self._takes_boxes, str(predicate), 0.0)):
            return tuple.__new__(Matches, found)
        return self._select(self._read_boxes(boxes), self._related(predicate), n_jobs, progress)

    def count_box(
        self,
        boxes: Any,
        predicate: Predicate = "intersects",
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """How many matches `query_box` has for each box. One box gives an int."""
        return self._count(self._read_boxes(boxes), self._related(predicate), n_jobs, progress)

    def _related(self, predicate: str) -> Rule:
        return Rule(self._tree_for_boxes(), str(predicate))

    def _tree_for_boxes(self) -> SpatialIndex:
        return self._tree

    def _read(self, X: Any, name: str) -> Rows:
        if (row := self._tree.read_one(X, self._takes_boxes)) is not None:
            return Rows(row, True)
        is_single = is_one_item(X)
        matrix = as_matrix([X] if is_single else X, name)
        self._require_same_column_order(X, name)
        return Rows(self._fitted(matrix, name, True, self._takes_boxes), is_single)

    def _read_boxes(self, boxes: Any) -> Rows:
        is_single = is_one_item(boxes)
        matrix = as_floats([boxes] if is_single else boxes, "boxes")
        if matrix.ndim != 2 and matrix.shape != (0,):
            raise ValueError(f"boxes must have one box in each row, but has shape {matrix.shape}")
        if np.isnan(matrix.min(initial=0)):
            row_number, column = np.argwhere(np.isnan(matrix))[0]
            raise non_finite_error(np.nan, "boxes", row_number, int(column))
        self._require_same_column_order(boxes, "boxes")
        return Rows(self._fitted(matrix, "boxes", self._takes_boxes, True), is_single)

    def _require_same_column_order(self, table: Any, name: str) -> None:
        require_same_column_order(column_names(table), self._columns, (name, "the index"))

    def _fitted(self, matrix: Floats, name: str, points: bool, boxes: bool) -> Floats:
        """The matrix, if its rows are as wide as the points or boxes that are expected."""
        dim = self._tree.dim
        kinds = {dim: "a point"} if points else {}
        kinds |= {2 * dim: "a box"} if boxes else {}
        if matrix.shape in ((0,), (0, 0)) or not self.dim:
            # An empty list, of queries or of points, has no width to disagree with.
            return np.zeros((len(matrix), dim))
        if matrix.shape[1] not in kinds:
            wanted = " or ".join(f"{width} for {kind}" for width, kind in kinds.items())
            raise ValueError(
                f"{name} has {matrix.shape[1]} features, but the index has {dim} dimensions, "
                f"so it takes {wanted}"
            )
        return matrix
