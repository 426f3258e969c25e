"""Collections of strings, and single strings that are held in a container of tokens."""

import mmap
import os
import sys
from collections.abc import Iterable, KeysView, ValuesView
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .collections import as_items, as_objects, is_one_item
from .containers import eager, is_column, is_frame, is_mapping, origin, shape_of
from .frames import column_items, split_columns
from .parts import may_be_made_text, unless_made_text
from .values import is_missing


def string_items(X: Any, name: str) -> list[Any]:
    """The strings of a collection as Python objects, which are not yet checked."""
    return as_items(_without_table(X, name), name)


def string_column(X: Any, name: str) -> Any:
    """A collection as a column or a list, which can be read again and have rows taken from it."""
    X = _without_table(X, name)
    return eager(X, name) if is_column(X) else as_items(X, name)


def string_source(X: Any, name: str) -> Any:
    """A collection in the form that `_native.Strings` reads fastest."""
    if type(X) is list:
        return X
    X = _without_table(X, name)
    column = arrow_strings(eager(X, name)) if is_column(X) else None
    return as_items(X, name) if column is None else column


def is_one_string(X: Any, *, among_text: bool = False) -> bool:
    """Whether a query is one string or sequence of tokens, rather than a collection.

    `among_text`, no number can match, so an array of them is a column too.
    """
    if isinstance(X, str | bytes | bytearray):
        return True
    form = origin(X).form
    # A column of numbers is far more often postcodes that lost their type than one sequence.
    if form != "other":
        return form == "scalar"
    if among_text and isinstance(X, np.ndarray) and X.dtype.kind in "iuf":
        return False
    # Anything else that cannot be iterated is missing, or gets its own error.
    if not isinstance(X, Iterable):
        return not hasattr(X, "__len__")
    # A list may open with NaN for a missing string.
    return is_one_item(X) and not is_missing(next(iter(X)))


def plain_string(item: Any) -> Any:
    """One string or sequence of tokens, out of its container. Native code calls this."""
    if origin(item).form == "scalar":
        return item.as_py()
    if is_column(item):
        return column_items(item)
    if isinstance(item, list | tuple) and item and origin(item[0]).form == "scalar":
        return list(map(plain_string, item))
    if is_frame(item):
        raise TypeError("a dataframe is not one sequence of tokens; pass one of its columns")
    return list(item) if isinstance(item, KeysView | ValuesView) else item


def is_spelt_by_bytes(value: Any) -> bool:
    """Whether `bytes(value)` gives its letters, as it does for Biopython's `Seq`."""
    return hasattr(type(value), "__bytes__") and not isinstance(value, os.PathLike)


def named_strings(strings: Any) -> tuple[list[str], list[Any]] | None:
    """The keys of a dict, as names, and its values. Anything else gives None."""
    if not is_mapping(strings):
        return None
    return [str(name) for name in strings], list(strings.values())


def is_bytes(text: Any) -> bool:
    """Whether one text is bytes, in any buffer."""
    if isinstance(text, np.ndarray):
        return text.ndim == 1 and text.dtype in (np.dtype(np.uint8), np.dtype("S1"))
    if isinstance(text, memoryview):
        return text.ndim == text.itemsize == 1
    return isinstance(text, bytes | bytearray | mmap.mmap)


def as_byte_array(text: Any) -> NDArray[np.uint8]:
    return np.ascontiguousarray(memoryview(text)).view(np.uint8)


def arrow_strings(column: Any) -> Any:
    """What hands over the Arrow buffers of a column of text or bytes, or None if it has none."""
    library = origin(column).library
    if library == "polars":
        # Before 1.34, polars exports categories as their codes alone.
        if type(column.dtype).__name__ in ("Categorical", "Enum"):
            column = column.cast(str)
        is_strings = type(column.dtype).__name__ in ("String", "Binary")
    elif library == "pyarrow":
        kind = column.type.value_type if hasattr(column.type, "index_type") else column.type
        is_strings = str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")
    elif library == "pandas":
        values = column.array
        is_coded = column.dtype.name == "category"
        if getattr((values.categories if is_coded else values).dtype, "storage", "") != "pyarrow":
            return None
        return arrow_strings(eager(sys.modules["pyarrow"].array(values), "a column"))
    else:
        return None
    return column if is_strings and hasattr(column, "__arrow_c_stream__") else None


def arrow_string_columns(first: Any, second: Any) -> tuple[Any, Any] | None:
    """`arrow_strings` of two collections, if both are such columns."""
    if not (is_column(first) and is_column(second)):
        return None
    a, b = arrow_strings(eager(first, "a column")), arrow_strings(eager(second, "a column"))
    return None if a is None or b is None else (a, b)


def _without_table(X: Any, name: str) -> Any:
    """One column of text holds strings. The rows of any other array are sequences of tokens."""
    if may_be_made_text(X):
        X = unless_made_text(X.compute(), name)
    if is_frame(X):
        columns = split_columns(X, name)
        if len(columns) == 1:
            return columns[0][1]
        array = as_objects(X, name)
        if any(isinstance(cell, str | bytes) for cell in array.flat):
            raise ValueError(
                f"{name} is a dataframe of {len(columns)} columns; pass the one that holds the "
                f"strings, or {name}.to_numpy() if each row is a sequence of tokens"
            )
        return array
    if len(shape_of(X)) != 2:
        return X
    array = np.asanyarray(X)
    return array[:, 0] if array.shape[1] == 1 and array.dtype.kind in "OSUT" else array
