"""Chooses the index that suits some data and a metric."""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from .._metrics import MetricLike, MetricOptions
from .._typing import PatternsLike
from .dataset import Dataset
from .kdtree import KDTree
from .scan import ScanIndex
from .series import SeriesIndex
from .strings import StringIndex

#: On Gaussian data, a tree beats a scan up to this many features, given this many patterns for
#: each corner of the space.
_MAX_TREE_FEATURES = 10
_PATTERNS_PER_CORNER = 8


def build_index(
    X: PatternsLike,
    metric: MetricLike = "euclidean",
    *,
    boxsize: ArrayLike | None = None,
    n_jobs: int | None = None,
    **params: Unpack[MetricOptions],
) -> KDTree | ScanIndex:
    """The index that should search `X` fastest. The choice never changes an answer.

    Parameters
    ----------
    X : collection of vectors, strings or series
        The patterns to search among.
    metric : str or callable
        Any metric of `patternkit.distance`.
    boxsize : float or array-like, optional
        The lengths of a periodic space, as for `KDTree`.
    n_jobs : int, optional
        How many cores to use, for building and for any query that names none. By default, all that
        the process may use.
    **params
        The parameters of the metric.

    Returns
    -------
    KDTree, StringIndex, SeriesIndex or ScanIndex
        A tree for many points of at most ten features, under a metric that suits one. An id is a
        row number of `X`.

    Examples
    --------
    >>> build_index([[x, x % 7] for x in range(100)])
    <KDTree of 100 items>
    >>> build_index(["cat", "cart"], "levenshtein").query("card").indices
    array([1])
    """
    if boxsize is not None:
        return KDTree(X, metric, boxsize=boxsize, n_jobs=n_jobs, **params)  # type: ignore[arg-type, misc]
    data = Dataset.read(X, metric, params, n_jobs)
    if data.metric.has_box_bound and data.patterns.form == "dense":
        count, features = data.metric.shape(data.patterns)
        if features <= _MAX_TREE_FEATURES and count >> features >= _PATTERNS_PER_CORNER:
            return KDTree(data, n_jobs=n_jobs)
    kinds: dict[str, Any] = {"strings": StringIndex, "series": SeriesIndex}
    index: ScanIndex = kinds.get(data.metric.kind, ScanIndex)(data, n_jobs=n_jobs)
    return index
