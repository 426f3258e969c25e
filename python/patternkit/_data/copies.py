"""Finds the patterns of a sample that are copies of each other, in any container."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .collections import as_items
from .containers import is_frame, is_mapping, is_masked, is_sparse, shape_of
from .frames import split_columns
from .labels import as_label_array
from .rows import count_rows

_BLOCK_VALUES = 1 << 15


def number_copies(X: Any) -> NDArray[np.intp] | None:
    """A number for each row that only its copies share, or None if no row has a copy."""
    count = count_rows(X)
    numbers = np.zeros(count, np.intp)
    for keys in _keys(X):
        ordered = np.sort(keys)
        if (ordered[1:] != ordered[:-1]).all():
            return None
        codes = np.unique(keys, return_inverse=True)[1]
        distinct, numbers = np.unique(numbers * np.int64(count) + codes, return_inverse=True)
        if len(distinct) == count:
            return None
    return numbers


def _keys(X: Any) -> Iterable[NDArray[Any]]:
    """Arrays in all of which copies agree. They are made lazily, as the first often settles it."""
    if is_sparse(X):
        rows = X.tocsr()
        terms = _mixed(_bits(rows.data)) * _mixed(rows.indices.astype(np.uint64) + np.uint64(1))
        yield np.diff(np.append(np.uint64(0), terms.cumsum())[rows.indptr])
    elif is_frame(X) or is_mapping(X):
        for _, column in X.items() if is_mapping(X) else split_columns(X, "X"):
            yield from _keys(column if is_mapping(X) else as_label_array(column, "X"))
    elif isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and X.size and not is_masked(X):
        rows = np.asarray(X).reshape(len(X), -1)
        yield _bits(rows[:, 0])
        factors = _mixed(np.arange(1, rows.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
        parts = np.array_split(rows, min(rows.size // _BLOCK_VALUES + 1, len(rows)))
        yield np.concatenate([_mixed(_bits(part)) @ factors for part in parts])
    else:
        known: dict[Hashable, int] = {}
        yield np.array([known.setdefault(_key(item), len(known)) for item in as_items(X, "X")])


def _bits(values: NDArray[Any]) -> NDArray[np.uint64]:
    """Adding zero turns -0 into 0."""
    is_float = values.dtype.kind == "f"
    return (
        np.add(values, 0.0, dtype=float).view(np.uint64) if is_float else values.astype(np.uint64)
    )


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Spreads high bits downwards, so that sums of them do not collide. Zero stays zero."""
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ bits >> np.uint64(29)


def _key(item: Any) -> Hashable:
    if isinstance(item, str | bytes | int | None):
        return item
    if isinstance(item, float):
        return item if item == item else None
    if is_mapping(item):
        return frozenset((name, _key(value)) for name, value in item.items())
    if isinstance(item, list | tuple):
        return tuple(map(_key, item))
    if shape_of(item):
        array = np.asarray(item)
        return _key(array.tolist()) if array.dtype == object else (array.shape, array.tobytes())
    return item if isinstance(item, Hashable) else object()
