"""Tables whose columns hold numbers or categories."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .alignment import require_aligned
from .columns import Column, cells_of, read_column
from .containers import (
    eager,
    is_column,
    is_frame,
    is_mapping,
    is_masked,
    is_sparse,
    labels_of_row,
    names_in_rows,
    shape_of,
)
from .errors import ROW, RowValueError, in_column
from .frames import column_items, frame_columns, read_nested
from .numbers import as_floats, require_matrix_shape, side_by_side
from .values import ColumnType


class Table:
    """A dataframe, an array, a list of rows, a list of dicts or a dict of columns.

    If its columns have names, those that are `wanted` are taken, in that order. A dict that stands
    for a row may lack some.
    """

    def __init__(self, X: Any, wanted: list[Hashable] | None = None, name: str = "X") -> None:
        self.name = name
        #: The whole, if it is an array of numbers.
        self.matrix: NDArray[Any] | None = None
        named = named_columns(X, name, wanted)
        self.is_named = named is not None
        if named is not None:
            labels = list(named)
            absent = [label for label in wanted or () if label not in named]
            if absent and not all(isinstance(label, int | np.integer) for label in absent):
                raise ValueError(f"{name} has no column {absent[0]!r}; its columns are {labels}")
            chosen = labels if absent else wanted or labels
            self.columns = [read_column(named[label], label, name) for label in chosen]
        else:
            array = _as_array(X, name)
            if array.dtype.kind in "iuf":
                self.matrix = array
                self.shape: tuple[int, int] = len(array), array.shape[1]
                return
            self.columns = [read_column(each, place, name) for place, each in enumerate(array.T)]
        if all(column.kind != "number" for column in self.columns):
            self.columns = [column._replace(is_among_text=True) for column in self.columns]
        lengths = {len(column.values) for column in self.columns}
        if len(lengths) > 1:
            raise ValueError(f"the columns of {name} differ in length: {sorted(lengths)}")
        self.shape = (lengths.pop() if lengths else 0, len(self.columns))

    @cached_property
    def columns(self) -> list[Column]:
        """An array of numbers may be very wide, so it is cut up only on demand."""
        assert self.matrix is not None
        columns = enumerate(self.matrix.T)
        return [Column(place, values, "number", argument=self.name) for place, values in columns]

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {column.name: place for place, column in enumerate(self.columns)}

    def kinds(self) -> list[str]:
        is_numeric = self.matrix is not None
        return (
            ["number"] * self.shape[1] if is_numeric else [column.kind for column in self.columns]
        )

    def types(self) -> list[ColumnType]:
        """The type of each column's values, for a fit to remember."""
        if self.matrix is None:
            return [column.type for column in self.columns]
        is_empty = np.isnan(self.matrix).all(axis=0).tolist()
        return ["missing" if each else "number" for each in is_empty]

    def require_types(self, fitted: Sequence[str], positions: Iterable[int] | None = None) -> None:
        """Refuse a column, of all or some, whose values can never equal those of a fit."""
        for position in range(len(fitted)) if positions is None else positions:
            if self.matrix is not None and fitted[position] == "number":
                continue
            column = self.columns[position]
            found, expected = column.type, fitted[position]
            if found != expected and {found, expected}.isdisjoint(("missing", "object")):
                raise TypeError(
                    f"{in_column(column.name)}{self.name} holds {found} values, but held "
                    f"{expected} values in the fit; convert it to the type that it had then"
                )

    def __len__(self) -> int:
        return self.shape[0]

    def position(self, key: Hashable) -> int:
        """Where the column of this name is. An integer that names none is a position."""
        if key in self._places:
            return self._places[key]
        if isinstance(key, int | np.integer) and 0 <= key < self.shape[1]:
            return int(key)
        raise ValueError(f"{self.name} has no column {key!r}; its columns are {list(self._places)}")

    def numbers(self, positions: Iterable[int]) -> NDArray[Any]:
        """Some columns as a matrix, with NaN for a missing value."""
        chosen = list(positions)
        if self.matrix is not None and chosen == list(range(self.shape[1])):
            whole = as_floats(self.matrix, self.name)
            if not np.isinf(whole).any():
                return whole
        columns = [self.columns[position].numbers() for position in chosen]
        return side_by_side(columns, len(self), np.float64)


