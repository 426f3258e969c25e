"""The graph of nearest neighbours, for estimators that take precomputed distances."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_matrix

from .._data import as_integer, as_jobs
from .._index import Dataset, build_index
from .._learning.estimator import Transformer, atomic
from .._learning.patterns import describe_input, learning_params
from .._metrics import MetricLike
from .._typing import PatternsLike


class KNeighborsTransformer(Transformer):
    """Turn patterns into a sparse graph of their nearest training patterns, under any metric.

    It gives what scikit-learn's class of this name gives, and so feeds ``DBSCAN``, ``Isomap`` and
    ``TSNE`` with ``metric="precomputed"``, and ``SpectralClustering`` with
    ``affinity="precomputed_nearest_neighbors"``. Of neighbours that tie, the first rows are kept.

    Parameters
    ----------
    n_neighbors : int
        In the mode "distance" a row holds one more, since a training pattern is its own neighbour.
    mode : {"distance", "connectivity"}
        Whether the entries are distances, of which zeros are stored too, or ones.
    metric : str or callable
        Any metric of `patternkit.distance`.
    metric_params : dict, optional
        The parameters of the metric, by name.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Attributes
    ----------
    n_samples_fit_ : int

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN
    >>> words = ["cat", "cart", "dog", "dig"]
    >>> graph = KNeighborsTransformer(2, metric="levenshtein").fit_transform(words)
    >>> DBSCAN(1, min_samples=2, metric="precomputed").fit_predict(graph)
    array([0, 0, 1, 1])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: Literal["distance", "connectivity"] = "distance",
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        describe_input(tags.input_tags, self.metric, self.metric_params)
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def fit(self, X: PatternsLike, y: object = None) -> Self:
        """Index the training patterns.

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
        >>> KNeighborsTransformer(1).fit([[0], [1], [5]]).n_samples_fit_
        3
        """
        self._learn(X)
        return self

    def transform(self, X: PatternsLike) -> csr_matrix:
        """The nearest training patterns of each pattern.

        Parameters
        ----------
        X : collection of vectors, strings or series
            The patterns whose neighbours are wanted.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (patterns, training patterns)
            The entries of each row are in order of distance.

        Examples
        --------
        >>> KNeighborsTransformer(1).fit([[0], [1], [5]]).transform([[4]]).toarray()
        array([[0., 3., 1.]])
        """
        self._require_same_names(X)
        metric = self._index.metric
        queries = metric.read(X, "X", "query", as_jobs(self.n_jobs))
        metric.require_present(queries, "X")
        self._require_same_features(metric.shape(queries))
        return self._graph(Dataset(metric, queries))

    def fit_transform(self, X: PatternsLike, y: object = None) -> csr_matrix:
        """The graph among the training patterns.

        Parameters
        ----------
        X : collection of vectors, strings or series
            The training patterns.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (patterns, patterns)
            The entries of each row are in order of distance.

        Examples
        --------
        >>> KNeighborsTransformer(1).fit_transform([[0], [1], [5]]).indices
        array([0, 1, 1, 0, 2, 1], dtype=int32)
        """
        return self._graph(self._learn(X))

    @atomic
    def _learn(self, X: Any) -> Dataset:
        self._count_neighbors()
        data = Dataset.read(
            X, self.metric, learning_params(self.metric, self.metric_params), self.n_jobs
        )
        data.metric.require_present(data.patterns, "X")
        self._begin(X, data.metric.shape(data.patterns))
        self._index = build_index(data, n_jobs=self.n_jobs)
        self.n_samples_fit_ = self._n_features_out = len(self._index)
        return data

    def _count_neighbors(self) -> int:
        if self.mode not in ("distance", "connectivity"):
            raise ValueError(f'mode must be "distance" or "connectivity", not {self.mode!r}')
        return as_integer(self.n_neighbors, "n_neighbors", 1) + (self.mode == "distance")

    def _graph(self, queries: Dataset) -> csr_matrix:
        k, size = self._count_neighbors(), self.n_samples_fit_
        if k > size:
            raise ValueError(
                f"n_neighbors={self.n_neighbors} needs {k} training patterns, but n_samples_fit = "
                f"{size}; lower it"
            )
        distances, ids = self._index.query(queries, k, n_jobs=self.n_jobs)
        if len(ids) and (is_far := np.isinf(distances[:, -1])).any():
            raise ValueError(
                f"X[{is_far.argmax()}] has fewer than {k} patterns at a finite distance"
            )
        # Much of scikit-learn refuses int64 indices.
        dtype = np.int32 if max(ids.size, size) < 2**31 else np.int64
        entries = distances.ravel() if self.mode == "distance" else np.ones(ids.size)
        indptr = np.arange(0, ids.size + 1, k, dtype=dtype)
        return csr_matrix((entries, ids.ravel().astype(dtype), indptr), shape=(len(ids), size))
