"""Results as dataframes, in the caller's own library."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .collections import as_items
from .containers import eager, is_column, library_of, origin
from .frames import column_items, take_with_gaps, wrapped
from .rows import take_rows, without_views
from .tables import Table
from .values import is_missing

_LIBRARIES = ("pandas", "polars", "pyarrow")


def build_frame(
    columns: Mapping[str, Any], like: Iterable[Any] = (), library: str | None = None
) -> Any:
    """A dataframe of `library`, or of that of a container in `like`, or of any that is installed.

    Columns pair up by position, whatever their labels.
    """
    import narwhals

    if library not in (None, *_LIBRARIES):
        raise ValueError(f"library must be one of {_LIBRARIES}, not {library!r}")
    chosen = library or library_of(*like) or next(filter(find_spec, _LIBRARIES), None)
    if chosen is None:
        raise ImportError("a dataframe needs pandas, polars or pyarrow; install one of them")
    # Only pandas can name a column by something other than text.
    names = list(columns) if chosen == "pandas" else list(map(str, columns))
    if len(set(names)) < len(names):
        raise ValueError(
            f"in {chosen}, two of the columns {list(columns)} have one name; rename one"
        )
    own = {
        name: _for_library(values, chosen)
        for name, values in zip(names, columns.values(), strict=True)
    }
    return narwhals.from_dict(own, backend=import_module(chosen)).to_native()


def in_library(frame: Any, library: str) -> Any:
    """A dataframe as one of pandas or polars, with each column still of its kind."""
    if origin(frame).library == library:
        return frame
    own: Any = wrapped(frame)
    converted = own.to_pandas() if library == "pandas" else own.to_polars()
    for before, after in zip(Table(frame).columns, Table(converted).columns, strict=True):
        if before.kind != after.kind:
            raise TypeError(
                f"{library} would turn column {before.name!r} from a {before.kind} into a "
                f"{after.kind}; convert it to text, or ask for the output in another library"
            )
    return converted


def take_or_null(column: Any, positions: ArrayLike) -> Any:
    """Rows of a column, in its own type, with a null for each position that is out of range."""
    rows = np.asarray(positions, np.int64)
    if not is_column(column):
        items = as_items(column, "a column")
        return [items[row] if 0 <= row < len(items) else None for row in rows.tolist()]
    column = eager(column, "a column")
    is_absent = (rows < 0) | (rows >= len(column))
    if not is_absent.any():
        return take_rows(column, rows)
    library = origin(column).library
    module = import_module(library or "")
    if library == "pandas":
        return module.Series(take_with_gaps(column, np.where(is_absent, -1, rows)))
    if library == "pyarrow":
        return without_views(column).take(module.array(rows, mask=is_absent))
    return column.gather(module.Series(rows).scatter(np.flatnonzero(is_absent), None))


def _for_library(values: Any, library: str) -> Any:
    if is_column(values):
        if (source := origin(values).library) != library:
            items = column_items(values)
            if source == "pandas":
                # Elsewhere NaN is a number, which a column of text cannot hold.
                items = [None if is_missing(item) else item for item in items]
            return _for_library(items, library)
        values = eager(values, "a column")
        return values.reset_index(drop=True) if library == "pandas" else values
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values.tolist()
    if library == "pandas" and isinstance(values, list) and _are_whole_with_gaps(values):
        # pandas would make floats of them, which round large ids.
        pandas = import_module(library)
        return pandas.Series(pandas.array(values))
    return values


def _are_whole_with_gaps(items: list[Any]) -> bool:
    kinds = set(map(type, items))
    return (
        len(kinds) == 2
        and type(None) in kinds
        and any(issubclass(kind, int | np.integer) for kind in kinds)
    )
