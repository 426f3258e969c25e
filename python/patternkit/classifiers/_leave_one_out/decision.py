"""Choosing a class from scores that are known only to within a bound."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from ..._learning.arrays import Array

UNSURE = -1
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
