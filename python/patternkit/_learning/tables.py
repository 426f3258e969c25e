"""Tables whose columns hold numbers or categories. This needs only NumPy."""

from collections.abc import Hashable, Iterable, Mapping
from datetime import date
from enum import Enum
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from .._data import as_floats, as_matrix, column_names, decoded, is_missing
from .arrays import Array


class Column(NamedTuple):
    #: Its name in a dataframe or a dict, or else its position.
    name: Hashable
    values: Array
    kind: Literal["number", "flag", "category"]

    def numbers(self) -> Array:
        """Float64, with NaN for a missing value."""
        if self.kind == "category" and any(
            isinstance(v, str | bytes) for v in self.values.tolist()
        ):
            raise TypeError(f"column {self.name!r} of X must hold numbers, but holds text")
        numbers = as_floats(self.values, f"column {self.name!r} of X").astype(
            np.float64, copy=False
        )
        if (is_infinite := np.isinf(numbers)).any():
            raise ValueError(
                f"X has an infinite value at row {is_infinite.argmax()}, column {self.name!r}; "
                "drop or replace it"
            )
        return numbers

    def factorize(self) -> tuple[list[Any], Array]:
        """The distinct values, and each row's position among them, or -1 if it is missing."""
        if self.values.dtype == object:
            seen: dict[Any, int] = {}
            try:
                codes = np.array([seen.setdefault(v, len(seen)) for v in self.values], np.intp)
            except TypeError as error:
                raise TypeError(f"column {self.name!r} of X holds an {error}") from None
            distinct = list(seen)
        else:
            found, codes = np.unique(self.values, return_inverse=True)
            distinct = _as_python(found)
        is_present = np.array([not is_missing(value) for value in distinct], bool)
        positions = np.where(is_present, is_present.cumsum() - 1, -1)
        return [value for value in distinct if not is_missing(value)], positions[codes]

    def codes(self, known: Mapping[Any, int]) -> Array:
        """The number that `known` has for each row's value, or -1."""
        distinct, positions = self.factorize()
        codes: Array = np.array([*(known.get(value, -1) for value in distinct), -1])[positions]
        return codes


class Table:
    """A dataframe, an array, a list of rows, a list of dicts or a dict of columns.

    If its columns have names, those that are `wanted` are taken, in that order. A dict that stands
    for a row may lack some.
    """

    def __init__(self, X: Any, wanted: list[Hashable] | None = None) -> None:
        #: The whole, if it is an array of numbers.
        self.matrix: Array | None = None
        if hasattr(X, "toarray") or isinstance(X, np.ma.MaskedArray):
            X = as_floats(X, "X")
        if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
            names = wanted or dict.fromkeys(name for row in X for name in row)
            X = {name: [row.get(name) for row in X] for name in names}
        self.is_named = isinstance(X, Mapping) or hasattr(X, "columns")
        if self.is_named:
            labels = list(X if isinstance(X, Mapping) else column_names(X) or ())
            if len(present := set(labels)) < len(labels):
                raise ValueError("X has two columns of the same name; rename one")
            absent = [name for name in wanted or () if name not in present]
            if absent and not all(isinstance(name, int | np.integer) for name in absent):
                raise ValueError(f"X has no column {absent[0]!r}; its columns are {labels}")
            self.columns = [
                _column(name, X[name]) for name in (labels if absent else wanted or labels)
            ]
        else:
            array = _as_array(X)
            if array.dtype.kind in "iuf":
                self.matrix = array
                self.shape: tuple[int, int] = len(array), array.shape[1]
                return
            self.columns = [_column(place, values) for place, values in enumerate(array.T)]
        lengths = {len(column.values) for column in self.columns}
        if len(lengths) > 1:
            raise ValueError(f"the columns of X differ in length: {sorted(lengths)}")
        self.shape = (lengths.pop() if lengths else 0, len(self.columns))

    @cached_property
    def columns(self) -> list[Column]:
        """An array of numbers may be very wide, so it is cut up only on demand."""
        assert self.matrix is not None
        return [Column(place, values, "number") for place, values in enumerate(self.matrix.T)]

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {column.name: place for place, column in enumerate(self.columns)}

    def kinds(self) -> list[str]:
        is_numeric = self.matrix is not None
        return (
            ["number"] * self.shape[1] if is_numeric else [column.kind for column in self.columns]
        )

    def __len__(self) -> int:
        return self.shape[0]

    def position(self, key: Hashable) -> int:
        """Where the column of this name is. An integer that names none is a position."""
        if key in self._places:
            return self._places[key]
        if isinstance(key, int | np.integer) and 0 <= key < self.shape[1]:
            return int(key)
        raise ValueError(f"X has no column {key!r}; its columns are {list(self._places)}")

    def numbers(self, positions: Iterable[int]) -> Array:
        """Some columns as a matrix, with NaN for a missing value."""
        chosen = list(positions)
        if self.matrix is not None and chosen == list(range(self.shape[1])):
            whole = as_floats(self.matrix, "X")
            if not np.isinf(whole).any():
                return whole
        matrix = np.empty((len(self), len(chosen)))
        # Eight columns fill a cache line of each row.
        for start in range(0, len(chosen), 8):
            group = [self.columns[position].numbers() for position in chosen[start : start + 8]]
            matrix[:, start : start + 8] = np.transpose(group)
        return matrix


