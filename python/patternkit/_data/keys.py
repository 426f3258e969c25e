"""Blocking keys, as numbers: rows are compared only if their numbers are equal."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .collections import as_items
from .columns import Column, read_column
from .containers import is_column, named_levels, names_in_rows, shape_of
from .frames import read_cells
from .tables import named_columns
from .values import comparable, is_missing, type_of

#: The types of a key's parts.
Types: TypeAlias = tuple[str, ...]
#: The distinct keys, the position among them of each row's key or -1, and the types that occur.
Factors: TypeAlias = tuple[list[tuple[Any, ...]], NDArray[Any], set[Types]]


class BlockNumbers:
    """Numbers the keys of one side, or of two alike."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._types: set[Types] = set()
        self._names: list[Any] | None = None

    def of(self, keys: Any, name: str, strings: Any) -> NDArray[np.int64]:
        """The block of each row, or -1 if its string or any part of its key is missing.

        `strings` is a list with None for each missing string, or a mask of the present ones.
        """
        if not isinstance(strings, np.ndarray):
            strings = np.array([string is not None for string in strings], bool)
        if keys is None:
            return np.where(strings, 0, -1)
        distinct, codes, types = self._factorize(keys, name)
        if len(codes) != len(strings):
            raise ValueError(f"there are {len(strings)} strings, but {name} has {len(codes)} keys")
        if types and self._types and types.isdisjoint(self._types):
            own, other = (", ".join(min(each)) for each in (types, self._types))
            raise TypeError(
                f"{name} can never equal the other side's keys: it holds ({own}), but they hold "
                f"({other}); they differ in their number of columns, or only one of them is text "
                "or a time. Give both the same types"
            )
        self._types = types
        blocks = [self._numbers.setdefault(key, len(self._numbers)) for key in distinct]
        return np.where(strings, np.array([*blocks, -1], np.int64)[codes], -1)

    def _factorize(self, keys: Any, name: str) -> Factors:
        if isinstance(keys, str):
            raise TypeError(f"{name} must hold a key for each row, such as frame[{keys!r}]")
        keys = named_levels(keys)
        is_array = isinstance(keys, np.ndarray)
        if is_array and keys.ndim == 2 and keys.shape[1]:
            return _of_columns(dict(enumerate(keys.T)), name)
        if is_array or is_column(keys):
            values = keys if is_array else read_cells(keys).values
            if values.dtype.kind not in "OV" and len(shape_of(keys)) == 1:
                return _of_columns({name: keys}, name)
            keys = values
        if (columns := named_columns(keys, name)) is None:
            keys = as_items(keys, name)
            is_tuples = bool(keys) and isinstance(keys[0], tuple)
            columns = named_columns(keys, name, names_in_rows(keys) if is_tuples else None)
        if columns is None:
            return _of_rows(keys, name)
        return _of_columns({label: columns[label] for label in self._order(columns, name)}, name)

    def _order(self, columns: Mapping[Any, Any], name: str) -> list[Any]:
        """Columns pair up by name if both sides have the same names, and else by position."""
        labels, earlier = list(columns), self._names
        if earlier is None:
            self._names = labels
        elif set(labels) == set(earlier):
            return earlier
        elif len(labels) == len(earlier) and any(
            label in earlier and label != other
            for label, other in zip(labels, earlier, strict=True)
        ):
            raise ValueError(
                f"{name} has columns {labels}, but the other side's keys have {earlier}; give "
                "them the same names, or put them in the same order"
            )
        return labels


def _of_columns(given: Mapping[Any, Any], name: str) -> Factors:
    columns = [read_column(values, label, name) for label, values in given.items()]
    if len({len(column.values) for column in columns}) != 1:
        raise ValueError(f"{name} must have one column or more, all of one length")
    factors = [column.factorize() for column in columns]
    is_present = np.all([codes >= 0 for _, codes in factors], axis=0)
    combined = np.zeros(is_present.sum(), np.int64)
    for distinct, codes in factors:
        combined = combined * len(distinct) + codes[is_present]
        _, firsts, combined = np.unique(combined, return_index=True, return_inverse=True)
    rows = np.flatnonzero(is_present)[firsts]
    parts = []
    for distinct, codes in factors:
        parts.append(map(list(map(comparable, distinct)).__getitem__, codes[rows].tolist()))
    keys = list(zip(*parts, strict=True))
    positions = np.full(len(is_present), -1)
    positions[is_present] = combined
    return keys, positions, _types_of_columns(columns, keys)


def _types_of_columns(columns: list[Column], keys: list[tuple[Any, ...]]) -> set[Types]:
    declared = tuple(column.type for column in columns)
    if "object" in declared or not keys:
        return {tuple(map(type_of, key)) for key in keys}
    return {declared}


def _of_rows(items: list[Any], name: str) -> Factors:
    """Keys that are single values or sequences, which may differ in length."""
    if not any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, items))):
        try:
            return _of_columns({name: items}, name)
        except TypeError as error:
            raise TypeError(f"the keys in {name} must be hashable: {error}") from None
    rows = [tuple(key) if isinstance(key, list | tuple | np.ndarray) else (key,) for key in items]
    try:
        present = [key for key in dict.fromkeys(rows) if not any(map(is_missing, key))]
    except TypeError as error:
        raise TypeError(f"the keys in {name} must be hashable: {error}") from None
    places = {key: place for place, key in enumerate(present)}
    positions = np.array([places.get(key, -1) for key in rows], np.intp)
    types: set[Types] = {tuple(map(type_of, key)) for key in present}
    return [tuple(map(comparable, key)) for key in present], positions, types
