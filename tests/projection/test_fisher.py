"""FisherLDA, with regular and singular scatter."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss

from examples import faces
from patternkit.projection import PCA, FisherLDA
from tests.support.estimators import blobs, two_classes


@pytest.mark.parametrize("name", ["fisher_six_points", "fisher_eleven_points"])
def test_the_worked_examples(name):
    X, y, expected = two_classes(name)
    lda = FisherLDA().fit(X, y)
    assert_allclose(lda.within_scatter_, expected["within_scatter"])
    assert_allclose(lda.between_scatter_, expected["between_scatter_count_weighted"])
    assert_allclose(lda.direction_, expected["w"])
    assert_allclose(lda.components_[0], expected["unit_w"])
    assert_allclose(lda.criterion_, expected["eigenvalue_count_weighted"])


def test_equal_means_give_no_direction():
    X, y, expected = two_classes("checkerboard_with_equal_means")
    lda = FisherLDA().fit(X, y)
    assert_allclose(lda.within_scatter_, expected["within_scatter"], atol=1e-12)
    assert not np.any([lda.direction_, lda.components_[0]])
    assert_allclose(lda.predict_proba(X), 0.5)


def test_many_classes_solve_the_eigenproblem_and_classify_as_scikit_learn_does():
    X, y = blobs(200, 6, 4, gap=1)
    lda = FisherLDA(2).fit(X, y)
    values, vectors = eigh(lda.between_scatter_, lda.within_scatter_ / len(X))
    assert_allclose(lda.eigenvalues_, values[:-3:-1] / len(X))
    assert_allclose(abs(lda.scalings_), abs(vectors[:, :-3:-1]))
    expected = LinearDiscriminantAnalysis("lsqr").fit(X, y).predict_proba(X)
    assert_allclose(lda.predict_proba(X), expected)


def test_the_null_space_of_the_scatter_may_hold_the_best_direction(rng):
    y, noise = np.arange(40) % 2, rng.normal(size=40)
    X = np.column_stack([noise, noise + y / 100])
    lda = FisherLDA().fit(X, y)
    assert_allclose(lda.components_[0], [-(0.5**0.5), 0.5**0.5], atol=1e-6)
    assert_array_equal(lda.predict(X), y)


@pytest.mark.parametrize(
    ("shape", "asked", "count"), [((20, 50), "fisherfaces", 4), ((90, 8), 5, 5)]
)
def test_fisherfaces_is_lda_after_pca(shape, asked, count):
    X, y = blobs(*shape)
    expected = FisherLDA().fit_transform(PCA(count).fit_transform(X), y)
    assert_allclose(FisherLDA(pca_components=asked).fit_transform(X, y), expected, atol=1e-6)


@pytest.mark.parametrize("shape", [(20, 50), (90, 8)])
@pytest.mark.parametrize("shrinkage", [0.3, 1, "auto"])
def test_shrinkage_moves_the_scatter_towards_its_diagonal(shape, shrinkage):
    lda = FisherLDA(shrinkage=shrinkage).fit(*blobs(*shape, 2))
    scatter, share = lda.within_scatter_, lda.shrinkage_
    shrunk = (1 - share) * scatter + share * np.diag(scatter.diagonal())
    assert 0 < share <= 1
    assert_allclose(shrunk @ lda.direction_, lda.means_[1] - lda.means_[0])


def test_both_kinds_of_faces_are_recognised():
    images, people = faces.load()
    assert images.shape == (400, 112 * 92)
    assert min(faces.compare(images, people).values()) > 0.85


def test_five_photographs_of_each_person_are_enough():
    images, people = faces.load()
    images = images.reshape(-1, 56, 2, 46, 2).mean(axis=(2, 4)).reshape(len(people), -1)
    is_known = np.arange(len(people)) % faces.SHOTS < 5
    known, new = (images[is_known], people[is_known]), (images[~is_known], people[~is_known])
    assert FisherLDA(pca_components="fisherfaces").fit(*known).score(*new) >= 0.85
    for model in (FisherLDA(), FisherLDA(shrinkage="auto")):
        probabilities = model.fit(*known).predict_proba(new[0])
        is_right = probabilities.argmax(axis=1) == new[1]
        assert log_loss(new[1], probabilities) < 0.5
        assert probabilities.max(axis=1)[~is_right].mean() < 0.8


@pytest.mark.parametrize("features", [40, 57, 400])
def test_few_samples_give_no_false_certainty(rng, features):
    y = np.arange(2060) % 2
    X = rng.normal(size=(2060, features)) + 3 * y[:, None] / features**0.5
    model = FisherLDA().fit(X[:60], y[:60])
    assert log_loss(y[60:], model.predict_proba(X[60:])) < 0.8
