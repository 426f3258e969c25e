"""The sums of squares along the principal axes of some data, and those axes, by each solver."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np
from scipy.linalg import qr
from scipy.sparse import diags_array

from .._learning.arrays import EPSILON, Array, blocks, rank_of, singular_axes
from .._learning.blas import one_blas_thread, threads_for
from .._learning.covariance import reciprocal
from .._learning.sparse import Vectors, far_means, shifted, times, with_values
from .._learning.statistics import ClassStatistics, as_dense
from .._learning.wide import left_singular
from .._native import require_memory, scatter_product
from ._lanczos import BLOCK, Eigenpairs, leading_eigenpairs

#: Takes falling sums of squares, and gives those that are wanted, padded with zeros.
Selector: TypeAlias = Callable[[Array], Array]
#: Reads the data again, as blocks of rows that have the dot products of its centred columns.
Rereader: TypeAlias = Callable[[], Iterable[Array]]

#: The residual of an eigenvector, beside its eigenvalue, for results in float64 and in float32.
TOLERANCE, SINGLE_TOLERANCE = 1e-12, 1e-8

# Iteration beats a full eigendecomposition from this size on, given this many rows for each pair.
_LEAST_SIZE_TO_ITERATE, _ROWS_PER_PAIR = 200, 10
# With fewer stored values than this for each feature, the basis costs more than the products.
_FEW_VALUES = 200


def repays_iteration(size: int, count: int | None) -> bool:
    return count is not None and size >= max(_LEAST_SIZE_TO_ITERATE, _ROWS_PER_PAIR * count)


def eigenvectors(
    symmetric: Array, count: int | None, tolerance: float = TOLERANCE
) -> tuple[Array, Array]:
    """The eigenvalues, falling, and the vectors as rows. Those past `count` may be left out."""
    size = len(symmetric)
    if count is not None and repays_iteration(size, count):
        with threads_for(size):
            found = leading_eigenpairs(
                lambda rows: rows @ symmetric, size**2, size, count, 64 + count, tolerance
            )
        if found.converged:
            return above_rounding(found.values, size), found.vectors
    require_memory(3 * symmetric.nbytes)
    with threads_for(size):
        values, vectors = np.linalg.eigh(symmetric)
    return above_rounding(values[::-1], size), vectors.T[::-1]


def above_rounding(values: Array, size: int) -> Array:
    """Eigenvalues, with 0 for those that are lost in rounding."""
    return np.where(values > 4 * size**0.5 * EPSILON * values.max(initial=0), values, 0)


def by_covariance(
    statistics: ClassStatistics, select: Selector, count: int | None, tolerance: float
) -> tuple[Array, Array]:
    scatter, is_varying = as_dense(statistics.scatters[0]), statistics.squares[0] > 0
    varying = scatter if is_varying.all() else scatter[is_varying].compress(is_varying, axis=1)
    squares, vectors = eigenvectors(varying, count, tolerance)
    squares = select(squares)
    axes = np.zeros((len(squares), len(scatter)))
    axes[: len(vectors), is_varying] = vectors[: len(squares)]
    return squares, axes


def by_gram(rows: Array, select: Selector, count: int | None) -> tuple[Array, Array]:
    squares, vectors = eigenvectors(rows @ rows.T, count)
    squares = select(squares)
    return squares, _mixtures(squares, vectors) @ rows


def by_svd(parts: Iterable[Array], shape: tuple[int, int], select: Selector) -> tuple[Array, Array]:
    values, axes = singular_axes(parts, shape[1])
    squares = select(values[: rank_of(values, shape)] ** 2)
    return squares, _padded(axes, len(squares))


def by_wide_svd(rows: Array, shape: tuple[int, int], select: Selector) -> tuple[Array, Array]:
    values, vectors = left_singular([rows], np.ones(shape[1]))
    squares = select(values[: rank_of(values, shape)] ** 2)
    return squares, _mixtures(squares, vectors) @ rows


def _padded(rows: Array, count: int) -> Array:
    return np.pad(rows[:count], ((0, max(count - len(rows), 0)), (0, 0)))


def _mixtures(squares: Array, vectors: Array) -> Array:
    """The share of each centred row in each axis, from the eigenvectors of their dot products."""
    mixtures: Array = _padded(vectors, len(squares)) * reciprocal(np.sqrt(squares))[:, None]
    return mixtures


def near_origin(X: Vectors, statistics: ClassStatistics) -> tuple[Vectors, Array]:
    """Patterns and their mean. Sparse ones are moved until it is safe to subtract it late."""
    if isinstance(X, np.ndarray):
        return X, statistics.means[0]
    far = far_means(statistics)
    return shifted(X, far), statistics.origins[0] - far + statistics.offsets[0]


def by_lanczos(
    X: Vectors, weights: Array, statistics: ClassStatistics, count: int, tolerance: float
) -> Eigenpairs:
    """It reads the patterns as they are, and builds neither their covariance nor a centred copy."""
    (X, mean), features = near_origin(X, statistics), X.shape[1]
    if (
        not isinstance(X, np.ndarray)
        and 2 * X.shape[0] < features
        and X.size < _FEW_VALUES * features
    ):
        return _by_lanczos_on_rows(X, np.sqrt(weights), count, tolerance)
    out = np.empty((features, BLOCK))

    def product(rows: Array) -> Array:
        images = np.empty(rows.shape)
        for start in range(0, len(rows), BLOCK):
            scatter_product(
                X, mean, weights, np.ascontiguousarray(rows[start : start + BLOCK].T), out
            )
            images[start : start + BLOCK] = out.T
        return images

    # A longer basis needs fewer products, but should take no more memory than half of the data.
    spare = min(max(X.size // (2 * features), count // 2), 96 + count)
    with one_blas_thread():
        return leading_eigenpairs(product, 2 * X.size, features, count, spare, tolerance)


def _by_lanczos_on_rows(X: Vectors, roots: Array, count: int, tolerance: float) -> Eigenpairs:
    """For few sparse rows, mixtures of them make a much shorter basis than directions do.

    The price is a transposed copy of them.
    """
    (rows, features), columns = X.shape, X.T.tocsr()
    portions = roots**2 / (roots @ roots)

    # A mixture whose shares sum to 0 cancels the mean, so only short vectors need be centred.
    def mix(mixtures: Array) -> Array:
        shares = (mixtures * roots).T
        return times(columns, shares - np.outer(portions, shares.sum(axis=0)))

    def product(mixtures: Array) -> Array:
        images = np.empty(mixtures.shape)
        for start in range(0, len(mixtures), BLOCK):
            scores = times(X, mix(mixtures[start : start + BLOCK]))
            images[start : start + BLOCK] = (scores - portions @ scores).T * roots
        return images

    with one_blas_thread():
        cost = 2 * (X.size + features)
        found = leading_eigenpairs(product, cost, rows, count, 96 + count, tolerance)
    squares = above_rounding(found.values, features)
    return found._replace(vectors=mix(_mixtures(squares, found.vectors)).T)


def sparse_scatter(X: Vectors, weights: Array, statistics: ClassStatistics) -> Array:
    X, mean = near_origin(X, statistics)
    require_memory(32 * len(mean) ** 2)
    scatter: Array = (X.T @ (diags_array(weights) @ X)).toarray()
    scatter -= np.outer(mean * weights.sum(), mean)
    return scatter


def by_sparse_gram(
    X: Vectors, weights: Array, statistics: ClassStatistics, select: Selector, count: int | None
) -> tuple[Array, Array]:
    (X, mean), roots = near_origin(X, statistics), np.sqrt(weights)
    require_memory(32 * len(roots) ** 2)
    X = with_values(X, X.data.astype(np.float64, copy=False))
    overlaps = X @ mean - mean @ mean / 2
    gram = ((X @ X.T).toarray() - overlaps - overlaps[:, None]) * roots * roots[:, None]
    squares, vectors = eigenvectors(gram, count)
    squares = select(squares)
    mixtures = _mixtures(squares, vectors) * roots
    return squares, times(X.T.tocsr(), mixtures.T).T - np.outer(mixtures.sum(axis=1), mean)


def orthonormal(axes: Array) -> Array:
    if 2 * len(axes) > axes.shape[1]:
        return np.asarray(np.linalg.qr(axes.T)[0].T)
    # Only SciPy works in place. It is kept for wide data, as its threads then slow NumPy's down.
    return np.asarray(qr(axes.T, overwrite_a=True, mode="economic", check_finite=False)[0].T)


def oriented(axes: Array) -> Array:
    """Make the largest loading of each axis positive, in place."""
    for block in blocks(len(axes), axes.shape[1], 1):
        rows, sizes = axes[block], abs(axes[block])
        leading = (sizes >= (1 - 1e-9) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
        rows *= np.sign(rows[np.arange(len(rows)), leading])[:, None]
    return axes
