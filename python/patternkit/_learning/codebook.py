"""Brings true and predicted labels, which may differ in type and in classes, to one numbering."""

from numbers import Number
from typing import Any

import numpy as np

from .._data import as_label_array, encode_labels, require_aligned
from .arrays import Array


class Codebook:
    """The true classes, followed by any others that have been predicted."""

    def __init__(self, classes: Array) -> None:
        self._true = classes
        self._codes = {label: code for code, label in enumerate(as_list(classes))}

    @property
    def classes(self) -> Array:
        if len(self._codes) == len(self._true):
            return self._true
        listed = list(self._codes)
        inferred = np.array(listed)
        is_faithful = inferred.ndim == 1 and as_list(inferred) == listed
        return inferred if is_faithful else np.fromiter(listed, object)

    def encode(self, values: Any, name: str) -> Array:
        true = self._true
        if isinstance(values, np.ndarray) and values.dtype == true.dtype != object:
            places = true.searchsorted(values).clip(max=len(true) - 1)
            if values.ndim == 1 and (true[places] == values).all():
                return places
        found, places = read_labels(values, name)
        new, old = as_list(found), next(iter(self._codes))
        if new and _family(new[0]) is not _family(old):
            raise TypeError(
                f"{name} holds labels such as {new[0]!r}, but the true ones are such as {old!r}; "
                "use one type"
            )
        codes = [self._codes.setdefault(label, len(self._codes)) for label in new]
        encoded: Array = np.array(codes, np.intp)[places]
        return encoded


def as_list(labels: Array) -> list[Any]:
    """As Python's values, but for NumPy's times, which might become integers."""
    listed: list[Any] = list(labels) if labels.dtype.kind in "mM" else labels.tolist()
    return listed


def read_labels(values: Any, name: str) -> tuple[Array, Array]:
    """`encode_labels`, for labels that go with no patterns."""
    return encode_labels(as_label_array(values, name), None, name, name)


def read_predictions(y_true: Any, **predictions: Any) -> tuple[Array, Array, list[Array]]:
    """All the classes, and the positions among them of the truth and of each set of predictions."""
    require_aligned(y_true=y_true, **predictions)
    classes, truth = read_labels(y_true, "y_true")
    if len(truth) == 0:
        raise ValueError("y_true is empty, so there is nothing to measure")
    book = Codebook(classes)
    encoded = [book.encode(values, name) for name, values in predictions.items()]
    for name, codes in zip(predictions, encoded, strict=True):
        if len(codes) != len(truth):
            raise ValueError(f"y_true has {len(truth)} labels, but {name} has {len(codes)}")
    return book.classes, truth, encoded


def _family(label: Any) -> type:
    return next((kind for kind in (Number, str, bytes) if isinstance(label, kind)), object)


def looks_measured(classes: Array, labels: Array) -> bool:
    """Whether labels seem to be a quantity: many numbers, a good part of them seen once."""
    singles = int(np.count_nonzero(np.bincount(labels) == 1))
    return classes.dtype.kind in "iuf" and len(classes) >= 20 and 4 * singles > len(classes)
