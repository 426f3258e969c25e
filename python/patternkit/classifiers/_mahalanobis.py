"""Squared Mahalanobis distances from patterns to the mean of every class, by the fastest route.

Idea: measured from a centre among the means, classes with one covariance or with diagonal ones can
share a matrix product. That cancels digits if a mean is very far from the centre, and then each
class is measured by itself, as those with full covariances always are.
"""

import numpy as np

from .._learning.arrays import Array, blocks, map_affine, map_rows, require_in_range, upper_triangle
from .._learning.covariance import Covariance
from .._learning.sparse import Vectors, times, with_values
from .._native import squares_to_means
from ..distance import cdist

# Up to this squared distance of a mean from the centre, a shared product errs by 1e-9 or less.
_FARTHEST_MEAN = 1e7
# Triangular factors halve the work, but have to be found first, and must stay in cache.
_LEAST_ROWS_PER_FEATURE, _MOST_FEATURES = 8, 256


def squared_distances(
    X: Vectors, means: Array, covariances: list[Covariance], relative: bool
) -> Array:
    """A column for each class. If `relative`, a term that all classes share may be left out."""
    (classes, features), is_shared = means.shape, len(covariances) == 1
    if not isinstance(X, np.ndarray):
        return _sparse(X, means, covariances)
    is_diagonal = all(each.axes is None for each in covariances)
    if is_shared or is_diagonal:
        center = np.median(means, axis=0)
        groups = list(zip(covariances, np.split(means - center, len(covariances)), strict=True))
        lengths = np.concatenate([covariance.squared_lengths(gaps) for covariance, gaps in groups])
        is_linear = is_shared and relative
        if lengths.max() < _FARTHEST_MEAN and (is_linear or is_diagonal):
            return _expanded(X, center, groups, lengths, is_linear)
        if is_shared and covariances[0].scales.any():
            return _whitened(X, center, *groups[0])
    each_class = covariances * (classes // len(covariances))
    if not is_diagonal and features <= min(_MOST_FEATURES, len(X) / _LEAST_ROWS_PER_FEATURE):
        out, factors = np.empty((len(X), classes)), np.vstack(list(map(_triangle, each_class)))
        squares_to_means(X, np.array(means, order="C"), np.ascontiguousarray(factors), out)
        return require_in_range(out)

    def one_by_one(rows: Array) -> Array:
        pairs = zip(means, each_class, strict=True)
        return np.column_stack(
            [covariance.squared_lengths(rows - mean) for mean, covariance in pairs]
        )

    return map_rows(one_by_one, X, classes, 64 if is_diagonal else 1024)


def _expanded(
    X: Array, center: Array, groups: list[tuple[Covariance, Array]], lengths: Array, is_linear: bool
) -> Array:
    linear = -2 * np.vstack([covariance.solve(gaps) for covariance, gaps in groups]).T
    if is_linear:
        return map_affine(X, center, linear.T, lengths)
    quadratic = np.vstack([each.solve(np.ones((1, len(center)))) for each, _ in groups]).T

    def squares(rows: Array) -> Array:
        shifted = rows - center
        sums: Array = shifted @ linear + lengths
        sums += np.square(shifted, out=shifted) @ quadratic
        return sums

    return map_rows(squares, X, len(lengths))


def _sparse(X: Vectors, means: Array, covariances: list[Covariance]) -> Array:
    """For a diagonal covariance in each class. The centre is zero, which keeps the rows sparse, and
    the few columns in which a mean is too far from it are filled in, a block at a time.
    """
    precisions = np.vstack([each.solve(np.ones((1, X.shape[1]))) for each in covariances])
    far = np.flatnonzero((means**2 * precisions).max(axis=0) > _FARTHEST_MEAN)
    own_means, own_precisions = means[:, far], precisions[:, far]
    precisions[:, far] = 0
    with np.errstate(over="ignore", invalid="ignore"):
        squares = times(with_values(X, np.square(X.data, dtype=np.float64)), precisions.T) + (
            means**2 * precisions
        ).sum(axis=1)
        squares -= 2 * times(X, (means * precisions).T)
        X = X[:, far]
        for block in blocks(X.shape[0] if len(far) else 0, own_means.size, 1):
            squares[block] += ((X[block].toarray()[:, None] - own_means) ** 2 * own_precisions).sum(
                axis=2
            )
    return require_in_range(squares)


def _whitened(X: Array, center: Array, covariance: Covariance, gaps: Array) -> Array:
    white = covariance.whiten(gaps)

    def squares(rows: Array) -> Array:
        return cdist(covariance.whiten(rows - center), white, "sqeuclidean", n_jobs=1)

    return map_rows(squares, X, len(gaps), 256)


def _triangle(covariance: Covariance) -> Array:
    """A lower triangular F for which FᵀF is the inverse."""
    root = covariance.whiten(np.eye(len(covariance.scales))).T
    upper = upper_triangle(root[:, ::-1])
    return np.pad(upper, ((0, upper.shape[1] - len(upper)), (0, 0)))[::-1, ::-1]
