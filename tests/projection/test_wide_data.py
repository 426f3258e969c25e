"""On wide data, a fit is accurate and holds about one copy of the data besides its result."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from patternkit.classifiers import GaussianBayes, NaiveBayes
from patternkit.projection import PCA, FisherLDA


@pytest.mark.parametrize(
    "model",
    [
        PCA(),
        PCA(5),
        GaussianBayes(),
        GaussianBayes("shared"),
        GaussianBayes("shared", shrinkage=0.1),
        NaiveBayes(),
        PCA(solver="svd"),
        FisherLDA(),
        FisherLDA(shrinkage="auto"),
        FisherLDA(pca_components=20),
    ],
    ids=repr,
)
def test_a_wide_fit_copies_the_data_once(rng, model):
    X, y = rng.normal(size=(150, 10_000)), np.arange(150) % 3
    tracemalloc.start()
    try:
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.75 * X.nbytes + getattr(model, "components_", X[:0]).nbytes


def test_faint_components_of_wide_data_are_accurate_and_orthogonal(rng):
    scores = np.linalg.qr(np.c_[np.ones(30), rng.normal(size=(30, 11))])[0][:, 1:]
    axes, values = np.linalg.qr(rng.normal(size=(500, 11)))[0].T, np.logspace(0, -10, 11)
    pca = PCA(11).fit(scores * values @ axes)
    assert_allclose(pca.singular_values_, values, rtol=1e-5)
    assert_allclose(abs(pca.components_ @ axes.T), np.eye(11), atol=1e-5)
    assert_allclose(pca.components_ @ pca.components_.T, np.eye(11), atol=1e-14)


def test_a_wide_discriminant_solves_the_shrunk_scatter(rng):
    X, y = rng.normal(size=(20, 60)) * rng.uniform(0.1, 10, 60), np.arange(20) % 2
    lda = FisherLDA(shrinkage=0.3).fit(X, y)
    scatter = 0.7 * lda.within_scatter_ + 0.3 * np.diag(lda.within_scatter_.diagonal())
    assert_allclose(lda.direction_, np.linalg.solve(scatter, lda.means_[1] - lda.means_[0]))


@pytest.mark.parametrize(
    "params", [{}, {"shrinkage": 1.0}, {"shrinkage": "auto"}, {"pca_components": 2}], ids=str
)
def test_wide_classes_that_do_not_vary_are_told_apart(rng, params):
    X = rng.normal(size=(3, 50))
    assert FisherLDA(**params).fit(X, [0, 1, 2]).predict(X).tolist() == [0, 1, 2]
    assert not FisherLDA(**params).fit(np.ones((4, 50)), [0, 0, 1, 1]).components_.any()
