"""Whether two classifiers differ by more than chance.

Sources: McNemar (1947); Nadeau and Bengio (2003) for resampling; Durkalski and others (2003) for
groups; Holm (1979) for many comparisons.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr

from .._learning.arrays import Array
from ._labels import read_predictions
from ._report import row_weights
from ._tally import Tally
from ._uncertainty import by_unit, overlap_variance


class PairTest(NamedTuple):
    """A two-sided test of whether two classifiers are equally accurate."""

    #: The held-out accuracy of the first less that of the second.
    difference: float
    standard_error: float
    p_value: float
    #: By Holm's method, over all the pairs that were compared together.
    adjusted_p_value: float


def mcnemar(y_true: Any, first: Any, second: Any) -> PairTest:
    """McNemar's exact test, for two classifiers' predictions on the same new patterns.

    Examples
    --------
    >>> test = mcnemar([1] * 8, [1] * 8, [0] * 6 + [1] * 2)
    >>> test.difference, round(test.p_value, 5)
    (0.75, 0.03125)
    """
    _, truth, (a, b) = read_predictions(y_true, first=first, second=second)
    return _exact((a == truth).astype(int) - (b == truth), len(truth))


def paired_test(first: Tally, second: Tally, method: str) -> tuple[str, PairTest]:
    """The name and the result of the test that suits two tallies of the same splits."""
    (hits, weights), sample = row_weights(first, method), first.sample
    gains, splits = hits - row_weights(second, method)[0], len(first.scores)
    if splits == 1 and sample.groups is None:
        return "McNemar's exact test", _exact(gains, int(weights.sum()))
    differences = np.subtract(first.scores, second.scores)
    # As in McNemar's test, the gains are measured from 0, which is what is being tested.
    drawn = np.square(by_unit(gains, sample.groups)).sum() / weights.sum() ** 2
    error = math.sqrt(max(drawn, overlap_variance(differences, np.array(first.sizes), len(sample))))
    units = int(np.count_nonzero(by_unit(weights, sample.groups)))
    difference = float(gains.sum() / weights.sum())
    freedom = (min(splits, units) if splits > 1 else units) - 1
    p = float(2 * stdtr(freedom, -abs(difference) / error)) if error and freedom else 1.0
    name = "the corrected resampled t-test" if splits > 1 else "McNemar's test for groups"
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
