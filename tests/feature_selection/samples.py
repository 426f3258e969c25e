"""Data to select from, and a way to compare answers."""

import numpy as np
from numpy.testing import assert_allclose

CRITERIA = ["fisher", "mahalanobis", "bhattacharyya", "divergence", "determinant"]


def correlated(count, features, classes=2, seed=0):
    """Classes of unequal sizes, whose features share a few factors."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(count) % (classes + 1) % classes)
    factors = rng.normal(size=(count, 3)) @ rng.normal(size=(3, features))
    return factors + rng.normal(size=(count, features)) + rng.normal(size=(classes, features))[y], y


def fisher(X, y):
    """tr(Sw⁻¹Sb) by NumPy."""
    means = np.array([X[y == label].mean(axis=0) for label in range(y.max() + 1)])[y]
    within, between = X - means, means - X.mean(axis=0)
    return np.trace(np.linalg.solve(within.T @ within, between.T @ between))


def assert_same(found, expected, rtol=1e-9):
    assert [subset for subset, _ in found] == [subset for subset, _ in expected]
    assert_allclose([score for _, score in found], [score for _, score in expected], rtol, 1e-13)
