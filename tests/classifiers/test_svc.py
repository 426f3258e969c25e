"""SVC against the optimality conditions, libsvm and the worked example."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from patternkit.classifiers import SVC
from patternkit.distance import cdist
from tests.oracles import learning
from tests.support.estimators import blobs, worked

KERNELS = ["linear", "poly", "rbf", "sigmoid"]


def assert_optimal(model, X, y, limits, tol):
    beta = np.zeros(len(X))
    beta[model.support_] = model.dual_coef_[0]
    signs = 2 * y - 1
    alpha, margins = beta * signs, model.decision_function(X) * signs
    assert ((alpha >= 0) & (alpha <= limits)).all()
    assert abs(beta.sum()) < 1e-9 * alpha.sum()
    assert (margins[alpha < limits] > 1 - tol).all()
    assert (margins[alpha > 0] < 1 + tol).all()


@given(st.sampled_from(KERNELS), st.integers(4, 40), st.integers(1, 19), st.floats(0.01, 30))
def test_the_solution_is_optimal_under_the_plain_kernel(simd_level, kernel, count, features, C):
    X, y = blobs(count, features, 2, gap=0.5, seed=count)
    model = SVC(C, kernel, 0.1, coef0=0.5, tol=1e-6).fit(X, y)
    assert_optimal(model, X, y, C, 2e-6)
    values = [
        [learning.kernel(kernel, x, s, 0.1, 0.5, 3) for s in model.support_vectors_] for x in X
    ]
    expected = values @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.decision_function(X), expected, atol=1e-9)


@pytest.mark.parametrize(("count", "features"), [(3000, 6), (700, 150)])
def test_threads_and_cache_change_nothing_and_shrinking_keeps_the_optimum(count, features):
    X, y = blobs(count, features, 2, gap=2 / features**0.5)
    model = SVC(3, n_jobs=1).fit(X, y)
    assert_optimal(model, X, y, 3, 1e-3)
    assert_array_equal(SVC(3, n_jobs=3).fit(X, y).dual_coef_, model.dual_coef_)
    for options in ({"cache_size": 0}, {"cache_size": 0.2}, {"shrinking": False}):
        other = SVC(3, **options).fit(X, y)
        assert_optimal(other, X, y, 3, 1e-3)
        assert_allclose(other.dual_objective_, model.dual_objective_, rtol=1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("classes", [2, 4])
def test_the_machines_are_those_of_libsvm(rng, kernel, classes):
    X, y = blobs(700, 5, classes, gap=1)
    gamma, weights = 0.002 if kernel == "sigmoid" else "scale", rng.uniform(0.5, 2, len(X))
    options = {"kernel": kernel, "gamma": gamma, "tol": 1e-4, "class_weight": {1: 2.0}}
    # libsvm has no cap of its own.
    options["max_iter"] = 10**6
    ours, theirs = (kind(**options).fit(X, y, sample_weight=weights) for kind in (SVC, svm.SVC))
    if kernel == "rbf":  # Only then are the coefficients unique.
        assert_array_equal(ours.support_, theirs.support_)
        assert_array_equal(ours.n_support_, theirs.n_support_)
        assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=0.05)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=5e-3)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    for shape in ("ovr", "ovo"):
        ours.decision_function_shape = theirs.decision_function_shape = shape
        assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.02)
    if kernel == "linear":
        assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)


def test_the_dual_objective_is_that_of_libsvm_at_the_default_tolerance():
    X, y = blobs(2000, 8, 2, gap=0.6)
    ours, theirs = (kind(C=5, class_weight="balanced").fit(X, y) for kind in (SVC, svm.SVC))
    beta, gram = theirs.dual_coef_[0], rbf_kernel(theirs.support_vectors_, gamma=ours.gamma_)
    assert_allclose(ours.dual_objective_, abs(beta).sum() - beta @ gram @ beta / 2, rtol=1e-6)


@pytest.mark.parametrize("C", [100, np.inf])
def test_xor_by_the_quadratic_kernel(C):
    given, expected = worked("svm_quadratic_kernel_xor")
    model = SVC(C, "poly", 1, degree=2, coef0=1, tol=1e-9).fit(given["X"], given["y"])
    assert_allclose(abs(model.dual_coef_[0]), expected["alpha"])
    assert_allclose(model.dual_objective_, expected["dual_objective"])
    assert_allclose(model.margin_, expected["margin"])
    assert_allclose(model.decision_function(given["queries"]), expected["decision"], atol=1e-6)


def test_precomputed_and_callable_kernels_give_the_same_machines():
    X, y = blobs(600, 3, 3, gap=1)
    options = {"gamma": 1 / 3, "tol": 1e-9, "decision_function_shape": "ovo"}
    expected = SVC(**options).fit(X, y).decision_function(X[:50])
    called = SVC(kernel=rbf_kernel, **options).fit(X, y)
    assert_allclose(called.decision_function(X[:50]), expected, atol=1e-7)
    stored = SVC(kernel="precomputed", **options).fit(rbf_kernel(X), y)
    assert_allclose(stored.decision_function(rbf_kernel(X[:50], X)), expected, atol=1e-7)


def test_a_callable_kernel_takes_strings():
    model = SVC(10, lambda a, b: 0.5 ** cdist(a, b, "levenshtein"))
    model.fit(["cat", "cart", "dog", "dogs"], list("ccdd"))
    assert model.predict(["cats", "dig"]).tolist() == ["c", "d"]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_an_offset_changes_nothing(kernel):
    X, y = blobs(classes=2, gap=1)
    X = X.round(3)
    near, far = (
        SVC(1, kernel, 0.3, tol=1e-8).fit(Z, y).decision_function(Z) for Z in (X, X + 1.7e9)
    )
    assert_allclose(far, near, atol=1e-4)


def test_the_rbf_kernel_resolves_detail_within_clusters_far_apart():
    X, y = np.add.outer([0, 1e10], [0, 1, 2, 3.0]).reshape(-1, 1), [0, 1, 0, 1, 1, 0, 1, 0]
    assert SVC(100, gamma=2).fit(X, y).predict(X).tolist() == y


def test_a_pattern_of_no_weight_is_left_out():
    X, y = blobs(gap=1)
    weighted = SVC(gamma=1).fit(X, y, sample_weight=np.arange(len(X)) >= 20)
    assert_allclose(weighted.dual_coef_, SVC(gamma=1).fit(X[20:], y[20:]).dual_coef_)


@pytest.mark.parametrize(("scale", "C"), [(1e5, 1), (1, np.inf)])
def test_hopeless_work_ends_with_a_warning(rng, scale, C):
    with pytest.warns(ConvergenceWarning):
        model = SVC(C, "linear").fit(rng.normal(size=(40, 2)) * scale, np.arange(40) % 2)
    assert not model.converged_


def test_identical_patterns_of_both_classes_give_a_finite_machine():
    assert SVC().fit(np.ones((6, 2)), [0, 1] * 3).decision_function([[1, 1]]) == 0


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (SVC(kernel="poly", gamma=1e200), np.eye(4), "overflows"),
        (SVC(kernel="precomputed"), np.ones((4, 3)), "square"),
        (SVC(kernel="precomputed"), np.tri(4), "symmetric"),
        (SVC(kernel=lambda a, b: np.eye(3)), np.eye(4), "must return shape"),
        (SVC(class_weight={0: 0}), np.eye(4), "class 0 has no pattern"),
        (SVC(class_weight={"0": 2}), np.eye(4), "class_weight names"),
        (SVC(C=0), np.eye(4), "C must lie"),
    ],
)
def test_a_fault_is_named(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 0, 1, 1])
