"""The distance and the alignment of one pair of series, under DTW or any elastic distance."""

from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._data import Layout, as_jobs
from .._metrics import Cost, ElasticOptions, SeriesMetric
from .._native import as_cutoff, quick_dtw, quick_elastic


class WarpingPath(NamedTuple):
    """An alignment of two series: ``a[i]`` meets ``b[j]`` for each row ``(i, j)`` of `path`.

    Attributes
    ----------
    path : ndarray of shape (n, 2)
        The pairs of steps that meet, in order of time.
    distance : float
        The cost of the alignment.

    Examples
    --------
    >>> dtw_path([0, 3], [0, 0, 3]).path.tolist()
    [[0, 0], [0, 1], [1, 2]]
    """

    path: NDArray[np.int64]
    distance: float


def dtw(
    a: ArrayLike,
    b: ArrayLike,
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    cost: Cost = "squared",
    penalty: float | None = None,
    derivative: bool = False,
    normalize: bool = False,
    layout: Layout | None = None,
    max_distance: float | None = None,
    n_jobs: int | None = None,
) -> float:
    """The square root of the least sum of squared differences along a warping path.

    Parameters
    ----------
    a, b : array-like of shape (time,) or (time, channels)
        The lengths may differ. All channels follow one path. NaN at the end is padding.
    band : int, optional
        The largest allowed ``abs(i - j)``, widened on the longer side by the difference in
        lengths. At equal lengths, 0 gives Euclidean distance.
    band_fraction : float, optional
        The band as a share of the longer length, from 0 to 1, rounded down.
    cost : "squared" or "absolute"
        With ``"absolute"``, the distance is the least sum of absolute differences, with no root.
    penalty : float, optional
        Added to the sum, before any root, for each step off the diagonal.
    derivative : bool
        Compare the slopes at the inner steps, in place of the values. It needs 3 steps.
    normalize : bool
        First give each channel of each series mean 0 and variance 1. A flat one becomes all 0.
    layout : "channels_last" or "channels_first", optional
        Whether a 2-D series is (time, channels) or (channels, time). By default it is the former,
        and is refused if it would have fewer steps than channels.
    max_distance : float, optional
        An inclusive cutoff, past which the result is ``inf``. It saves time.
    n_jobs : int, optional
        How many cores to use for a long pair. By default, all that the process may use.

    Returns
    -------
    float
        The distance, or ``inf`` past `max_distance`.

    Examples
    --------
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0])
    0.0
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0], band=0)
    3.0
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0], penalty=2)
    2.0
    >>> dtw([0, 3, 3, 0], [0, 0, 3, 0], band=0, max_distance=2)
    inf
    """
    if n_jobs is not None:
        n_jobs = as_jobs(n_jobs)
    # Even gathering the parameters would take about as long as a short pair does.
    is_plain = band_fraction is penalty is None and derivative is normalize is False
    if is_plain and layout is None and cost == "squared":
        distance = quick_dtw(a, b, band, max_distance)
        if distance is not None:
            return distance
    params: dict[str, Any] = {"band": band, "band_fraction": band_fraction, "layout": layout}
    params |= {"cost": cost, "penalty": penalty, "derivative": derivative, "normalize": normalize}
    return measure(a, b, "dtw", params, max_distance, n_jobs)


def measure(
    a: ArrayLike,
    b: ArrayLike,
    name: str,
    params: dict[str, Any],
    max_distance: float | None,
    n_jobs: int | None,
) -> float:
    if n_jobs is not None:
        n_jobs = as_jobs(n_jobs)
    if params.get("layout") is None:
        distance = quick_elastic(a, b, name, params, max_distance)
        if distance is not None:
            return distance
    metric, cutoff = SeriesMetric.named(name, params), as_cutoff(max_distance, "max_distance")
    return _native.elastic_distance(metric.native, *_read(a, b, metric), cutoff, n_jobs)


def dtw_path(
    a: ArrayLike,
    b: ArrayLike,
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    cost: Cost = "squared",
    penalty: float | None = None,
    derivative: bool = False,
    normalize: bool = False,
    layout: Layout | None = None,
    n_jobs: int | None = None,
) -> WarpingPath:
    """The cheapest warping path and its distance, in memory that is linear in the lengths.

    Parameters
    ----------
    a, b, band, band_fraction, cost, penalty, derivative, normalize, layout, n_jobs
        As for `dtw`.

    Returns
    -------
    WarpingPath
        The distance equals that of `dtw`. The path has shape ``(n, 2)``, and runs from ``(0, 0)``
        to the last step of both series, or with `derivative` over their inner steps. Traced back
        from its end, a tie goes to a step in both series, and then to a step in `a`.

    Examples
    --------
    >>> path, distance = dtw_path([0, 3, 3, 0], [0, 0, 3, 1])
    >>> path.tolist(), distance
    ([[0, 0], [0, 1], [1, 2], [2, 2], [3, 3]], 1.0)
    """
    params: dict[str, Any] = {"band": band, "band_fraction": band_fraction, "layout": layout}
    params |= {"cost": cost, "penalty": penalty, "derivative": derivative, "normalize": normalize}
    return elastic_path(a, b, "dtw", n_jobs=n_jobs, **params)


def elastic_path(
    a: ArrayLike,
    b: ArrayLike,
    metric: str = "dtw",
    *,
    n_jobs: int | None = None,
    **params: Unpack[ElasticOptions],
) -> WarpingPath:
    """The cheapest alignment under any elastic distance, in memory that is linear in the lengths.

    Parameters
    ----------
    a, b : array-like of shape (time,) or (time, channels)
        Under ``"msm"``, which aligns each channel on its own, they must have one channel.
    metric : "dtw", "msm", "twe", "erp" or "lcss"
        The elastic distance.
    n_jobs : int, optional
        How many cores to use for a long pair. By default, all that the process may use.
    **params
        Those of the function of the same name as `metric`, such as `band`.

    Returns
    -------
    WarpingPath
        As for `dtw_path`. Under ``"erp"`` and ``"lcss"``, it lists only the steps that have a
        partner, and all others are gaps.

    Examples
    --------
    >>> path, distance = elastic_path([1, 9, 2, 3], [1, 2, 3, 7], "lcss", epsilon=0.5)
    >>> path.tolist(), distance
    ([[0, 0], [2, 1], [3, 2]], 0.25)
    """
    measured = SeriesMetric.checked(metric, params)
    cells, distance = _native.elastic_path(measured.native, *_read(a, b, measured), as_jobs(n_jobs))
    return WarpingPath(cells.reshape(-1, 2), distance)


def _read(a: ArrayLike, b: ArrayLike, metric: SeriesMetric) -> tuple[Any, Any]:
    first, second = metric.read_one(a, "a"), metric.read_one(b, "b")
    metric.require_comparable(first, second, ("a", "b"))
    return first.arrays, second.arrays
