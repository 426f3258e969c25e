"""Tables that a kernel can read where they lie. It must itself notice what is not finite."""

from typing import Any, TypeGuard

import numpy as np

from .containers import origin
from .floats import Floats
from .frames import read_cells, split_columns
from .numbers import side_by_side

# Shorter columns are copied into rows in no time.
_LEAST_ROWS = 4096
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


class Columns:
    """Contiguous columns of one float dtype. Indexing copies some rows out, as a matrix."""

    def __init__(self, arrays: list[Floats]) -> None:
        self.arrays, self.shape, self.dtype = arrays, (len(arrays[0]), len(arrays)), arrays[0].dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> Floats:
        parts = [array[rows] for array in self.arrays]
        return side_by_side(parts, len(parts[0]), self.dtype, None)


def is_float_matrix(X: Any) -> TypeGuard[Floats]:
    """Whether `as_matrix` would return `X` itself if it is finite, and `X` is not empty."""
    return _is_plain(X) and X.ndim == 2 and X.size > 0


def in_place(X: Any) -> Floats | Columns | None:
    """A matrix or a long dataframe of floats, neither copied nor checked; else None."""
    if is_float_matrix(X):
        return X
    found = origin(X)
    is_frame = found.form == "frame" and type(X).__name__ in ("DataFrame", "Table")
    if not (is_frame and found.library in ("pandas", "polars", "pyarrow")) or len(X) < _LEAST_ROWS:
        return None
    columns = [column for _, column in split_columns(X, "X")]
    types = {str(each.type if found.library == "pyarrow" else each.dtype) for each in columns}
    if len(types) != 1 or types.pop().lower() not in ("float64", "float32", "double", "float"):
        return None
    arrays = [read_cells(column).values for column in columns]
    return Columns(arrays) if all(map(_is_plain, arrays)) else None


def _is_plain(array: Any) -> bool:
    is_float = type(array) is np.ndarray and array.dtype in _FLOATS
    return bool(is_float and array.flags.c_contiguous and array.flags.aligned)
