"""The log likelihoods of naive Bayes for columns of flags and counts."""

from collections.abc import Callable

import numpy as np

from .._learning.arrays import Array
from .._learning.statistics import ClassStatistics


def discrete_terms(kind: str, statistics: ClassStatistics, alpha: float) -> tuple[Array, Array]:
    """For each column and class: what a unit of its value adds, and what having one costs."""
    present = statistics.present.T
    sums = (statistics.means.T * present).clip(0) + alpha
    if kind == "bernoulli":
        failures = (present + 2 * alpha - sums).clip(alpha)
        return np.log(sums / failures), np.log((present + 2 * alpha) / failures)
    if kind == "count":
        # A class that never showed the column is given the rate of all classes.
        overall = sums.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True).clip(1)
        costs = np.where(present > 0, sums / present.clip(1), overall)
    else:
        # Scaled up as if no value had been missing.
        costs = (sums - alpha) * statistics.counts / present.clip(1) + alpha
    return np.log(costs), costs


def discrete_scores(
    kind: str, rows: Array, terms: tuple[Array, Array], product: Callable[..., Array] = np.matmul
) -> Array:
    """The log likelihoods of columns of flags or counts, less what all classes share."""
    (slopes, costs), is_known = terms, rows == rows
    values, cost = np.where(is_known, rows, 0).astype(np.float64), product(is_known, costs)
    if kind == "multinomial":
        cost = values.sum(axis=1, keepdims=True) * np.log(np.where(cost > 0, cost, 1))
    scores: Array = product(values, slopes) - cost
    return scores
