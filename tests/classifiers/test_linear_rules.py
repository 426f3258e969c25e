"""The perceptron, least squares and Ho-Kashyap."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression

from patternkit.classifiers import HoKashyap, MinimumSquaredError, Perceptron
from tests.oracles import learning
from tests.support.estimators import CASES, blobs, may_not_converge, two_classes, worked

RULES = [Perceptron(), MinimumSquaredError(), MinimumSquaredError("widrow-hoff"), HoKashyap()]


def named(prefix):
    return pytest.mark.parametrize("name", [name for name in CASES if name.startswith(prefix)])


def weights_of(model):
    return np.append(model.intercept_, model.coef_)


def textbook(rule, **options):
    return Perceptron(rule, standardize=False, shuffle=False, pocket=False, **options)


def small_integers(count, features):
    X = np.random.default_rng(count).integers(-3, 4, (count, features))
    return X.tolist(), [row % 2 for row in range(count)]


def assert_certified(model, X, y):
    proof, signs = model.certificate_, 2 * y - 1
    if model.separable_:
        assert ((X @ proof[1:] + proof[0]) * signs > 0).all()
        assert_array_equal(model.predict(X), y)
    else:
        assert (proof >= 0).all()
        assert_allclose(np.bincount(y, proof), 1)
        assert (abs((proof * signs) @ X) <= 1e-10 * np.ptp(X, axis=0) + 1e-14).all()


@may_not_converge
@given(st.integers(2, 30), st.integers(1, 20), st.booleans(), st.sampled_from([0, 1.5, 7]))
def test_the_perceptron_is_the_plain_rule(simd_level, count, features, is_batch, margin):
    X, y = small_integers(count, features)
    rule = "batch" if is_batch else "single"
    model = textbook(rule, learning_rate=0.5, margin=margin, max_iter=12).fit(X, y)
    expected = learning.perceptron(learning.signed_rows(X, y), is_batch, 0.5, margin, 12)
    assert (weights_of(model).tolist(), model.n_updates_, model.converged_) == expected


@may_not_converge
@given(st.integers(2, 30), st.integers(1, 20), st.sampled_from(["inverse", "constant"]))
def test_widrow_hoff_is_the_plain_rule(simd_level, count, features, schedule):
    (X, y), margins = small_integers(count, features), np.linspace(1, 2, count)
    options = {"learning_rate": 0.005, "standardize": False, "max_iter": 5, "tol": 0}
    model = MinimumSquaredError("widrow-hoff", schedule=schedule, **options).fit(X, y, margins)
    rows = learning.signed_rows(X, y)
    expected = learning.widrow_hoff(rows, margins, 0.005, schedule == "constant", model.n_iter_)
    assert_allclose(weights_of(model), expected, atol=1e-12)


@named(("perceptron_single", "perceptron_batch"))
def test_the_worked_perceptrons(name):
    X, y, expected = two_classes(name)
    model = textbook(name.split("_")[1]).fit(X, y)
    assert weights_of(model).tolist() == expected["weights"]
    assert model.n_updates_ == expected["updates"]
    assert model.n_iter_ == expected.get("passes_including_final_clean_one", model.n_updates_ + 1)


@pytest.mark.parametrize("rule", ["single", "batch"])
def test_xor_never_counts_as_converged(rule):
    with pytest.warns(ConvergenceWarning):
        assert not textbook(rule).fit(*two_classes("perceptron_xor")[:2]).converged_


@may_not_converge
@pytest.mark.parametrize("rule", ["single", "batch"])
def test_the_pocket_beats_the_last_weights(rule):
    X, y = blobs(300, 3, 2, gap=0.6)
    kept, last = (Perceptron(rule, pocket=pocket).fit(X, y).score(X, y) for pocket in (True, False))
    assert kept > last
    assert kept >= MinimumSquaredError().fit(X, y).score(X, y) - 0.01


def test_initial_weights_that_separate_are_kept():
    X, y, expected = two_classes("perceptron_batch_four_points")
    model = Perceptron().fit(X, y, initial_weights=expected["weights"])
    assert_allclose(weights_of(model), expected["weights"])


@named("mse_")
@pytest.mark.parametrize(("solver", "atol"), [("pseudoinverse", 1e-10), ("widrow-hoff", 0.02)])
def test_the_worked_least_squares(name, solver, atol):
    X, y, expected = two_classes(name)
    model = MinimumSquaredError(solver).fit(X, y, margins=worked(name)[0]["b"])
    assert_allclose(weights_of(model), expected["weights"], atol=atol)
    assert (model.score(X, y) == 1) == expected["separates"]


@pytest.mark.parametrize(("solver", "atol"), [("pseudoinverse", 1e-9), ("widrow-hoff", 0.02)])
def test_least_squares_is_regression_on_raw_data(solver, atol):
    X, y = load_wine(return_X_y=True)
    expected = LinearRegression().fit(X, 2 * np.eye(3)[y] - 1).predict(X)
    model = MinimumSquaredError(solver, multi_class="ovr").fit(X, y)
    assert_allclose(model.decision_function(X), expected, atol=atol)


def test_wide_data_gets_the_shortest_solution():
    X, y = blobs(8, 30, 2)
    expected = np.linalg.pinv(learning.signed_rows(X, y)).sum(axis=1)
    assert_allclose(weights_of(MinimumSquaredError(standardize=False).fit(X, y)), expected)


def test_a_rate_that_diverges_is_an_error():
    model = MinimumSquaredError("widrow-hoff", learning_rate=50, schedule="constant")
    with pytest.raises(ValueError, match="lower learning_rate"):
        model.fit(*blobs())


@named("ho_kashyap")
def test_the_worked_ho_kashyap_cases(name):
    X, y, expected = two_classes(name)
    model = HoKashyap(worked(name)[0]["learning_rate"]).fit(X, y)
    assert model.separable_ is expected.get("separable", expected.get("status") == "separable")
    assert_certified(model, X, y)
    if "weights" in expected:
        assert_allclose(weights_of(model), expected["weights"], atol=1e-10)
        assert model.n_updates_ == expected["b_updates"]
        assert_allclose(model.margins_, expected.get("b", 1))
    if "point_in_both_hulls" in expected:
        assert_allclose((model.certificate_ * y) @ X, expected["point_in_both_hulls"])


def test_the_rounds_alone_never_give_a_false_proof():
    X, y, _ = two_classes("ho_kashyap_loose_tolerance_trap")
    with pytest.warns(ConvergenceWarning, match="undecided"):
        model = HoKashyap(linear_program=False).fit(X, y)
    assert (model.separable_, model.certificate_) == (None, None)


@may_not_converge
@pytest.mark.parametrize("gap", [1e-6, 1e-9, 1e-12, 1e-15])
def test_a_narrow_gap_is_never_called_inseparable(gap):
    assert HoKashyap().fit([[0], [1], [1 + gap], [10]], [1, 1, 0, 0]).separable_ is not False


@given(st.integers(2, 60), st.integers(1, 20), st.booleans())
def test_every_verdict_has_a_certificate_that_holds(count, features, is_on_grid):
    X, y = map(np.array, small_integers(count, features))
    X = X if is_on_grid else np.random.default_rng(count).normal(size=X.shape)
    model = HoKashyap().fit(X, y)
    assert model.separable_ is not None
    assert_certified(model, X, y)


def test_real_data_gets_the_known_verdicts():
    X, y = load_breast_cancer(return_X_y=True)
    model = HoKashyap().fit(X, y)
    assert model.separable_
    assert_certified(model, X, y)
    iris = HoKashyap().fit(*load_iris(return_X_y=True))
    assert (iris.separable_, iris.verdicts_) == (False, [True, True, False])


@pytest.mark.parametrize("model", RULES, ids=repr)
def test_defaults_cope_with_raw_data_and_with_classes_in_a_line(model):
    X, y = load_wine(return_X_y=True)
    assert model.fit(X, y).score(X, y) > 0.98
    line = np.add.outer([0, 10, 20], [0, 1, 2]).reshape(-1, 1)
    assert model.fit(line, line[:, 0] // 10).score(line, line[:, 0] // 10) == 1


@pytest.mark.parametrize("seed", range(20))
def test_a_perceptron_does_not_converge_on_rounding_alone(seed):
    # Scores on these corners are often exactly zero, but for the rounding of the square root.
    X = np.array([[0, 0, 0], [1, 1, 1], [0, 1, 0], [1, 0, 0]]) * np.sqrt(2)
    scores = Perceptron(random_state=seed).fit(X, [1, 1, 0, 0]).decision_function(X)
    assert (scores * [1, 1, -1, -1]).min() > 1e-6


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("independence", [1, 1e-2, 1e-3, 0])
def test_sparse_least_squares_is_the_dense_one_however_dependent(standardize, independence, rng):
    X, y = blobs(200, 12, 2)
    X *= rng.random(X.shape) < 0.3
    X[:, 0], X[:, 1] = 0, X[:, 2] + independence * X[:, 1]
    weights, model = rng.random(200), MinimumSquaredError(standardize=standardize)
    expected = model.fit(X, y, sample_weight=weights).coef_
    found = model.fit(csr_array(X), y, sample_weight=weights).coef_
    assert_allclose(found, expected, atol=1e-8 * abs(expected).max())
