"""How far a measured accuracy, or a difference of two, may be from the truth.

Idea: the scores of splits that share training patterns are correlated, so their variance is
multiplied by 1/J + test/(n - test) rather than by 1/J. That is test/train if a split uses all n
patterns. If it leaves some out, two splits share fewer, and test/train would be far too wide. A few
splits can agree by luck, so the variance is never taken to be less than that of drawing the tested
patterns, or groups, themselves. An interval is Wilson's, for the number of independent patterns
that would have that variance.
Sources: Nadeau and Bengio (2003); Wilson (1927); Korn and Graubard (1998).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from .._learning.arrays import Array


class Interval(NamedTuple):
    """The ends of a confidence interval.

    Attributes
    ----------
    low, high : float
        The least and the greatest plausible value.

    Examples
    --------
    >>> low, high = confusion([0, 0, 1, 1], [0, 1, 1, 1]).interval
    >>> round(low, 2), round(high, 2)
    (0.3, 0.95)
    """

    low: float
    high: float


def wilson(share: float, count: float, confidence: float, freedom: int | None = None) -> Interval:
    """For a share of `count` trials. With `freedom`, that count is itself an estimate."""
    if freedom == 0:
        return Interval(0.0, 1.0)
    tail = (1 + confidence) / 2
    pull = float(ndtri(tail) if freedom is None else stdtrit(freedom, tail)) ** 2 / count
    center = (share + pull / 2) / (1 + pull)
    radius = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Interval(min(max(center - radius, 0.0), share), max(min(center + radius, 1.0), share))


def overlap_variance(scores: Array, sizes: Array, patterns: int) -> float:
    """The variance of the mean of scores on test sets of these sizes; 0 if there is only one."""
    if len(scores) < 2:
        return 0.0
    spread = sizes @ (scores - sizes @ scores / sizes.sum()) ** 2 / sizes.mean() / (len(scores) - 1)
    return float(spread * overlap_factor(sizes, patterns))


def overlap_factor(sizes: Array, patterns: int) -> float:
    """The variance of the mean of the splits' scores, over that of one split's."""
    return float(1 / len(sizes) + sizes.mean() / (patterns - sizes.mean()))


def by_unit(values: Array, groups: Array | None) -> Array:
    """Sums over what was sampled independently: groups, stretches of time or else patterns."""
    return values if groups is None else np.bincount(groups, values)


def accuracy_interval(
    accuracy: float, hits: Array, weights: Array, groups: Array | None, overlap: float, level: float
) -> Interval:
    """`weights` says how much each pattern counts, and `hits` how much of that it got right."""
    count, freedom = weights.sum() ** 2 / (weights @ weights), None
    spread = accuracy * (1 - accuracy)
    if groups is not None:
        sizes = by_unit(weights, groups)
        freedom = int(np.count_nonzero(sizes)) - 1
        gaps = by_unit(hits, groups) - sizes * (hits.sum() / sizes.sum())
        between = gaps @ gaps / sizes.sum() ** 2 * (freedom + 1) / max(freedom, 1)
        # Without errors, nothing shows that a group is worth more than one pattern.
        count, overlap = count if spread else freedom + 1, max(overlap, between)
    if overlap and spread:
        count = min(count, spread / overlap)
    return wilson(accuracy, float(count), level, freedom)
