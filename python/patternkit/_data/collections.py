"""Collections whose items are not rows of numbers, and telling one item from many."""

from collections.abc import Iterable, Mapping, MappingView, Sequence, Set
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .containers import is_column, is_frame, origin, shape_of
from .frames import column_items, objects, read_cells, split_columns


def as_items(collection: Any, name: str) -> list[Any]:
    """The items of a list, array, column or other ordered iterable. A table gives its rows."""
    if type(collection) is list:
        return collection
    if is_column(collection):
        return column_items(collection)
    if is_frame(collection):
        columns = [column_items(column) for _, column in split_columns(collection, name)]
        return list(map(list, zip(*columns, strict=True)))
    found = type(collection).__name__
    if isinstance(collection, str | bytes | bytearray):
        raise TypeError(f"{name} must be a collection, not one {found}; write [{name}]")
    if isinstance(collection, Set | Mapping) and not isinstance(collection, MappingView | Sequence):
        raise TypeError(f"{name} is a {found}, which has no row numbers; pass a list")
    is_indexed = hasattr(collection, "__len__") and hasattr(collection, "__getitem__")
    if not (isinstance(collection, Iterable) or is_indexed) or getattr(collection, "ndim", 1) == 0:
        raise TypeError(f"{name} must be a collection, not {found}")
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(collection, method):
            return list(getattr(collection, method)())
    return list(collection)


def as_objects(X: Any, name: str) -> NDArray[Any]:
    """An array whose first axis counts the patterns. A table's cells keep their own types."""
    if not is_frame(X):
        return np.asarray(X) if len(shape_of(X)) > 1 else objects(as_items(X, name))
    columns = [column for _, column in split_columns(X, name)]
    arrays = [read_cells(column).values for column in columns]
    kinds = {array.dtype.kind for array in arrays}
    if len(kinds) != 1 or not kinds <= set("biufO"):
        arrays = [objects(column_items(column)) for column in columns]
    return np.column_stack(arrays) if arrays else np.empty((len(X), 0))


def is_one_item(X: Any) -> bool:
    """Whether `X` is one string, or one flat sequence of numbers."""
    if isinstance(X, str | bytes | bytearray):
        return True
    if isinstance(X, np.ndarray) and (X.ndim != 1 or X.dtype.kind not in "biufO"):
        return False
    form = origin(X).form
    if form == "scalar":
        return is_one_item(X.as_py())
    if form == "frame" or len(shape_of(X)) > 1:
        return False
    if not hasattr(X, "__getitem__") or not isinstance(X, Iterable):
        return False
    first = next(iter(X), None)
    if origin(first).form == "scalar":
        first = first.as_py()  # type: ignore[union-attr]
    return isinstance(first, Number | np.bool_)
