"""Blocking keys, as numbers: rows are compared only if their numbers are equal."""

import datetime
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import as_items, column_names, is_missing


class BlockNumbers:
    """Numbers the keys of one column or of two alike."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        #: Which parts of the last column's keys are text.
        self._shapes: set[tuple[bool, ...]] = set()

    def of(self, keys: Any, name: str, strings: list[Any]) -> NDArray[np.int64]:
        """The block of each row, or -1 if its string or any part of its key is missing."""
        if keys is None:
            return np.array([-(string is None) for string in strings], np.int64)
        rows = _rows(keys, name)
        if len(rows) != len(strings):
            raise ValueError(f"there are {len(strings)} strings, but {name} has {len(rows)} keys")
        try:
            blocks = dict.fromkeys(rows, -1)
        except TypeError as error:
            raise TypeError(f"the keys in {name} must be hashable: {error}") from None
        present = [key for key in blocks if not any(map(is_missing, key))]
        for key in present:
            blocks[key] = self._numbers.setdefault(tuple(map(_comparable, key)), len(self._numbers))
        shapes = {tuple(isinstance(part, str) for part in key) for key in present}
        if shapes and self._shapes and shapes.isdisjoint(self._shapes):
            raise TypeError(
                f"{name} can never equal the other side's keys: only one of them is text, or they "
                "have different numbers of columns"
            )
        self._shapes = shapes
        pairs = zip(rows, strings, strict=True)
        return np.array([-1 if string is None else blocks[key] for key, string in pairs], np.int64)


def _rows(keys: Any, name: str) -> list[tuple[Any, ...]]:
    if isinstance(keys, str):
        raise TypeError(f"{name} must hold a key for each row, such as frame[{keys!r}]")
    if (columns := column_names(keys)) is not None:
        # A table is read by columns, each in its own type.
        return list(zip(*(_values(keys[column], name) for column in columns), strict=True))
    return list(map(_parts, _values(keys, name)))


def _values(column: Any, name: str) -> list[Any]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        # As a list, nanoseconds would become bare integers.
        coarse = column.astype(f"{column.dtype.kind}8[us]")
        if not np.array_equal(coarse, column, equal_nan=True):
            raise ValueError(f"{name} has times finer than a microsecond; round them")
        column = coarse
    return as_items(column, name)


def _parts(key: Any) -> tuple[Any, ...]:
    if isinstance(key, Mapping):
        return tuple(key.values())
    return tuple(key) if isinstance(key, list | tuple | np.ndarray) else (key,)


def _comparable(part: Any) -> Any:
    """A date equals its own midnight, whichever library it came from."""
    if type(part) is datetime.date:
        return datetime.datetime.combine(part, datetime.time())
    return part
