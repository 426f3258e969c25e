"""k-medoids of any kind of pattern."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from sklearn.utils import check_random_state

from .._data import as_integer
from .._learning.clustering import Sample, require_finite, under_bar
from .._learning.estimator import atomic
from .._learning.medoids import k_medoids
from .._learning.patterns import copy_rows
from .._metrics import MetricLike
from .._typing import PatternsLike
from ._centers import CenterClusterer

#: The matrix of this many patterns takes 800 MB.
_MAX_SAMPLES = 10_000
#: A sample has at least this many patterns for each cluster.
_SAMPLES_PER_CLUSTER = 4


class KMedoids(CenterClusterer):
    """Clusters around patterns of the data, under any metric.

    No exchange of a medoid for another pattern lowers the total distance to the nearest medoid
    (FasterPAM). Time and memory grow as the square of the number of patterns, up to `max_samples`.

    Parameters
    ----------
    n_clusters : int
        With fewer distinct patterns, there are fewer clusters and a warning.
    metric : str or callable
        Any metric of `patternkit.distance`. An asymmetric one is measured from pattern to medoid.
    metric_params : dict, optional
        The parameters of the metric, by name.
    max_samples : int or None
        Of more patterns, the medoids are those of a random sample of this size, or of four for each
        cluster. None never samples. A matrix that does not fit in memory is computed again for each
        of a few passes.
    n_init : int
        How many starts to try. They share the matrix.
    random_state : int, RandomState or None
        Seeds the starts. The same integer gives the same result.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Attributes
    ----------
    cluster_centers_, medoid_indices_ : ndarray
        The medoids, and their rows in `X`, in rising order.
    labels_ : ndarray
        The nearest medoid of each training pattern.
    inertia_ : float
        The sum of their distances, which are not squared.

    Examples
    --------
    >>> words = ["color", "colour", "colours", "gray", "grey", "greys"]
    >>> model = KMedoids(2, metric="levenshtein").fit(words)
    >>> model.cluster_centers_.tolist(), model.labels_, model.inertia_
    (['colour', 'grey'], array([0, 0, 0, 1, 1, 1]), 4.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        *,
        max_samples: int | None = _MAX_SAMPLES,
        n_init: int = 1,
        random_state: int | RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.max_samples = max_samples
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs

    @atomic
    def fit(self, X: PatternsLike, y: object = None, *, progress: bool = False) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : collection of vectors, strings or series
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
        >>> KMedoids(1).fit([[0], [1], [9]]).medoid_indices_
        array([1])
        """
        tries, random = as_integer(self.n_init, "n_init", 1), check_random_state(self.random_state)
        patterns, measure = self._collect_training(X, self.metric)
        count, whole = self._count_for(patterns), Sample.read(patterns, measure)
        rows, sample = np.arange(len(whole)), whole
        if self.max_samples is not None:
            size = max(as_integer(self.max_samples, "max_samples", 1), _SAMPLES_PER_CLUSTER * count)
            if size < len(whole):
                rows = np.sort(random.choice(len(whole), size, replace=False))
                sample = whole.take(rows)
        work = partial(k_medoids, sample, count, random, holds_matrix=True, tries=tries)
        self.medoid_indices_ = rows[under_bar(lambda show: work(show=show), progress)]
        distances, self.labels_ = whole.nearest(whole.take(self.medoid_indices_).patterns)
        self.inertia_ = float(require_finite(distances.sum()))
        self._keep(copy_rows(patterns, self.medoid_indices_), count, measure)
        return self
