"""Principal component analysis.

Idea: the eigenvectors of the covariance matrix or, for wide data, of the smaller matrix of dot
products. A few components of large data are found by iteration, without either matrix. All three
square the data, which loses small components, so the SVD takes over when such a component is
wanted.
Sources: Hotelling (1933); Turk and Pentland (1991) for wide data.
Cost: n·d·min(n, d), and a few times that for the SVD; n·d for each step of the iteration.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial, reduce
from numbers import Integral
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.utils.validation import check_is_fitted

from .._data import (
    as_array,
    as_flag,
    as_indexable,
    as_integer,
    as_matrix,
    as_matrix_or_csr,
    column_names,
    is_float_matrix,
    is_sparse,
    require_same_column_order,
    slice_rows,
)
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import EPSILON, Array, folded, map_affine, map_rows, require_in_range
from .._learning.covariance import reciprocal
from .._learning.estimator import Transformer, atomic, read_weights
from .._learning.mergeable import Mergeable
from .._learning.sparse import Vectors, summarise_sparse, times
from .._learning.statistics import ClassStatistics, centred_blocks, summarise
from .._learning.summaries import Summary
from .._typing import VectorsLike
from . import _single, _spectrum

Solver: TypeAlias = Literal["auto", "covariance", "gram", "lanczos", "svd"]
#: Takes one part's patterns and weights, and gives a few rows that stand for it.
Condenser: TypeAlias = Callable[[Any, Any], Array]

# An eigenvalue this far below the largest has lost half of its digits to the squaring.
_TRUSTED = 1e-8
# Multiplying out the smaller side of dense data costs one step of iteration for each 60 of its
# length, and iteration takes about ten steps and one for each component.
_LENGTH_PER_STEP, _FIRST_STEPS = 60, 10
# Below this length, multiplying out the smaller side of sparse data beats iterating on the data.
_LEAST_SPARSE_SIDE = 400


class PCA(Transformer, Mergeable):
    """Project onto the orthogonal directions of greatest variance.

    Variances divide by n - 1. The largest loading of each component is positive. A sparse matrix is
    centred without being filled in. Float32 data gives float32 results.

    Parameters
    ----------
    n_components : int or float, optional
        How many components to keep, or a share of the variance between 0 and 1 that they must
        reach. By default, as many as there are samples or features.
    min_eigenvalue : float, optional
        Also drop the components whose variance is less than this.
    whiten : bool
        Scale each score to variance 1. A component without variance scores 0.
    solver : "auto", "covariance", "gram", "lanczos" or "svd"
        ``"auto"`` takes ``"lanczos"``, an iteration that runs to full accuracy, for a few
        components of large data. Otherwise it takes ``"gram"`` for more features than samples, and
        else ``"covariance"``. For dense data it turns to ``"svd"`` if a kept variance is below 1e-8
        of the first.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    explained_variance_, explained_variance_ratio_, singular_values_, mean_ : ndarray
    n_components_, n_samples_seen_ : int
    solver_ : str

    Examples
    --------
    >>> pca = PCA(1).fit([[1, 1], [1, 2], [4, 4], [5, 4]])
    >>> pca.components_.round(3), pca.explained_variance_.round(3)
    (array([[0.814, 0.581]]), array([6.333]))
    """

    _takes_sparse, _needs_sorted_rows = True, False
    _statistics: ClassStatistics
    components_: Array

    def __init__(
        self,
        n_components: float | None = None,
        *,
        min_eigenvalue: float | None = None,
        whiten: bool = False,
        solver: Solver = "auto",
    ) -> None:
        self.n_components = n_components
        self.min_eigenvalue = min_eigenvalue
        self.whiten = whiten
        self.solver = solver

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.solver != "svd"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @atomic
    def fit(self, X: VectorsLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (samples, features)
            The training patterns.
        y : object, optional
            Ignored.
        sample_weight : array-like of shape (samples,), optional
            A row of weight 3 counts as three copies of it. Weights whose mean is below 1 are
            shares.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> PCA(1).fit([[0, 0], [4, 0]], sample_weight=[3, 1]).explained_variance_
        array([4.])
        """
        # `summarise` refuses what is not finite, which spares a pass over the data.
        if is_float_matrix(X) and sample_weight is None:
            self._begin(X, X.shape)
            return self._fit(X, X, None)
        return self._fit(X, self._read_training(X), sample_weight)

    def _fit(self, given: Any, X: Vectors, sample_weight: ArrayLike | None) -> Self:
        weights, self._is_single = read_weights(sample_weight, X.shape[0]), _is_float32(given, X)
        solver, count, side = self._solver(), self._count(), min(X.shape)
        if solver == "lanczos" and count is None:
            raise ValueError('solver="lanczos" needs n_components, as a number of components')
        if not isinstance(X, np.ndarray):
            self._fit_sparse(X, weights)
            return self
        is_large = count is not None and side >= _LENGTH_PER_STEP * (_FIRST_STEPS + count)
        if solver == "lanczos" or (solver == "auto" and is_large):
            as_matrix(X, "X", n_jobs=None)
            squares = self._iterate(X, weights, summarise(X, None, 1, "diagonal", weights))
            if solver == "lanczos" or self._is_trusted(squares, _TRUSTED):
                return self
        elif self._is_single and weights is None and solver in ("auto", "covariance"):
            rough = _single.summarise_in_float32(X)
            if rough and self._is_trusted(self._adopt(rough, has_all=True), _single.TRUSTED):
                return self
        statistics = summarise(X, None, 1, "pooled", weights)
        self._adopt(statistics, lambda: centred_blocks(X, statistics, weights), has_all=True)
        return self

    @atomic
    def partial_fit(
        self, X: VectorsLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add a batch. The result is that of one fit to all batches by the covariance route.

        Until enough samples have come, there are fewer components than were asked for.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> PCA(1).partial_fit([[0, 0]]).partial_fit([[4, 0]]).explained_variance_
        array([8.])
        """
        is_first = not hasattr(self, "components_")
        read = self._read_training(X) if is_first else self._read(X)
        if not (is_first or self._statistics.scatters):
            raise ValueError(
                f'the fit by solver="{self.solver_}" kept no covariance to add to; give the first '
                'batch to partial_fit too, or fit with solver="covariance"'
            )
        self._is_single = _is_float32(X, read) and (
            is_first or self.components_.dtype == read.dtype
        )
        batch = self._summary(read, y, read_weights(sample_weight, read.shape[0])).statistics
        self._adopt(batch if is_first else self._statistics.merge(batch))
        return self

    @atomic
    def merge(
        self,
        summaries: Iterable[Summary],
        *,
        reread: Callable[[Condenser], Iterable[Array]] | None = None,
    ) -> Self:
        """Fit from the summaries of all the parts, in float64.

        Parameters
        ----------
        summaries : iterable of Summary
            From `summarise`.
        reread : callable, optional
            Lets the SVD read the data again, if it is needed. Given a function ``condense``, it
            returns ``condense(X, sample_weight)`` for each part.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> pca, parts = PCA(1), [[[1, 1], [1, 2]], [[4, 4], [5, 4]]]
        >>> pca.merge(map(pca.summarise, parts)).explained_variance_.round(3)
        array([6.333])
        """
        summary, self._is_single = self._begin_from(summaries), False
        self._require_fitting(summary, "pooled", has_classes=False)
        condense = partial(_condensed, summary.statistics._replace(scatters=[]))
        self._adopt(summary.statistics, reread and partial(reread, condense), has_all=True)
        return self

    def _summary(self, X: Vectors, y: object, weights: Array | None) -> Summary:
        if isinstance(X, np.ndarray):
            statistics = summarise(X, None, 1, "pooled", weights)
        else:
            statistics = summarise_sparse(X, None, 1, weights)
            scatter = _spectrum.sparse_scatter(X, _or_ones(weights, X), statistics)
            statistics = statistics._replace(scatters=[scatter])
        return Summary(self._schema(), None, "pooled", statistics)

    def _solver(self) -> str:
        return as_choice(self.solver, "solver", get_args(Solver))

    def _count(self) -> int | None:
        is_count = isinstance(self.n_components, Integral)
        return as_integer(self.n_components, "n_components", 1) if is_count else None

    def _tolerance(self) -> float:
        return _spectrum.SINGLE_TOLERANCE if self._is_single else _spectrum.TOLERANCE

    def _fit_sparse(self, X: Vectors, weights: Array | None) -> None:
        solver, count = self._solver(), self._count()
        if solver == "svd":
            raise TypeError('solver="svd" would fill in X, which is sparse; use "auto"')
        side = min(X.shape)
        is_large = side >= _LEAST_SPARSE_SIDE and _spectrum.repays_iteration(side, count)
        if solver == "lanczos" or (solver == "auto" and is_large):
            self._iterate(X, weights, summarise_sparse(X, None, 1, weights))
        elif solver == "gram" or (solver == "auto" and X.shape[0] < X.shape[1]):
            self._hold(summarise_sparse(X, None, 1, weights), has_all=True)
            found = _spectrum.by_sparse_gram(
                X, _or_ones(weights, X), self._statistics, self._select, count
            )
            self._finish("gram", *found)
        else:
            self._adopt(self._summary(X, None, weights).statistics, has_all=True)

    def _iterate(self, X: Vectors, weights: Array | None, statistics: ClassStatistics) -> Array:
        self._hold(statistics, has_all=True)
        found = _spectrum.by_lanczos(
            X, _or_ones(weights, X), statistics, self._count() or 1, self._tolerance()
        )
        if not found.converged:
            self._warn_unconverged('its variances lie too close together; use solver="covariance"')
        squares = self._select(_spectrum.above_rounding(found.values, X.shape[1]))
        is_rough = not self._is_trusted(squares, _TRUSTED**0.5)
        return self._finish("lanczos", squares, found.vectors[: len(squares)], is_rough=is_rough)

    def _hold(self, statistics: ClassStatistics, *, has_all: bool) -> None:
        """Unless it `has_all` the data, more batches are awaited."""
        self._statistics, self.n_samples_seen_ = statistics, statistics.samples
        samples, features = self.n_samples_seen_, self.n_features_in_
        if has_all and samples < 2:
            raise ValueError("PCA needs at least 2 samples to measure variance, but X has 1 sample")
        if (self._count() or 0) > (min(samples, features) if has_all else features):
            raise ValueError(
                f"n_components={self.n_components} is more than X allows, with "
                f"n_samples={samples} and n_features={features}; lower it"
            )

    def _adopt(
        self,
        statistics: ClassStatistics,
        reread: _spectrum.Rereader | None = None,
        *,
        has_all: bool = False,
    ) -> Array:
        """Decompose a scatter. Returns the sums of squares that are kept."""
        self._hold(statistics, has_all=has_all)
        solver, scatter, count = self._solver(), statistics.scatters[0], self._count()
        shape = self.n_samples_seen_, self.n_features_in_
        is_wide = len(scatter) < shape[1]
        parts = (lambda: [scatter]) if is_wide else reread
        if solver == "lanczos" or (solver in ("gram", "svd") and not parts):
            raise ValueError(
                f'partial_fit and merge keep no rows for solver="{solver}"; use "auto"'
            )
        if solver != "svd":
            route = solver if solver != "auto" else "gram" if is_wide else "covariance"
            if route == "gram" and parts:
                rows = scatter if is_wide else np.vstack(list(parts()))
                squares, axes = _spectrum.by_gram(rows, self._select, count)
            else:
                squares, axes = _spectrum.by_covariance(
                    statistics, self._select, count, self._tolerance()
                )
            if solver != "auto" or not parts or self._is_trusted(squares, _TRUSTED):
                return self._finish(route, squares, axes)
            del axes
        if is_wide or not parts:
            return self._finish(
                "svd", *_spectrum.by_wide_svd(scatter, shape, self._select), is_rough=True
            )
        return self._finish("svd", *_spectrum.by_svd(parts(), shape, self._select))

    def _is_trusted(self, squares: Array, least: float) -> bool:
        # Beyond this rank the variances are zero for certain, and need no second look.
        rank = min(self._rows() - 1, np.count_nonzero(self._statistics.squares))
        return bool((squares[:rank] >= least * squares[0]).all())

    def _rows(self) -> int:
        return int(np.asarray(self._statistics.rows)[0])

    def _divisor(self) -> float:
        """n - 1, where a row is worth 1 or, if that is less, the mean weight."""
        total = float(self._statistics.counts[0])
        return (total - min(total / self._rows(), 1)) or 1

    def _finish(self, solver: str, squares: Array, axes: Array, *, is_rough: bool = False) -> Array:
        if is_rough or not squares.all():
            # QR completes the components that have no direction of their own, and squares up the
            # faint ones among those that were mixed from rows.
            axes[squares == 0] = 0
            axes = _spectrum.orthonormal(axes)
        variances, total = squares / self._divisor(), self._statistics.squares.sum()
        dtype = (
            np.float32
            if self._is_single and (not total or 1e-30 < variances[0] < 1e30)
            else np.float64
        )
        self.solver_, self.mean_ = solver, self._statistics.means[0].astype(dtype)
        self.components_ = _spectrum.oriented(np.ascontiguousarray(axes)).astype(dtype, copy=False)
        self.n_components_ = self._n_features_out = len(axes)
        self.singular_values_ = np.sqrt(squares).astype(dtype)
        self.explained_variance_ = variances.astype(dtype)
        self.explained_variance_ratio_ = (squares / (total or 1)).astype(dtype)
        self._spreads = np.sqrt(variances) if as_flag(self.whiten, "whiten") else np.ones(len(axes))
        return squares

    def _select(self, squares: Array) -> Array:
        """Those that are asked for among the leading sums of squares, padded with zeros."""
        count = min(self.n_samples_seen_, self.n_features_in_)
        squares = np.pad(squares[: self._rows() - 1], (0, count))[:count]
        if self.n_components is not None and self._count() is None:
            share = as_real(self.n_components, "n_components, unless it is a count,", "(0, 1]")
            totals = squares.cumsum()
            count = int(np.searchsorted(totals, share * totals[-1] * (1 - 4 * EPSILON))) + 1
        count = self._count() or count
        if self.min_eigenvalue is not None:
            least = as_real(self.min_eigenvalue, "min_eigenvalue", "[0, inf)")
            count = min(count, int((squares >= least * self._divisor() * (1 - 1e-12)).sum()))
            if count == 0:
                raise ValueError(
                    f"min_eigenvalue={least} keeps no component: the largest variance is "
                    f"{squares[0] / self._divisor():.6g}"
                )
        return squares[:count]

    def transform(self, X: VectorsLike) -> Array:
        """The score of each pattern on each component.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (samples, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (samples, n_components)
            Of float32 if `X` is, and else of float64.

        Examples
        --------
        >>> PCA(1).fit([[0, 0], [6, 8]]).transform([[0, 0]]).round(6)
        array([[-5.]])
        """
        if is_float_matrix(X):
            self._require_same_names(X)
            self._require_same_features(X.shape)
            # Any value that is not finite spoils a score, so only then need X be checked.
            with suppress(ValueError):
                return self._scores(X, X.dtype)
        read = self._read(X)
        return self._scores(read, np.float32 if _is_float32(X, read) else np.float64)

    def _scores(self, X: Vectors, dtype: DTypeLike) -> Array:
        weights = self.components_ * reciprocal(self._spreads)[:, None]
        if isinstance(X, np.ndarray):
            return map_affine(X, self._statistics.means[0], weights, dtype=dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            X, mean = _spectrum.near_origin(X, self._statistics)
            scores = times(X, weights.T)
            scores -= weights @ mean
            return require_in_range(scores.astype(dtype, copy=False))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The patterns that scores stand for.

        Parameters
        ----------
        X : array-like of shape (samples, n_components)
            Scores, as `transform` gives them.

        Returns
        -------
        ndarray of shape (samples, features)
            Of float32 if `X` is, and else of float64.

        Examples
        --------
        >>> PCA(1).fit([[0, 0], [6, 8]]).inverse_transform([[5]]).round(6)
        array([[6., 8.]])
        """
        check_is_fitted(self)
        if (names := column_names(X)) is not None:
            own = self.get_feature_names_out().tolist()
            require_same_column_order(names, own, ("X", "the scores"))
        scores = as_matrix(X, "X")
        if scores.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {scores.shape[1]} columns, but there are {self.n_components_} components"
            )
        weights, mean = self.components_ * self._spreads[:, None], self._statistics.means[0]
        dtype = np.float32 if _is_float32(X, scores) else np.float64
        return map_rows(lambda rows: rows @ weights + mean, scores, len(mean), dtype=dtype)


def _is_float32(given: Any, read: Vectors) -> bool:
    """Small integers are read as float32 too, but get results in float64."""
    if read.dtype != np.float32 or is_sparse(given):
        return bool(read.dtype == np.float32 and given.dtype == np.float32)
    return bool(as_array(slice_rows(as_indexable(given), 0, 1), "X").dtype == np.float32)


def _or_ones(weights: Array | None, X: Vectors) -> Array:
    return np.ones(X.shape[0]) if weights is None else weights


def _condensed(center: ClassStatistics, X: Any, sample_weight: Any) -> Array:
    """Few rows with the dot products of the centred part, found by QR and so without squaring."""
    X = as_matrix_or_csr(X, "X")
    parts = centred_blocks(X, center, read_weights(sample_weight, X.shape[0]))
    return reduce(folded, parts, np.empty((0, X.shape[1])))
