"""PCA by every route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import decomposition
from sklearn.datasets import load_breast_cancer

from patternkit.projection import PCA
from tests.support.estimators import blobs, worked

each_solver = pytest.mark.parametrize("solver", ["auto", "covariance", "gram", "svd"])


@each_solver
def test_the_worked_examples(solver):
    given, expected = worked("pca_four_points")
    full, first = (PCA(count, solver=solver).fit(given["X"]) for count in (None, 1))
    assert_allclose(full.explained_variance_, expected["eigenvalues_n_minus_1"])
    assert_allclose(full.singular_values_, expected["singular_values"])
    assert_allclose(first.explained_variance_ratio_, expected["first_variance_ratio"])
    scores = first.transform(given["X"])
    assert_allclose(scores[:, 0], expected["scores"])
    assert_allclose(first.inverse_transform(scores), expected["reconstruction"])

    given, expected = worked("pca_more_features_than_samples")
    wide = PCA(solver=solver, whiten=True).fit(given["X"])
    assert_allclose(wide.explained_variance_, [*expected["nonzero_eigenvalues_n_minus_1"], 0])
    assert_allclose(wide.components_ @ wide.components_.T, np.eye(3), atol=1e-12)
    assert_allclose(wide.transform(given["X"]).var(axis=0, ddof=1), [1, 1, 0])

    given, expected = worked("covariance_five_observations")
    pca = PCA(solver=solver).fit(given["X"])
    covariance = pca.components_.T * pca.explained_variance_ @ pca.components_
    assert_allclose(covariance, expected["covariance_n_minus_1"])


@each_solver
@pytest.mark.parametrize("shape", [(200, 12), (12, 12), (12, 50)])
@pytest.mark.parametrize("count", [5, 0.9])
def test_scores_are_those_of_scikit_learn_at_any_offset(solver, shape, count):
    X = (blobs(*shape)[0] * 1024).round() / 1024
    theirs = decomposition.PCA(count, whiten=True, svd_solver="full").fit(X)
    ours = PCA(count, whiten=True, solver=solver).fit(X + 1.7e9)
    assert_allclose(ours.components_, theirs.components_, atol=1e-10)
    assert_allclose(ours.transform(X + 1.7e9), theirs.transform(X), atol=1e-5)


def test_the_route_follows_the_shape_and_the_smallest_variance_kept():
    X = load_breast_cancer().data
    fits = PCA(3).fit(X), PCA(3).fit(X[:20]), PCA().fit(X)
    assert [each.solver_ for each in fits] == ["covariance", "gram", "svd"]
    expected = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    assert_allclose(fits[2].singular_values_, expected, rtol=1e-9)


def test_an_eigenvalue_threshold_is_inclusive():
    X = worked("pca_four_points")[0]["X"]
    assert [PCA(min_eigenvalue=least).fit(X).n_components_ for least in (1 / 6, 0.2)] == [2, 1]
    with pytest.raises(ValueError, match="keeps no component"):
        PCA(min_eigenvalue=7).fit(X)


@each_solver
@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
def test_constant_data_scores_zero(solver, shape):
    assert not PCA(whiten=True, solver=solver).fit_transform(np.full(shape, 0.1)).any()


@pytest.mark.parametrize("size", [1, 7, 40])
def test_batches_give_the_whole(size):
    X, model = blobs(80, 10)[0], PCA(4)
    for start in range(0, len(X), size):
        model.partial_fit(X[start : start + size])
    assert_allclose(model.transform(X), PCA(4).fit_transform(X), atol=1e-10)


@pytest.mark.parametrize("count", [0, 5, 1.5, -0.1])
def test_an_impossible_number_of_components_is_refused(count):
    with pytest.raises(ValueError, match="n_components"):
        PCA(count).fit(blobs()[0])


@pytest.mark.parametrize("scale", [1e-36, 1e-39, 1e-42])
def test_tiny_float32_values_are_whitened(scale):
    X = (blobs(50, 3)[0] * scale).astype(np.float32)
    scores = PCA(whiten=True).fit(X).transform(X)
    assert scores.dtype == np.float32
    assert_allclose(scores, PCA(whiten=True).fit_transform(X.astype(np.float64)), atol=1e-5)
