"""Search within one long series, which is read a piece at a time."""

import sys
from typing import Any

from numpy.typing import ArrayLike

from .._data import (
    Floats,
    Layout,
    as_flag,
    as_integer,
    as_jobs,
    as_long_series,
    as_piece,
    channel_names,
    require_same_column_order,
)
from .._metrics import Cost, SeriesMetric, require_same_channels
from .._native import WindowFinder, as_cutoff, find_spans
from .._results import Hits
from .._runtime import Settings, drive

_WINDOWS_PER_PIECE = 1 << 19
#: The `k` by which native searches know that there is no limit.
_ALL = 2 * sys.maxsize + 1


def find(
    query: ArrayLike,
    series: ArrayLike,
    *,
    k: int | None = 1,
    band: int | None = None,
    normalize: bool | None = None,
    max_distance: float | None = None,
    any_length: bool = False,
    band_fraction: float | None = None,
    cost: Cost = "squared",
    penalty: float | None = None,
    layout: Layout | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Hits:
    """The spans of a series that are nearest to a query under DTW, and do not overlap.

    The result is the best span, then the best that does not overlap it, and so on.

    Parameters
    ----------
    query : array-like of shape (time,) or (time, channels)
        The shape to look for.
    series : array-like of shape (time,) or (time, channels)
        Spans that hold a NaN are skipped. An array is never copied whole, so it may be mapped from
        a file larger than memory.
    k : int or None
        How many spans to find. None finds all within `max_distance`.
    normalize : bool, optional
        Give each channel of the query and of each span mean 0 and variance 1, so that only shape
        counts. One whose values are all equal becomes all 0. It is the default, except with
        `any_length`, which compares the values as they are and refuses True.
    max_distance : float, optional
        An inclusive cutoff.
    any_length : bool
        Match at any speed. Otherwise a span is as long as the query. Of equally near spans, the
        one that ends first is taken, and then the shortest. It takes no band: to hold spans near
        the query's speed, pass a `penalty`.
    band, band_fraction, cost, penalty, layout
        As for `dtw`. A band makes the search much faster.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Hits
        The starts, ends and distances, ordered by (distance, start). There may be fewer than `k`.

    Examples
    --------
    >>> signal = [5, 5, 6, 9, 6, 5, 4, 30, 60, 30, 7]
    >>> hits = find([0, 1, 0], signal, k=2)
    >>> sorted(hits.starts.tolist()), hits.distances.round(6)
    ([2, 7], array([0., 0.]))
    >>> find([6, 8, 6], signal, k=None, max_distance=1, normalize=False)
    Hits(starts=array([2]), ends=array([5]), distances=array([1.]))
    >>> find([1, 5, 2], [9, 1, 5, 5, 5, 2, 9], any_length=True)
    Hits(starts=array([1]), ends=array([6]), distances=array([0.]))
    """
    params = {"band": band, "band_fraction": band_fraction, "cost": cost, "penalty": penalty}
    metric, n_jobs = SeriesMetric.named("dtw", params | {"layout": layout}), as_jobs(n_jobs)
    cutoff, any_length = as_cutoff(max_distance, "max_distance"), as_flag(any_length, "any_length")
    if k is None and max_distance is None:
        raise ValueError("k=None finds all windows within max_distance, so pass that too")
    normalize = not any_length if normalize is None else as_flag(normalize, "normalize")
    if any_length and normalize:
        raise ValueError(
            "any_length=True cannot normalize, since a span's mean depends on where it starts; "
            "scale the query and the series first, or subtract a moving average from both"
        )
    if any_length and not (band is None and band_fraction is None):
        raise ValueError("any_length=True takes no band; to limit the warping, pass a penalty")
    pattern = metric.read_one(query, "query").steps
    # A short series is no sign of another layout if its channels are those of the query.
    steps = as_long_series(series, "series", layout or "channels_last")
    if len(steps):
        require_same_channels(pattern, steps, ("query", "series"), layout)
        named = channel_names(query, layout), channel_names(series, layout)
        require_same_column_order(*named, ("query", "series"))
    wanted = _ALL if k is None else min(as_integer(k, "k", 1), len(steps) + 1)

    def search(settings: Settings) -> Any:
        show, reached = settings[2], 0

        def piece(start: int, end: int) -> Floats:
            nonlocal reached
            if show and start > reached:
                show((reached := start) / len(steps))
            return as_piece(steps, start, end, "series")

        if any_length:
            return find_spans(metric.native, pattern, (len(steps), piece), wanted, cutoff, n_jobs)
        finder = WindowFinder(metric.native, pattern, normalize, wanted, cutoff)
        length, windows = len(pattern), len(steps) - len(pattern) + 1
        if windows < 1:
            # Nothing will match, but bad values are refused as in a longer series.
            piece(0, len(steps))
        size = max(_WINDOWS_PER_PIECE // pattern.shape[1], 2 * length)
        for start in range(0, windows, size):
            finder.feed(piece(start, start + size + length - 1), n_jobs)
        return finder.finish()

    return Hits(*drive(search, cutoff, n_jobs, progress))
