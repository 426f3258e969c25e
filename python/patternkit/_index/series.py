"""Exact search among whole series."""

from typing import Unpack

from numpy.typing import ArrayLike

from .._data import require_aligned
from .._metrics import ElasticOptions
from .._typing import PatternsLike
from .dataset import Dataset
from .scan import MutableScanIndex


class SeriesIndex(MutableScanIndex):
    """Exact top-k, radius and pair search under an elastic distance, in a set that can change.

    Lower bounds rule out most series, and change no answer. Results are ordered by (distance, id).
    The index owns a copy of the series, can be pickled or saved, and can be queried and changed
    from many threads at once. One series, with the index's channels, gives one answer.

    Parameters
    ----------
    series : array-like of shape (count, time) or (count, time, channels), or a list of series
        In a list, the lengths may differ.
    metric : "dtw", "msm", "twe", "erp" or "lcss"
        The elastic distance.
    ids : integers, optional
        Unique, and in [0, ``NO_MATCH``). By default, the row numbers.
    n_jobs : int, optional
        The number of threads, for building and for any query that names none.
    **params
        Those of the function of the same name as `metric`, such as `band` and `layout`.

    Examples
    --------
    >>> index = SeriesIndex([[0, 1, 2, 3], [0, 3, 0], [0, 0, 2, 2, 0]], band=1)
    >>> index.query([0, 3, 3, 0], k=2).indices
    array([1, 2])
    >>> index.insert([0, 3, 3, 0])
    3
    """

    def __init__(
        self,
        series: PatternsLike,
        *,
        metric: str = "dtw",
        ids: ArrayLike | None = None,
        n_jobs: int | None = None,
        **params: Unpack[ElasticOptions],
    ) -> None:
        require_aligned(series=series, ids=ids)
        data = Dataset.read(series, metric, params, n_jobs, "series", kind="series")
        self._start(data, ids, n_jobs)
