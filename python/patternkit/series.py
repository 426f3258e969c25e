"""Dynamic time warping of one pair of series. For many, see `patternkit.distance`."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ._input import as_one_series
from ._metrics.series import SeriesMetric

__all__ = ["dtw"]


def dtw(a: ArrayLike, b: ArrayLike, *, band: int | None = None) -> float:
    """The square root of the least sum of squared differences along a warping path.

    Parameters
    ----------
    a, b : array-like of shape (time,) or (time, channels)
        The lengths may differ. All channels follow one path.
    band : int, optional
        The largest allowed ``abs(i - j)``, widened on the longer side by the difference in
        lengths. At equal lengths, 0 gives Euclidean distance.

    Examples
    --------
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0])
    0.0
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0], band=0)
    3.0
    """
    metric = SeriesMetric.checked(band)
    first, second = as_one_series(a, "a"), as_one_series(b, "b")
    metric.require_comparable(first, second, ("a", "b"))
    out = np.empty(1)
    metric.bind(second, "paired", 1)(first).fill("paired", out, (math.inf, 1, None))
    return float(out[0])
