"""Folds that keep groups whole and classes balanced, and the arguments that follow their rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from .._data import has_rows, take_rows
from .._native import assign_folds
from .arrays import Array


def grouped_folds(
    labels: Array, groups: Array, count: int, random: np.random.RandomState
) -> Iterator[tuple[Array, Array]]:
    """The training and test rows of `count` folds. Labels and groups are numbered from 0."""
    sizes, total = np.bincount(labels), int(groups.max()) + 1
    if count > total:
        raise ValueError(f"cv={count} is more than the {total} groups; lower it")
    keys, counts = np.unique(groups.astype(np.int64) * len(sizes) + labels, return_counts=True)
    owners, classes = np.divmod(keys, len(sizes))
    shares, starts = counts / sizes[classes], owners.searchsorted(np.arange(total + 1))
    # Large groups go first, but only roughly, so that each seed gives other folds.
    order = np.argsort(-np.bincount(owners, shares**2) * random.uniform(0.25, 1, total))
    cells = classes.astype(np.uintp), shares
    folds = assign_folds(order.astype(np.uintp), starts.astype(np.uintp), cells, count)[groups]
    for fold in range(count):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def plain_fold_count(cv: Any) -> Any:
    """The number of folds of a splitter that would ignore groups. Any other `cv` stays as it is."""
    return cv.n_splits if type(cv) in (KFold, StratifiedKFold) else cv


def take_params(params: dict[str, Any], rows: Array, count: int) -> dict[str, Any]:
    """As in scikit-learn, an argument with a value for each pattern follows the patterns."""
    return {k: take_rows(v, rows) if has_rows(v, count) else v for k, v in params.items()}
