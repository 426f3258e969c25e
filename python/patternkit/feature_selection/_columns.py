"""Tables that keep their own column types, and the arguments that count or name columns."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from .._data import as_floats, as_integer, as_matrix, column_names
from .._learning.arrays import Array


def is_frame(X: Any) -> bool:
    return hasattr(X, "shape") and hasattr(X, "columns")


def as_table(X: Any) -> Any:
    """A dataframe as it is, and anything else as a 2-D array."""
    if is_frame(X):
        return X
    if hasattr(X, "toarray") or isinstance(X, np.ma.MaskedArray):
        X = as_floats(X, "X")
    array = np.asarray(X)
    if isinstance(X, list | tuple) and array.dtype.kind in "SU":
        # NumPy turns the numbers of a list into text if they stand beside any.
        array = np.asarray(X, dtype=object)
    if array.ndim != 2 or array.shape[1] == 0:
        return as_matrix(X, "X")
    return array


def take(table: Any, positions: Any, axis: int) -> Any:
    if isinstance(table, np.ndarray):
        return table.take(positions, axis)
    return _safe_indexing(table, np.asarray(positions), axis=axis)


def as_numbers(table: Any) -> Array:
    """A table as finite floats. The error for a dataframe names the column that is not numbers."""
    try:
        return as_matrix(table, "X")
    except TypeError:
        for place, name in enumerate(column_names(table) or ()):
            try:
                as_floats(take(table, [place], 1), "X")
            except TypeError:
                raise TypeError(
                    f"column {name!r} of X does not hold numbers; encode it, or list it in excluded"
                ) from None
        raise


def as_positions(features: Any, name: str, table: Any) -> list[int]:
    """The sorted positions of features that are given by position, by name or as a mask."""
    if features is None:
        return []
    is_one = isinstance(features, str) or not isinstance(features, Iterable)
    keys, count = [features] if is_one else list(features), table.shape[1]
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        if len(keys) != count:
            raise ValueError(f"{name} is a mask of {len(keys)} values, but X has {count} features")
        return np.flatnonzero(keys).tolist()
    places = {label: place for place, label in enumerate(column_names(table) or ())}

    def position(key: Any) -> int:
        if isinstance(key, Integral) and 0 <= int(key) < count:
            return int(key)
        if isinstance(key, str) and key in places:
            return places[key]
        raise ValueError(
            f"{name} holds {key!r}, which is neither the name of a column of X nor a position "
            f"from 0 to {count - 1}"
        )

    return sorted(set(map(position, keys)))


def as_sizes(wanted: Any, forced: int, available: int) -> tuple[int, int]:
    """The least and the greatest size of subset."""
    name = "n_features_to_select"
    if wanted is None:
        wanted = max(available // 2, forced, 1)
    if isinstance(wanted, range) and wanted.step == 1:
        wanted = wanted.start, wanted.stop - 1
    ends = wanted if isinstance(wanted, Sequence) and not isinstance(wanted, str) else [wanted] * 2
    if len(ends) != 2 or isinstance(ends, range):
        raise ValueError(f"{name} must be one size or a pair (least, most), not {wanted!r}")
    least, most = (as_integer(end, name, 1) for end in ends)
    if least > most:
        raise ValueError(f"{name} must have its least size first, not {wanted!r}")
    if most > available:
        raise ValueError(f"{name} is {wanted}, but X has {available} feature(s) to choose from")
    if most < forced:
        raise ValueError(f"{name} is {wanted}, but must count the {forced} forced features")
    return max(least, forced), most
