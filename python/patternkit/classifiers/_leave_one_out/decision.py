"""Choosing a class from scores that are known only to within a bound."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ..._data import as_floats
from ..._learning.arrays import Array
from ..._learning.held_out import UNSURE, Request

#: A relative error far above what either a formula or a refit makes on well-conditioned data.
ROUNDING = 1e-8


class Bounded(NamedTuple):
    """Log likelihoods, by pattern and class, and how far those of a refit can be from them."""

    scores: Array
    errors: Array


def decide(scores: Array, errors: Array, loss: Array | None = None) -> Array:
    """The class of highest score or least risk, where no errors within bounds could change it."""
    low, high = scores - errors, scores + errors
    if loss is not None:
        least = np.exp(low - logsumexp(high, axis=1, keepdims=True))
        most = np.exp(high - logsumexp(low, axis=1, keepdims=True))
        gains, doubts = -(least + most) / 2 @ loss, (most - least / (1 + ROUNDING)) / 2 @ abs(loss)
        return decide(gains, doubts)
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    high[rows, best] = -np.inf
    return np.where(low[rows, best] > high.max(axis=1), best, UNSURE)


def posteriors(scores: Array, errors: Array) -> tuple[Array, Array, Array]:
    """The probabilities of these log scores, and the least and the greatest that they can be."""
    centred = scores - scores.max(axis=1, keepdims=True)
    low, high = np.exp(centred - errors), np.exp(centred + errors)
    least, most = (1 / (1 + _sum_of_others(rest) / own) for own, rest in [(low, high), (high, low)])
    return softmax(scores, axis=1), least, most


def _sum_of_others(values: Array) -> Array:
    """For each column. Subtracting it from the total would lose the small ones."""
    sums = np.zeros(values.shape)
    sums[:, 1:] = values[:, :-1].cumsum(axis=1)
    sums[:, :-1] += values[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return sums


def grain_of(request: Request) -> Array | float:
    """For each feature, how far a refit's values may be from these, in the same units.

    A scaler rounds float32 far more coarsely than `ROUNDING`, and differently in each refit.
    """
    if not request.is_rescaled or (X := as_floats(request.X, "X")).dtype == np.float64:
        return 0.0
    grain: Array = 2 * np.finfo(X.dtype).eps * np.nanmax(abs(X), axis=0).astype(np.float64)
    return grain
