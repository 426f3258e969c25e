"""Numbers the usual blocking keys, integers and text, without making a Python object of any."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._native import Strings, number_integers, number_strings
from .containers import column_names, eager, is_column, is_frame
from .frames import frame_columns, read_cells
from .keys import BlockNumbers
from .strings import arrow_strings

Blocks = NDArray[np.int64]


class Keyed(NamedTuple):
    """The keys of one side, if it has any, and which of its rows have a string to match."""

    keys: Any
    name: str
    is_present: NDArray[np.bool_]


def number_blocks(*sides: Keyed) -> list[Blocks]:
    """The block of each row of each side, or -1 if its string or any part of its key is missing."""
    lengths = [len(side.is_present) for side in sides]
    if (blocks := _of_tables([side.keys for side in sides], lengths)) is None:
        numbers = BlockNumbers()
        return [numbers.of(*side) for side in sides]
    parts = zip(sides, np.split(blocks, np.cumsum(lengths)[:-1]), strict=True)
    return [np.where(side.is_present, own, -1) for side, own in parts]


def _of_tables(tables: Sequence[Any], lengths: list[int]) -> Blocks | None:
    """The blocks of all sides end to end, or None for anything unusual, errors included."""
    if not all(map(is_frame, tables)):
        return _of_columns(tables, lengths)
    names = [column_names(table) or [] for table in tables]
    if any(len(own) != len(set(own)) or set(own) != set(names[0]) for own in names):
        return None
    columns, blocks = [frame_columns(table) for table in tables], None
    for name in names[0]:
        if (own := _of_columns([table[name] for table in columns], lengths)) is None:
            return None
        if blocks is not None:
            pairs = number_integers(blocks * (own.max(initial=0) + 1) + own)
            own = np.where((blocks < 0) | (own < 0), -1, pairs)
        blocks = own
    return blocks


def _of_columns(given: Sequence[Any], lengths: list[int]) -> Blocks | None:
    columns = list(map(_plain, given))
    if [None if column is None else len(column) for column in columns] != list(lengths):
        return None
    if all(isinstance(column, np.ndarray) for column in columns):
        return number_integers(np.concatenate(columns, dtype=np.int64))
    if all(isinstance(column, Strings) and not column.are_bytes for column in columns):
        return number_strings(columns)
    return None


def _plain(column: Any) -> Any:
    """A column as an array of integers or as `Strings`, if it is plainly one or the other."""
    if is_column(column):
        if (text := arrow_strings(eager(column, "keys"))) is not None:
            return Strings(text, "keys", {}, False, None)
        column = read_cells(column).values
    if type(column) is np.ndarray and column.ndim == 1:
        if np.can_cast(column.dtype, np.int64) and column.dtype.kind in "iu":
            return column
        column = column.tolist() if column.dtype.kind in "OU" else None
    if type(column) is list and set(map(type, column)) <= {str, type(None)}:
        return Strings(column, "keys", {}, False, None)
    return None
