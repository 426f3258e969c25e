"""Whether two classifiers differ by more than chance.

Sources: McNemar (1947); Nadeau and Bengio (2003) for resampling; Obuchowski (1998) for groups,
whose gains are summed and not averaged, as accuracy counts every pattern alike;
Holm (1979) for many comparisons.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, stdtr

from .._learning.arrays import Array
from .._learning.codebook import read_predictions
from ._drawing import row_weights
from ._measures import NEEDS_MODEL
from ._scoring import Estimate
from ._tally import Tally
from ._uncertainty import by_unit, overlap_variance


class PairTest(NamedTuple):
    """A two-sided test of whether two classifiers score alike.

    Attributes
    ----------
    difference : float
        The held-out score of the first less that of the second.
    standard_error : float
        That of the difference.
    p_value : float
        The chance of so large a difference if the two were equally good.
    adjusted_p_value : float
        By Holm's method, over all the pairs that were compared together.

    Examples
    --------
    >>> test = mcnemar([1] * 6, [1] * 6, [0] * 6)
    >>> test.difference, round(test.p_value, 3)
    (1.0, 0.031)
    """

    difference: float
    standard_error: float
    p_value: float
    adjusted_p_value: float


def mcnemar(y_true: ArrayLike, first: ArrayLike, second: ArrayLike) -> PairTest:
    """McNemar's exact test, for two classifiers' predictions on the same new patterns.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    first, second : array-like
        The labels that each classifier predicted.

    Returns
    -------
    PairTest
        The difference in accuracy, and its p-value.

    Examples
    --------
    >>> test = mcnemar([1] * 8, [1] * 8, [0] * 6 + [1] * 2)
    >>> test.difference, round(test.p_value, 5)
    (0.75, 0.03125)
    """
    _, truth, (a, b) = read_predictions(y_true, first=first, second=second)
    return _exact((a == truth).astype(int) - (b == truth), len(truth))


def paired_test(first: Tally, second: Tally, method: str) -> tuple[str, PairTest]:
    """The name and the result of the test that suits two accuracies on the same splits."""
    (hits, weights), sample = row_weights(first, method), first.sample
    gains, splits = hits - row_weights(second, method)[0], len(first.scores)
    if (groups := first.units()) is None and splits == 1:
        return "McNemar's exact test", _exact(gains, int(weights.sum()))
    differences = np.subtract(first.scores, second.scores)
    # As in McNemar's test, the gains are measured from 0, which is what is being tested.
    drawn = np.square(by_unit(gains, groups)).sum() / weights.sum() ** 2
    error = math.sqrt(max(drawn, overlap_variance(differences, np.array(first.sizes), len(sample))))
    units = int(np.count_nonzero(by_unit(weights, groups)))
    difference = float(gains.sum() / weights.sum())
    freedom = (min(splits, units) if splits > 1 else units) - 1
    p = float(2 * stdtr(freedom, -abs(difference) / error)) if error and freedom else 1.0
    name = "the corrected resampled t-test" if splits > 1 else "McNemar's test for groups"
    return name, PairTest(difference, error, p, p)


def paired_score_test(first: Estimate, second: Estimate) -> tuple[str, PairTest]:
    """The same, for any other measure."""
    difference, splits, tests = first.value - second.value, len(first.sizes), first.tests
    units = first.groups or round(tests.weights.sum())
    # The influences are measured from the difference found. Under the hypothesis of none, they
    # would be measured from 0, which matters when a rare class has few patterns.
    from_zero = 2 * difference**2 / min(first.measure.trials(tests), units)
    variance = first.variance(second) + from_zero
    if tests.response is None and (
        disputed := tests.weights @ (tests.predicted != second.tests.predicted)
    ):
        # As in a sign test, m patterns on which the two disagree can show at most √m deviations.
        variance = max(variance, difference**2 / disputed)
    error = math.sqrt(variance)
    freedom = (min(splits, units) if splits > 1 else units) - 1
    is_testable = error > 0 and freedom and (splits > 1 or tests.response != NEEDS_MODEL)
    p = float(2 * stdtr(freedom, -abs(difference) / error)) if is_testable else 1.0
    name = "the corrected resampled t-test" if splits > 1 else "a paired t-test"
    return name, PairTest(difference, error, p, p)


def holm(p_values: Array) -> Array:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def _exact(gains: Array, count: int) -> PairTest:
    """`gains` is 1 where only the first was right, and -1 where only the second was."""
    wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
    p = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    return PairTest((wins - losses) / count, math.sqrt(wins + losses) / count, p, p)
