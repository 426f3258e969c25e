"""What follows a fit that has found one centre for each cluster."""

import warnings

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from .._data import as_integer
from .._learning.arrays import Array
from .._learning.estimator import Transformer
from .._learning.metric_estimator import MetricEstimator
from .._learning.patterns import Measure
from .._typing import PatternsLike


class CenterClusterer(ClusterMixin, MetricEstimator, Transformer):  # type: ignore[misc]
    n_clusters: int
    cluster_centers_: Array

    def predict(self, X: PatternsLike) -> Array:
        """The cluster of each pattern: that of the first of the nearest centres.

        Parameters
        ----------
        X : collection of patterns like those of the fit
            The patterns to assign.

        Returns
        -------
        ndarray of shape (len(X),)
            Positions in `cluster_centers_`.

        Examples
        --------
        >>> from patternkit.cluster import KMedoids
        >>> KMedoids(2).fit([[0], [1], [8], [9]]).predict([[7], [2]])
        array([1, 0])
        """
        return self._nearest(*self._collect(X))[1]

    def transform(self, X: PatternsLike) -> Array:
        """The distance from each pattern to each centre.

        Parameters
        ----------
        X : collection of patterns like those of the fit
            The patterns to measure.

        Returns
        -------
        ndarray of shape (len(X), clusters)
            The columns follow `cluster_centers_`.

        Examples
        --------
        >>> from patternkit.cluster import KMedoids
        >>> KMedoids(2).fit([[0], [0], [8]]).transform([[7]])
        array([[7., 1.]])
        """
        patterns, measure = self._collect(X)
        return measure.to(self.cluster_centers_)(patterns)

    def score(self, X: PatternsLike, y: object = None) -> float:
        """Minus the inertia of some patterns, so that a closer fit scores higher.

        Parameters
        ----------
        X : collection of patterns like those of the fit
            The patterns to measure.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        float
            At most 0.

        Examples
        --------
        >>> from patternkit.cluster import KMeans
        >>> KMeans(1).fit([[0], [2]]).score([[4]])
        -9.0
        """
        patterns, measure = self._collect(X)
        return -float(self._costs(self._nearest(patterns, measure)[0], measure).sum())

    def _costs(self, distances: Array, measure: Measure) -> Array:
        """What patterns at these distances from their centres add to the inertia."""
        return distances

    def _nearest(self, patterns: Array, measure: Measure) -> tuple[Array, Array]:
        if patterns.shape[0] == 0:
            return np.empty(0), np.empty(0, np.int64)
        return measure.nearest(patterns, self.cluster_centers_)

    def _count_for(self, patterns: Array) -> int:
        count = as_integer(self.n_clusters, "n_clusters", 1)
        if patterns.shape[0] < count:
            raise ValueError(f"X has n_samples={patterns.shape[0]}, too few for n_clusters={count}")
        return count

    def _keep(self, centers: Array, count: int, measure: Measure) -> None:
        if centers.shape[0] < count:
            message = (
                f"only {centers.shape[0]} of the {count} clusters were found: X has many copies"
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        self.cluster_centers_, self._n_features_out = centers, centers.shape[0]
        self._metric = measure.state()
