"""Principal component analysis.

Idea: the eigenvectors of the covariance matrix or, for wide data, of the smaller matrix of dot
products. Both square the data, which loses small components, so the SVD takes over when such a
component is wanted. Sources: Hotelling (1933); Turk and Pentland (1991) for wide data.
Cost: n·d·min(n, d), and a few times that for the SVD.
"""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from scipy.linalg import qr
from sklearn.utils.validation import check_is_fitted

from .._data import as_flag, as_integer, as_matrix
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import EPSILON, Array, blocks, map_rows, rank_of, singular_axes
from .._learning.covariance import reciprocal
from .._learning.estimator import Transformer, atomic
from .._learning.statistics import ClassStatistics, as_dense, centred_blocks, summarise
from ._wide import left_singular

#: Reads the data again, as blocks of rows that have the dot products of its centred columns.
Rereader: TypeAlias = Callable[[], Iterable[Array]]

# An eigenvalue this far below the largest has lost half of its digits to the squaring.
_TRUSTED = 1e-8
# A mean within this many deviations of 0 can be subtracted after projecting, which saves a pass.
_HARMLESS_OFFSET = 100


class PCA(Transformer):
    """Project onto the orthogonal directions of greatest variance.

    Variances divide by n - 1. The largest loading of each component is positive.

    Parameters
    ----------
    n_components : int or float, optional
        How many components to keep, or a share of the variance between 0 and 1 that they must
        reach. By default, as many as there are samples or features.
    min_eigenvalue : float, optional
        Also drop the components whose variance is less than this.
    whiten : bool
        Scale each score to variance 1. A component without variance scores 0.
    solver : "auto", "covariance", "gram" or "svd"
        ``"auto"`` takes ``"gram"`` for more features than samples and else ``"covariance"``, but
        ``"svd"`` if a kept variance is below 1e-8 of the first.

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

    def __init__(
        self,
        n_components: float | None = None,
        *,
        min_eigenvalue: float | None = None,
        whiten: bool = False,
        solver: Literal["auto", "covariance", "gram", "svd"] = "auto",
    ) -> None:
        self.n_components = n_components
        self.min_eigenvalue = min_eigenvalue
        self.whiten = whiten
        self.solver = solver

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of `X`."""
        X = self._read_training(X)
        statistics = summarise(X, None, 1, "pooled")
        self._adopt(statistics, lambda: centred_blocks(X, statistics))
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add a batch. The result is that of one fit to all batches by the covariance route.

        Until enough samples have come, there are fewer components than were asked for.
        """
        if not hasattr(self, "components_"):
            self._adopt(summarise(self._read_training(X), None, 1, "pooled"))
        else:
            self._adopt(self._statistics.merge(summarise(self._read(X), None, 1, "pooled")))
        return self

    def _adopt(self, statistics: ClassStatistics, reread: Rereader | None = None) -> None:
        """With `reread`, the statistics are those of all the data, and no batch is awaited."""
        self._statistics: ClassStatistics = statistics
        self.mean_, self.n_samples_seen_ = statistics.means[0], int(statistics.counts[0])
        samples, features = self.n_samples_seen_, self.n_features_in_
        if reread and samples < 2:
            raise ValueError("PCA needs at least 2 samples to measure variance, but X has 1 sample")
        most = features if reread is None else min(samples, features)
        if isinstance(self.n_components, Integral) and int(self.n_components) > most:
            raise ValueError(
                f"n_components={self.n_components} is more than X allows, with "
                f"n_samples={samples} and n_features={features}; lower it"
            )
        solver = as_choice(self.solver, "solver", ["auto", "covariance", "gram", "svd"])
        has_rows = reread is not None or len(statistics.scatters[0]) < features
        if solver in ("gram", "svd") and not has_rows:
            raise ValueError(f'partial_fit keeps no rows for solver="{solver}"; use "auto"')
        route = "gram" if len(statistics.scatters[0]) < features else "covariance"
        squares, axes = self._decompose(route if solver == "auto" else solver, reread)
        # Beyond this rank the variances are zero for certain, and need no second look.
        significant = squares[: min(samples - 1, np.count_nonzero(statistics.squares))]
        if solver == "auto" and has_rows and (significant < _TRUSTED * squares[0]).any():
            del axes
            squares, axes = self._decompose("svd", reread)

        if not squares.all() or (self.solver_, route) == ("svd", "gram"):
            # QR completes the components that have no direction of their own, and squares up the
            # faint ones among those that were mixed from rows.
            axes[squares == 0] = 0
            axes = _orthonormal(axes)
        self.components_ = _oriented(np.ascontiguousarray(axes))
        self.n_components_ = self._n_features_out = len(axes)
        self.singular_values_ = np.sqrt(squares)
        self.explained_variance_ = squares / max(samples - 1, 1)
        self.explained_variance_ratio_ = squares / (statistics.squares.sum() or 1)
        is_white = as_flag(self.whiten, "whiten")
        self._spreads = np.sqrt(self.explained_variance_) if is_white else np.ones(len(axes))

    def _decompose(self, route: str, reread: Rereader | None) -> tuple[Array, Array]:
        """The sums of squares along the components that are kept, and those components."""
        self.solver_, scatter, features = route, self._statistics.scatters[0], self.n_features_in_
        if route == "covariance":
            is_varying = self._statistics.squares[0] > 0
            squares, vectors = _eigenvectors(as_dense(scatter)[np.ix_(is_varying, is_varying)])
            squares = self._select(squares)
            axes = np.zeros((len(squares), features))
            axes[: len(vectors), is_varying] = vectors[: len(squares)]
            return squares, axes

        parts = reread() if reread and len(scatter) == features else [scatter]
        if route == "svd" and len(scatter) == features:
            values, axes = singular_axes(parts, features)
            squares = self._select(self._above_rounding(values) ** 2)
            return squares, axes[: len(squares)].copy()
        rows = scatter if len(scatter) < features else np.vstack(list(parts))
        if route == "gram":
            squares, vectors = _eigenvectors(rows @ rows.T)
        else:
            values, vectors = left_singular([rows], np.ones(features))
            squares = self._above_rounding(values) ** 2
        squares = self._select(squares)
        axes = vectors[: len(squares)] @ rows
        axes *= reciprocal(np.sqrt(squares))[:, None]
        return squares, axes

    def _above_rounding(self, values: Array) -> Array:
        return values[: rank_of(values, (self.n_samples_seen_, self.n_features_in_))]

    def _select(self, squares: Array) -> Array:
        """Those that are asked for among the leading sums of squares, padded with zeros."""
        samples = self.n_samples_seen_
        count = min(samples, self.n_features_in_)
        squares = np.pad(squares[: samples - 1], (0, count))[:count]
        if isinstance(self.n_components, Integral):
            count = as_integer(self.n_components, "n_components", 1)
        elif self.n_components is not None:
            share = as_real(self.n_components, "n_components, as a share of variance,", "(0, 1]")
            totals = squares.cumsum()
            count = int(np.searchsorted(totals, share * totals[-1] * (1 - 4 * EPSILON))) + 1
        if self.min_eigenvalue is not None:
            least = as_real(self.min_eigenvalue, "min_eigenvalue", "[0, inf)")
            count = min(count, int((squares >= least * (samples - 1) * (1 - 1e-12)).sum()))
            if count == 0:
                raise ValueError(
                    f"min_eigenvalue={least} keeps no component: the largest variance is "
                    f"{squares[0] / (samples - 1):.6g}"
                )
        return squares[:count]

    def transform(self, X: Any) -> Array:
        """The score of each pattern on each component."""
        X = self._read(X)
        weights = self.components_.T * reciprocal(self._spreads)
        offset = abs(self.mean_) @ abs(self.components_.T)
        if (offset <= _HARMLESS_OFFSET * np.sqrt(self.explained_variance_)).all():
            shift = self.mean_ @ weights
            return map_rows(lambda rows: rows @ weights - shift, X, self.n_components_, 2048)
        return map_rows(lambda rows: (rows - self.mean_) @ weights, X, self.n_components_, 256)

    def inverse_transform(self, X: Any) -> Array:
        """The patterns that scores stand for."""
        check_is_fitted(self)
        scores = as_matrix(X, "X")
        if scores.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {scores.shape[1]} columns, but there are {self.n_components_} components"
            )
        weights = self.components_ * self._spreads[:, None]
        return map_rows(lambda rows: rows @ weights + self.mean_, scores, self.n_features_in_)


def _orthonormal(axes: Array) -> Array:
    if 2 * len(axes) > axes.shape[1]:
        return np.asarray(np.linalg.qr(axes.T)[0].T)
    # Only SciPy works in place. It is kept for wide data, as its threads then slow NumPy's down.
    return np.asarray(qr(axes.T, overwrite_a=True, mode="economic", check_finite=False)[0].T)


def _oriented(axes: Array) -> Array:
    """Make the largest loading of each axis positive, in place."""
    for block in blocks(len(axes), axes.shape[1], 1):
        rows, sizes = axes[block], abs(axes[block])
        leading = (sizes >= (1 - 1e-9) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
        rows *= np.sign(rows[np.arange(len(rows)), leading])[:, None]
    return axes


def _eigenvectors(symmetric: Array) -> tuple[Array, Array]:
    """The eigenvalues, falling, with 0 for those lost in rounding, and the vectors as rows."""
    values, vectors = np.linalg.eigh(symmetric)
    values[values <= 4 * len(values) ** 0.5 * EPSILON * values.max(initial=0)] = 0
    return values[::-1], vectors.T[::-1]
