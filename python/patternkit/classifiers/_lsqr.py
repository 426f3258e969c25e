"""Least squares on sparse signed rows, by iteration.

Idea: LSQR. It starts in the span of the rows and stays there, so of all the best weights it finds
the shortest. Each step needs a product with the rows and one with their transpose, and the second
is taken while each row is still in cache from the first. Source: Paige and Saunders (1982).
Cost: one pass over the stored values for each step; some hundreds of steps for text.
"""

import math
from typing import NamedTuple

import numpy as np

from .._learning.arrays import Array
from .._learning.sparse import Vectors, times
from .._native import sparse_sweep

_TOLERANCE = 1e-12


class SignedOperator(NamedTuple):
    """The matrix whose rows are ``factor * (1, x - center) * gains``, where x is sparse."""

    patterns: Vectors
    factors: Array
    center: Array
    gains: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.factors), len(self.gains)

    def __matmul__(self, weights: Array) -> Array:
        slopes, bias = self._on_patterns(weights)
        return np.asarray(self.factors * (times(self.patterns, slopes[:, None])[:, 0] + bias))

    def _on_patterns(self, weights: Array) -> tuple[Array, float]:
        weights = weights * self.gains
        return weights[1:], weights[0] - _dot(self.center, weights[1:])

    def sweep(self, weights: Array, values: Array) -> Array:
        """Add the product with `weights` to `values`, and return the transpose times the result."""
        sums = np.empty(len(weights))
        sparse_sweep(self.patterns, *self._on_patterns(weights), self.factors, values, sums[1:])
        sums[0] = _dot(self.factors, values)
        sums[1:] -= sums[0] * self.center
        sums *= self.gains
        return sums


def lsqr(rows: SignedOperator, targets: Array, start: Array | None) -> tuple[Array, bool]:
    """The weights whose products with the rows are nearest to `targets`, and if they converged."""
    weights = np.zeros(rows.shape[1]) if start is None else start.copy()
    left = np.array(targets, np.float64)
    right = rows.sweep(-weights, left)
    residual = _normalise(left)
    right /= residual or 1
    diagonal = pivot = _normalise(right)
    direction, goal, squared_size = right.copy(), _length(targets), 0.0
    if not (residual and pivot):
        return weights, True
    for _ in range(10 * min(rows.shape) + 100):
        left *= -diagonal
        image = rows.sweep(right, left)
        below = _normalise(left)
        squared_size += diagonal**2 + below**2
        right = image / (below or 1) - below * right
        diagonal = _normalise(right)
        # A rotation clears the new entry below the diagonal.
        length = math.hypot(pivot, below)
        cosine, sine = pivot / length, below / length
        weights += cosine * residual / length * direction
        direction = right - sine * diagonal / length * direction
        pivot, residual, size = -cosine * diagonal, sine * residual, math.sqrt(squared_size)
        is_exact = residual <= _TOLERANCE * (goal + size * _length(weights))
        if is_exact or abs(pivot) <= _TOLERANCE * size:
            return weights, True
    return weights, False


def _dot(a: Array, b: Array) -> float:
    """BLAS would wake its threads, which then spin on the cores that a sweep needs."""
    return float(np.einsum("i,i", a, b))


def _length(vector: Array) -> float:
    return math.sqrt(_dot(vector, vector))


def _normalise(vector: Array) -> float:
    length = _length(vector)
    vector /= length or 1
    return length
