"""Recognises the classifiers that can be cross-validated without refitting them.

A shortcut is taken only for settings that it is known to reproduce. Any other parameter must be at
its default, and a subclass is never recognised.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone

from .._input import as_matrix
from .._learning.arguments import as_priors, as_real
from .._learning.arrays import Array
from .._learning.statistics import as_dense, summarise
from .._metrics import resolve
from .._metrics.vectors import VectorMetric
from .._native import Validation
from ..classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from ._columns import take

Folds: TypeAlias = list[tuple[Array, Array]]
#: The name of a constructor of `Validation`, and its arguments.
Shortcut: TypeAlias = tuple[str, tuple[Any, ...]]

_UNDERSTOOD = {
    KNeighborsClassifier: {"n_neighbors", "metric", "metric_params", "weights", "n_jobs"},
    GaussianBayes: {"covariance", "priors", "shrinkage", "n_jobs"},
    NaiveBayes: {"priors", "n_jobs"},
}
#: Between these sizes, no squared difference overflows or underflows.
_SAFE_SIZES = 1e-100, 1e100
#: Farther from zero, in standard deviations, the rounding of a mean could change a decision.
_FARTHEST_MEAN = 1e5
_MOST_COVARIANCE_VALUES = 1 << 25


def find_shortcut(model: Any, table: Any, labels: Array, folds: Folds) -> Shortcut | None:
    understood = _UNDERSTOOD.get(type(model))
    if understood is None or not all(len(train) and len(test) for train, test in folds):
        return None
    defaults = type(model)().get_params()
    for name, value in model.get_params().items():
        is_default = type(value) is type(defaults.get(name)) and value == defaults.get(name)
        if name not in understood and not is_default:
            return None
    try:
        X = as_matrix(table, "X").astype(np.float64, copy=False)
    except (TypeError, ValueError):  # The classifier may take missing values or categories.
        return None
    classes = int(labels.max()) + 1
    unsigned = [(train.astype(np.uintp), test.astype(np.uintp)) for train, test in folds]
    sample = X.T, labels.astype(np.uintp), classes, unsigned
    if isinstance(model, KNeighborsClassifier):
        name, settings = "neighbors", _neighbors(model, X, folds)
    else:
        name, settings = "gaussians", _gaussians(model, table, X, labels, folds)
    return settings and (name, (sample, *settings))


def open_shortcut(shortcut: Shortcut, n_jobs: int | None) -> Callable[[list[list[int]]], Array]:
    """A function that counts the hits of each subset, fold and class. NaN asks for a refit."""
    name, arguments = shortcut
    _, _, classes, folds = arguments[0]
    return partial(_hits, getattr(Validation, name)(*arguments), (len(folds), classes), n_jobs)


def _hits(
    validation: Validation, shape: tuple[int, int], n_jobs: int | None, subsets: list[list[int]]
) -> Array:
    hits = np.zeros((len(subsets), *shape))
    validation.count_hits(subsets, hits, n_jobs)
    return hits


def _neighbors(model: Any, X: Array, folds: Folds) -> tuple[Any, ...] | None:
    k, sizes = model.n_neighbors, abs(X)
    is_valid = (
        isinstance(k, Integral)
        and not isinstance(k, bool)
        and 1 <= int(k) <= min(len(train) for train, _ in folds)
        and model.weights in ("uniform", "distance")
        and isinstance(model.metric_params, Mapping | None)
    )
    is_safe = _SAFE_SIZES[0] < sizes.min(initial=1, where=X != 0) and sizes.max() < _SAFE_SIZES[1]
    if not (is_valid and is_safe) or model.metric == "precomputed":
        return None
    metric = resolve(model.metric, model.metric_params or {})
    if not isinstance(metric, VectorMetric) or metric.weights is not None:
        return None
    if metric.kind not in ("minkowski", "sqeuclidean") or metric.order not in (1, 2, math.inf):
        return None
    takes_root = metric.kind == "minkowski" and metric.order == 2
    return int(k), metric.order, takes_root, model.weights == "distance"


def _gaussians(
    model: Any, table: Any, X: Array, labels: Array, folds: Folds
) -> tuple[Any, ...] | None:
    structure, classes = getattr(model, "covariance", "diagonal"), int(labels.max()) + 1
    values = {"full": classes * X.shape[1], "shared": X.shape[1], "diagonal": 1, "spherical": 1}
    if not isinstance(structure, str) or structure not in values:
        return None
    if (values[structure] + classes) * X.shape[1] * len(folds) > _MOST_COVARIANCE_VALUES:
        return None
    shrinkage, parts = as_real(getattr(model, "shrinkage", 0), "shrinkage", "[0, 1]"), []
    for train, _ in folds:
        detail: Any = {"full": "full", "shared": "pooled"}.get(structure, "diagonal")
        statistics = summarise(X[train], labels[train], classes, detail)
        if not statistics.counts.all():
            return None
        scales = deviations = statistics.scales()
        if structure == "diagonal":
            # Each feature is estimated by itself, so one fit serves every subset.
            fitted = clone(model).fit(take(table, train, 0), labels[train])
            if set(getattr(fitted, "kinds_", ())) - {"gaussian"}:
                return None
            covariances = fitted.variances_
            deviations = np.sqrt(covariances.min(axis=0))
        elif structure == "spherical":
            covariances = statistics.squares.sum(axis=0) / len(train)
            deviations = np.sqrt(covariances)
        else:
            counts = statistics.counts if structure == "full" else [len(train)]
            own = [as_dense(each) / n for each, n in zip(statistics.scatters, counts, strict=True)]
            covariances = (1 - shrinkage) * np.array(own) + shrinkage * np.diag(scales**2)
        is_far = (abs(statistics.means).max(axis=0) > _FARTHEST_MEAN * deviations) & (scales > 0)
        with np.errstate(divide="ignore"):
            log_priors = np.log(as_priors(model.priors, statistics.counts))
        scales = np.where(is_far, np.nan, scales)
        parts.append((scales, statistics.means, covariances.ravel(), log_priors))
    return structure, *map(np.array, zip(*parts, strict=True))
