"""The distance and the alignment of one pair of series."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data import Floats, as_jobs, as_one_series
from .._metrics.series import COSTS, Cost, SeriesMetric
from .._native import as_cutoff, quick_dtw, warp_distance, warp_path


class WarpingPath(NamedTuple):
    """An alignment of two series: ``a[i]`` meets ``b[j]`` for each row ``(i, j)`` of `path`."""

    path: NDArray[np.int64]
    distance: float


def dtw(
    a: ArrayLike,
    b: ArrayLike,
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    cost: Cost = "squared",
    max_distance: float | None = None,
    n_jobs: int | None = None,
) -> float:
    """The square root of the least sum of squared differences along a warping path.

    Parameters
    ----------
    a, b : array-like of shape (time,) or (time, channels)
        The lengths may differ. All channels follow one path.
    band : int, optional
        The largest allowed ``abs(i - j)``, widened on the longer side by the difference in
        lengths. At equal lengths, 0 gives Euclidean distance.
    band_fraction : float, optional
        The band as a share of the longer length, from 0 to 1, rounded down.
    cost : "squared" or "absolute"
        With ``"absolute"``, the distance is the least sum of absolute differences, with no root.
    max_distance : float, optional
        An inclusive cutoff, past which the result is ``inf``. It saves time.
    n_jobs : int, optional
        The threads for a long pair. By default, every core, capped by ``OMP_NUM_THREADS``.

    Examples
    --------
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0])
    0.0
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0], band=0)
    3.0
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0], band=0, max_distance=2)
    inf
    """
    if n_jobs is not None:
        n_jobs = as_jobs(n_jobs)
    # The general checks would take longer than a short pair does.
    if cost in COSTS:
        distance = quick_dtw(a, b, band, band_fraction, cost == "absolute", max_distance)
        if distance is not None:
            return distance
    metric = SeriesMetric.checked(band, band_fraction, cost)
    cutoff = as_cutoff(max_distance, "max_distance")
    return warp_distance(*_read(a, b, metric), metric.warping, cutoff, n_jobs)


def dtw_path(
    a: ArrayLike,
    b: ArrayLike,
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    cost: Cost = "squared",
    n_jobs: int | None = None,
) -> WarpingPath:
    """The cheapest warping path and its distance, in memory that is linear in the lengths.

    The arguments are those of `dtw`, and the distance equals its result. The path has shape
    ``(n, 2)``, and runs from ``(0, 0)`` to the last step of both series. Traced back from there, a
    tie goes to a step in both series, and then to a step in `a`.

    Examples
    --------
    >>> path, distance = dtw_path([0, 3, 3, 0], [0, 0, 3, 1])
    >>> path.tolist(), distance
    ([[0, 0], [0, 1], [1, 2], [2, 2], [3, 3]], 1.0)
    """
    metric = SeriesMetric.checked(band, band_fraction, cost)
    cells, distance = warp_path(*_read(a, b, metric), metric.warping, as_jobs(n_jobs))
    return WarpingPath(cells.reshape(-1, 2), distance)


def _read(a: ArrayLike, b: ArrayLike, metric: SeriesMetric) -> tuple[Floats, Floats]:
    first, second = as_one_series(a, "a"), as_one_series(b, "b")
    metric.require_comparable(first, second, ("a", "b"))
    return first.steps, second.steps
