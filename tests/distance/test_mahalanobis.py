"""Estimating and checking the inverse covariance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import distance as scipy_distance

from patternkit.distance import cdist, pdist
from patternkit.spatial import ScanIndex
from tests.support.checks import assert_same


@pytest.fixture
def X(rng):
    return rng.normal(size=(40, 4)) @ rng.normal(size=(4, 4))


def test_the_estimate_is_that_of_scipy(X):
    A, B = X[:15], X[15:]
    assert_allclose(cdist(A, B, "mahalanobis"), scipy_distance.cdist(A, B, "mahalanobis"), 1e-9)
    assert_allclose(pdist(X, "mahalanobis"), scipy_distance.pdist(X, "mahalanobis"), 1e-9)


@pytest.mark.parametrize("units", [1e-3, 1e200, [1e-9, 1, 1e6, 1e12]])
def test_the_units_of_the_features_do_not_matter(X, units):
    assert_allclose(pdist(X * units, "mahalanobis"), pdist(X, "mahalanobis"), 1e-9)


def test_a_large_offset_does_not_cancel_the_covariance(rng):
    X = rng.integers(0, 20, (40, 3)).astype(float)
    assert_allclose(pdist(X + 1.7e9, "mahalanobis"), pdist(X, "mahalanobis"), 1e-9)


def test_an_index_estimates_once_from_its_own_data(X):
    index, queries = ScanIndex(X, "mahalanobis"), X[:9] * 50
    expected = scipy_distance.cdist(queries, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))
    found = index.query(queries, 3)
    assert_allclose(found.distances, np.sort(expected)[:, :3], 1e-9)
    assert_same(index.query(queries[0], 3).distances, found.distances[0])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda X: X[:4], "4 rows are too few for 4 features"),
        (lambda X: np.tile(X, 50_000)[:2], "2 rows are too few for 200000 features"),
        (lambda X: np.c_[X, np.ones(40)], r"\[4\] are constant"),
        (lambda X: np.c_[X, X[:, 0] + X[:, 2]], r"\[0, 2, 4\] are linearly dependent"),
    ],
)
def test_a_singular_covariance_is_explained(X, spoil, cause):
    with pytest.raises(ValueError, match=f"singular.*{cause}.*pass VI"):
        pdist(spoil(X), "mahalanobis")


def test_a_pseudoinverse_ignores_a_redundant_feature(X):
    redundant = np.c_[X, X[:, 0] + X[:, 2]]
    VI = np.linalg.pinv(np.cov(redundant.T), 1e-12)
    assert_allclose(pdist(redundant, "mahalanobis", VI=VI), pdist(X, "mahalanobis"), 1e-6)
