"""Clusters as regions of high density (Ester, Kriegel, Sander and Xu, 1996)."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from .._data import as_integer, as_jobs, as_matrix, column_names
from .._index import Dataset, Index, build_index, rows_of
from .._learning.arguments import as_real
from .._learning.arrays import Array
from .._learning.clustering import Sample, Show, stage, under_bar
from .._learning.estimator import atomic
from .._learning.metric_estimator import MetricEstimator
from .._metrics import MetricLike
from .._native import EARTH_RADIUS, CoreLinks, cluster_places, cluster_points
from .._typing import PatternsLike
from ..spatial import GeoIndex

#: For each metric of places: the degrees in a unit of its angles, and the metres in one of `eps`.
_PLACES = {"great_circle": (1.0, 1.0), "haversine": (math.degrees(1), EARTH_RADIUS)}
#: About how many pairs of neighbours are held at once.
_PAIRS_PER_BATCH = 1 << 20
#: Under a progress bar, a search goes in about this many steps, of at least this many rows.
_BAR_STEPS, _ROWS_PER_STEP = 50, 256
_LONGITUDES = {"lon", "long", "lng", "longitude"}


class DBSCAN(ClusterMixin, MetricEstimator):  # type: ignore[misc]
    """Clusters of any shape, joined through patterns that have many neighbours, under any metric.

    The labels equal scikit-learn's. Memory is linear in the number of patterns, whatever `eps` is.

    Parameters
    ----------
    eps : float
        Patterns within this distance, inclusive, are neighbours.
    min_samples : int
        A pattern with this many neighbours, itself included, is a core.
    metric : str or callable
        Any symmetric metric of `patternkit.distance`. For rows of (latitude, longitude), also
        ``"great_circle"``, in degrees with `eps` in metres, or ``"haversine"``, with all in
        radians as in scikit-learn.
    metric_params : dict, optional
        The parameters of the metric, by name.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Attributes
    ----------
    labels_ : ndarray
        The cluster of each pattern, or -1 for noise. Clusters are numbered in the order of their
        first cores, and a pattern that is near several joins the first.
    core_sample_indices_ : ndarray
        The rows of the cores.

    Examples
    --------
    >>> words = ["color", "colour", "colours", "tint", "gray", "grey"]
    >>> DBSCAN(1, min_samples=2, metric="levenshtein").fit_predict(words)
    array([ 0,  0,  0, -1,  1,  1])
    """

    def __init__(
        self,
        eps: float = 0.5,
        min_samples: int = 5,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @atomic
    def fit(self, X: PatternsLike, y: object = None, *, progress: bool = False) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : collection of vectors, strings, series or places
            The patterns to cluster.
        y : None
            Ignored. Pipelines pass it.
        progress : bool
            Show a progress bar.

        Returns
        -------
        self
            This estimator, now fitted.

        Examples
        --------
        >>> places = [[-16.80, 179.999], [-16.80, -179.999], [48.85, 2.35]]
        >>> DBSCAN(300, min_samples=2, metric="great_circle").fit(places).labels_
        array([ 0,  0, -1])
        """
        eps = as_real(self.eps, "eps", "[0, inf)")
        least = min(as_integer(self.min_samples, "min_samples", 1), 2**62)
        if isinstance(self.metric, str) and (units := _PLACES.get(self.metric.lower())):
            work = partial(self._of_places, X, units[0], eps * units[1], least)
        else:
            work = partial(self._of_patterns, X, eps, least)
        self.labels_, is_core = under_bar(work, progress)
        self.core_sample_indices_ = np.flatnonzero(is_core)
        return self

    def _of_patterns(self, X: Any, eps: float, least: int, show: Show) -> tuple[Array, Array]:
        patterns, measure = self._collect_training(X, self.metric)
        metric, n_jobs = measure
        metric.require_symmetric("DBSCAN")
        sample = Sample.read(patterns, measure)
        if metric.minkowski and metric.minkowski[0] == 2 and sample.patterns.form == "dense":
            found = cluster_points(patterns, eps, metric.minkowski[1], least, n_jobs)
            if found is not None:
                return found

        def queries(rows: Array | None) -> dict[str, Any]:
            return {"X": Dataset(metric, (sample if rows is None else sample.take(rows)).patterns)}

        index = build_index(Dataset(metric, sample.patterns), n_jobs=n_jobs)
        return _by_search(index, queries, eps, least, show)

    def _of_places(
        self, X: Any, degrees: float, metres: float, least: int, show: Show
    ) -> tuple[Array, Array]:
        if self.metric_params:
            raise TypeError(f"metric {self.metric!r} takes no parameters")
        names = column_names(X) or []
        if len(names) == 2 and str(names[0]).lower().split("_")[-1] in _LONGITUDES:
            raise ValueError(f"X must have latitude and then longitude; pass X[{names[::-1]}]")
        places, n_jobs = as_matrix(X, "X").astype(np.float64) * degrees, as_jobs(self.n_jobs)
        self._begin(X, places.shape)
        if places.shape[1] != 2 or abs(places[:, 0]).max() > 90:
            raise ValueError(
                "X must have two columns, latitude and then longitude: in degrees under "
                '"great_circle", and in radians under "haversine"'
            )
        if (found := cluster_places(places, metres, least, n_jobs)) is not None:
            return found

        def queries(rows: Array | None) -> dict[str, Any]:
            lat, lon = (places if rows is None else places[rows]).T
            return {"lat": lat, "lon": lon}

        return _by_search(GeoIndex(**queries(None), n_jobs=n_jobs), queries, metres, least, show)


def _by_search(
    index: Index,
    queries: Callable[[Array | None], dict[str, Any]],
    eps: float,
    least: int,
    show: Show,
) -> tuple[Array, Array]:
    """The labels and which patterns are cores. `queries` gives the arguments for some rows."""
    size = len(index)
    step = max(size // _BAR_STEPS, _ROWS_PER_STEP) if show else size
    counts = np.empty(size, np.int64)
    for start in range(0, size, step):
        part = np.arange(start, min(start + step, size))
        counts[part] = index.count_radius(**queries(part if step < size else None), r=eps)
        if show:
            show(0.5 * (start + len(part)) / size)
    is_core = counts >= least

    def batches(rows: Array, show: Show) -> Iterator[tuple[Array, Array]]:
        """Each pair of one of these rows and a neighbour."""
        numbers = counts[rows].cumsum() // _PAIRS_PER_BATCH + np.arange(len(rows)) // step
        for own in np.split(rows, np.flatnonzero(np.diff(numbers)) + 1) if len(rows) else ():
            found = index.query_radius(**queries(own), r=eps)
            yield own[rows_of(found)], found.indices
            if show:
                show(int(own[-1] + 1) / size)

    links = CoreLinks(is_core)
    for first, second in batches(np.flatnonzero(is_core), stage(show, 0.5, 0.9)):
        links.join(first, second)
    labels = links.labels()
    # As unsigned numbers, the noise's -1 is beyond every cluster.
    of_cores, of_all = labels.view(np.uint64).copy(), labels.view(np.uint64)
    for first, second in batches(np.flatnonzero(~is_core & (counts > 1)), stage(show, 0.9, 1)):
        np.minimum.at(of_all, first, of_cores[second])
    return labels, is_core
