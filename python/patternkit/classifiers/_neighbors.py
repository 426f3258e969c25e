"""Classification by a vote among the nearest training patterns (Cover and Hart, 1967)."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._input import as_integer, as_jobs, as_matrix
from .._metrics import MetricLike, VectorMetric, resolve
from .._native import Scan
from .._results import Neighbors
from .._runtime import nearest
from ..spatial import ScanIndex
from ._labels import encode_labels


class KNeighborsClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Exact k-nearest-neighbour classifier for vectors, strings and time series.

    Equally near neighbours are taken in training order, and a tied vote goes to the first of
    `classes_`.

    Parameters
    ----------
    n_neighbors : int
    metric : str or callable
        Any metric of `patternkit.distance`, or ``"precomputed"``: then `X` holds the distances
        from each pattern to every training pattern.
    metric_params : dict, optional
        The parameters of the metric, such as ``{"band": 5}``.
    weights : "uniform" or "distance"
        With ``"distance"``, a vote counts 1 / distance, and exact matches outvote all others.
    n_jobs : int, optional
        The number of threads. By default, every core, capped by ``OMP_NUM_THREADS``.

    Attributes
    ----------
    classes_ : ndarray
    n_samples_fit_ : int
    n_features_in_, feature_names_in_
        As in scikit-learn, for vectors only.

    Examples
    --------
    >>> model = KNeighborsClassifier(1, metric="levenshtein")
    >>> model.fit(["cat", "cart", "dog"], ["c", "c", "d"]).predict(["dig"]).tolist()
    ['d']
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        *,
        weights: Literal["uniform", "distance"] = "uniform",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.weights = weights
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def fit(self, X: Any, y: Any) -> Self:
        """Store the training patterns and their labels."""
        as_integer(self.n_neighbors, "n_neighbors", 1)
        self._require_known_weights()
        if not isinstance(self.metric_params, Mapping | None):
            raise TypeError(f"metric_params must be a dict, not {self.metric_params!r}")
        # A fit that fails must leave the last one whole, so its findings are gathered aside.
        fitted = KNeighborsClassifier()
        index, count = self._store(X, fitted)
        if count == 0:
            raise ValueError("X holds no patterns to learn from")
        classes, labels = encode_labels(y, count, type(self).__name__)

        for name in ("n_features_in_", "feature_names_in_"):
            vars(self).pop(name, None)
            if hasattr(fitted, name):
                setattr(self, name, getattr(fitted, name))
        self._index, self._labels = index, labels
        self.classes_, self.n_samples_fit_ = classes, count
        return self

    def _store(self, X: Any, fitted: "KNeighborsClassifier") -> tuple[ScanIndex | None, int]:
        params, n_jobs = self.metric_params or {}, as_jobs(self.n_jobs)
        if self.metric == "precomputed":
            distances = _as_distances(_validate_vectors(fitted, X, reset=True))
            if distances.shape[0] != distances.shape[1]:
                raise ValueError(f"precomputed distances must be square, not {distances.shape}")
            return None, len(distances)
        rule = resolve(self.metric, params)
        if isinstance(rule, VectorMetric) or (callable(self.metric) and _is_numeric_table(X)):
            X = _validate_vectors(fitted, X, reset=True)
        index = ScanIndex(X, self.metric, n_jobs=n_jobs, **params)
        index._metric.require_present(index._patterns, "X")
        return index, len(index)

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> Neighbors:
        """The distances and training rows of the nearest neighbours of each pattern."""
        check_is_fitted(self)
        k = as_integer(self.n_neighbors if n_neighbors is None else n_neighbors, "n_neighbors", 1)
        if hasattr(self, "n_features_in_"):
            X = _validate_vectors(self, X, reset=False)
        if k > self.n_samples_fit_:
            raise ValueError(
                f"n_neighbors={k} is more than the {self.n_samples_fit_} training patterns "
                f"(n_samples_fit = {self.n_samples_fit_}); lower it"
            )
        if self._index is None:
            queries = _as_distances(X)
            scan = Scan.precomputed(queries)
        else:
            queries = self._index._read_queries(X)
            self._index._metric.require_present(queries, "X")
            scan = self._index._scan(queries)
        return nearest(scan, len(queries), k, math.inf, as_jobs(self.n_jobs), progress=False)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes for each pattern."""
        rows, labels, totals = self._tally(X)
        # Within a row labels ascend, and the sort is stable, so the first class wins a tie.
        order = np.lexsort((-totals, rows))
        is_first_of_row = np.diff(rows, prepend=-1) != 0
        predictions: NDArray[Any] = self.classes_[labels[order[is_first_of_row]]]
        return predictions

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes, with columns in the order of `classes_`."""
        rows, labels, totals = self._tally(X)
        shares = np.zeros((rows.max(initial=-1) + 1, len(self.classes_)))
        shares[rows, labels] = totals
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def _tally(self, X: Any) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[Any]]:
        """The total for each (row, label) that got a vote: a dictionary has too many classes to
        hold a total for each."""
        self._require_known_weights()
        neighbors = self.kneighbors(X)
        distances, found = neighbors.distances, neighbors.found
        if not found[:, 0].all():
            raise ValueError(f"X[{found[:, 0].argmin()}] is infinitely far from every pattern")
        votes = found.astype(np.float64)
        if self.weights == "distance":
            if (distances < 0).any():
                raise ValueError('weights="distance" needs a metric that is never negative')
            # Relative to the nearest, so that no vote overflows.
            np.divide(distances[:, :1], distances, out=votes, where=distances > 0)
        classes = len(self.classes_)
        keys = np.nonzero(found)[0] * classes + self._labels[neighbors.indices[found]]
        keys, groups = np.unique(keys, return_inverse=True)
        return keys // classes, keys % classes, np.bincount(groups, votes[found])

    def _require_known_weights(self) -> None:
        if self.weights not in ("uniform", "distance"):
            raise ValueError(f'weights must be "uniform" or "distance", not {self.weights!r}')


def _is_numeric_table(X: Any) -> bool:
    return len(getattr(X, "shape", ())) == 2 and np.asarray(X).dtype.kind in "biuf"


def _validate_vectors(estimator: KNeighborsClassifier, X: Any, *, reset: bool) -> Any:
    """Apply scikit-learn's checks of shape and feature names. The index checks the values."""
    return validate_data(estimator, X, reset=reset, dtype=None, ensure_all_finite=False)


def _as_distances(X: Any) -> Any:
    distances = as_matrix(X, "X")
    if distances.min() < 0:
        raise ValueError("Negative values in data: precomputed distances must be 0 or more")
    return distances
