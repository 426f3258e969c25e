"""How much too sure Fisher's discriminant is, when it has few samples for its features.

Idea: the discriminant favours directions in which the training classes happen to vary little, so
new patterns scatter more widely along it, and the gaps between the class means hold noise of their
own. Generalised cross-validation estimates both from the spectrum of Sw alone. The true log odds
are then the computed ones times the true gap over the true variance.
Errors come from the tails, which in real data are heavier than a Gaussian's, so the odds are also
given the slope that they would have at the boundary under Student's t.
Source: Golub, Heath and Wahba (1979) for generalised cross-validation.
"""

import numpy as np
from scipy.spatial.distance import squareform

from .._learning.arrays import Array
from .._learning.covariance import FLOOR, Covariance
from .._learning.statistics import ClassStatistics
from ..distance import pdist

# Even if the gaps look like pure noise, this share of them is taken to be real.
_LEAST_SIGNAL = 0.01
_TAIL_FREEDOM = 4


def temperature(
    within: Covariance, shrinkage: float, gaps: Array, statistics: ClassStatistics
) -> float:
    """What to divide log likelihoods by. It is 1 given two degrees of freedom for each feature.

    `gaps` are the centred class means, whitened by `within`, times the roots of the classes'
    shares.
    """
    samples, classes = statistics.samples, np.count_nonzero(statistics.counts)
    freedom, least = samples - classes, max(shrinkage, FLOOR)
    if classes < 2 or not 0 < freedom < 2 * np.count_nonzero(statistics.scales()):
        return 1.0
    # The share of each variance that the data supplies, and the share of a residual that is left.
    fitted = (1 - least / within.variances).clip(0)
    left = (freedom - len(fitted) + (least / within.variances).sum()) / freedom
    if left <= 0:
        return 1.0
    if not fitted.any():
        return 1.0
    coordinates = gaps if within.rest is None else gaps @ within.as_operator()
    spreads = fitted / (1 - shrinkage) * samples / freedom
    noise, seen = (coordinates**2 @ spreads).sum() / left**2, (gaps**2).sum()
    signal = max(seen - (classes - 1) / samples * spreads.sum() / left, _LEAST_SIGNAL * seen)
    if not seen or noise <= signal:
        return 1.0
    is_seen = statistics.counts > 0
    centers = gaps[is_seen] / np.sqrt(statistics.counts[is_seen, None] / statistics.counts.sum())
    squares = squareform(pdist(centers, "sqeuclidean"))
    np.fill_diagonal(squares, np.inf)
    # The squared distance from a class to the boundary with its nearest rival, in true deviations.
    reach = np.median(squares.min(axis=1)) / 4 * signal**2 / (seen * noise)
    return float(noise / signal * max((_TAIL_FREEDOM + reach) / (_TAIL_FREEDOM + 1), 1))
