"""Search within one long series, which is read a piece at a time."""

from typing import Any

from numpy.typing import ArrayLike

from .._data import as_flag, as_integer, as_jobs, as_long_series, as_one_series, as_piece
from .._metrics.series import Cost, SeriesMetric, require_same_channels
from .._native import WindowFinder, as_cutoff
from .._results import Hits
from .._runtime import Settings, drive

_WINDOWS_PER_PIECE = 1 << 19


def find(
    query: ArrayLike,
    series: ArrayLike,
    *,
    k: int | None = 1,
    band: int | None = None,
    normalize: bool = True,
    max_distance: float | None = None,
    band_fraction: float | None = None,
    cost: Cost = "squared",
    n_jobs: int | None = None,
    progress: bool = False,
) -> Hits:
    """The windows of a series that are nearest to a query under DTW, and do not overlap.

    A window is as long as the query. The result is the best one, then the best that does not
    overlap it, and so on, ordered by (distance, start). There may be fewer than `k`.

    Parameters
    ----------
    query : array-like of shape (time,) or (time, channels)
    series : array-like of shape (time,) or (time, channels)
        Windows that hold a NaN are skipped. An array is never copied whole, so it may be mapped
        from a file larger than memory.
    k : int or None
        How many windows to find. None finds all within `max_distance`.
    normalize : bool
        Give each channel of the query and of each window mean 0 and variance 1, so that only shape
        counts. One whose values are all equal becomes all 0.
    max_distance : float, optional
        An inclusive cutoff.
    band, band_fraction, cost
        As for `dtw`. A band makes the search much faster.
    n_jobs : int, optional
        The number of threads. By default, every core, capped by ``OMP_NUM_THREADS``.
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> signal = [5, 5, 6, 9, 6, 5, 4, 30, 60, 30, 7]
    >>> hits = find([0, 1, 0], signal, k=2)
    >>> sorted(hits.starts.tolist()), hits.distances.round(6)
    ([2, 7], array([0., 0.]))
    >>> find([6, 8, 6], signal, k=None, max_distance=1, normalize=False)
    Hits(starts=array([2]), ends=array([5]), distances=array([1.]))
    """
    metric, n_jobs = SeriesMetric.checked(band, band_fraction, cost), as_jobs(n_jobs)
    cutoff = as_cutoff(max_distance, "max_distance")
    if k is None and max_distance is None:
        raise ValueError("k=None finds all windows within max_distance, so pass that too")
    normalize = as_flag(normalize, "normalize")
    pattern, steps = as_one_series(query, "query").steps, as_long_series(series, "series")
    if len(steps):
        require_same_channels(pattern, steps, ("query", "series"))
    length, windows = len(pattern), len(steps) - len(pattern) + 1
    if windows < 1:
        # Nothing will match, but bad values are refused as in a longer series.
        as_piece(steps, 0, len(steps), "series")
    k = None if k is None else min(as_integer(k, "k", 1), len(steps) + 1)
    finder = WindowFinder(pattern, metric.warping, normalize, k, cutoff)
    size = max(_WINDOWS_PER_PIECE // pattern.shape[1], 2 * length)

    def search(settings: Settings) -> tuple[Any, Any]:
        show = settings[2]
        for start in range(0, windows, size):
            finder.feed(as_piece(steps, start, start + size + length - 1, "series"), n_jobs)
            if show:
                show(min((start + size) / windows, 1))
        return finder.finish()

    starts, distances = drive(search, cutoff, n_jobs, progress)
    return Hits(starts, starts + length, distances)
