"""The choice of a band by leave-one-out nearest-neighbour error."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import as_integer, as_items, as_jobs, as_series_set, is_missing
from .._metrics.series import Cost, SeriesMetric, summaries_of
from .._native import band_mistakes
from .._runtime import drive


class BandErrors(NamedTuple):
    """The narrowest band of least error, and ``errors[b]``, the share misclassified at band b."""

    band: int
    errors: NDArray[np.float64]


def tune_band(
    X: Any,
    y: Any,
    *,
    max_band: int | None = None,
    cost: Cost = "squared",
    n_jobs: int | None = None,
    progress: bool = False,
) -> BandErrors:
    """The leave-one-out error of 1-NN under DTW at every band, for the cost of a few of them.

    Of equally near neighbours the first counts, as in `KNeighborsClassifier`.

    Parameters
    ----------
    X : collection of series
    y : array-like of shape (len(X),)
        The class of each.
    max_band : int, optional
        The widest band to try. By default and at most, the longest length less 1, which is no band.
    cost : "squared" or "absolute"
    n_jobs : int, optional
        The number of threads. By default, every core, capped by ``OMP_NUM_THREADS``.
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> X = [[0, 4, 0, 0], [0, 0, 4, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
    >>> tune_band(X, ["tall", "tall", "low", "low"])
    BandErrors(band=1, errors=array([0.5, 0. , 0. , 0. ]))
    """
    metric, n_jobs = SeriesMetric.checked(cost=cost), as_jobs(n_jobs)
    series = as_series_set(X, "X", copy=False, n_jobs=n_jobs)
    labels = _as_labels(y, len(series))
    if len(series) < 2:
        raise ValueError(f"X must hold at least 2 series to leave one out, not {len(series)}")
    widest = int(series.lengths.max()) - 1
    if max_band is not None:
        widest = min(widest, as_integer(max_band, "max_band", 0))
    summaries = summaries_of(series, n_jobs)
    count = partial(band_mistakes, series.arrays, summaries, labels, metric.warping, widest)
    mistakes = drive(count, math.inf, n_jobs, progress)
    return BandErrors(int(mistakes.argmin()), mistakes / len(series))


def _as_labels(y: Any, count: int) -> NDArray[np.int64]:
    """Equal labels as equal numbers. The estimators' reader would import scikit-learn."""
    labels = as_items(y, "y")
    if len(labels) != count:
        raise ValueError(f"X has {count} patterns, but y has {len(labels)} labels")
    numbers: dict[Any, int] = {}
    for row, label in enumerate(labels):
        if isinstance(label, list | np.ndarray):
            raise ValueError(f"y must be 1-D, but y[{row}] is {label!r}")
        if is_missing(label):
            raise ValueError(f"y[{row}] is missing (None, NaN or NA); drop that row")
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(f"y holds continuous values such as {label}, but classes are discrete")
        numbers.setdefault(label, len(numbers))
    return np.array([numbers[label] for label in labels], np.int64)
