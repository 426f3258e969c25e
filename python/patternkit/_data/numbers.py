"""Numbers in any container, as arrays and matrices."""

import sys
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import first_non_finite, interleave_columns
from .alignment import require_same_column_order
from .containers import column_names, eager, is_masked, is_sparse, labels_of_row, origin
from .errors import ROW, RowValueError, in_column
from .floats import Floats, require_exact_integers, to_floats
from .frames import LARGEST_EXACT_INTEGER, read_cells, read_nested, split_columns
from .pages import empty_matrix

_LONG_COLUMN = 1024
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def as_floats(values: Any, name: str, *, copy: bool = False, n_jobs: int | None = 1) -> Floats:
    """An aligned, C-ordered array of float32 if that holds the dtype exactly, else of float64.

    Missing values become NaN. An array that is already in that form is not copied unless asked.
    """
    if not copy and _is_ready(values):
        ready: Floats = values
        return ready
    if origin(values).form == "frame":
        return _frame_as_floats(eager(values, name), name, copy, n_jobs)
    array = values if type(values) is np.ndarray else _to_array(values, name)
    if array.dtype == object and array.ndim == 1 and any(map(np.ndim, _one_of_each_type(array))):
        return as_floats(_with_gaps_as_rows(array.tolist()), name)
    if _is_large_transpose(array):
        return side_by_side(list(array.T), len(array), array.dtype, n_jobs)
    return to_floats(array, name, copy=copy)


def as_array(values: Any, name: str) -> NDArray[Any]:
    """Numbers in their own dtype if they share one and have no gaps, and else as floats."""
    if origin(values).form == "frame":
        values = eager(values, name)
        columns = [read_cells(column).values for _, column in split_columns(values, name)]
        is_uniform = len({column.dtype for column in columns}) == 1
        array = np.column_stack(columns) if is_uniform else np.array(None)
    else:
        array = values = _to_array(values, name)
    return array if array.dtype.kind in "biuf" else as_floats(values, name)


def as_matrix(values: Any, name: str, *, copy: bool = False, n_jobs: int | None = 1) -> Floats:
    """Finite vectors, one in each row. An empty list has shape (0, 0)."""
    matrix: Floats = (
        values if _is_ready(values) else as_floats(values, name, copy=copy, n_jobs=n_jobs)
    )
    if matrix.shape == (0,):
        return matrix.reshape(0, 0)
    require_matrix_shape(matrix.shape, name)
    # Copying while checking reads the data once, and on every thread.
    own = np.empty_like(matrix) if copy and matrix is values else None
    if position := first_non_finite(matrix, own, n_jobs):
        row, column = position
        names = column_names(values)
        raise non_finite_error(matrix[position], name, row, names[column] if names else column)
    return matrix if own is None else own


