"""What goes with each row of a sample: its class label, target, weight or group."""

from collections.abc import Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .collections import as_items
from .columns import Column, cells_of
from .containers import is_column, is_frame, is_masked, origin, shape_of
from .errors import ROW, RowValueError
from .frames import objects, only_column, read_nested, split_columns
from .numbers import as_floats, as_matrix
from .values import as_python, is_missing


def encode_labels(
    y: Any, count: int | None, owner: str, name: str = "y"
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and the position among them of each of the `count` labels."""
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None")
    labels = as_label_array(y, name)
    if labels.ndim != 1 or labels.dtype.kind == "c":
        # Estimators must warn of a column vector, and refuse the rest, as scikit-learn does.
        from sklearn.utils.validation import column_or_1d

        labels = column_or_1d(labels, warn=True)
    if count not in (None, len(labels)):
        raise ValueError(f"X has {count} patterns, but {name} has {len(labels)} labels")
    if labels.dtype == object:
        classes, positions = _encode_objects(labels, name)
    else:
        if labels.dtype.kind in "fMm":
            _require_present(np.isnan(labels), name)
        classes, positions = np.unique(labels, return_inverse=True)
    if classes.dtype.kind == "f" and (np.isinf(classes).any() or (classes % 1).any()):
        raise ValueError(
            f"Unknown label type: {name} holds continuous values, but classes are discrete"
        )
    return classes, positions


def as_targets(y: Any, count: int, name: str = "y") -> NDArray[np.float64]:
    """One finite number for each of `count` rows."""
    targets = as_floats(y, name)
    if targets.shape not in ((count,), (count, 1)):
        raise ValueError(f"X has {count} patterns, but {name} has shape {targets.shape}")
    return as_matrix(targets.reshape(count, 1), name).ravel().astype(np.float64)


def as_weights(values: Any, name: str, count: int) -> NDArray[np.float64]:
    """One weight for each of `count` things. A single number stands for all."""
    given = as_floats(values, name)
    if given.shape not in ((count,), ()):
        raise ValueError(f"{name} must have shape {(count,)} or (), not {given.shape}")
    weights = given * np.ones(count)
    if not np.isfinite(weights).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    if (weights < 0).any() or not weights.any():
        raise ValueError(f"the weights in {name} must be 0 or more, and not all zero")
    return weights


def as_counts(values: Any, name: str, count: int) -> NDArray[np.float64]:
    """How many observations each of `count` rows stands for."""
    counts = np.ascontiguousarray(as_floats(values, name), np.float64)
    if counts.shape != (count,):
        raise ValueError(f"{name} must have shape {(count,)}, not {counts.shape}")
    if not (is_count := np.isfinite(counts) & (counts >= 0)).all():
        message = f"{name}[{ROW}] must be a finite number of 0 or more"
        raise RowValueError(message, name, is_count.argmin())
    return counts


def as_groups(groups: Any, count: int) -> NDArray[Any]:
    """The number of each row's group, from 0 and in order of first appearance."""
    if len(shape := shape_of(groups := only_column(groups, "groups"))) > 1:
        raise ValueError(f"groups must be one column, not of shape {shape}; combine or ravel it")
    values = cells_of(groups, "groups").values
    if len(values) != count:
        raise ValueError(f"X has {count} patterns, but groups has {len(values)} entries")
    distinct, codes = Column("groups", values, "category").factorize()
    if (codes < 0).any():
        message = f"groups[{ROW}] is missing; give that row a group of its own"
        raise RowValueError(message, "groups", codes.argmin())
    if len(distinct) < 2:
        raise ValueError("groups must name two groups or more, so that one can be held out")
    # Folds depend on the numbering, which must not depend on the dtype.
    first_rows = np.unique(codes, return_index=True)[1]
    return first_rows.argsort().argsort().take(codes)


def as_label_array(y: Any, name: str) -> NDArray[Any]:
    """Labels as an array in which distinct ones stay distinct. They are not yet checked."""
    if origin(y).library == "duckdb":
        # DuckDB has no class for a column: `relation["name"]` is a relation.
        y = only_column(y, name)
    if is_frame(y):
        return np.column_stack(
            [as_label_array(column, name) for _, column in split_columns(y, name)]
        )
    if is_column(y) and (nested := read_nested(y)) is not None:
        return nested
    if is_column(y) or is_masked(y):
        values, _, is_zoned = cells_of(y, name)
        return objects(as_python(values, is_zoned)) if is_zoned else values
    if isinstance(y, Iterator | KeysView | ValuesView):
        y = list(y)
    is_collection = hasattr(y, "__len__") or hasattr(y, "__array__")
    if isinstance(y, str | bytes | Set | Mapping) or not is_collection:
        raise TypeError(f"{name} must be a collection of labels, not {type(y).__name__}")
    if not isinstance(y, list | tuple) or not y:
        return np.asarray(y)
    y = as_items(y, name)
    if len({issubclass(kind, str) for kind in set(map(type, y))}) > 1:
        # NumPy would turn a NaN or a number among strings into text.
        return np.array(y, dtype=object)
    array = _without_rounding(y)
    # NumPy would drop trailing NULs, and misread a `str` that is an Enum, and so merge classes.
    is_respelt = array.dtype.kind in "SU" and array.ndim == 1 and y != array.tolist()
    return objects(y) if is_respelt else array


def _encode_objects(labels: NDArray[Any], name: str) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Hashing finds the few classes, so that only those are sorted."""
    items = labels.tolist()
    try:
        distinct = list(dict.fromkeys(items))
    except TypeError as error:
        raise TypeError(f"{name} must hold one label for each row, but holds an {error}") from None
    if any(map(is_missing, distinct)):
        _require_present(np.array([is_missing(label) for label in items]), name)
    try:
        distinct.sort()
    except TypeError as error:
        if len(set(map(type, distinct))) == 1:
            raise TypeError(
                f"{name} holds labels of type {type(distinct[0]).__name__}, which cannot be "
                "sorted; use their names or values"
            ) from error
        raise TypeError(
            f"{name} mixes labels of types that cannot be sorted; use one type"
        ) from error
    places = {label: place for place, label in enumerate(distinct)}
    positions = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    are_numbers = all(isinstance(label, int | float) for label in distinct)
    return _without_rounding(distinct) if are_numbers else objects(distinct), positions


def _without_rounding(labels: Sequence[Any]) -> NDArray[Any]:
    """NumPy would make floats of integers on both sides of 2**63, and so merge classes."""
    array = np.asarray(labels)
    if array.dtype.kind == "f" and all(isinstance(label, int | np.integer) for label in labels):
        integers = [int(label) for label in labels]
        return np.array(integers, np.uint64 if min(integers, default=0) >= 0 else object)
    return array


def _require_present(is_absent: NDArray[Any], name: str) -> None:
    if is_absent.any():
        message = f"{name}[{ROW}] is missing (None, NaN or NA); drop that row"
        raise RowValueError(message, name, is_absent.argmax())
