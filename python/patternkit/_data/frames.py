"""The columns of any dataframe as NumPy arrays, each read by its declared type.

Narwhals gives every library one interface. It has no way to decode a dictionary or to flatten a
nested column, so those two are done in each library's own terms.
"""

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .containers import column_names, eager, is_frame, origin
from .values import time_of_day

if TYPE_CHECKING:
    import narwhals

LARGEST_EXACT_INTEGER = 2**53

_PLAIN_TYPES = {"float", "double", "float32", "float64", "int8", "int16", "int32", "int64"}


class Cells(NamedTuple):
    """A column's values, exactly. A gap is NaN, NaT or, among objects, any missing value."""

    values: NDArray[Any]
    is_categorical: bool = False
    #: Whether times had a zone. They are now in UTC.
    is_zoned: bool = False


def wrapped(X: Any) -> "narwhals.DataFrame[Any] | narwhals.Series[Any]":
    """An eager frame or column, under narwhals' interface."""
    import narwhals

    found: narwhals.DataFrame[Any] = narwhals.from_native(X, eager_only=True, allow_series=True)
    return found


def split_columns(frame: Any, name: str) -> list[tuple[Any, Any]]:
    """The name and the native column of each column, even if names repeat."""
    frame = eager(frame, name)
    names, library = column_names(frame) or [], origin(frame).library
    # Narwhals refuses repeated names, which mean nothing to a matrix, and is slow on wide frames.
    if library == "pandas":
        return list(frame.items())
    if library == "pyarrow":
        return list(zip(names, frame.columns, strict=True))
    if library == "polars":
        return list(zip(names, frame.get_columns(), strict=True))
    columns: Any = wrapped(frame)
    return [(column.name, column.to_native()) for column in columns.iter_columns()]


def only_column(X: Any, name: str) -> Any:
    """The column of a frame that has just one. Anything else is unchanged."""
    return split_columns(X, name)[0][1] if len(column_names(X) or ()) == 1 else X


def frame_columns(frame: Any, name: str = "X") -> dict[Any, Any]:
    """The native columns of a dataframe, by name."""
    if not is_frame(frame):
        raise TypeError(f"{name} must be a dataframe, not {type(frame).__name__}")
    pairs = split_columns(frame, name)
    if len(columns := dict(pairs)) < len(pairs):
        raise ValueError(f"{name} has two columns of the same name; rename one")
    return columns


def read_cells(column: Any) -> Cells:
    """One value for each row of a column. Rows of a nested column are lists or arrays."""
    column = _storage(column)
    if _is_as_in_numpy(column):
        return Cells(column.to_numpy())
    if (plain := _decoded(column)) is not None:
        return read_cells(plain)._replace(is_categorical=True)
    series: Any = wrapped(column)
    dtype = series.dtype
    kind = type(dtype).__name__
    if kind in ("Datetime", "Date", "Duration"):
        is_zoned = getattr(dtype, "time_zone", None) is not None
        if is_zoned:
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return Cells(series.to_numpy(), is_zoned=is_zoned)
    if dtype.is_float():
        return Cells(series.to_numpy())
    if kind == "Boolean" or (dtype.is_integer() and "128" not in kind):
        return Cells(_whole_numbers(series))
    if kind == "Unknown" and origin(column).library == "pandas":
        return Cells(np.asarray(column))
    if kind == "Time" and str(getattr(column, "type", "time64[ns]")) == "time64[ns]":
        # Arrow names its unit, and that of polars is always the nanosecond.
        counts = series.cast(sys.modules["narwhals"].Int64).to_list()
        return Cells(objects([None if each is None else time_of_day(each) for each in counts]))
    items = column_items(column)
    if kind == "Decimal" and getattr(dtype, "scale", None) == 0:
        items = [None if item is None else int(item) for item in items]
    return Cells(objects(items))


def column_items(column: Any) -> list[Any]:
    """A column as Python's own values."""
    column = _storage(column)
    if (tensors := _tensors(column)) is not None:
        return list(tensors)
    return list(column.to_pylist() if origin(column).library == "pyarrow" else column.to_list())