def named_columns(
    X: Any, name: str, wanted: list[Hashable] | None = None
) -> Mapping[Any, Any] | None:
    """The columns of a dataframe, a dict, a record array or a list of dicts, or else None.

    A list of pandas rows or named tuples counts too, if it has all the labels that are `wanted`.
    """
    if is_frame(X):
        return frame_columns(X, name)
    if isinstance(X, np.ndarray) and X.dtype.names:
        return {label: X[label] for label in X.dtype.names}
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        labels = wanted or dict.fromkeys(label for row in X for label in row)
        return {label: [row.get(label) for row in X] for label in labels}
    if isinstance(X, list | tuple) and wanted and set(wanted) <= set(names_in_rows(X) or ()):
        return _columns_of_labelled_rows(X, wanted, name)
    if not is_mapping(X):
        return None
    require_aligned(**{name: X})
    columns: Mapping[Any, Any] = X
    return columns


def _columns_of_labelled_rows(
    rows: Sequence[Any], wanted: list[Hashable], name: str
) -> dict[Hashable, list[Any]]:
    columns: dict[Hashable, list[Any]] = {label: [] for label in wanted}
    for number, row in enumerate(rows):
        cells = dict(zip(labels_of_row(row) or (), row, strict=False))
        for label, column in columns.items():
            if label not in cells:
                raise RowValueError(f"row {ROW} of {name} has no label {label!r}", name, number)
            column.append(cells[label])
    return columns


def rows_with_new_keys(X: Any) -> list[int]:
    """In a list of dicts, the rows that are the first to have some key, and so place its column."""
    rows: list[int] = []
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        seen: set[Any] = set()
        for number, row in enumerate(X):
            if not row.keys() <= seen:
                rows.append(number)
                seen.update(row)
    return rows


def is_one_row(X: Any) -> bool:
    """Whether `X` is one row of a table: a dict or a flat sequence of single values."""
    if is_frame(X) or is_sparse(X) or not isinstance(X, Collection) or len(shape_of(X)) > 1:
        return False
    first: Any = next(iter(X.values() if isinstance(X, Mapping) else X), [])
    return isinstance(first, str | bytes) or not hasattr(first, "__len__")


def as_table(X: Any, name: str = "X") -> Any:
    """A dataframe as it is, and anything else as a 2-D array."""
    if is_frame(X):
        return eager(X, name)
    array = _as_array(X, name)
    if array.dtype == object and not isinstance(X, np.ndarray):
        kinds = set(map(type, array.flat))
        if all(issubclass(kind, float | np.floating | int | np.integer) for kind in kinds):
            inferred = np.array(array.tolist())
            # Beside floats, large integers may have been rounded.
            return inferred if (inferred == array).all() else array
    return array


def require_known_keys(X: Any, columns: list[Hashable] | None) -> None:
    """Refuse a dict row that has keys, but none of `columns`: it would pass for all missing."""
    known = set(columns or ())
    for number, row in enumerate(X if known and isinstance(X, list | tuple) else ()):
        if isinstance(row, Mapping) and row and known.isdisjoint(row):
            raise RowValueError(
                f"row {ROW} of X has only keys that the fit never saw, {list(row)}; the "
                f"columns are {columns}. Rename the keys, or pass {{}} if nothing is known",
                "X",
                number,
            )


def _as_array(X: Any, name: str) -> NDArray[Any]:
    if is_sparse(X) or is_mapping(X) or (is_masked(X) and X.dtype.kind == "f"):
        X = as_floats(X, name)
    if is_column(X):
        nested = read_nested(X)
        X = column_items(X) if nested is None else nested
    if isinstance(X, list | tuple | Iterator):
        # NumPy would turn the numbers of a list into text if they stood beside any.
        array = np.array(list(X), dtype=object)
    else:
        array = cells_of(X, name).values if is_masked(X) else np.asarray(X)
    if array.dtype == object and array.ndim == 1 and array.size and np.ndim(array[0]) == 1:
        array = np.array(array.tolist(), dtype=object)
        if array.ndim == 1:
            raise ValueError(f"{name} is not rectangular: its rows differ in length")
    if array.shape == (0,):
        return array.reshape(0, 0)
    require_matrix_shape(array.shape, name)
    return array
