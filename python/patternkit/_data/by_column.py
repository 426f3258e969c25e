"""Long tables of numbers as they are stored, for calls that need not turn them whole into rows."""

from typing import Any

import numpy as np

from .containers import origin, shape_of
from .errors import in_column
from .floats import Floats, to_floats
from .frames import read_cells, split_columns

#: Shorter columns take longer to hand over one by one than to copy.
_MIN_ROWS = 256


def is_long_and_by_column(X: Any) -> bool:
    """Whether `X` is a frame in memory, or an array in Fortran order, of many rows."""
    if type(X) is np.ndarray:
        is_long = X.ndim == 2 and len(X) >= _MIN_ROWS
        return is_long and X.shape[1] > 1 and X.strides[0] == X.itemsize
    return _is_frame_in_memory(X) and shape_of(X)[0] >= _MIN_ROWS


def as_float_table(X: Any, name: str) -> Floats | list[Floats] | None:
    """A C-ordered matrix or else columns of one dtype, unchecked. None for any other storage."""
    if origin(X) == ("pandas", "frame", "DataFrame") and _is_one_array(X):
        X = X.to_numpy()
    if _is_frame_in_memory(X):
        columns = [
            to_floats(read_cells(column).values, name, in_column(label))
            for label, column in split_columns(X, name)
        ]
        dtype = np.float32 if all(each.dtype == np.float32 for each in columns) else np.float64
        return [np.asarray(column, dtype) for column in columns] or None
    if type(X) is not np.ndarray or X.ndim != 2 or not X.size or not X.flags.aligned:
        return None
    if X.dtype not in (np.float32, np.float64):
        return None
    if X.flags.c_contiguous:
        return X
    return list(X.T) if X.strides[0] == X.itemsize else None


def _is_frame_in_memory(X: Any) -> bool:
    library, form, base = origin(X)
    is_known = library in ("pandas", "polars", "pyarrow")
    return is_known and form == "frame" and base in ("DataFrame", "Table", "RecordBatch")


def _is_one_array(frame: Any) -> bool:
    """Whether pandas holds all the columns in one array of floats, and so need not copy them."""
    head = frame.iloc[:1]
    row = head.to_numpy()
    return row.dtype.kind == "f" and np.may_share_memory(row, head.to_numpy())
