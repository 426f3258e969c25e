"""The average of series under DTW (Petitjean, Ketterlin and Gançarski, 2011)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data import Layout, as_integer, as_jobs
from .._metrics import SeriesMetric
from .._native import as_cutoff
from .._typing import PatternsLike
from ._resample import resample


def barycenter(
    series: PatternsLike,
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    penalty: float | None = None,
    layout: Layout | None = None,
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
    band, band_fraction, penalty, layout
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
        How many cores to use. By default, all that the process may use.

    Returns
    -------
    ndarray of shape (length,) for one channel, or (length, channels)
        With ``layout="channels_first"``, it is (channels, length), even for one channel.

    Examples
    --------
    >>> barycenter([[0, 2, 0, 0], [0, 0, 4, 0]])
    array([0., 3., 0., 0.])
    """
    params = {"band": band, "band_fraction": band_fraction, "penalty": penalty, "layout": layout}
    metric, n_jobs = SeriesMetric.named("dtw", params), as_jobs(n_jobs)
    rounds, tol = as_integer(max_iter, "max_iter", 1), as_cutoff(tol, "tol")
    members = metric.read(series, "series", "operand", n_jobs)
    if not members:
        raise ValueError("series holds no series to average")
    if init is None:
        start = metric.most_central(members, n_jobs)
    else:
        given = metric.read_one(init, "init")
        metric.require_comparable(given, members, ("init", "series"))
        start = given.steps
    start = resample(start, len(start) if length is None else length, layout="channels_last")
    return np.asarray(metric.written(metric.barycenter(members, start, rounds, tol, n_jobs)))
