"""Classification by a vote among the nearest training patterns (Cover and Hart, 1967)."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from .._data import Floats, as_flag, as_integer, as_jobs, as_matrix, require_label_order, row_labels
from .._index import Dataset, KDTree, ScanIndex, build_index
from .._learning.estimator import Classifier, atomic, read_weights
from .._learning.held_out import HeldOut, Request
from .._learning.patterns import describe_input, learning_params
from .._metrics import MetricLike
from .._native import Scan
from .._results import Neighbors
from .._runtime import nearest
from .._typing import PatternsLike
from ._leave_one_out import nearest_others

#: Up to this many classes for each neighbour, a table of all totals is the fastest tally.
_DENSE_CLASSES_PER_NEIGHBOR = 8


class KNeighborsClassifier(Classifier):
    """Exact k-nearest-neighbour classifier for vectors, sparse rows, tables, strings and series.

    Equally near neighbours are taken in training order, and a tied vote goes to the first of
    `classes_`. Vectors of few features are kept in a k-d tree, series in a `SeriesIndex`, and all
    else is scanned, which changes the speed and never the answers.

    Parameters
    ----------
    n_neighbors : int
        How many neighbours vote.
    metric : str or callable
        Any metric of `patternkit.distance`, or ``"precomputed"``: then `X` holds the distances
        from each pattern to every training pattern.
    metric_params : dict, optional
        The parameters of the metric, such as ``{"band": 5}``.
    weights : "uniform" or "distance"
        With ``"distance"``, a vote counts 1 / distance, and exact matches outvote all others.
    class_weight : dict or "balanced", optional
        Multiplies the votes of each class.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Attributes
    ----------
    classes_ : ndarray
        The distinct labels, sorted.
    n_samples_fit_ : int
        The number of training patterns.
    n_features_in_, feature_names_in_
        As in scikit-learn, for vectors only.

    Examples
    --------
    >>> model = KNeighborsClassifier(1, metric="levenshtein")
    >>> model.fit(["cat", "cart", "dog"], ["c", "c", "d"]).predict(["dig"]).tolist()
    ['d']
    """

    #: The weight of each training pattern and of each class, if any were given.
    _pattern_weight: NDArray[np.float64] | None = None
    _class_weight: NDArray[np.float64] | None = None
    #: Precomputed distances among the training patterns.
    _distances: Floats | None = None

    def __init__(
        self,
        n_neighbors: int = 5,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        *,
        weights: Literal["uniform", "distance"] = "uniform",
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.weights = weights
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        describe_input(tags.input_tags, self.metric, self.metric_params)
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        # scikit-learn's checks pass similarities where distances are due.
        tags.classifier_tags.poor_score = tags.input_tags.pairwise
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    @atomic
    def fit(self, X: PatternsLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Store the training patterns and their labels.

        Parameters
        ----------
        X : collection of vectors, table rows, strings or series
            Vectors may be a sparse matrix.
        y : array-like of shape (patterns,)
            The class of each pattern.
        sample_weight : array-like of shape (patterns,), optional
            A pattern of weight 3 counts as three neighbours. One of weight 0.5 counts as one, with
            half a vote, and one of weight 0 is never a neighbour.

        Returns
        -------
        self
            The fitted classifier.

        Examples
        --------
        >>> model = KNeighborsClassifier(3).fit([[0], [1], [2]], list("abb"), [2, 1, 1])
        >>> model.predict([[0]]).tolist()
        ['a']
        """
        as_integer(self.n_neighbors, "n_neighbors", 1)
        self._require_known_weights()
        index, shape = self._store(X)
        self._begin(X, shape)
        self._index, self._labels = index, self._read_labels(y, shape[0])
        self.n_samples_fit_, self._pattern_weight = shape[0], read_weights(sample_weight, shape[0])
        factors = self._class_factors(self.class_weight, self._labels, self._pattern_weight)
        self._class_weight = None if self.class_weight is None else factors
        return self

    def _store(self, X: Any) -> tuple[KDTree | ScanIndex | None, tuple[int, ...]]:
        """The index of `X`, unless precomputed, and its number of patterns and any features."""
        params, n_jobs = learning_params(self.metric, self.metric_params), as_jobs(self.n_jobs)
        self._distances = None
        if self.metric != "precomputed":
            data = Dataset.read(X, self.metric, params, n_jobs)
            data.metric.require_present(data.patterns, "X")
            return build_index(data, n_jobs=n_jobs), data.metric.shape(data.patterns)
        if params:
            raise ValueError("precomputed distances take no metric_params")
        self._distances = _as_distances(X)
        shape = self._distances.shape
        if shape[0] != shape[1]:
            raise ValueError(f"precomputed distances must be square, not {shape}")
        require_label_order(X, "X", row_labels(X), "rows")
        return None, shape

    @overload
    def kneighbors(
        self,
        X: PatternsLike | None = None,
        n_neighbors: int | None = None,
        return_distance: Literal[True] = True,
        *,
        progress: bool = False,
    ) -> Neighbors: ...
    @overload
    def kneighbors(
        self,
        X: PatternsLike | None = None,
        n_neighbors: int | None = None,
        *,
        return_distance: Literal[False],
        progress: bool = False,
    ) -> NDArray[np.int64]: ...
    def kneighbors(
        self,
        X: PatternsLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
        *,
        progress: bool = False,
    ) -> Neighbors | NDArray[np.int64]:
        """The nearest training patterns of each pattern.

        Parameters
        ----------
        X : collection of vectors, table rows, strings or series, optional
            By default the training patterns, of which none is then its own neighbour.
        n_neighbors : int, optional
            By default, that of the classifier.
        return_distance : bool
            Whether to give the distances as well as the rows.
        progress : bool
            Show a progress bar.

        Returns
        -------
        Neighbors or ndarray
            The distances and the training rows, or only the rows, nearest first.

        Examples
        --------
        >>> model = KNeighborsClassifier(1).fit([[0], [1], [5]], list("aab"))
        >>> model.kneighbors(return_distance=False).tolist()
        [[1], [0], [1]]
        """
        check_is_fitted(self)
        wants_distances = as_flag(return_distance, "return_distance")
        queries = None if X is None else self._read_queries(X)
        found = self._search(queries, n_neighbors, as_flag(progress, "progress"))
        return found if wants_distances else found.indices

    def _neighbors_of(self, X: Any) -> Neighbors:
        return self._search(self._read_queries(X), None, progress=False)

    def _search(self, queries: Any, n_neighbors: int | None, progress: bool) -> Neighbors:
        """For queries that have been read or, if there are none, for the training patterns."""
        k = as_integer(self.n_neighbors if n_neighbors is None else n_neighbors, "n_neighbors", 1)
        if k > (available := self.n_samples_fit_ - (queries is None)):
            raise ValueError(
                f"n_neighbors={k} is more than the {available} {'other ' * (queries is None)}"
                f"training patterns (n_samples_fit = {self.n_samples_fit_}); lower it"
            )
        weights, n_jobs = self._pattern_weight, as_jobs(self.n_jobs)
        allowed = None if weights is None or weights.all() else weights > 0
        if self._index is not None:
            options: dict[str, Any] = {"allowed": allowed, "n_jobs": n_jobs, "progress": progress}
            if queries is None:
                return self._index.query_self(k, **options)
            return self._index.query(queries, k, **options)
        if queries is None and self._distances is None:
            raise ValueError("this model kept no training distances; pass X, or fit it again")
        distances = self._distances if queries is None else queries
        assert distances is not None
        # The largest float marks what may not be a neighbour, and the cutoff leaves that out.
        barred = np.finfo(distances.dtype).max
        if queries is None or allowed is not None:
            distances = np.where(True if allowed is None else allowed, distances, barred)
        if queries is None:
            np.fill_diagonal(distances, barred)
        cutoff = math.inf if distances is queries else float(np.nextafter(barred, 0))
        return nearest(Scan.precomputed(distances), len(distances), k, cutoff, n_jobs, progress)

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

    def predict(self, X: PatternsLike) -> NDArray[Any]:
        """The class with the most votes for each pattern.

        Parameters
        ----------
        X : collection of vectors, table rows, strings or series
            The patterns to classify.

        Returns
        -------
        ndarray of shape (patterns,)
            One of `classes_` for each pattern.

        Examples
        --------
        >>> KNeighborsClassifier(1).fit([[0], [4]], ["a", "b"]).predict([[3]]).tolist()
        ['b']
        """
        return self._winners(self._neighbors_of(X))

    def _winners(self, neighbors: Neighbors) -> NDArray[Any]:
        labels, votes = self._votes(neighbors)
        classes = len(self.classes_)
        if classes <= _DENSE_CLASSES_PER_NEIGHBOR * labels.shape[1]:
            winners = _totals(labels, votes, classes).argmax(axis=1)
        else:
            winners = _sparse_winners(labels, votes, classes)
        predictions: NDArray[Any] = self.classes_[winners]
        return predictions

    def predict_proba(self, X: PatternsLike) -> NDArray[np.float64]:
        """Each class's share of the votes.

        Parameters
        ----------
        X : collection of vectors, table rows, strings or series
            The patterns to classify.

        Returns
        -------
        ndarray of shape (patterns, classes)
            With columns in the order of `classes_`.

        Examples
        --------
        >>> KNeighborsClassifier(2).fit([[0], [4]], ["a", "b"]).predict_proba([[3]])
        array([[0.5, 0.5]])
        """
        return self._shares(self._neighbors_of(X))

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
        labels = self._labels.take(neighbors.indices, mode="clip")
        if self._pattern_weight is not None:
            weights = self._pattern_weight.take(neighbors.indices, mode="clip")
            places = weights.clip(1)
            left = self.n_neighbors - (places.cumsum(axis=1) - places)
            votes *= weights * (left / places).clip(0, 1)
        if self._class_weight is not None:
            weighted = votes * self._class_weight[labels]
            # Where every neighbour is of a class of weight 0, there is nothing else to go by.
            votes = np.where(weighted.any(axis=1, keepdims=True), weighted, votes)
        return labels, votes

    def _leave_one_out(self, request: Request) -> HeldOut | None:
        # Balanced weights would change in each refit.
        return nearest_others(self, request) if self.class_weight is None else None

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