def require_matrix_shape(shape: tuple[int, ...], name: str) -> None:
    # Some of the wording is what scikit-learn's estimator checks look for.
    if len(shape) != 2:
        hint = ". Reshape your data to (1, -1) for one vector, or (-1, 1) for one feature"
        raise ValueError(
            f"{name} must be 2-D, with one vector in each row, but has shape {shape}"
            + (hint if len(shape) == 1 else "")
        )
    if shape[1] == 0 and shape[0]:
        raise ValueError(
            f"{name} has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )


def non_finite_error(value: Any, name: str, row: Any, column: Any) -> RowValueError:
    place = f"at row {ROW}, column {column!r}"
    return RowValueError(f"{name} has {fault_of(value)} {place}; drop or replace it", name, row)


def fault_of(value: Any) -> str:
    return "NaN or a missing value" if np.isnan(value) else "an infinite value"


def side_by_side(
    columns: Sequence[Floats], rows: int, dtype: Any, n_jobs: int | None = 1
) -> Floats:
    """Columns of floats as a C-ordered matrix."""
    matrix = empty_matrix((rows, len(columns)), dtype)
    interleave_columns([np.ascontiguousarray(each, dtype) for each in columns], matrix, n_jobs)
    return matrix


def _is_ready(values: Any) -> bool:
    return type(values) is np.ndarray and values.dtype in _FLOATS and values.flags.carray


def _is_large_transpose(array: NDArray[Any]) -> bool:
    """Whether it holds long columns of floats, which NumPy would be slow to turn into rows."""
    is_by_column = (
        array.ndim == 2
        and array.flags.f_contiguous
        and array.flags.aligned
        and not array.flags.c_contiguous
    )
    return is_by_column and array.dtype in _FLOATS and len(array) >= _LONG_COLUMN


def _frame_as_floats(frame: Any, name: str, copy: bool, n_jobs: int | None) -> Floats:
    # pandas holds columns of one NumPy dtype as one array, and is slow to hand them out singly.
    if origin(frame).library == "pandas" and len(dtypes := set(frame.dtypes.tolist())) == 1:
        dtype = dtypes.pop()
        if isinstance(dtype, np.dtype) and dtype.kind == "f":
            return as_floats(frame.to_numpy(), name, copy=copy, n_jobs=n_jobs)
    columns = [
        to_floats(read_cells(column).values, name, in_column(label))
        for label, column in split_columns(frame, name)
    ]
    is_narrow = all(column.dtype == np.float32 for column in columns)
    return side_by_side(columns, len(frame), np.float32 if is_narrow else np.float64, n_jobs)


def _to_array(values: Any, name: str) -> NDArray[Any]:
    form = origin(values).form
    if form == "column":
        nested = read_nested(values)
        return read_cells(values).values if nested is None else nested
    if form == "scalar":
        # As a Python value, a tensor is flat.
        if hasattr(values.type, "permutation") and values.is_valid:
            arrow = sys.modules["pyarrow"]
            storage = arrow.array([values.value], values.type.storage_type)
            tensor: NDArray[Any] = _to_array(values.type.wrap_array(storage), name)[0]
            return tensor
        values = values.as_py()
    if is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.nan, as_floats(values.filled(0), name))
    if is_sparse(values) or hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse, which is not supported; pass {name}.toarray()")
    if isinstance(values, Mapping):
        raise TypeError(f"{name} must hold real numbers, but is a dict; pass a dataframe or array")
    if isinstance(values, Iterator | KeysView | ValuesView):
        values = list(values)
    is_listed = isinstance(values, list | tuple)
    examples = list(_one_of_each_type(values)) if is_listed else []
    if any(map(_declares_gaps, examples)):
        _require_one_order(values, name)
        values = [as_floats(row, name) for row in values]
    elif len(examples) > 1:
        # The fields of a named tuple belong to its type.
        _require_one_order(examples, name)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular: its rows differ in length") from error
    # Large integers beside floats have by now been rounded, so look at the originals.
    may_be_rounded = is_listed and array.dtype == np.float64 and array.size
    if may_be_rounded and np.fmax.reduce(abs(array), axis=None) >= LARGEST_EXACT_INTEGER:
        with np.errstate(invalid="ignore"):
            require_exact_integers(np.array(values, dtype=object), name)
    return array


def _require_one_order(rows: Iterable[Any], name: str) -> None:
    labelled = filter(None, map(labels_of_row, rows))
    first = next(labelled, None)
    for labels in labelled:
        require_same_column_order(labels, first, (f"a row of {name}", "another"))


def _declares_gaps(row: Any) -> bool:
    return is_masked(row) or origin(row).library is not None


def _one_of_each_type(values: Any) -> Iterable[Any]:
    return dict(zip(map(type, values), values, strict=True)).values()


def _with_gaps_as_rows(rows: list[Any]) -> list[Any]:
    """In a column of lists, a missing row becomes a row of missing values."""
    gap = np.full(np.shape(next(row for row in rows if np.ndim(row))), np.nan)
    return [gap if row is None else row for row in rows]
