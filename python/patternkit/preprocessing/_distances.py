"""The dissimilarity representation (Pekalska and Duin, 2005)."""

from collections.abc import Mapping
from numbers import Number
from typing import Any, Self

from sklearn.utils import check_random_state

from .._data import as_integer
from .._learning.arrays import Array
from .._learning.estimator import Transformer, atomic
from .._learning.medoids import find_medoids
from .._learning.metric_estimator import MetricEstimator
from .._learning.patterns import copy_rows
from .._metrics import MetricLike
from .._typing import PatternsLike, Seed


class DistanceFeatures(MetricEstimator, Transformer):
    """Describe a pattern by its distances to prototypes, so that any estimator can take it.

    For prototypes of each class, use `patternkit.prototypes.ClassPrototypes` in the same way.

    Parameters
    ----------
    prototypes : int or collection, optional
        The prototypes, or how many medoids of the training patterns to take. By default, every
        training pattern, which makes the training matrix square.
    metric : str or callable
        Any metric of `patternkit.distance`.
    metric_params : dict, optional
        The parameters of the metric, by name.
    random_state : int, RandomState or None
        Seeds the search for medoids.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Attributes
    ----------
    prototypes_ : ndarray

    Examples
    --------
    >>> DistanceFeatures(["cat", "dog"], metric="levenshtein").fit_transform(["cart", "dig"])
    array([[1., 4.],
           [3., 1.]])
    """

    def __init__(
        self,
        prototypes: int | PatternsLike | None = None,
        *,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes = prototypes
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs

    @atomic
    def fit(self, X: PatternsLike, y: object = None) -> Self:
        """Choose the prototypes.

        Parameters
        ----------
        X : collection of vectors, strings or series
            The training patterns.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            This estimator, now fitted.

        Examples
        --------
        >>> DistanceFeatures(1).fit([[0], [1], [5]]).prototypes_
        array([[1.]])
        """
        patterns, measure = self._collect_training(X, self.metric)
        rows: Any = slice(None)
        if isinstance(self.prototypes, Number):
            count = as_integer(self.prototypes, "prototypes", 1)
            rows = find_medoids(patterns, count, measure, check_random_state(self.random_state))
        elif self.prototypes is not None:
            given = measure.collect(self.prototypes, "prototypes")
            if given.shape[0] == 0:
                raise ValueError("prototypes holds no patterns")
            # Prototypes of the wrong kind are refused now, rather than at the first transform.
            measure.to(given)(patterns[:1])
            patterns = given
        self.prototypes_ = copy_rows(patterns, rows)
        self._metric, self._n_features_out = measure.state(), self.prototypes_.shape[0]
        return self

    def transform(self, X: PatternsLike) -> Array:
        """The distance from each pattern to each prototype.

        Parameters
        ----------
        X : collection of vectors, strings or series
            The patterns to describe.

        Returns
        -------
        ndarray of shape (patterns, prototypes)
            The columns follow `prototypes_`.

        Examples
        --------
        >>> DistanceFeatures().fit([[0], [5]]).transform([[1]])
        array([[1., 4.]])
        """
        patterns, measure = self._collect(X)
        return measure.to(self.prototypes_)(patterns)
