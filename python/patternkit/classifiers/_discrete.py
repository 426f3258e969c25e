"""The log likelihoods of naive Bayes for columns of flags and counts."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._data import ROW, RowValueError
from .._learning.arrays import Array, blocks, or_one
from .._learning.sparse import with_values
from .._learning.statistics import ClassStatistics
from .._native import log_shares
from .._runtime import allocate


def require_discrete(kind: str, matrix: Any, name_of: Callable[[int], Hashable]) -> None:
    """Refuse flags that are not 0 or 1, and counts that are negative, dense or sparse."""
    is_dense, is_flag = isinstance(matrix, np.ndarray), kind == "bernoulli"
    values = matrix.reshape(-1) if is_dense else matrix.data
    if not is_flag and values.min(initial=0) >= 0:
        return
    for block in blocks(len(values), 1):
        own = values[block]
        if (is_wrong := (own < 0) | ((own > 0) & (own != 1)) if is_flag else own < 0).any():
            entry = block.start + int(is_wrong.argmax())
            row, column = divmod(entry, matrix.shape[1])
            if not is_dense:
                row, column = (
                    np.searchsorted(matrix.indptr, entry, "right") - 1,
                    matrix.indices[entry],
                )
            # The first words are those that scikit-learn's checks look for.
            raise RowValueError(
                f"{'Negative values in data: ' if values[entry] < 0 else ''}column "
                f"{name_of(column)!r} of X is {kind}, so it must hold "
                f"{'0 or 1' if is_flag else 'no negative values'}, but row {ROW} "
                f"holds {values[entry]}{'; for whether a count is present, pass X > 0' * is_flag}",
                "X",
                row,
            )


def discrete_terms(kind: str, statistics: ClassStatistics, alpha: float) -> tuple[Array, Array]:
    """For each column and class: what a unit of its value adds, and what having one costs."""
    present = statistics.present.T
    tallies = (statistics.means.T * present).clip(0)
    sums = tallies + alpha
    if kind == "bernoulli":
        failures = (present - tallies).clip(0) + alpha
        return np.log(sums / failures), np.log((present + 2 * alpha) / failures)
    if kind == "count":
        # A class that never showed the column is given the rate of all classes.
        overall = sums.sum(axis=1, keepdims=True) / or_one(present.sum(axis=1, keepdims=True))
        costs = np.where(present > 0, sums / or_one(present), overall)
    else:
        # Scaled up as if no value had been missing.
        costs = tallies * statistics.counts / or_one(present) + alpha
    return np.log(costs), costs


def linear_terms(kind: str, statistics: ClassStatistics, alpha: float) -> tuple[Array, Array]:
    """The slopes and the offsets of `discrete_scores`, which is linear if no value is missing."""
    if kind != "multinomial":
        slopes, costs = discrete_terms(kind, statistics, alpha)
        return np.ascontiguousarray(slopes), -costs.sum(axis=0)
    # Sparse counts are measured from one broadcast zero, which need not be added.
    is_from_zero = not (any(statistics.origins.strides) or statistics.origins[0, 0])
    means = np.require(statistics.offsets if is_from_zero else statistics.means, float, ["C", "A"])
    slopes = allocate(means.shape[::-1], np.float64)
    if not log_shares(means, statistics.counts.astype(float), alpha, slopes):
        raise ValueError("the counts in X overflow float64; scale them down")
    return slopes, np.zeros(len(means))


def log_factorials(counts: Any) -> Array:
    """The sum of ln(count!) over each row, which a Poisson likelihood divides by in every class."""
    if isinstance(counts, np.ndarray):
        return np.asarray(np.nansum(gammaln(counts + 1.0), axis=1))
    return np.asarray(with_values(counts, gammaln(counts.data + 1.0)) @ np.ones(counts.shape[1]))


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
