"""Classification by a vote among the nearest training patterns (Cover and Hart, 1967)."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._data import Floats, as_integer, as_jobs, as_matrix
from .._index import Dataset, KDTree, ScanIndex, build_index
from .._learning.estimator import Classifier, atomic
from .._learning.held_out import HeldOut, Request
from .._metrics import MetricLike
from .._native import Scan
from .._results import Neighbors
from .._runtime import nearest
from ._leave_one_out import nearest_others

#: Up to this many classes for each neighbour, a table of all totals is the fastest tally.
_DENSE_CLASSES_PER_NEIGHBOR = 8


class KNeighborsClassifier(Classifier):
    """Exact k-nearest-neighbour classifier for vectors, strings and time series.

    Equally near neighbours are taken in training order, and a tied vote goes to the first of
    `classes_`. Vectors of few features are kept in a k-d tree, series in a `SeriesIndex`, and all
    else is scanned, which changes the speed and never the answers.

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

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Store the training patterns and their labels."""
        as_integer(self.n_neighbors, "n_neighbors", 1)
        self._require_known_weights()
        if not isinstance(self.metric_params, Mapping | None):
            raise TypeError(f"metric_params must be a dict, not {self.metric_params!r}")
        index, shape = self._store(X)
        self._begin(X, shape)
        self._index, self._labels = index, self._read_labels(y, shape[0])
        self.n_samples_fit_ = shape[0]
        return self

    def _store(self, X: Any) -> tuple[KDTree | ScanIndex | None, tuple[int, ...]]:
        """The index of `X`, unless precomputed, and its number of patterns and any features."""
        params, n_jobs = self.metric_params or {}, as_jobs(self.n_jobs)
        if self.metric != "precomputed":
            data = Dataset.read(X, self.metric, params, n_jobs)
            data.metric.require_present(data.patterns, "X")
            return build_index(data, n_jobs=n_jobs), data.metric.shape(data.patterns)
        if params:
            raise ValueError("precomputed distances take no metric_params")
        shape = _as_distances(X).shape
        if shape[0] != shape[1]:
            raise ValueError(f"precomputed distances must be square, not {shape}")
        return None, shape

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> Neighbors:
        """The distances and training rows of the nearest neighbours of each pattern."""
        check_is_fitted(self)
        k = as_integer(self.n_neighbors if n_neighbors is None else n_neighbors, "n_neighbors", 1)
        queries, n_jobs = self._read_queries(X), as_jobs(self.n_jobs)
        if k > self.n_samples_fit_:
            raise ValueError(
                f"n_neighbors={k} is more than the {self.n_samples_fit_} training patterns "
                f"(n_samples_fit = {self.n_samples_fit_}); lower it"
            )
        if self._index is None:
            return nearest(Scan.precomputed(queries), len(queries), k, math.inf, n_jobs, False)
        return self._index.query(queries, k, n_jobs=n_jobs)

    def _read_queries(self, X: Any) -> Any:
        self._require_same_names(X)
        if self._index is None:
            distances = _as_distances(X)
            self._require_same_features(distances.shape)
            return distances
        metric = self._index.metric
        queries = metric.read(X, "X", "query", as_jobs(self.n_jobs))
        metric.require_present(queries, "X")
        self._require_same_features(metric.shape(queries))
        return Dataset(metric, queries)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes for each pattern."""
        return self._winners(self.kneighbors(X))

    def _winners(self, neighbors: Neighbors) -> NDArray[Any]:
        labels, votes = self._votes(neighbors)
        classes = len(self.classes_)
        if classes <= _DENSE_CLASSES_PER_NEIGHBOR * labels.shape[1]:
            winners = _totals(labels, votes, classes).argmax(axis=1)
        else:
            winners = _sparse_winners(labels, votes, classes)
        predictions: NDArray[Any] = self.classes_[winners]
        return predictions

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes, with columns in the order of `classes_`."""
        return self._shares(self.kneighbors(X))

    def _shares(self, neighbors: Neighbors) -> NDArray[np.float64]:
        shares = _totals(*self._votes(neighbors), len(self.classes_))
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def _votes(self, neighbors: Neighbors) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The label and the weight of each neighbour's vote. An unfilled place has no weight."""
        self._require_known_weights()
        distances, found = neighbors.distances, neighbors.found
        if not found[:, 0].all():
            raise ValueError(f"X[{found[:, 0].argmin()}] is infinitely far from every pattern")
        votes = found.astype(np.float64)
        if self.weights == "distance":
            if (distances < 0).any():
                raise ValueError('weights="distance" needs a metric that is never negative')
            # Relative to the nearest, so that no vote overflows.
            np.divide(distances[:, :1], distances, out=votes, where=distances > 0)
        return self._labels.take(neighbors.indices, mode="clip"), votes

    def _leave_one_out(self, request: Request) -> HeldOut | None:
        return nearest_others(self, request)

    def _require_known_weights(self) -> None:
        if self.weights not in ("uniform", "distance"):
            raise ValueError(f'weights must be "uniform" or "distance", not {self.weights!r}')


def _cells(labels: NDArray[np.int64], classes: int) -> NDArray[np.int64]:
    """Where each vote belongs in a flat table of rows by classes."""
    return np.add(labels, classes * np.arange(len(labels))[:, None], dtype=np.int64).ravel()


def _totals(
    labels: NDArray[np.int64], votes: NDArray[np.float64], classes: int
) -> NDArray[np.float64]:
    totals = np.bincount(_cells(labels, classes), votes.ravel(), len(labels) * classes)
    return totals.astype(np.float64, copy=False).reshape(-1, classes)


def _sparse_winners(
    labels: NDArray[np.int64], votes: NDArray[np.float64], classes: int
) -> NDArray[np.intp]:
    """Totals only the classes that got a vote: a dictionary has too many to hold one for each."""
    cells, groups = np.unique(_cells(labels, classes), return_inverse=True)
    rows = cells // classes
    # Within a row labels ascend, and the sort is stable, so the first class wins a tie.
    order = np.lexsort((-np.bincount(groups, votes.ravel()), rows))
    winners: NDArray[np.intp] = cells[order[np.diff(rows, prepend=-1) != 0]] % classes
    return winners


def _as_distances(X: Any) -> Floats:
    distances = as_matrix(X, "X")
    if distances.min(initial=0) < 0:
        raise ValueError("Negative values in data: precomputed distances must be 0 or more")
    return distances
