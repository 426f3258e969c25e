"""Sparse rows give what their dense copies give, and are never filled in."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from patternkit.classifiers import (
    SVC,
    HoKashyap,
    KNeighborsClassifier,
    MinimumSquaredError,
    NaiveBayes,
    NearestPrototype,
    Perceptron,
)
from patternkit.projection import PCA
from tests.estimators.test_resources import peak_bytes
from tests.support.estimators import may_not_converge, output

pytestmark = may_not_converge

MODELS = [
    *(SVC(kernel=kernel, tol=1e-9) for kernel in ("linear", "rbf", "poly")),
    NaiveBayes(),
    NaiveBayes("multinomial"),
    NaiveBayes("count"),
    Perceptron(max_iter=3),
    MinimumSquaredError(),
    HoKashyap(max_iter=3, linear_program=False),
    NearestPrototype(),
    NearestPrototype("medoid", metric="cosine"),
    KNeighborsClassifier(metric="cosine"),
    PCA(3),
    PCA(3, solver="lanczos"),
]


def documents(rng, count, words, density=0.2):
    y = np.arange(count) % 3
    X = rng.random((count, words)) * (rng.random((count, words)) < density)
    X[np.arange(count), y] += 0.3 + rng.random(count)
    return X, y


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("shape", [(90, 12), (30, 600)])
def test_either_form_may_be_fitted_and_either_asked(rng, model, shape):
    (X, y), queries = documents(rng, *shape), documents(rng, 9, shape[1])[0]
    queries[0], weights = 0, rng.integers(0, 4, len(y))
    dense = clone(model).fit(X, y, sample_weight=weights)
    fitted = clone(model).fit(sparse.coo_matrix(X), y, sample_weight=weights)
    expected = output(dense, queries)
    for each, hold in [(fitted, sparse.csc_array), (fitted, np.array), (dense, sparse.csr_array)]:
        assert_allclose(output(each, hold(queries)), expected, atol=1e-6)
    assert len(output(fitted, sparse.csr_array((0, shape[1])))) == 0


@pytest.mark.parametrize(
    "model", [SVC(1, "rbf", 0.1, tol=1e-8), MODELS[0], NaiveBayes(), PCA(3)], ids=repr
)
def test_a_column_far_from_zero_cancels_no_digits(rng, model):
    X, y = documents(rng, 60, 8)
    X = (X * 1024).round() / 1024
    far = sparse.csr_array(X + 1.7e9 * (np.arange(8) == 1))
    assert_allclose(output(clone(model).fit(far, y), far), output(model.fit(X, y), X), atol=1e-4)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_memory_follows_the_stored_values(rng, model):
    X, y = sparse.random_array((600, 20_000), density=1e-3, random_state=rng), np.arange(600) % 2
    assert peak_bytes(lambda: output(clone(model).fit(X, y), X)) < 8 * 600 * 20_000 / 6


@pytest.mark.parametrize(
    ("kind", "peer"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)]
)
def test_word_models_are_those_of_scikit_learn(rng, kind, peer):
    X, y = documents(rng, 80, 50)
    X, weights = sparse.csr_array(X > 0 if kind == "bernoulli" else X), rng.random(80)
    ours, theirs = (
        each.fit(X, y, weights) for each in (NaiveBayes(kind, alpha=0.1), peer(alpha=0.1))
    )
    assert_allclose(ours.log_discriminants(X), theirs.predict_joint_log_proba(X))
    batched = NaiveBayes(kind, alpha=0.1)
    for rows in (slice(2), slice(2, None)):
        batched.partial_fit(X[rows], y[rows], [0, 1, 2], weights[rows])
    assert_allclose(batched.predict_proba(X), ours.predict_proba(X))


def test_kinds_may_be_mixed_and_a_bad_count_is_named(rng):
    X, y = rng.integers(0, 3, (40, 4)), np.arange(40) % 2
    model = NaiveBayes(["count", "categorical", "gaussian", "count"])
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(sparse.csr_array(X), y).predict_proba(sparse.csr_array(X)), expected)
    X[7, 3] = -1
    with pytest.raises(ValueError, match=r"column 3 .* row 7 holds -1"):
        model.fit(sparse.csr_array(X), y)


@pytest.mark.parametrize("words", [6, 600])
def test_separability_is_proved_either_way(rng, words):
    X, y = documents(rng, 60, words, 0.02)
    X, y = sparse.csr_array(np.vstack([X, X[:1]])), np.append(y == 0, False)
    model = HoKashyap(max_iter=2).fit(X, y)
    assert model.separable_ is False
    assert_allclose((model.certificate_ * (2 * y - 1)) @ X, 0, atol=1e-10)
    assert_array_equal(HoKashyap(max_iter=1).fit(X[:60], y[:60]).predict(X[:60]), y[:60])


def test_widrow_hoff_nears_the_least_squares_boundary(rng):
    X, y = documents(rng, 200, 6)
    found = MinimumSquaredError("widrow-hoff").fit(sparse.csr_array(X), y)
    assert_allclose(found.coef_, MinimumSquaredError().fit(X, y).coef_, atol=0.02)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("copies", [1, 2])
def test_rows_out_of_order_or_with_repeats_are_read_right_and_left_alone(rng, model, copies):
    X, y = documents(rng, 60, 12)
    flipped = sparse.csr_array(X[:, ::-1] / copies)
    arrays = (
        flipped.data.repeat(copies),
        11 - flipped.indices.repeat(copies),
        flipped.indptr * copies,
    )
    given = sparse.csr_array(arrays, X.shape, copy=True)
    found = output(clone(model).fit(given, y), given)
    assert_allclose(found, output(clone(model).fit(X, y), X), atol=1e-6)
    assert_array_equal(given.indices, arrays[1])


def test_sparse_booleans_are_bernoulli_as_dense_ones_are(rng):
    X, y = documents(rng, 60, 8)
    flags = sparse.csr_array(X > 0)
    model = NaiveBayes().fit(flags, y)
    assert model.kinds_ == ["bernoulli"] * 8
    assert_allclose(model.predict_proba(flags), NaiveBayes().fit(X > 0, y).predict_proba(X > 0))


@pytest.mark.parametrize(
    "model",
    [Perceptron(max_iter=1), MinimumSquaredError("widrow-hoff", max_iter=1), *MODELS[7:9], PCA(2)],
    ids=repr,
)
def test_unsorted_text_is_fitted_in_twice_its_bytes(rng, model):
    columns = (rng.integers(1000, size=(8000, 1)) + 37 * np.arange(60)) % 1000
    arrays = rng.random(columns.size), columns.ravel().astype(np.int32), np.arange(8001) * 60
    X, y = sparse.csr_matrix(arrays), np.arange(8000) % 2
    assert peak_bytes(lambda: model.fit(X, y)) < 2 * (X.data.nbytes + X.indices.nbytes)


@pytest.mark.parametrize("shape", [(100, 600), (1500, 520)])
@pytest.mark.parametrize("unit", [1, 1e9])
def test_iteration_finds_the_shortest_weights_even_beside_a_long_column(rng, shape, unit):
    X, y = documents(rng, *shape, 0.05)
    X[:, 7], X[:, 5] = 2 * X[:, 6], 1 + rng.random(len(X))
    # The weight of a long column costs nothing, as that of a column of a million.
    rows = np.column_stack(
        [np.ones(len(X)), X * np.where(np.arange(shape[1]) == 5, min(unit, 1e6), 1)]
    )
    expected = np.linalg.lstsq(rows, np.where(y == 0, 1, -1), rcond=1e-13)[0]
    X[:, 5] *= unit
    model = MinimumSquaredError(standardize=False).fit(sparse.csr_array(X), y == 0)
    assert_allclose(model.coef_[0, 6:], expected[7:], atol=1e-5)
    assert_allclose(model.decision_function(X), rows @ expected, atol=1e-6)


def test_iteration_finds_the_shortest_weights_among_more_long_columns_than_rows(rng):
    X, y = documents(rng, 100, 1000, 0.1)
    X[:, :300] *= np.logspace(3, 6, 300)
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), np.where(y == 0, 1, -1))[0]
    model = MinimumSquaredError(standardize=False).fit(sparse.csr_array(X), y == 0)
    assert_allclose(model.coef_[0], expected[1:], atol=1e-6 * abs(expected).max())


def test_the_linear_kernel_settles_gamma_as_the_others_do(rng):
    X, y = documents(rng, 200, 30)
    assert_allclose(SVC(kernel="linear").fit(sparse.csr_array(X), y).gamma_, 1 / (30 * X.var()))


@pytest.mark.parametrize(("rows", "count"), [(3, 3), (300, 4)])
def test_iteration_on_few_rows_gives_the_components_of_the_svd(rng, rows, count):
    X, weights = documents(rng, rows, 700, 0.05)[0], rng.integers(1, 4, rows)
    found = PCA(count, solver="lanczos").fit(sparse.csr_array(X), sample_weight=weights)
    expected, real = PCA(count, solver="svd").fit(X, sample_weight=weights), min(count, rows - 1)
    assert_allclose(found.explained_variance_, expected.explained_variance_, 1e-11, 1e-14)
    assert_allclose(found.components_[:real], expected.components_[:real], atol=1e-9)
    assert_allclose(found.components_ @ found.components_.T, np.eye(count), atol=1e-12)