def read_nested(column: Any) -> NDArray[Any] | None:
    """A column of lists or tensors as one array, unless it is flat or ragged, or lacks a row."""
    column = _storage(column)
    library = origin(column).library
    if (tensors := _tensors(column)) is not None:
        return tensors
    if library not in ("pyarrow", "polars") or not len(column):
        return None
    series: Any = wrapped(column)
    if type(series.dtype).__name__ not in ("List", "Array") or series.null_count():
        return None
    if library == "pyarrow":
        import pyarrow.compute

        lengths = pyarrow.compute.list_value_length(column).to_numpy()
    else:
        is_fixed = hasattr(column.dtype, "size")
        lengths = np.array([column.dtype.size]) if is_fixed else column.list.len().to_numpy()
    if not 0 < lengths.min() == lengths.max():
        return None
    inner = pyarrow.compute.list_flatten(column) if library == "pyarrow" else column.explode()
    values = read_nested(inner)
    values = read_cells(inner).values if values is None else values
    return values.reshape(len(column), int(lengths[0]), *values.shape[1:])


def objects(items: list[Any]) -> NDArray[Any]:
    """A 1-D array, even of items that are sequences."""
    return np.fromiter(items, object, len(items))


def _storage(column: Any) -> Any:
    """An eager column, without the wrapper that pandas or polars puts round an Arrow type."""
    column = eager(column, "a column")
    library = origin(column).library
    if library == "pandas" and hasattr(column.dtype, "pyarrow_dtype"):
        return column.array.__arrow_array__()
    if library == "polars" and hasattr(column.dtype, "ext_name"):
        return eager(column.to_arrow(), "a column")
    return column


def _is_as_in_numpy(column: Any) -> bool:
    """Whether NumPy can view the column as it is, which spares the cost of wrapping it."""
    library = origin(column).library
    if library == "pyarrow":
        return str(column.type) in _PLAIN_TYPES and not column.null_count
    if library == "polars":
        return type(column.dtype).__name__.lower() in _PLAIN_TYPES and not column.null_count()
    return isinstance(column.dtype, np.dtype)


def _tensors(column: Any) -> NDArray[Any] | None:
    if origin(column).library != "pyarrow" or not hasattr(column.type, "permutation"):
        return None
    if not len(column):
        return np.empty((0, *column.type.shape))
    whole = column.combine_chunks()
    # A missing tensor or element is a gap, which Arrow's own conversion would read as a value.
    if (flat := read_nested(whole.storage)) is None:
        gap = [None] * whole.storage.type.list_size
        flat = np.array([gap if row is None else row for row in whole.storage.to_pylist()], object)
    order = column.type.permutation or range(len(column.type.shape))
    return flat.reshape(-1, *column.type.shape).transpose(0, *(axis + 1 for axis in order))


def _decoded(column: Any) -> Any:
    """The values of a categorical column in their own type, or None if it is not categorical."""
    library = origin(column).library
    if library == "pyarrow":
        if not hasattr(column.type, "index_type"):
            return None
        arrow, kind = sys.modules[library], column.type.value_type
        if arrow.types.is_string_view(kind) or arrow.types.is_binary_view(kind):
            return arrow.array(column.to_pylist(), kind)  # Arrow cannot gather views.
        return column.cast(kind)
    if library == "polars":
        polars = sys.modules[library]
        is_coded = isinstance(column.dtype, polars.Categorical | polars.Enum)
        return column.cast(polars.String) if is_coded else None
    if column.dtype.name != "category":
        return None
    return take_with_gaps(column.cat.categories, column.cat.codes.to_numpy())


def take_with_gaps(values: Any, positions: NDArray[Any]) -> Any:
    """Some rows of a pandas column or index, with a gap for each position that is -1."""
    # Only the nullable types hold a gap without turning integers into floats.
    is_whole = isinstance(values.dtype, np.dtype) and values.dtype.kind in "iub"
    array = sys.modules["pandas"].array(values.to_numpy()) if is_whole else values.array
    return array.take(positions, allow_fill=True)


def _whole_numbers(series: Any) -> NDArray[Any]:
    """Integers or flags. Beside a gap they are floats if those are exact, and else objects."""
    if not series.null_count():
        whole: NDArray[Any] = series.to_numpy()
        return whole
    is_flag, is_gap = not series.dtype.is_integer(), series.is_null().to_numpy()
    values = series.fill_null(False if is_flag else 0).to_numpy()
    if is_flag or max(-int(values.min()), int(values.max())) > LARGEST_EXACT_INTEGER:
        return np.where(is_gap, np.array(None), values.astype(object))
    return np.where(is_gap, np.nan, values.astype(np.float64))