def require_known_keys(X: Any, columns: list[Hashable] | None) -> None:
    """Refuse a dict row that has keys, but none of `columns`: it would pass for all missing."""
    known = set(columns or ())
    for number, row in enumerate(X if known and isinstance(X, list | tuple) else ()):
        if isinstance(row, Mapping) and row and known.isdisjoint(row):
            raise ValueError(
                f"row {number} of X has only keys that the fit never saw, {list(row)}; the "
                f"columns are {columns}. Rename the keys, or pass {{}} if nothing is known"
            )


def _as_python(values: Array) -> list[Any]:
    """NumPy would give times in nanoseconds as integers, which equal no date or duration."""
    if values.dtype.kind not in "Mm" or np.datetime_data(values.dtype)[0] != "ns":
        return list(values.tolist())
    coarse = values.astype(f"{values.dtype.kind}8[us]")
    return list(np.where(coarse == values, coarse.astype(object), values.astype(object)))


def _as_array(X: Any) -> Array:
    # NumPy would turn the numbers of a list into text if they stood beside any.
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.dtype == object and array.ndim == 1 and array.size and np.ndim(array[0]) == 1:
        # A column of lists.
        array = np.array(array.tolist(), dtype=object)
    if array.shape == (0,):
        return array.reshape(0, 0)
    if array.ndim != 2 or array.shape[1] == 0:
        as_matrix(np.empty(array.shape), "X")
    return array


def _column(name: Hashable, column: Any) -> Column:
    dtype = getattr(column, "dtype", getattr(column, "type", ""))  # Arrow says "type".
    # Printing a NumPy dtype is slow, and a wide table has many.
    declared = "numpy" if isinstance(dtype, np.dtype) else str(dtype).lower()
    values = np.asarray(decoded(column), dtype=None if declared else object)
    if values.ndim != 1:
        raise ValueError(f"column {name!r} of X must hold one value for each row")
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers or categories")
    types = {type(v) for v in values if not is_missing(v)} if values.dtype == object else set()
    if declared.startswith(("categor", "enum", "dictionary")) or values.dtype.kind in "SUTMm":
        return Column(name, values, "category")
    if any(issubclass(each, str | bytes | date | Enum | tuple) for each in types):
        return Column(name, values, "category")
    is_flag = values.dtype == bool or (types and types <= {bool, np.bool_})
    return Column(name, values, "flag" if is_flag else "number")
