"""The choice of prototypes for each class, which a transformer and a classifier share."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state

from .._data import as_integer, encode_labels, is_sparse
from .._metrics import MetricLike
from .._typing import EstimatorLike, PatternsLike, Seed
from .arguments import as_choice
from .arrays import Array, map_rows, rows_by_class
from .clustering import Sample
from .covariance import Covariance, from_scatter
from .estimator import atomic, read_weights, require_weight_in_each_class
from .means import as_series_array, barycenters, k_means
from .medoids import find_medoid, find_medoids
from .metric_estimator import MetricEstimator
from .patterns import Measure, copy_rows
from .sparse import summarise_sparse
from .statistics import summarise

_K_MEANS_STARTS = 3
# Where weights are met by repeating patterns, their mean may be at most this.
_MOST_COPIES = 100


class PrototypeEstimator(MetricEstimator):
    #: The class of machine whose support vectors are taken. It is defined above this package.
    _default_svc: ClassVar[type]

    def __init__(
        self,
        method: Literal["auto", "mean", "medoid", "support"] = "auto",
        n_prototypes: int = 1,
        *,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        covariance: Literal["shared", "full"] = "shared",
        svc: EstimatorLike | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.n_prototypes = n_prototypes
        self.metric = metric
        self.metric_params = metric_params
        self.covariance = covariance
        self.svc = svc
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @atomic
    def fit(self, X: PatternsLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the prototypes of each class.

        Parameters
        ----------
        X : collection of vectors, table rows, strings or series
            Vectors may be a sparse matrix.
        y : array-like of shape (len(X),)
            The class of each.
        sample_weight : array-like of shape (len(X),), optional
            A pattern of weight 3 counts as three copies of it. Barycentres, and several means or
            medoids for a class, take only whole numbers.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from patternkit.prototypes import ClassPrototypes
        >>> ClassPrototypes().fit([[0], [2], [9]], ["low", "low", "high"]).prototypes_
        array([[9.],
               [1.]])
        """
        method = as_choice(self.method, "method", ["auto", "mean", "medoid", "support"])
        count = as_integer(self.n_prototypes, "n_prototypes", 1)
        structure = as_choice(self.covariance, "covariance", ["shared", "full"])
        X = list(X) if isinstance(X, Iterator) else X
        # The covariance of all of X would count the gaps between classes as spread.
        asked: Any = Measure.of(self.metric, self.metric_params, self.n_jobs, X).metric
        is_within = asked.whitens and not asked.is_settled
        if is_within and is_sparse(X):
            raise TypeError("X is sparse, which a covariance would fill in; use another metric")
        patterns, measure = self._collect_training(X, "euclidean" if is_within else self.metric)
        self.classes_, labels = encode_labels(y, patterns.shape[0], type(self).__name__)
        weights = read_weights(sample_weight, len(labels))
        require_weight_in_each_class(self.classes_, labels, weights)
        self._covariances: list[Covariance] = []
        if is_within:
            self._estimate_covariances(patterns, labels, weights, structure)
        has_barycenter = asked.mean == "barycenter"
        if method == "auto":
            method = "mean" if asked.mean else "medoid"
        is_barycenter = has_barycenter and method == "mean"
        are_vectors = len(measure.shape(patterns)) == 2 and asked.kind != "tables"
        if method != "medoid" and not is_barycenter and not are_vectors:
            kinds = (
                "vectors, or DTW with the squared cost and no derivative"
                if method == "mean"
                else "vectors"
            )
            raise ValueError(f'method="{method}" needs {kinds}; for other patterns, use "medoid"')

        members = rows_by_class(labels, len(self.classes_), weights)
        if is_barycenter or (method != "support" and count > 1):
            members, weights = _repeated(members, weights), None
        random = check_random_state(self.random_state)
        groups: list[Any]
        if is_barycenter:
            whole = Sample.read(patterns, measure)
            groups = [barycenters(whole.take(rows), count, random) for rows in members]
            self.prototypes_ = as_series_array([center for group in groups for center in group])
            self.indices_: Array | None = None
        elif method == "mean":
            # This also refuses data whose squares are out of range, which k-means would not.
            groups = list(_means(patterns, labels, len(members), weights)[:, None])
            if count > 1:
                groups = self._centers(patterns, members, count, measure, random)
            self.prototypes_, self.indices_ = np.vstack(groups), None
        else:
            if method == "support":
                support = self._support(patterns, labels, weights)
                groups = [np.intersect1d(rows, support) for rows in members]
            else:
                groups = []
                for c, rows in enumerate(members):
                    own = self._whitened(patterns[rows], c)
                    if weights is None:
                        groups.append(rows[find_medoids(own, count, measure, random)])
                    else:
                        groups.append(rows[[find_medoid(own, measure, weights[rows])]])
            self.indices_ = np.concatenate(groups)
            self.prototypes_ = copy_rows(patterns, self.indices_)
        self._owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self.prototype_labels_ = self.classes_[self._owners]
        self._metric, self._n_features_out = measure.state(), len(self._owners)
        return self

    def _estimate_covariances(
        self, X: Array, labels: Array, weights: Array | None, structure: str
    ) -> None:
        is_shared = structure == "shared"
        statistics = summarise(
            X, labels, len(self.classes_), "pooled" if is_shared else "full", weights
        )
        self._center, scales = statistics.overall()[0], statistics.scales()
        if scales.any():
            parts = zip(
                statistics.scatters,
                [statistics.counts.sum()] if is_shared else statistics.counts,
                strict=True,
            )
            self._covariances = [from_scatter(scatter, scales, n) for scatter, n in parts]

    def _whitened(self, patterns: Array, c: int) -> Array:
        """The patterns where the metric of class `c` is Euclidean, if it has been estimated."""
        if not self._covariances:
            return patterns
        whiten = self._covariances[c % len(self._covariances)].whiten
        width = whiten(patterns[:0]).shape[1]
        return map_rows(lambda rows: whiten(rows - self._center), patterns, width, 256)

    def _centers(
        self,
        X: Array,
        members: list[Array],
        count: int,
        measure: Measure,
        random: Any,
    ) -> list[Array]:
        if measure.metric.mean is None:
            # Means were asked for under a metric that has none of its own.
            measure = Measure.of("euclidean", None, self.n_jobs)
        groups = []
        for c, rows in enumerate(members):
            own = X[rows]
            sample = Sample.read(self._whitened(own, c), measure)
            found = k_means(sample, count, random, tries=_K_MEANS_STARTS)
            used, positions = np.unique(found.labels, return_inverse=True)
            groups.append(_means(own, positions, len(used), None))
        return groups

    def _support(self, X: Array, labels: Array, weights: Array | None) -> Array:
        extra = {} if weights is None else {"sample_weight": weights}
        machine = self._default_svc(n_jobs=self.n_jobs) if self.svc is None else clone(self.svc)
        support: Array = machine.fit(X, self.classes_[labels], **extra).support_
        return support

    def _spaces(self, patterns: Array) -> Iterator[tuple[Array, Array, Array]]:
        """For each metric in use: the patterns, the prototypes that it serves, and their rows."""
        for c in range(len(self._covariances) or 1):
            rows = np.flatnonzero((self._owners == c) | (len(self._covariances) <= 1))
            yield self._whitened(patterns, c), self._whitened(self.prototypes_[rows], c), rows


def _means(X: Any, labels: Array, classes: int, weights: Array | None) -> Array:
    if isinstance(X, np.ndarray):
        return summarise(X, labels, classes, "diagonal", weights).means
    return summarise_sparse(X, labels, classes, weights, with_squares=False).means


def _repeated(members: list[Array], weights: Array | None) -> list[Array]:
    """The rows of each class, as often as their weights say."""
    if weights is None or all(np.ptp(weights[rows]) == 0 for rows in members):
        return members
    if (weights % 1).any() or weights.mean() > _MOST_COPIES:
        raise ValueError(
            "for barycentres or several prototypes, sample_weight must hold whole numbers whose "
            f"mean is at most {_MOST_COPIES}; round it, or use one mean of vectors or one medoid"
        )
    return [rows.repeat(weights[rows].astype(np.intp)) for rows in members]
