"""Class probabilities from the scores of pairwise machines.

Idea: a sigmoid, fitted to held-out scores, turns each machine's score into log odds, and the odds
of all the pairs are then coupled. Sources: Platt (1999); Wu, Lin and Weng (2004).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit
from sklearn.utils import check_random_state

from .._learning.arrays import Array
from .._native import couple_pairs
from .._typing import Seed

_FOLDS = 5


def plan_folds(members: list[Array], weights: Array, seed: Seed) -> tuple[int, Array, Array]:
    """The number of folds, and each row's fold and weight. Each class is spread evenly."""
    random, folds = check_random_state(seed), np.zeros(len(weights), np.uint8)
    for rows in members:
        folds[rows] = random.permutation(len(rows)) % _FOLDS
    return _FOLDS, folds, weights


class Calibration(NamedTuple):
    slopes: Array
    offsets: Array
    n_jobs: int | None

    def log_odds(self, scores: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(scores * self.slopes + self.offsets)

    def probabilities(self, scores: Array, classes: int) -> Array:
        odds = self.log_odds(scores)
        if classes == 2:
            return np.asarray(expit(odds * [-1, 1]))
        out = np.empty((len(odds), classes))
        couple_pairs(np.ascontiguousarray(odds), out, self.n_jobs)
        return out

    def log_probabilities(self, scores: Array, classes: int) -> Array:
        if classes == 2:
            return np.asarray(log_expit(self.log_odds(scores) * [-1, 1]))
        return np.asarray(np.log(self.probabilities(scores, classes)))

    def likeliest(self, scores: Array, classes: int) -> Array:
        return np.asarray(self.probabilities(scores, classes).argmax(axis=1))
