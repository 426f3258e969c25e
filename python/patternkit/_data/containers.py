"""What kind of container something is. Nothing here imports a library that is not yet loaded."""

import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

Form: TypeAlias = Literal["frame", "column", "scalar", "other"]

_CLASSES: dict[str, dict[str, Form]] = {
    "pandas": {
        "DataFrame": "frame",
        "Series": "column",
        "Index": "column",
        "ExtensionArray": "column",
    },
    "polars": {"DataFrame": "frame", "LazyFrame": "frame", "Series": "column"},
    "pyarrow": dict.fromkeys(["Table", "RecordBatch", "RecordBatchReader"], "frame"),
    "duckdb": {"DuckDBPyRelation": "frame"},
    "dask": {"DataFrame": "frame"},
    "modin": {"DataFrame": "frame", "Series": "column"},
    "cudf": {"DataFrame": "frame", "Series": "column"},
}
_CLASSES["pyarrow"] |= {"Array": "column", "ChunkedArray": "column", "Scalar": "scalar"}

# A stream of batches can be read only once, but a call may look at its argument several times.
_STREAMED: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


class Origin(NamedTuple):
    library: str | None
    form: Form
    #: The library's own class, of which the container's may be a subclass.
    base: str


@lru_cache(maxsize=256)
def _origin_of_type(kind: type) -> Origin:
    for base in kind.__mro__:
        library = str(base.__module__).partition(".")[0].lstrip("_")
        if form := _CLASSES.get(library, {}).get(base.__name__):
            return Origin(library, form, base.__name__)
    return Origin(None, "other", kind.__name__)


def origin(X: Any) -> Origin:
    kind: type = type(X)
    return _origin_of_type(kind)


def is_frame(X: Any) -> bool:
    return origin(X).form == "frame"


def is_column(X: Any) -> bool:
    return origin(X).form == "column"


def require_no_frame(X: Any, name: str) -> None:
    if is_frame(X):
        remedy = ", as by relation.pl()[name]" * (origin(X).library == "duckdb")
        raise ValueError(f"{name} must be 1-D, but is a dataframe; take one column{remedy}")


def is_sparse(X: Any) -> bool:
    return (sparse := sys.modules.get("scipy.sparse")) is not None and bool(sparse.issparse(X))


def is_mapping(X: Any) -> bool:
    # One of SciPy's sparse formats is a dict.
    return isinstance(X, Mapping) and not is_sparse(X)


def is_masked(X: Any) -> bool:
    # Naming `np.ma` imports it, which no other input should pay for.
    return isinstance(X, np.ndarray) and hasattr(X, "_mask")


def is_array_like(X: Any) -> bool:
    """Whether `X` holds values by position, as a list, an array or a column does."""
    return isinstance(X, list | tuple | range) or bool(shape_of(X))


def is_empty_array(X: Any) -> bool:
    """Whether `X` is a list or an array without rows. A frame without rows still has columns."""
    return isinstance(X, list | tuple | np.ndarray) and len(X) == 0


def shape_of(X: Any) -> tuple[Any, ...]:
    """The shape that a container declares, or () if it declares none, as a list does."""
    library, form, _ = origin(X)
    if library is None:
        return tuple(getattr(X, "shape", ()))
    if form == "frame":
        return tuple((X if library in ("dask", "duckdb") else eager(X, "X")).shape)
    return (len(X),) if form == "column" else ()


def eager(X: Any, name: str) -> Any:
    """A frame or column in memory, as its library's main class. Anything else is unchanged."""
    library, _, base = origin(X)
    if library == "pyarrow":
        arrow = sys.modules[library]
        if base == "RecordBatchReader":
            if X not in _STREAMED:
                _STREAMED[X] = X.read_all()
            return _STREAMED[X]
        if base == "RecordBatch":
            return arrow.Table.from_batches([X])
        return arrow.chunked_array([X]) if base == "Array" else X
    if library == "pandas" and base in ("Index", "ExtensionArray"):
        values = X.to_flat_index() if base == "Index" else X
        return sys.modules[library].Series(values, dtype=values.dtype, copy=False)
    if library == "duckdb":
        import narwhals

        return narwhals.from_native(X).collect().to_native()
    if library == "polars" and base == "LazyFrame":
        raise TypeError(f"{name} is a LazyFrame, which holds no rows yet; pass {name}.collect()")
    return X.compute() if library == "dask" else X


def column_names(X: Any) -> list[Any] | None:
    """The names of a dataframe's columns, or None for anything else."""
    library, form, base = origin(X)
    if form != "frame":
        return None
    if library == "pyarrow":
        return list(X.schema.names)
    if library == "pandas":
        return list(X.columns.tolist())
    return list(X.collect_schema() if base == "LazyFrame" else X.columns)


def header_of(X: Any) -> Any:
    """`X`, or a stand-in with its columns, in a class whose names scikit-learn can read."""
    library, form, _ = origin(X)
    if form != "frame" or library not in ("duckdb", "pyarrow"):
        return X
    return eager(X.limit(0) if library == "duckdb" else X, "X")


def row_labels(X: Any) -> Any:
    """The index of a pandas frame or column, or None for anything else."""
    library, _, base = origin(X)
    return X.index if library == "pandas" and base in ("DataFrame", "Series") else None


def computed_row_labels(X: Any) -> Any:
    """`row_labels`, also of a Dask dataframe or series that a call in this process will compute."""
    frames = sys.modules.get("dask.dataframe")
    if frames is not None and isinstance(X, frames.DataFrame | frames.Series):
        return X.index.compute()
    return row_labels(X)


def named_levels(X: Any) -> Any:
    """A pandas MultiIndex whose levels have names, as a frame. Anything else is unchanged."""
    if origin(X) != ("pandas", "column", "Index") or X.nlevels == 1:
        return X
    return X.to_frame(index=False) if len(set(X.names) - {None}) == X.nlevels else X


def feature_names(X: Any) -> list[Any] | None:
    """A frame's column names, or the labels of one row, alone or at the head of a list."""
    if is_frame(X):
        return column_names(X)
    return labels_of_row(X[0] if type(X) in (list, tuple) and X else X)


def labels_of_row(row: Any) -> list[Any] | None:
    """The labels of a pandas row or a named tuple, or None for anything else."""
    if isinstance(row, tuple):
        return list(getattr(row, "_fields", ())) or None
    labels = row_labels(row) if is_column(row) else None
    return None if labels is None else list(labels.tolist())


def names_in_rows(X: Any) -> list[Any] | None:
    """`feature_names`, for a collection. The labels of a column of vectors name its rows."""
    return None if is_column(X) else feature_names(X)


def names_in_series(X: Any) -> list[Any] | None:
    """The column names of the first of a list of dataframes, which are its channels."""
    return column_names(X[0]) if isinstance(X, list | tuple) and X else None


def library_of(*containers: Any) -> str | None:
    """The library in which to answer for the first dataframe or column among some containers."""
    found = next(filter(None, (origin(each).library for each in containers)), None)
    return {"duckdb": "pyarrow", "dask": "pandas"}.get(found or "", found)
