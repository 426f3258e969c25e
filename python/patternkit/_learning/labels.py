"""Class labels of any type, as numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from .._data import as_items, decoded, is_missing


def encode_labels(y: Any, count: int, owner: str) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and the position among them of each of the `count` labels."""
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None")
    if isinstance(y, Iterator):
        y = list(y)
    elif isinstance(y, np.ma.MaskedArray) and y.mask.any():
        y = np.where(y.mask, np.array(None), y.data)
    if isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
        # NumPy would turn a NaN or a number among strings into text.
        y = np.array(y, dtype=object)
    elif isinstance(y, list | tuple) and y and not isinstance(y[0], str | bytes):
        y = _without_rounding(y)
    # Given a nullable column itself, scikit-learn would turn its integers into floats.
    labels = column_or_1d(_without_respelling(y), warn=True)
    if len(labels) != count:
        raise ValueError(f"X has {count} patterns, but y has {len(labels)} labels")
    if labels.dtype.kind in "OfMm":
        _require_present(labels)
    try:
        classes, positions = np.unique(labels, return_inverse=True)
    except TypeError as error:
        if len({type(label) for label in labels}) == 1:
            raise TypeError(
                f"y holds labels of type {type(labels[0]).__name__}, which cannot be sorted; use "
                "their names or values"
            ) from error
        raise TypeError("y mixes labels of types that cannot be sorted; use one type") from error
    if classes.dtype == object and all(isinstance(label, int | float) for label in classes):
        classes = _without_rounding(classes.tolist())
    if classes.dtype.kind == "f" and (np.isinf(classes).any() or (classes % 1).any()):
        raise ValueError("Unknown label type: y holds continuous values, but classes are discrete")
    return classes, positions


def _without_rounding(labels: Sequence[Any]) -> NDArray[Any]:
    """NumPy would make floats of integers on both sides of 2**63, and so merge classes."""
    array = np.asarray(labels)
    if array.dtype.kind == "f" and all(isinstance(label, int | np.integer) for label in labels):
        integers = [int(label) for label in labels]
        return np.array(integers, np.uint64 if min(integers, default=0) >= 0 else object)
    return array


def _without_respelling(y: Any) -> NDArray[Any]:
    """NumPy would drop trailing NULs, and misread a `str` that is an Enum, and so merge classes."""
    array = np.asarray(decoded(y))
    if array.dtype.kind in "SU" and array.ndim == 1 and not isinstance(y, np.ndarray):
        labels = as_items(y, "y") if hasattr(y, "__iter__") else array.tolist()
        if labels != array.tolist():
            return np.fromiter(labels, object)
    return array


def _require_present(labels: NDArray[Any]) -> None:
    if labels.dtype == object:
        absent = np.array([is_missing(label) for label in labels])
    else:
        absent = np.isnan(labels)
    if absent.any():
        raise ValueError(f"y[{absent.argmax()}] is missing (None, NaN or NA); drop that row")
