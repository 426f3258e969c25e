"""Recognises the classifiers that can be cross-validated without refitting them.

A shortcut is taken only for settings that it is known to reproduce. Any other parameter must be at
its default, and a subclass is never recognised. A scaler in front treats each feature by itself, so
one fit of it in each fold serves every subset.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import cycle
from numbers import Integral
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import clone

from .._data import as_matrix, take_rows
from .._learning.arguments import as_priors, as_real
from .._learning.arrays import Array
from .._learning.scalers import split_scaler
from .._learning.statistics import as_dense, summarise
from .._metrics import resolve
from .._native import Validation
from ..classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes

Folds: TypeAlias = list[tuple[Array, Array]]
#: Is called now and then, and raises an exception to stop the work.
Watch: TypeAlias = Callable[[float], None]

_UNDERSTOOD = {
    KNeighborsClassifier: {"n_neighbors", "metric", "metric_params", "weights", "n_jobs"},
    GaussianBayes: {"covariance", "priors", "shrinkage", "n_jobs"},
    NaiveBayes: {"priors", "n_jobs"},
}
#: Between these sizes, no squared difference overflows or underflows.
_SAFE_SIZES = 1e-100, 1e100
#: Farther from zero, in standard deviations, the last digit of a mean could change a decision.
_FARTHEST_MEAN = 1e5
#: The most numbers in the scaled tables of all folds, and in their covariances.
_MOST_VALUES = 1 << 25


@dataclass(frozen=True)
class Shortcut:
    """What a native `Validation` is made from, in a form that can be pickled."""

    #: One matrix or, behind a scaler, one for each fold.
    tables: Array
    labels: Array
    folds: Folds
    #: By fold and class, how many rows are tested.
    tested: Array
    scoring: str
    #: A subset of one feature is read this many columns further on.
    single_offset: int
    #: A constructor of `Validation`, and its arguments after the sample.
    kind: Literal["neighbors", "gaussians"]
    settings: tuple[Any, ...]

    @property
    def most_subsets(self) -> float:
        """As many as take some hours. A Gaussian density costs about as much as ten distances."""
        if self.kind == "neighbors":
            distances = sum(len(train) * len(test) for train, test in self.folds)
        else:
            distances = 10 * int(self.tested.sum()) * self.tested.shape[1]
        return min(max(2e13 / distances, 1e4), 1e8)

    def open(self, n_jobs: int | None, watch: Watch) -> Callable[[list[list[int]]], Array]:
        """A function that gives each subset's mean score over the folds. NaN asks for a refit."""
        folds = [tuple(_aligned(rows).view(np.uintp) for rows in fold) for fold in self.folds]
        columns = _aligned(self.tables).transpose(0, 2, 1)
        sample = columns, self.labels.astype(np.uintp), self.tested.shape[1], folds
        validation = getattr(Validation, self.kind)(sample, *map(_aligned, self.settings))

        def score(subsets: list[list[int]]) -> Array:
            scores = np.empty((len(subsets), len(folds)))
            moved = [each if len(each) > 1 else [each[0] + self.single_offset] for each in subsets]
            validation.score(moved, self.scoring, scores, n_jobs, watch)
            return np.asarray(scores.mean(axis=1))

        return score


def _aligned(value: Any) -> Any:
    """An array that has been unpickled may lie at any address."""
    return np.require(value, requirements="A") if isinstance(value, np.ndarray) else value


