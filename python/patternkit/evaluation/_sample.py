"""Labelled patterns of any kind, left in the form in which the user's estimator expects them."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import _safe_indexing, get_tags

from .._data import Column, as_items, encode_labels
from .._learning.arrays import Array


@dataclass(frozen=True)
class Sample:
    X: Any
    #: The labels as they were given, the sorted classes, and each label's position among them.
    y: Array
    classes: Array
    labels: Array
    #: For each pattern, the number of its group, from 0.
    groups: Array | None
    #: Further arguments of `fit`.
    params: dict[str, Any]

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, params: Mapping[str, Any] | None) -> Self:
        X = _as_indexable(X)
        classes, labels = encode_labels(y, count_rows(X), "evaluation")
        if len(classes) < 2:
            raise ValueError(f"y must hold two classes or more, but holds {len(classes)}")
        if not isinstance(params, Mapping | None):
            raise TypeError(f"params must be a dict of arguments for fit, not {params!r}")
        numbered = None if groups is None else as_groups(groups, len(labels))
        return cls(X, classes[labels], classes, labels, numbered, dict(params or {}))

    def __len__(self) -> int:
        return len(self.labels)

    def part(self, rows: Array, is_pairwise: bool) -> "Sample":
        classes, labels = np.unique(self.y[rows], return_inverse=True)
        return replace(
            self,
            X=take(self.X, rows, rows if is_pairwise else None),
            y=self.y[rows],
            classes=classes,
            labels=labels,
            groups=None if self.groups is None else as_groups(self.groups[rows], len(rows)),
            params=take_params(self.params, rows, len(self)),
        )


def count_rows(X: Any) -> int:
    if isinstance(X, Mapping):
        lengths = sorted({len(column) for column in X.values()})
        if len(lengths) != 1:
            raise ValueError(f"the columns of X must have one length, not {lengths}")
        return lengths[0]
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    if not isinstance(count, Integral):
        raise TypeError("X is lazy, and does not know its number of rows; pass X.compute()")
    return int(count)


def take(X: Any, rows: Array, columns: Array | None = None) -> Any:
    """Some patterns or, of a matrix of distances or kernel values, a block."""
    if columns is not None:
        return X[rows][:, columns] if issparse(X) else np.asarray(X)[np.ix_(rows, columns)]
    if isinstance(X, np.ndarray):
        return X[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    if isinstance(X, Mapping):
        return {name: take(column, rows) for name, column in X.items()}
    return _safe_indexing(X, rows)


def take_params(params: dict[str, Any], rows: Array, count: int) -> dict[str, Any]:
    """As in scikit-learn, an argument with a value for each pattern follows the patterns."""

    def follows(value: Any) -> bool:
        is_array = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
        return is_array and count_rows(value) == count

    return {name: take(value, rows) if follows(value) else value for name, value in params.items()}


def as_groups(groups: Any, count: int) -> Array:
    if len(shape := getattr(groups, "shape", ())) > 1:
        raise ValueError(f"groups must be one column, not of shape {shape}; combine or ravel it")
    items = as_items(groups, "groups")
    if len(items) != count:
        raise ValueError(f"X has {count} patterns, but groups has {len(items)} entries")
    distinct, codes = Column("groups", np.fromiter(items, object, count), "category").factorize()
    if (codes < 0).any():
        raise ValueError(f"groups[{codes.argmin()}] is missing; give that row a group of its own")
    if len(distinct) < 2:
        raise ValueError("groups must name two groups or more, so that one can be held out")
    return codes


def require_classifier(estimator: Any, name: str, X: Any) -> None:
    if isinstance(estimator, type):
        raise TypeError(f"{name} is a class; pass an instance, as in {estimator.__name__}()")
    if not all(hasattr(estimator, each) for each in ("fit", "predict", "__sklearn_tags__")):
        raise TypeError(f"{name} must be a scikit-learn classifier or pipeline, not {estimator!r}")
    if (kind := get_tags(estimator).estimator_type) not in ("classifier", None):
        raise TypeError(f"{name} must be a classifier, but {type(estimator).__name__} is a {kind}")
    if is_pairwise(estimator) and np.shape(X) != (count_rows(X),) * 2:
        raise ValueError(f"{name} is precomputed, so X must be square, not {np.shape(X)}")


def is_pairwise(estimator: Any) -> bool:
    return bool(get_tags(estimator).input_tags.pairwise)


def _as_indexable(X: Any) -> Any:
    if issparse(X):
        return X.tocsr()
    if isinstance(X, Mapping):
        return {name: _as_indexable(column) for name, column in X.items()}
    if isinstance(X, Iterator | Set) or not getattr(X, "shape", ()):
        return as_items(X, "X")
    return X
