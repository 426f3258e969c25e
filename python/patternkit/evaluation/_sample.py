"""Labelled patterns of any kind, left in the form in which the user's estimator expects them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from .._data import (
    as_floats,
    as_groups,
    as_indexable,
    count_rows,
    encode_labels,
    has_rows,
    number_copies,
    require_aligned,
    require_label_order,
    row_labels,
    shape_of,
    take_block,
    take_rows,
)
from .._learning.arrays import Array
from .._learning.codebook import looks_measured
from .._learning.folds import take_params
from ._measures import choose_positive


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
    #: Of two classes, the position of the positive one.
    positive: int | None = None

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, params: Mapping[str, Any] | None) -> Self:
        X = as_indexable(X)
        classes, labels = encode_labels(y, count_rows(X), "evaluation")
        if len(classes) < 2:
            raise ValueError(f"y must hold two classes or more, but holds {len(classes)}")
        if not isinstance(params, Mapping | None):
            raise TypeError(f"params must be a dict of arguments for fit, not {params!r}")
        if classes.dtype.kind == "f" and looks_measured(classes, labels):
            raise ValueError(
                f"y holds {len(classes)} different numbers, which look like a quantity and not "
                "like classes; use cross_validate for regression, or pass y as integers"
            )
        following = {k: v for k, v in (params or {}).items() if has_rows(v, len(labels))}
        require_aligned(
            X=X, y=y, groups=groups, **{f"params[{k!r}]": following[k] for k in following}
        )
        # Not every estimator can read weights from every kind of column.
        weights = {k: as_floats(v, k) for k, v in following.items() if k.endswith("sample_weight")}
        numbered = None if groups is None else as_groups(groups, len(labels))
        return cls(X, classes[labels], classes, labels, numbered, {**(params or {}), **weights})

    @cached_property
    def copies(self) -> Array | None:
        """A number for each pattern that only its copies share, or None if there are no copies."""
        return number_copies(self.X)

    def __len__(self) -> int:
        return len(self.labels)

    def part(self, rows: Array, is_pairwise: bool) -> "Sample":
        classes, labels = np.unique(self.y[rows], return_inverse=True)
        # A part keeps the positive class of the whole, even if the other is rarer within it.
        is_whole = len(classes) == len(self.classes)
        return replace(
            self,
            X=take(self.X, rows, rows if is_pairwise else None),
            y=self.y[rows],
            classes=classes,
            labels=labels,
            groups=None if self.groups is None else as_groups(self.groups[rows], len(rows)),
            params=take_params(self.params, rows, len(self)),
            positive=self.positive if is_whole else choose_positive(classes, labels, None, None),
        )


def take(X: Any, rows: Array, columns: Array | None = None) -> Any:
    """Some patterns or, of a matrix of distances or kernel values, a block."""
    return take_rows(X, rows) if columns is None else take_block(X, rows, columns)


def require_classifier(estimator: Any, name: str, X: Any) -> None:
    if isinstance(estimator, type):
        raise TypeError(f"{name} is a class; pass an instance, as in {estimator.__name__}()")
    is_estimator = hasattr(estimator, "fit") and hasattr(estimator, "__sklearn_tags__")
    # Stacking shows no `predict` until it has been fitted.
    if not (is_estimator and (hasattr(estimator, "predict") or is_classifier(estimator))):
        raise TypeError(f"{name} must be a scikit-learn classifier or pipeline, not {estimator!r}")
    if (kind := get_tags(estimator).estimator_type) not in ("classifier", None):
        raise TypeError(f"{name} must be a classifier, but {type(estimator).__name__} is a {kind}")
    if is_pairwise(estimator) and (shape := shape_of(X) or (len(X), len(X[0]))) != shape[:1] * 2:
        raise ValueError(f"{name} is precomputed, so X must be square, not {shape}")
    if is_pairwise(estimator):
        require_label_order(X, "X", row_labels(X), "rows")


def is_pairwise(estimator: Any) -> bool:
    return bool(get_tags(estimator).input_tags.pairwise)
