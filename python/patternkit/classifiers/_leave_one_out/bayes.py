"""Leave-one-out for the Bayes classifiers: take each pattern out of its own class's statistics."""

from collections import Counter
from typing import Any

import numpy as np

from ..._data import Table, is_sparse, rows_with_new_keys
from ..._learning.arrays import Array, blocks, has_missing
from ..._learning.held_out import UNSURE, HeldOut, Request
from ..._learning.incremental import StatisticalClassifier
from ..._learning.statistics import ClassStatistics
from .._discrete import discrete_scores, discrete_terms
from .decision import ROUNDING, Bounded, decide, grain_of, posteriors
from .gaussians import correlated, has_steady_units, independent


def gaussian_bayes(model: Any, request: Request) -> HeldOut | None:
    X, y, labels = request[:3]
    if model.estimate != "mle" or model.known_covariance is not None or is_sparse(X):
        return None
    # Of the structures, only one variance for all features depends on their units.
    if request.is_rescaled and model.covariance == "spherical":
        return None
    X, is_diagonal = model._as_vectors(X), model.covariance in ("spherical", "diagonal")
    if not is_diagonal and has_missing(X):
        return None
    statistics, shrinkage = model.fit(X, y)._statistics, float(model.shrinkage)
    if statistics is None or not has_steady_units(statistics):
        return None
    if is_diagonal:
        found = independent(
            X, labels, statistics, model.covariance == "spherical", shrinkage, grain_of(request)
        )
    else:
        found = correlated(X, labels, statistics, model._covariances, shrinkage, grain_of(request))
    return _classify(model, found, request)


def naive_bayes(model: Any, request: Request) -> HeldOut | None:
    X, y, labels = request[:3]
    if is_sparse(X) or model.alpha == 0:
        return None
    table = model._read_training(X)
    model._statistics = None
    model._absorb(table, model._read_labels(y, len(table)))
    statistics, matrix = model._statistics, model._numbers(table)
    kinds = np.array([kind for kind in model.kinds_ if kind != "categorical"], str)
    assert statistics is not None
    if request.is_rescaled and set(model.kinds_) != {"gaussian"}:
        return None
    gaussians, columns = statistics.of_features(kinds == "gaussian"), kinds == "gaussian"
    if not has_steady_units(gaussians) or not statistics.present[:, ~columns].all():
        return None
    scores, errors = independent(
        matrix[:, columns], labels, gaussians, False, grain=grain_of(request)
    )
    for kind in sorted(set(kinds) - {"gaussian"}):
        columns = kinds == kind
        own = statistics.of_features(columns)
        found = _discrete(kind, matrix[:, columns], labels, own, model._alpha)
        scores, errors = scores + found.scores, errors + found.errors
    for position, tally in zip(
        model._positions("categorical"), model.category_counts_, strict=True
    ):
        scores += _categorical(table.columns[position].factorize()[1], labels, tally, model._alpha)
    errors += ROUNDING * abs(scores)
    errors[_rows_that_shape(X, table)] = np.inf
    return _classify(model, Bounded(scores, errors), request)


def _classify(model: StatisticalClassifier, found: Bounded, request: Request) -> HeldOut:
    labels, scores = request.labels, found.scores + model._log_priors
    counts = model.class_count_[labels]
    if model.priors is None:
        scores[np.arange(len(labels)), labels] += np.log1p(-1 / counts)
    chosen = np.where(counts > 1, decide(scores, found.errors, model._loss), UNSURE)
    return HeldOut(chosen, posteriors(scores, found.errors) if request.response else None)


def _discrete(
    kind: str, X: Array, labels: Array, statistics: ClassStatistics, alpha: float
) -> Bounded:
    terms, sums = discrete_terms(kind, statistics, alpha), statistics.means * statistics.present
    scores, errors = np.empty((2, len(X), len(sums)))
    for block in blocks(len(X), X.shape[1]):
        rows, own = X[block], labels[block]
        values, present = np.nan_to_num(rows), statistics.present[own] - (rows == rows)
        # Each row has a class of its own here: the rest of the class that it came from.
        means, zeros = (sums[own] - values) / present, np.zeros(rows.shape)
        rest = ClassStatistics(statistics.counts[own] - 1, present, means, zeros, zeros, [])
        mine = discrete_scores(kind, rows, discrete_terms(kind, rest, alpha), _row_by_column)
        scores[block] = discrete_scores(kind, rows, terms)
        scores[block][np.arange(len(rows)), own] = mine[:, 0]
        # Beside a tiny alpha, the rounding of a sum that should be 0 is no longer small.
        slack = ROUNDING + 1e-14 * max(sums.max(), len(X)) / alpha
        sizes = np.where(present.all(axis=1), values.sum(axis=1) + rows.shape[1], np.inf)
        errors[block] = slack * sizes[:, None]
    return Bounded(scores, errors)


def _row_by_column(rows: Array, columns: Array) -> Array:
    products: Array = np.einsum("ij,ji->i", rows, columns)[:, None]
    return products


def _categorical(codes: Array, labels: Array, tally: Array, alpha: float) -> Array:
    """The log probabilities of one column. A value that only one row has is new without it."""
    scores = np.zeros((len(codes), len(tally)))
    rows = np.flatnonzero(np.append(tally.sum(axis=0), 0)[codes] > 1)
    is_own = labels[rows, None] == np.arange(len(tally))
    totals = tally.sum(axis=1) - is_own + alpha * tally.shape[1]
    scores[rows] = np.log((tally.T[codes[rows]] - is_own + alpha) / totals)
    return scores


def _rows_that_shape(X: Any, table: Table) -> Array:
    """The rows without which the table might have other columns, or columns of other kinds."""
    is_shaping = np.zeros(len(table), bool)
    for column in table.columns if table.matrix is None else []:
        if column.values.dtype == object:
            types = list(map(type, column.values))
            single = [kind for kind, count in Counter(types).items() if count == 1]
            is_shaping[[types.index(kind) for kind in single]] = True
    is_shaping[rows_with_new_keys(X)] = True
    return is_shaping