def find_shortcut(
    model: Any, scoring: Any, table: Any, labels: Array, folds: Folds
) -> Shortcut | None:
    (scaler, model), classes = split_scaler(model), int(labels.max()) + 1
    understood, scoring = _UNDERSTOOD.get(type(model)), scoring or "accuracy"
    if understood is None or scoring not in ("accuracy", "balanced_accuracy", "roc_auc"):
        return None
    tested = np.array([np.bincount(labels[test], minlength=classes) for _, test in folds])
    if scoring != "accuracy" and not tested.all():
        return None
    if scoring == "roc_auc" and (
        classes > 2 or any(np.ptp(labels[t]) == 0 for t, _ in folds if len(t))
    ):
        return None
    if not all(len(train) and len(test) for train, test in folds):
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
    if scaler is not None and 2 * X.size * len(folds) > _MOST_VALUES:
        return None
    tables = X[None] if scaler is None else _scaled(scaler, table, folds)
    if not isinstance(model, KNeighborsClassifier):
        settings = _gaussians(model, table if scaler is None else None, tables, labels, folds)
        sample = tables, labels, folds, tested, scoring
        return Shortcut(*sample, 0, "gaussians", settings) if settings else None
    if scaler is not None and isinstance(table, np.ndarray):
        # NumPy sums a lone column in another order, and the last digit of a scale settles ties.
        tables = np.dstack([tables, _scaled(scaler, table, folds, by_column=True)])
    settings, offset = _neighbors(model, tables, folds), tables.shape[2] - X.shape[1]
    sample = tables, labels, folds, tested, scoring
    return Shortcut(*sample, offset, "neighbors", settings) if settings else None


def _scaled(scaler: Any, table: Any, folds: Folds, by_column: bool = False) -> Array:
    """All the rows, as the scaler of each fold gives them."""
    parts = (take_rows(table, train) for train, _ in folds)
    fitted = (clone(scaler).fit(np.asfortranarray(part) if by_column else part) for part in parts)
    return np.array([as_matrix(each.transform(table), "X") for each in fitted], np.float64)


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
    if metric.minkowski is None or metric.minkowski[0] not in (1, 2, math.inf):
        return None
    order, takes_root = metric.minkowski
    return int(k), order, takes_root and order == 2, model.weights == "distance"


def _gaussians(
    model: Any, table: Any, tables: Array, labels: Array, folds: Folds
) -> tuple[Any, ...] | None:
    """`table` is the user's own, if the model sees the types of its columns."""
    X = tables[0]
    structure, classes = getattr(model, "covariance", "diagonal"), int(labels.max()) + 1
    values = {"full": classes * X.shape[1], "shared": X.shape[1], "diagonal": 1, "spherical": 1}
    if not isinstance(structure, str) or structure not in values:
        return None
    if (values[structure] + classes) * X.shape[1] * len(folds) > _MOST_VALUES:
        return None
    shrinkage, parts = as_real(getattr(model, "shrinkage", 0), "shrinkage", "[0, 1]"), []
    for (train, _), X in zip(folds, cycle(tables)):
        detail: Any = {"full": "full", "shared": "pooled"}.get(structure, "diagonal")
        statistics = summarise(rows := X[train], labels[train], classes, detail)
        if not statistics.counts.all():
            return None
        scales = deviations = statistics.scales()
        if structure == "diagonal":
            # Each feature is estimated by itself, so one fit serves every subset.
            fitted = clone(model).fit(
                take_rows(X if table is None else table, train), labels[train]
            )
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
        # A scaler may round a subset's values otherwise, and then its means too.
        if table is not None:
            is_compact = np.ptp(statistics.means, axis=0) <= _FARTHEST_MEAN * deviations
            far = np.flatnonzero(is_far & is_compact)
            is_far[far] = ~_has_same_means(rows[:, far], statistics.counts, X.shape[1])
        with np.errstate(divide="ignore"):
            log_priors = np.log(as_priors(model.priors, statistics.counts))
        scales = np.where(is_far, np.nan, scales)
        parts.append((scales, statistics.means, covariances.ravel(), log_priors))
    return structure, *map(np.array, zip(*parts, strict=True))


def _has_same_means(columns: Array, counts: Array, features: int) -> Array:
    """For each column, whether `summarise` gives it the same class means in every subset.

    A mean is one of the class's values, plus the mean gap from it. Far from zero the gaps have few
    digits, so their sum is exact in any order. Only a class of fewer rows than `features` may start
    from another value in a subset, which cannot matter if the sum is small beside the values.
    """
    largest_sums = counts.max() * np.ptp(columns, axis=0)
    steps = columns / np.spacing(largest_sums)
    is_exact = (steps == steps.round()).all(axis=0)
    is_small = 4 * largest_sums < abs(columns).min(axis=0)
    return np.asarray(is_exact & (is_small | (counts.min() >= features)))
