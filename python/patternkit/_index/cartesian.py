"""The queries of the two trees whose items are rows of coordinates."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._data import (
    BY_POSITION,
    Floats,
    as_floats,
    as_matrix,
    feature_names,
    is_one_item,
    non_finite_error,
    plain_labels,
    require_corner_order,
    require_same_column_order,
)
from .._results import Matches, Neighbors, numbered
from .._typing import ColumnLike, PatternsLike
from .._versions import State
from .dataset import Dataset
from .search import Radius
from .tree import Rows, TreeIndex

Predicate: TypeAlias = Literal["intersects", "within", "contains"]


def dense_rows(data: Dataset) -> Floats:
    """Vectors as a tree takes them. Sparse ones are refused."""
    rows = data.patterns.matrix
    return rows if data.patterns.form == "dense" else as_matrix(rows, "X")


class CartesianTree(TreeIndex):
    __slots__ = ("_columns",)
    #: Whether items and queries may be boxes.
    _takes_boxes: ClassVar[bool]
    #: The column names of the dataframe that the tree was built from.
    _columns: list[Any] | None

    @property
    def dim(self) -> int:
        """The number of coordinates of a point."""
        return self._tree.dim

    def query(
        self,
        X: PatternsLike,
        k: int = 1,
        *,
        max_distance: Radius | None = None,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        if (
            n_jobs is None
            and not progress
            and (found := self._tree.nearest_one(X, self._takes_boxes, k, max_distance, allowed))
        ):
            # The named tuple's own constructor would add a tenth to the time of a single query.
            nearest = tuple.__new__(Neighbors, found)
            return nearest if self._numbering is BY_POSITION else numbered(nearest, self._numbering)
        return super().query(
            X, k, max_distance=max_distance, allowed=allowed, n_jobs=n_jobs, progress=progress
        )

    def query_radius(
        self,
        X: PatternsLike,
        r: Radius,
        *,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Matches:
        is_plain = allowed is None and n_jobs is None and not progress and r is not None
        if is_plain and (found := self._tree.select_one(X, self._takes_boxes, None, r)):
            return tuple.__new__(Matches, found[0]).with_width(found[1])
        return super().query_radius(X, r, allowed=allowed, n_jobs=n_jobs, progress=progress)

    def iter_nearest(self, x: ArrayLike) -> Iterator[tuple[float, int]]:
        """Yield every item, nearest to `x` first, working only as far as asked.

        Parameters
        ----------
        x : array-like
            One query.

        Returns
        -------
        iterator of (distance, id)
            If the index changes meanwhile, it goes on with the items that then come after the last
            one that it gave.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> next(id for _, id in KDTree([[0], [1], [5]]).iter_nearest([4]) if id != 2)
        1
        """
        rows = self._read(x, "x")
        if not rows.is_single:
            raise ValueError(f"x must be one query, but has shape {rows.matrix.shape}")
        return self._tree.cursor(rows.matrix)

    def query_box(
        self,
        boxes: ArrayLike,
        predicate: Predicate = "intersects",
        *,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Matches:
        """The items that intersect each box, lie within it, or contain it.

        Parameters
        ----------
        boxes : array-like of shape (boxes, 2 * dim), or one box
            A box is ``(min0, min1, ..., max0, max1, ...)``. It is closed, and may be infinite.
        predicate : {"intersects", "within", "contains"}
            How an item must relate to the box.
        allowed, n_jobs, progress
            As for `query`.

        Returns
        -------
        Matches
            Each row is in order of id, and its distances are 0.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> KDTree([[0, 0], [3, 4], [1, 0]]).query_box([0.5, -1, 9, 9]).indices
        array([1, 2])
        """
        is_plain, takes_points = (
            allowed is None and n_jobs is None and not progress,
            self._takes_points,
        )
        if is_plain and (found := self._tree.select_one(boxes, takes_points, str(predicate), None)):
            return tuple.__new__(Matches, found[0]).with_width(found[1])
        return self._in_boxes(self._read_boxes(boxes), predicate, allowed, n_jobs, progress)

    def count_box(
        self,
        boxes: ArrayLike,
        predicate: Predicate = "intersects",
        *,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """How many matches `query_box` has for each box, without holding them.

        Parameters
        ----------
        boxes, predicate, allowed, n_jobs, progress
            As for `query_box`.

        Returns
        -------
        ndarray of int64, or an int for one box
            The counts.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> KDTree([[0, 0], [3, 4], [1, 0]]).count_box([0.5, -1, 9, 9])
        2
        """
        return self._count_in_boxes(self._read_boxes(boxes), predicate, allowed, n_jobs, progress)

    @property
    def _takes_points(self) -> bool:
        """Whether a box query may be a point."""
        return False

    def _export(self) -> State:
        return super()._export() | {"dim": self.dim, "columns": plain_labels(self._columns)}

    def _read(self, X: Any, name: str) -> Rows:
        if (row := self._tree.read_one(X, self._takes_boxes)) is not None:
            return Rows(row, True)
        if isinstance(X, Dataset):
            matrix, columns, is_single = dense_rows(X), X.patterns.columns, False
        else:
            is_single = is_one_item(X)
            matrix, columns = as_matrix([X] if is_single else X, name), feature_names(X)
        require_same_column_order(columns, self._columns, (name, "the index"))
        if matrix.shape[1] != self.dim:
            require_corner_order(columns, name)
        return Rows(self._fitted(matrix, name, True, self._takes_boxes), is_single)

    def _read_named(self, arguments: dict[str, Any], are_boxes: bool) -> Rows:
        if arguments.keys() != {"X"}:
            raise TypeError(
                f"a {type(self).__name__} takes rows of coordinates, not degrees by name"
            )
        return self._read_boxes(arguments["X"]) if are_boxes else self._read(arguments["X"], "X")

    def _read_boxes(self, boxes: Any) -> Rows:
        is_single = is_one_item(boxes)
        matrix = as_floats([boxes] if is_single else boxes, "boxes")
        if matrix.ndim != 2 and matrix.shape != (0,):
            raise ValueError(f"boxes must have one box in each row, but has shape {matrix.shape}")
        if np.isnan(matrix.min(initial=0)):
            row_number, column = np.argwhere(np.isnan(matrix))[0]
            raise non_finite_error(np.nan, "boxes", row_number, int(column))
        require_corner_order(columns := feature_names(boxes), "boxes")
        require_same_column_order(columns, self._columns, ("boxes", "the index"))
        return Rows(self._fitted(matrix, "boxes", self._takes_boxes, True), is_single)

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
