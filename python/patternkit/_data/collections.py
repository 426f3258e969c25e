"""Collections whose items are not rows of numbers, and telling one item from many."""

from collections.abc import Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np


def as_items(collection: Any, name: str) -> list[Any]:
    """The items of a list, array, column or other ordered iterable. A table gives its rows."""
    if type(collection) is list:
        return collection
    found = type(collection).__name__
    if isinstance(collection, str | bytes | bytearray):
        raise TypeError(f"{name} must be a collection, not one {found}; write [{name}]")
    if isinstance(collection, Set | Mapping):
        raise TypeError(f"{name} is a {found}, which has no row numbers; pass a list")
    if hasattr(collection, "columns"):
        collection = np.asarray(decoded(collection))
    if not isinstance(collection, Iterable) or getattr(collection, "ndim", 1) == 0:
        raise TypeError(f"{name} must be a collection, not {found}")
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(collection, method):
            return list(getattr(collection, method)())
    return list(collection)


def column_names(X: Any) -> list[Any] | None:
    """The names of a dataframe's columns, or None for anything else."""
    if not hasattr(X, "columns"):
        return None
    # The `columns` of an Arrow table are its data. In pandas, any name may be that of a column.
    return list(X.column_names if hasattr(type(X), "column_names") else X.columns)


def decoded(X: Any) -> Any:
    """An Arrow column or table without dictionaries, whose nulls NumPy would read as values."""
    if not type(X).__module__.startswith("pyarrow"):
        return X
    if hasattr(X, "columns"):
        return X.from_arrays(list(map(decoded, X.columns)), names=X.column_names)
    return X.cast(X.type.value_type) if hasattr(X.type, "index_type") else X


def is_one_item(X: Any) -> bool:
    """Whether `X` is one string, or one flat sequence of numbers."""
    if isinstance(X, str | bytes | bytearray):
        return True
    if isinstance(X, np.ndarray) and (X.ndim != 1 or X.dtype.kind not in "biufO"):
        return False
    if (
        len(getattr(X, "shape", ())) > 1
        or not hasattr(X, "__getitem__")
        or not isinstance(X, Iterable)
    ):
        return False
    return isinstance(next(iter(X), None), Number | np.bool_)


def is_missing(value: Any) -> bool:
    """None, NaN, NaT, or the NA of pandas, which is recognised without importing it."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)
