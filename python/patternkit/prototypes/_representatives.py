"""The patterns that stand for a collection, or for each class."""

from typing import Unpack

import numpy as np

from .._learning.arrays import Array
from .._learning.estimator import Transformer
from .._learning.medoids import find_medoid
from .._learning.patterns import Measure
from .._learning.prototypes import PrototypeEstimator
from .._metrics import MetricLike, MetricOptions
from .._typing import PatternsLike
from ..classifiers import SVC


def medoid(
    X: PatternsLike,
    metric: MetricLike = "euclidean",
    *,
    n_jobs: int | None = None,
    **params: Unpack[MetricOptions],
) -> int:
    """The row of the pattern whose total distance to the others is least; the first, if tied.

    It takes time in the square of the number of patterns, but holds only a small tile of distances.

    Parameters
    ----------
    X : collection of vectors, strings or series
        The patterns to choose from.
    metric : str or callable
        Any metric of `patternkit.distance`.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.
    **params
        The parameters of the metric.

    Returns
    -------
    int
        Its position in `X`.

    Examples
    --------
    >>> medoid(["color", "colour", "colours"], "levenshtein")
    1
    """
    measure = Measure.of(metric, params, n_jobs, X)
    patterns, measure = measure.learnt(X)
    if patterns.shape[0] == 0:
        raise ValueError("X holds no patterns, so it has no medoid")
    return find_medoid(patterns, measure)


class ClassPrototypes(PrototypeEstimator, Transformer):
    """Sum up each class by a few patterns. `transform` gives the distances to them.

    Parameters
    ----------
    method : "auto", "mean", "medoid" or "support"
        Means, which are k-means centres if there are several and, under DTW, barycentres; medoids,
        which are training patterns and suit any metric; or the support vectors of `svc`.
        ``"auto"`` is ``"mean"`` if the metric has one, and else ``"medoid"``. Several are found as
        in `patternkit.cluster`.
    n_prototypes : int
        How many means or medoids for each class. One with fewer distinct patterns gets fewer.
    metric : str or callable
        Any metric of `patternkit.distance`.
    metric_params : dict, optional
        The parameters of the metric, by name.
    covariance : "shared" or "full"
        For ``"mahalanobis"`` without ``VI``: measure by the covariance within all classes, or by
        that of each prototype's own class. It divides by n, and may be singular.
    svc : estimator, optional
        For ``"support"``. By default, ``SVC()``.
    random_state : int, RandomState or None
        Seeds the search for several prototypes, which finds a local optimum.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Attributes
    ----------
    prototypes_, prototype_labels_ : ndarray
        Class by class, in the order of `classes_`.
    indices_ : ndarray or None
        Their rows in `X`, unless they are means.
    classes_ : ndarray

    Examples
    --------
    >>> words, y = ["color", "colour", "colours", "gray", "grey", "greys"], [0, 0, 0, 1, 1, 1]
    >>> ClassPrototypes(metric="levenshtein").fit(words, y).prototypes_.tolist()
    ['colour', 'grey']
    """

    _default_svc = SVC

    def transform(self, X: PatternsLike) -> Array:
        """The distance from each pattern to each prototype.

        Parameters
        ----------
        X : collection of patterns like those of the fit
            The patterns to describe.

        Returns
        -------
        ndarray of shape (len(X), len(prototypes_))
            The columns follow `prototypes_`.

        Examples
        --------
        >>> ClassPrototypes().fit([[0], [2], [9]], [0, 0, 1]).transform([[4]])
        array([[3., 5.]])
        """
        patterns, measure = self._collect(X)
        if patterns.shape[0] == 0:
            return np.empty((0, self.prototypes_.shape[0]))
        return np.hstack([measure.to(targets)(own) for own, targets, _ in self._spaces(patterns)])
