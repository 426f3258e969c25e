"""The result of a join, and the frame that it makes of two tables."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import as_indexable, build_frame, count_rows, take_or_null
from .._typing import PatternsLike
from ._records import Library, columns_of, index_columns, require_same_order, side_by_side


class _Links(NamedTuple):
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    distances: NDArray[np.float64]


class Joined(_Links):
    """Matching rows, by position, ordered by (left, distance, right).

    It unpacks as ``left, right, distances``.

    Attributes
    ----------
    left, right : int64 arrays
        The two rows of each match.
    distances : float64 array
        The distance of each match.
    similarities : float64 array
        Each match's `similarity`, from 0 to 1.

    Examples
    --------
    >>> left, right, distances = join(["Oslo", "Zurich"], ["Zürich"], max_distance=1)
    >>> left.tolist(), right.tolist(), distances.tolist()
    ([1], [0], [1.0])
    """

    _similarities: NDArray[np.float64] | None = None
    _lengths: tuple[int, int] | tuple[None, None] = (None, None)
    _row_labels: tuple[Any, Any] = (None, None)

    @property
    def similarities(self) -> NDArray[np.float64]:
        if self._similarities is None:
            raise AttributeError("this Joined holds no similarities; call join again to get them")
        return self._similarities

    def to_frame(
        self,
        left: PatternsLike | None = None,
        right: PatternsLike | None = None,
        *,
        how: Literal["inner", "left", "right", "outer"] = "inner",
        suffix: str = "_right",
        library: Library | None = None,
    ) -> Any:
        """The matching rows of two tables, side by side.

        Parameters
        ----------
        left, right : dataframe, column or list, optional
            The tables whose columns were joined, with the same rows in the same order. One that
            is left out is shown by its row numbers.
        how : "inner", "left", "right" or "outer"
            Whose unmatched rows to keep too, beside nulls. Those of `left` keep their places, and
            those of `right` come last.
        suffix : str
            Added to the name of a column of `right` that `left` has too.
        library : "pandas", "polars" or "pyarrow", optional
            By default, that of `left` or `right`, or else the first that is installed.

        Returns
        -------
        dataframe
            The columns of `left` and of `right`, then ``distance`` and ``similarity``. A pandas
            index becomes a column if it has a name, and is otherwise dropped.

        Examples
        --------
        >>> import pandas as pd
        >>> orders = pd.DataFrame({"city": ["Zurich", "Oslo"], "crates": [7, 2]})
        >>> depots = pd.DataFrame({"city": ["Lyon", "Zürich"], "bays": [4, 9]})
        >>> join(orders.city, depots.city, max_distance=1).to_frame(orders, depots, how="left")
             city  crates city_right  bays  distance  similarity
        0  Zurich       7     Zürich     9       1.0    0.833333
        1    Oslo       2        NaN  <NA>       NaN         NaN
        """
        if how not in ("inner", "left", "right", "outer"):
            raise ValueError(f'how must be "inner", "left", "right" or "outer", not {how!r}')
        if not isinstance(suffix, str) or not suffix:
            raise ValueError(f"suffix must be a str that is not empty, not {suffix!r}")
        names, given, tables, lengths = ("left", "right"), (left, right), [], []
        sides = zip(names, given, self[:2], self._lengths, self._row_labels, strict=True)
        for name, rows, matched, length, labels in sides:
            if rows is None:
                rows = np.arange(int(matched.max(initial=-1)) + 1 if length is None else length)
            rows = as_indexable(rows, name)
            require_same_order(rows, name, labels)
            tables.append(index_columns(rows) | columns_of(rows, name, length))
            lengths.append(count_rows(rows, name))

        # For each row of the frame: its left row, its right row and its match, or -1.
        layout = np.array([self.left, self.right, np.arange(len(self.left))])
        for side in (side for side in (0, 1) if how in (names[side], "outer")):
            unmatched = np.setdiff1d(np.arange(lengths[side]), self[side])
            extra = np.full((3, len(unmatched)), -1)
            extra[side] = unmatched
            places = np.searchsorted(self.left, unmatched) if side == 0 else [layout.shape[1]]
            layout = np.insert(layout, places, extra, axis=1)

        scores = {"distance": self.distances, "similarity": self.similarities}
        measured = build_frame(scores, like=given, library=library)
        tables.append(columns_of(measured, "scores", None))
        taken = [
            {name: take_or_null(column, rows) for name, column in table.items()}
            for table, rows in zip(tables, layout, strict=True)
        ]
        columns = side_by_side(zip(taken, ["", suffix, "_match"], strict=True))
        return build_frame(columns, like=[measured])


def with_details(
    joined: Joined,
    similarities: NDArray[np.float64],
    lengths: tuple[int, int],
    row_labels: tuple[Any, Any],
) -> Joined:
    """Record the similarities, and each side's number of rows and pandas index."""
    joined._similarities, joined._lengths, joined._row_labels = similarities, lengths, row_labels
    return joined
