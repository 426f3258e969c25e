"""Some rows or columns of any container, in a container of the same kind and types."""

import sys
from collections.abc import Iterator, Set
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .collections import as_items
from .containers import (
    column_names,
    eager,
    is_mapping,
    is_masked,
    is_sparse,
    origin,
    shape_of,
)
from .frames import wrapped
from .numbers import as_floats


def as_indexable(X: Any, name: str = "X") -> Any:
    """A container from which rows can be taken, again and again."""
    if is_sparse(X):
        return X.tocsr()
    if is_mapping(X):
        return {label: as_indexable(column, name) for label, column in X.items()}
    # Dask is left lazy, for `count_rows` to refuse.
    if origin(X).library not in (None, "dask"):
        return eager(X, name)
    return as_items(X, name) if isinstance(X, Iterator | Set) or not shape_of(X) else X


def count_rows(X: Any, name: str = "X") -> int:
    if is_mapping(X):
        lengths = sorted({len(column) for column in X.values()})
        if len(lengths) != 1:
            raise ValueError(f"the columns of {name} must have one length, not {lengths}")
        return lengths[0]
    count = shape[0] if (shape := shape_of(X)) else len(X)
    if not isinstance(count, Integral):
        raise TypeError(
            f"{name} is lazy, and does not know its number of rows; pass {name}.compute()"
        )
    return int(count)


def count_columns(X: Any) -> int | None:
    """The width of a table in any container, or None if `X` is no table."""
    if is_mapping(X):
        return len(X)
    if (names := column_names(X)) is not None:
        return len(names)
    shape = shape_of(X) or np.array(X, object).shape
    return int(shape[1]) if len(shape) == 2 else None


def has_rows(value: Any, count: int) -> bool:
    """Whether an argument holds a value for each of `count` rows."""
    is_array = isinstance(value, list | tuple) or bool(shape_of(value))
    return is_array and count_rows(value) == count


def take_rows(X: Any, positions: ArrayLike) -> Any:
    rows = np.asarray(positions)
    rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    if is_mapping(X):
        return {label: take_rows(column, rows) for label, column in X.items()}
    library = origin(X).library
    if library is None:
        return (X.tocsr() if is_sparse(X) else X)[rows]
    if library == "pandas":
        return X.take(rows)
    return wrapped(without_views(eager(X, "X")))[rows].to_native()


def slice_rows(X: Any, start: int, stop: int) -> Any:
    if is_mapping(X):
        return {label: slice_rows(column, start, stop) for label, column in X.items()}
    X = eager(X, "X")
    return (X.iloc if origin(X).library == "pandas" else X)[start:stop]


def take_columns(X: Any, positions: ArrayLike) -> Any:
    """Some columns of a dataframe, an array, a sparse matrix, a dict or a list of rows."""
    columns = np.asarray(positions)
    columns = np.flatnonzero(columns) if columns.dtype == bool else columns.astype(np.intp)
    if is_mapping(X):
        items = list(X.items())
        return dict(items[column] for column in columns.tolist())
    if isinstance(X, list | tuple):
        return [[cells[column] for column in columns.tolist()] for cells in map(list, X)]
    if isinstance(X, np.ndarray) or origin(X).library == "pandas":
        return X.take(columns, axis=1)
    if is_sparse(X):
        return X.tocsr()[:, columns]
    frame: Any = wrapped(eager(X, "X"))
    names = frame.columns
    return frame[:, [names[column] for column in columns.tolist()]].to_native()


def take_block(X: Any, rows: ArrayLike, columns: ArrayLike) -> Any:
    """Part of a matrix of distances or kernel values."""
    if is_sparse(X):
        return take_columns(take_rows(X, rows), columns)
    matrix = X if isinstance(X, np.ndarray) else as_floats(X, "X")
    return matrix[np.ix_(np.asarray(rows), np.asarray(columns))]


def concatenate_rows(*pieces: Any) -> Any:
    """Rows of one kind stay that kind, so that dtypes and column names survive."""
    pieces = tuple(eager(piece, "a part") for piece in pieces)
    first, library = pieces[0], origin(pieces[0]).library
    if len({tuple(names) for names in map(column_names, pieces) if names}) > 1:
        raise ValueError("the parts of a table differ in their columns, or in the order of those")
    if all(map(is_sparse, pieces)):
        return sys.modules["scipy.sparse"].vstack(pieces, format="csr")
    # Across dtypes, a library would make text of numbers, round integers or refuse.
    if len({(type(piece), _types(piece)) for piece in pieces}) == 1:
        if isinstance(first, np.ndarray):
            return (np.ma if is_masked(first) else np).concatenate(pieces)
        if library in ("pandas", "polars"):
            return sys.modules[library].concat(list(pieces))
        if library == "pyarrow" and column_names(first) is not None:
            return sys.modules[library].concat_tables(pieces)
    return list(chain.from_iterable(as_items(piece, "a part") for piece in pieces))


def _types(piece: Any) -> Any:
    if isinstance(piece, np.ndarray):
        return piece.dtype.kind, piece.shape[1:]
    library, form, _ = origin(piece)
    if library == "pyarrow" and form == "frame":
        return str(piece.schema.types)
    if library == "polars":
        return str(piece.dtypes if form == "frame" else piece.dtype)
    return None


def without_views(X: Any) -> Any:
    """Arrow cannot take rows of a column of string views, which polars and DuckDB may export."""
    if origin(X).library != "pyarrow":
        return X
    arrow = sys.modules["pyarrow"]
    if origin(X).form == "frame":
        if not any("_view" in str(kind) for kind in X.schema.types):
            return X
        return arrow.Table.from_arrays(list(map(without_views, X.columns)), names=X.column_names)
    is_coded = arrow.types.is_dictionary(X.type)
    plain = {"string_view": arrow.large_string(), "binary_view": arrow.large_binary()}
    if (kind := plain.get(str(X.type.value_type if is_coded else X.type))) is None:
        return X
    return X.cast(arrow.dictionary(X.type.index_type, kind) if is_coded else kind)
