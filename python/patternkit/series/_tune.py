"""The choice of a band by leave-one-out nearest-neighbour error."""

import math
from functools import partial
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data import as_integer, as_jobs, encode_labels, require_aligned
from .._metrics import ElasticOptions, SeriesMetric
from .._native import band_mistakes
from .._runtime import drive
from .._typing import PatternsLike


class BandErrors(NamedTuple):
    """The narrowest band of least error, and ``errors[b]``, the share misclassified at band b.

    Attributes
    ----------
    band : int
        The band to use.
    errors : ndarray
        An error rate for each band, from 0 up.

    Examples
    --------
    >>> X = [[0, 5, 0, 0], [0, 0, 5, 0], [1, 1, 1, 1], [1, 1, 1, 2]]
    >>> tune_band(X, [0, 0, 1, 1]).band
    1
    """

    band: int
    errors: NDArray[np.float64]


def tune_band(
    X: PatternsLike,
    y: ArrayLike,
    *,
    max_band: int | None = None,
    metric: str = "dtw",
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Unpack[ElasticOptions],
) -> BandErrors:
    """The leave-one-out error of 1-NN at every band, for the cost of a few of them.

    Of equally near neighbours the first counts, as in `KNeighborsClassifier`.

    Parameters
    ----------
    X : collection of series
        The training series.
    y : array-like of shape (len(X),)
        The class of each.
    max_band : int, optional
        The widest band to try. By default and at most, the longest length less 1, which is no band.
    metric : "dtw", "msm", "twe", "erp" or "lcss"
        The elastic distance.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.
    progress : bool
        Show a progress bar.
    **params
        Any parameters of the metric but its band, such as `cost`, `derivative` or `layout`.

    Returns
    -------
    BandErrors
        The best band, and the error at each.

    Examples
    --------
    >>> X = [[0, 4, 0, 0], [0, 0, 4, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
    >>> tune_band(X, ["tall", "tall", "low", "low"])
    BandErrors(band=1, errors=array([0.5, 0. , 0. , 0. ]))
    """
    if params.keys() & {"band", "band_fraction"}:
        raise TypeError("tune_band tries every band, so it takes none; limit them with max_band")
    measured, n_jobs = SeriesMetric.checked(metric, params), as_jobs(n_jobs)
    require_aligned(X=X, y=y)
    series = measured.read(X, "X", "operand", n_jobs)
    labels = encode_labels(y, len(series), "tune_band")[1].astype(np.int64)
    if len(series) < 2:
        raise ValueError(f"X must hold at least 2 series to leave one out, not {len(series)}")
    widest = int(series.lengths.max()) - 1
    if max_band is not None:
        widest = min(widest, as_integer(max_band, "max_band", 0))
    count = partial(band_mistakes, measured.native, series.arrays, labels, widest)
    mistakes = drive(count, math.inf, n_jobs, progress)
    return BandErrors(int(mistakes.argmin()), mistakes / len(series))
