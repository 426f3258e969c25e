"""k-means of vectors and of series."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Self

from numpy.random import RandomState
from sklearn.utils import check_random_state

from .._data import as_integer, column_names, require_same_column_order
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import Array
from .._learning.clustering import Sample, under_bar
from .._learning.estimator import atomic
from .._learning.means import k_means, refine, squared
from .._learning.patterns import Measure
from .._typing import PatternsLike
from ._centers import CenterClusterer


class KMeans(CenterClusterer):
    """Clusters around means: of vectors or, under DTW, barycentres of series.

    It finds a local optimum of the sum of squared distances to the centres. Only under Euclidean
    and Mahalanobis distance and DTW does every round lower that sum.

    Parameters
    ----------
    n_clusters : int
        With fewer distinct patterns, there are fewer clusters and a warning.
    metric : str
        Any metric of `patternkit.distance` that has a mean. For others, use `KMedoids`.
    metric_params : dict, optional
        The parameters of the metric, by name.
    init : "k-means++" or a collection of `n_clusters` patterns
        The first centres. A barycentre keeps the length that it starts with.
    n_init : int
        How many starts of ``"k-means++"`` to try.
    max_iter : int
        The most rounds from each start.
    tol : float
        Stop when a round lowers the inertia by no more than this share.
    random_state : int, RandomState or None
        Seeds the starts. The same integer gives the same result.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Attributes
    ----------
    cluster_centers_ : ndarray
        Of objects, if they are series of unequal lengths.
    labels_ : ndarray
        The nearest centre of each training pattern.
    inertia_ : float
        The sum of their squared distances. Those of ``"sqeuclidean"`` are not squared again.
    n_iter_ : int

    Examples
    --------
    >>> peaks = [[0, 2, 0, 0], [0, 0, 4, 0], [9, 9, 5], [9, 5, 5, 5]]
    >>> model = KMeans(2, metric="dtw").fit(peaks)
    >>> model.inertia_, float(model.cluster_centers_[model.labels_[0]].max())
    (2.0, 3.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        metric: str = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        *,
        init: Literal["k-means++"] | PatternsLike = "k-means++",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: int | RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @atomic
    def fit(self, X: PatternsLike, y: object = None, *, progress: bool = False) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : collection of vectors or series
            The patterns to cluster.
        y : None
            Ignored. Pipelines pass it.
        progress : bool
            Show a progress bar. It allows for `max_iter` rounds, and so most fits end early.

        Returns
        -------
        self
            This estimator, now fitted.

        Examples
        --------
        >>> KMeans(1).fit([[0, 0], [2, 4]]).cluster_centers_
        array([[1., 2.]])
        """
        tries = as_integer(self.n_init, "n_init", 1)
        rounds, tol = as_integer(self.max_iter, "max_iter", 1), as_real(self.tol, "tol", "[0, 1)")
        patterns, measure = self._collect_training(X, self.metric)
        if measure.metric.mean is None:
            raise ValueError(
                f"metric {measure.metric.name!r} has no mean with these parameters; use KMedoids"
            )
        count, sample = self._count_for(patterns), Sample.read(patterns, measure)
        if isinstance(self.init, str):
            as_choice(self.init, "init", ["k-means++"])
            random = check_random_state(self.random_state)
            work = partial(k_means, sample, count, random, tries=tries, max_rounds=rounds, tol=tol)
        else:
            require_same_column_order(column_names(self.init), column_names(X), ("init", "X"))
            start = sample.metric.read(self.init, "init", "operand", sample.n_jobs)
            if len(start) != count:
                raise ValueError(f"init holds {len(start)} centres, but n_clusters is {count}")
            sample.metric.require_comparable(start, sample.patterns, ("init", "X"))
            work = partial(refine, sample, start, rounds, tol)
        found = under_bar(lambda show: work(show=show), progress)
        if not found.has_converged:
            self._warn_unconverged("raise max_iter or tol")
        self._keep(found.centers, count, measure)
        self.labels_, self.inertia_, self.n_iter_ = found.labels, found.inertia, found.rounds
        return self

    def _costs(self, distances: Array, measure: Measure) -> Array:
        return squared(distances, measure.metric)
