"""The average of series under DTW (Petitjean, Ketterlin and Gançarski, 2011)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data import SeriesSet, as_integer, as_jobs, as_one_series, as_series_set
from .._metrics.series import SeriesMetric
from .._native import aligned_means, as_cutoff
from ._resample import resample

#: The first average is the most central of at most this many series, evenly spaced.
_MAX_CONTENDERS = 32


def barycenter(
    series: Any,
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    length: int | None = None,
    init: ArrayLike | None = None,
    max_iter: int = 30,
    tol: float = 1e-5,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """A series whose squared DTW distances to some others have a low sum: DBA.

    Each round aligns every series with the average, and moves each of its steps to the mean of
    the values that met it. No round raises the sum, but the result is a local optimum.

    Parameters
    ----------
    series : collection of series
        The lengths may differ.
    band, band_fraction
        As for `dtw`.
    length : int, optional
        The length of the result. By default, that of `init`.
    init : array-like, optional
        The first average. By default, the most central of up to 32 evenly spaced series.
    max_iter : int
        The most rounds.
    tol : float
        Stop when a round lowers the sum by no more than this share.
    n_jobs : int, optional
        The number of threads. By default, every core, capped by ``OMP_NUM_THREADS``.

    Returns
    -------
    ndarray of shape (length,) for one channel, or (length, channels)

    Examples
    --------
    >>> barycenter([[0, 2, 0, 0], [0, 0, 4, 0]])
    array([0., 3., 0., 0.])
    """
    metric, n_jobs = SeriesMetric.checked(band, band_fraction), as_jobs(n_jobs)
    rounds, tol = as_integer(max_iter, "max_iter", 1), as_cutoff(tol, "tol")
    members = as_series_set(series, "series", copy=False, n_jobs=n_jobs)
    if not members:
        raise ValueError("series holds no series to average")
    if init is None:
        start = _most_central(members, metric, n_jobs)
    else:
        given = as_one_series(init, "init")
        metric.require_comparable(given, members, ("init", "series"))
        start = given.steps
    center = resample(start, len(start) if length is None else length).ravel()
    before = math.inf
    for _ in range(rounds):
        center, distances = aligned_means(members.arrays, center, metric.warping, n_jobs)
        spread = math.hypot(*distances.tolist())
        if spread == math.inf or not np.isfinite(center).all():
            raise ValueError("the series lie too far apart for float64; scale the data down")
        if spread == 0 or 1 - (spread / before) ** 2 <= tol:
            break
        before = spread
    channels = members.steps.shape[1]
    return center if channels == 1 else center.reshape(-1, channels)


def _most_central(members: SeriesSet, metric: SeriesMetric, n_jobs: int | None) -> Any:
    count = min(len(members), _MAX_CONTENDERS)
    contenders = [members[place * len(members) // count] for place in range(count)]
    sample = as_series_set(contenders, "series", copy=False, n_jobs=n_jobs)
    upper, square = np.empty(count * (count - 1) // 2), np.zeros((count, count))
    metric.bind(sample, "condensed", n_jobs)(sample).fill(
        "condensed", upper, (math.inf, n_jobs, None)
    )
    square[np.triu_indices(count, 1)] = upper
    return contenders[np.hypot.reduce(square + square.T).argmin()]
