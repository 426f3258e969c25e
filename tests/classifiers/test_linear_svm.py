"""The solvers of the linear kernel, and the probabilities of every kernel."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss

from patternkit.classifiers import SVC
from tests.classifiers.test_svc import assert_optimal
from tests.oracles import learning
from tests.support.estimators import blobs


def sample(count, features, density, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(count) % 3 // 2
    X = rng.normal(size=(count, features)) + y[:, None] / features**0.5
    return X * (rng.random(X.shape) < density), y


@settings(max_examples=15)
@given(
    st.sampled_from([(257, 1), (400, 9), (300, 120), (270, 2100)]),
    st.sampled_from([np.array, csr_array]),
    st.sampled_from([1e-3, 0.3, 20]),
)
def test_the_solution_is_optimal_with_a_free_intercept(simd_level, shape, hold, C):
    X, y = sample(*shape, density=min(1, 20 / shape[1]))
    model = SVC(C, "linear", tol=1e-5).fit(hold(X), y)
    assert_optimal(model, X, y, C, 2e-5)
    assert_allclose(model.coef_, model.dual_coef_ @ X[model.support_], atol=1e-7)
    assert_allclose(model.margin_, 1 / np.linalg.norm(model.coef_))


def test_it_solves_the_problem_of_the_kernel_solver_on_any_number_of_threads(rng):
    (X, y), weights = blobs(1500, 6, 3, gap=0.7), rng.uniform(0, 2, 1500)
    options = {"tol": 1e-7, "decision_function_shape": "ovo"}
    linear, threaded = (SVC(1, "linear", n_jobs=n, **options).fit(X, y, weights) for n in (1, 3))
    general = SVC(1, "poly", 1, degree=1, **options).fit(X, y, weights)
    assert_allclose(linear.dual_objective_, general.dual_objective_, rtol=1e-8)
    assert_allclose(linear.decision_function(X), general.decision_function(X), atol=1e-4)
    assert_array_equal(linear.coef_, threaded.coef_)


@pytest.mark.parametrize("hold", [np.array, csr_array])
def test_features_in_wild_units_converge_in_few_passes(hold):
    X, y = sample(2000, 4, density=1)
    X = X * [1, 1e2, 1e4, 1e-2] + [0, 0, 1.7e9, 0]
    model = SVC(kernel="linear", max_iter=300).fit(hold(X), y)
    assert_optimal(model, X, y, 1, 2e-3)


def test_a_hard_margin_is_found_if_there_is_one_and_else_given_up():
    X, y = sample(600, 3, density=1)
    with pytest.warns(ConvergenceWarning):
        assert not SVC(np.inf, "linear", max_iter=500).fit(X, y).converged_
    X[:, 0] = np.where(y, 1 + abs(X[:, 0]), -abs(X[:, 0]))
    assert_optimal(SVC(np.inf, "linear").fit(X, y), X, y, np.inf, 2e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [2, 5])
def test_probabilities_are_calibrated_and_agree_with_the_predictions(kernel, classes):
    X, y = blobs(3000, 4, classes, gap=0.8)
    model = SVC(kernel=kernel, probability=True).fit(X[:1000], y[:1000])
    X, y, found = X[1000:], y[1000:], model.predict_proba(X[1000:])
    assert_allclose(found.sum(axis=1), 1)
    assert_allclose(np.exp(model.predict_log_proba(X)), found)
    assert_array_equal(model.predict(X), found.argmax(axis=1))
    scores = model.decision_function(X)
    assert_array_equal(scores > 0 if classes == 2 else scores.argmax(axis=1), model.predict(X))
    assert found.max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.04)


def test_the_sigmoids_are_fitted_to_scores_that_were_held_out(rng):
    X, y = rng.normal(size=(400, 30)), np.arange(400) % 2
    memorised = SVC(100, probability=True).fit(X[:200], y[:200])
    assert log_loss(y[200:], memorised.predict_proba(X[200:])) < 0.72


@settings(max_examples=10)
@given(st.integers(3, 11))
def test_pairs_are_coupled_as_by_the_plain_equations(simd_level, classes):
    X, y = blobs(20 * classes, 3, classes, gap=1)
    model = SVC(probability=True, decision_function_shape="ovo").fit(X, y)
    chances = 1 / (1 + np.exp(model.probA_ * model.decision_function(X[:5]) + model.probB_))
    expected = [learning.coupled(row, classes) for row in chances]
    assert_allclose(model.predict_proba(X[:5]), expected, atol=1e-7)


def test_classes_too_small_to_cross_validate_keep_their_labels():
    X, y = [[0], [1], [5], [9], [10]], list("aabcc")
    assert SVC(100, probability=True).fit(X, y).predict(X).tolist() == y


def test_probabilities_must_be_asked_for_before_the_fit():
    model = SVC().fit(*blobs())
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=True"):
        model.set_params(probability=True).predict_proba(blobs()[0])
