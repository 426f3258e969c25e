"""The kernel of a support vector machine, with its parameters settled on the training data."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._data import as_integer, as_matrix
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import Array
from .._learning.sparse import Vectors, far_means, may_have_far_means, shifted, summarise_sparse
from .._learning.statistics import summarise
from .._native import SvmKernel

OVERFLOW = "the kernel overflows float64; scale X down, or lower gamma or degree"
# Up to this many patterns' worth of scatter, the RBF kernel keeps nine digits in dot products.
_MOST_SCATTER_FOR_DOTS = 1e6


class Kernel(NamedTuple):
    name: str
    gamma: float
    coef0: float
    degree: int
    #: What the patterns are measured from, if the solution does not depend on that. Dot products
    #: are most accurate about the mean. For sparse patterns it is mostly zeros.
    origin: Array | None

    def native(self) -> SvmKernel:
        return SvmKernel(*self)

    def prepared(self, X: Vectors) -> Vectors:
        """The native kernel subtracts the origin from dense patterns only."""
        return X if isinstance(X, np.ndarray) or self.origin is None else shifted(X, self.origin)


def settle_kernel(
    name: str, X: Vectors, gamma: Any, coef0: Any, degree: Any, n_jobs: int | None
) -> Kernel:
    coef0 = as_real(coef0, "coef0", "(-inf, inf)")
    if (degree := as_integer(degree, "degree", 0)) > 1000:
        raise ValueError(f"degree must be at most 1000, not {degree}")
    if name == "precomputed":
        _require_symmetric(X)
        return Kernel(name, 0.0, coef0, degree, None)
    is_dense = isinstance(X, np.ndarray)
    if name == "linear" and not is_dense and (spread := _spread_near_zero(X)):
        gamma = _settled_gamma(gamma, spread, X.shape[1])
        return Kernel(name, gamma, coef0, degree, np.zeros(X.shape[1]))
    statistics = (
        summarise(X, None, 1, "diagonal", n_jobs=n_jobs)
        if is_dense
        else summarise_sparse(X, None, 1)
    )
    means, scatter = statistics.means[0], statistics.squares.sum()
    gamma = _settled_gamma(gamma, scatter / X.shape[0] + means.var() * len(means), len(means))
    if name == "poly":
        squares = (
            np.einsum("ij,ij->i", X, X, dtype=float)
            if is_dense
            else X.astype(float).power(2).sum(axis=1)
        )
        if degree * math.log10(max(gamma * float(squares.max()) + abs(coef0), 1)) > 300:
            raise ValueError(OVERFLOW)
    origin = means if is_dense else far_means(statistics)
    scatter += X.shape[0] * ((means - origin) ** 2).sum()
    has_origin = name == "linear" or (name == "rbf" and gamma * scatter <= _MOST_SCATTER_FOR_DOTS)
    return Kernel(name, gamma, coef0, degree, origin if has_origin else None)


def call_kernel(function: Callable[[Any, Any], Any], A: Array, B: Array) -> Array:
    """The checked matrix of a user's kernel."""
    A, B = (each.astype(float) if each.dtype == np.float32 else each for each in (A, B))
    matrix = as_matrix(function(A, B), "the result of kernel")
    if matrix.shape != (len(A), len(B)):
        raise ValueError(f"kernel must return shape {len(A), len(B)}, not {matrix.shape}")
    return matrix


def _settled_gamma(gamma: Any, spread: float, features: int) -> float:
    """`spread` is the variance of all the values, times the number of features."""
    if isinstance(gamma, str):
        is_scaled = as_choice(gamma, "gamma, unless a number,", ["scale", "auto"]) == "scale"
        gamma = float(1 / (spread or 1) if is_scaled else 1 / features)
    return as_real(gamma, "gamma", "[0, inf)")


def _spread_near_zero(X: Vectors) -> float | None:
    """The spread of sparse rows from their values alone, unless a column may be far from zero."""
    if may_have_far_means(X):
        return None
    with np.errstate(over="ignore"):
        squares = float(np.einsum("i,i", X.data, X.data, dtype=float))
    if not 1e-200 < squares < 1e200:
        return None
    rows, features = X.shape
    return float((squares - np.einsum("i->", X.data, dtype=float) ** 2 / rows / features) / rows)


def _require_symmetric(matrix: Array) -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a precomputed kernel must be a square matrix, not {matrix.shape}")
    # A sample is enough to catch the usual slip, which is a matrix between two different sets.
    sample = matrix[:: len(matrix) // 64 + 1, :: len(matrix) // 64 + 1]
    if abs(sample - sample.T).max() > 1e-4 * abs(sample).max():
        raise ValueError("the kernel matrix of the training patterns must be symmetric")
