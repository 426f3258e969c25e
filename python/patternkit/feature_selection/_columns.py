"""The arguments that count or name columns."""

from collections.abc import Collection, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from .._data import as_integer, as_items, as_matrix, column_names, is_column
from .._learning.arrays import Array


def as_numbers(table: Any) -> Array:
    """A table as finite floats."""
    try:
        return as_matrix(table, "X")
    except TypeError as error:
        raise TypeError(f"{error}. A column that is listed in excluded is never read") from None


def as_positions(features: Any, name: str, table: Any) -> list[int]:
    """The sorted positions of features that are given by position, by name or as a mask."""
    if features is None:
        return []
    is_one = isinstance(features, str) or not (
        isinstance(features, Iterable) or is_column(features)
    )
    keys, count = [features] if is_one else as_items(features, name), table.shape[1]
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


def all_but(count: int, excluded: Collection[int]) -> list[int]:
    return np.delete(np.arange(count), list(excluded)).tolist() if excluded else list(range(count))
