"""GaussianBayes against the worked examples, SciPy's densities and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB

from patternkit.classifiers import GaussianBayes
from tests.support.estimators import blobs, two_classes, worked

each_structure = pytest.mark.parametrize("covariance", ["spherical", "shared", "diagonal", "full"])
each_estimate = pytest.mark.parametrize("estimate", ["mle", "map", "predictive"])


def with_gaps(X, share):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def log_density(model, c, x):
    """By SciPy, over the features that the pattern has."""
    kept, freedom = ~np.isnan(x), model.degrees_of_freedom_
    x, mean, spread = x[kept], model.means_[c, kept], model.covariances_[c][np.ix_(kept, kept)]
    if not kept.any():
        return 0
    if freedom is None:
        return stats.multivariate_normal.logpdf(x, mean, spread)
    if freedom.ndim == 2:
        return stats.t.logpdf(x, freedom[c, kept], mean, spread.diagonal() ** 0.5).sum()
    return stats.multivariate_t.logpdf(x, mean, spread, freedom[c])


@pytest.mark.parametrize(
    "name", ["bayes_case_1", "bayes_case_1_boundary_beyond_a_mean", "bayes_case_2"]
)
def test_known_gaussians_with_a_linear_boundary(name):
    given, expected = worked(name)
    model = GaussianBayes.from_parameters(
        given["means"], given["shared_covariance"], priors=given["priors"], classes=[1, 0]
    )
    assert_allclose(model.predict_proba([given["x"]])[0], expected["posterior"])
    quadratic, linear, constant = model.boundary(1, 0)
    assert not quadratic.any()
    assert_allclose([*linear, constant], [*expected["w"], expected["bias"]], atol=1e-12)
    ratio = model.likelihood_ratio([expected["x0"]], positive=1)
    assert_allclose(ratio, given["priors"][1] / given["priors"][0])


def test_the_parabola():
    X, y, expected = two_classes("bayes_case_3")
    model = GaussianBayes().fit(X, y)
    assert_allclose(model.covariances_[::-1], expected["covariances"], atol=1e-12)
    assert_allclose(model.predict_proba([[3, 2]])[0, ::-1], expected["posterior"])
    quadratic, linear, constant = model.boundary()
    polynomial = np.array([constant, linear[0], quadratic[0, 0]]) / -linear[1]
    assert_allclose(polynomial, expected["boundary_x2_as_polynomial_in_x1_ascending"])


def test_the_worked_estimates_of_a_mean():
    given, expected = worked("gaussian_mean_mle_and_map")
    X, y = np.c_[given["samples"]], [0] * 4
    prior = {"known_covariance": 4, "prior_mean": 0, "prior_covariance": 1}
    assert_allclose(GaussianBayes().fit(X, y).variances_, expected["mle_variance_if_unknown"])
    for estimate, variance in [("map", 4), ("predictive", expected["predictive_variance"])]:
        model = GaussianBayes(estimate=estimate, **prior).fit(X, y)
        assert_allclose([model.means_, model.variances_], [[[expected["map_mean"]]], [[variance]]])

    given, expected = worked("gaussian_mean_map_multivariate")
    prior = {name: given[name] for name in prior}
    model = GaussianBayes(estimate="predictive", **prior).fit(given["samples"], [0] * 3)
    assert_allclose(model.means_[0], expected["map_mean"])
    doubt = model.covariances_[0] - given["known_covariance"]
    assert_allclose(doubt, expected["posterior_covariance"])


def test_the_conjugate_posterior_is_normal_inverse_wishart():
    X, y = blobs(12, 3, 1)
    prior = {"prior_mean": [1, 2, 3], "mean_strength": 2, "covariance_strength": 3}
    gap = X.mean(axis=0) - [1, 2, 3]
    scatter = 3 * np.diag(X.var(axis=0)) + 11 * np.cov(X.T) + 24 / 14 * np.outer(gap, gap)
    freedom = 3 + 1 + 3 + 12
    mode, predictive = (GaussianBayes("full", e, **prior).fit(X, y) for e in ("map", "predictive"))
    assert_allclose(mode.means_[0], X.mean(axis=0) - gap * 2 / 14)
    assert_allclose(mode.covariances_[0], scatter / (freedom + 3 + 2))
    assert_allclose(predictive.covariances_[0], scatter * 15 / 14 / (freedom - 2))
    assert predictive.degrees_of_freedom_ == freedom - 2


@each_structure
@each_estimate
@pytest.mark.parametrize("share", [0, 0.4])
def test_discriminants_are_marginal_log_densities(covariance, estimate, share):
    X, y = blobs(300)
    model, queries = GaussianBayes(covariance, estimate).fit(X, y), with_gaps(X[:40], share)
    expected = [[log_density(model, c, x) for c in range(3)] for x in queries] + np.log(
        model.priors_
    )
    assert_allclose(model.log_discriminants(queries), expected, atol=1e-9)
    assert_allclose(np.diff(model.predict_log_proba(queries)), np.diff(expected), atol=1e-9)


@pytest.mark.parametrize("features", [1, 8, 21])
def test_many_patterns_at_once_score_as_one_does(simd_level, features):
    X, y = blobs(403, features)
    model = GaussianBayes().fit(X, y)
    singly = np.vstack([model.log_discriminants(x[None]) for x in X[-11:]])
    assert_allclose(model.log_discriminants(X)[-11:], singly)


@pytest.mark.parametrize(
    ("covariance", "peer"),
    [("shared", LinearDiscriminantAnalysis("lsqr")), ("diagonal", GaussianNB(var_smoothing=0))],
)
def test_posteriors_are_those_of_scikit_learn(covariance, peer):
    X, y = blobs(gap=1)
    ours = GaussianBayes(covariance).fit(X, y)
    assert_allclose(ours.predict_proba(X), peer.fit(X, y).predict_proba(X))


@each_structure
@pytest.mark.parametrize("estimate", ["map", "predictive"])
@pytest.mark.parametrize("prior", [{}, {"prior_covariance": 0.5}])
def test_the_prior_fades_as_the_sample_grows(covariance, estimate, prior):
    def departure(count):
        X, y = blobs(count, gap=1)
        models = GaussianBayes(covariance), GaussianBayes(covariance, estimate, **prior)
        return abs(np.subtract(*(model.fit(X, y).predict_proba(X[:40]) for model in models))).max()

    assert departure(20_000) < min(0.005, departure(60) / 20)


@each_structure
@each_estimate
def test_raw_breast_cancer_data_is_classified(covariance, estimate):
    X, y = load_breast_cancer(return_X_y=True)
    least = 0.95 if covariance in ("shared", "full") else 0.88
    assert GaussianBayes(covariance, estimate).fit(X, y).score(X, y) > least


def test_em_finds_the_closed_form_for_one_incomplete_column():
    X, y = blobs(200, 2, 1)
    seen = X[:, 0] < np.median(X[:, 0])
    slope, intercept = np.polyfit(*X[seen].T, 1)
    noise = np.var(X[seen, 1] - slope * X[seen, 0])
    X[~seen, 1] = np.nan
    model = GaussianBayes(tol=1e-10).fit(X, y)
    assert_allclose(model.means_[0, 1], intercept + slope * X[:, 0].mean(), atol=1e-7)
    expected = X[:, 0].var() * np.array([slope, slope**2]) + [0, noise]
    assert_allclose(model.covariances_[0, 1], expected, atol=1e-7)
    with pytest.warns(ConvergenceWarning):
        assert not GaussianBayes(max_iter=2).fit(X, y).converged_


@each_structure
@each_estimate
def test_gaps_barely_move_the_model_whether_fitted_whole_or_in_batches(covariance, estimate):
    X, y = blobs(2000)
    X = np.column_stack([X, np.full(len(X), 0.1), np.full(len(X), np.nan)])
    holed, model = with_gaps(X, 0.15), GaussianBayes(covariance, estimate)
    expected = model.fit(X, y).covariances_
    assert_allclose(model.fit(holed, y).covariances_, expected, atol=0.15)
    model.fit(holed[:1000], y[:1000]).partial_fit(holed[1000:], y[1000:])
    assert_allclose(model.covariances_, expected, atol=0.15)


@pytest.mark.parametrize("covariance", ["shared", "full"])
def test_em_settles_and_generalises_when_few_patterns_are_complete(covariance):
    X, y = load_digits(return_X_y=True)
    without_gaps = GaussianBayes(covariance).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    X = with_gaps(X, 0.05)
    model = GaussianBayes(covariance, max_iter=250).fit(X[::2], y[::2])
    assert model.converged_
    assert model.score(X[1::2], y[1::2]) > without_gaps - 0.03


def test_a_known_covariance_is_used_to_fill_gaps():
    X, known = [[0, 0], [2, 2], [4, np.nan]], [[1, 0.5], [0.5, 1]]
    model = GaussianBayes(known_covariance=known, tol=1e-10).fit(X, [0] * 3)
    assert_allclose(model.means_, [[2, 1.5]])


def test_a_loss_moves_the_decision_but_not_the_posterior():
    model = GaussianBayes.from_parameters([[0], [2]], 1, loss=[[0, 1], [9, 0]])
    edge = 1 - np.log(9) / 2
    assert model.predict([[edge - 0.01], [edge + 0.01]]).tolist() == [0, 1]
    assert_allclose(model.predict_proba([[1]]), 0.5)


@each_structure
def test_a_distant_class_does_not_blur_two_near_ones(rng, covariance):
    y = np.arange(300) % 5
    X = rng.normal(size=(300, 2)) / 20 + np.array([0, 1, 1e9, 2e9, 3e9])[y, None]
    assert_array_equal(GaussianBayes(covariance).fit(X, y).predict(X), y)


@pytest.mark.parametrize("covariance", ["shared", "full"])
def test_wide_data_has_the_density_of_its_dense_covariance(covariance):
    X, y = blobs(12, 20)
    for model in GaussianBayes(covariance, "map"), GaussianBayes(covariance, shrinkage=0.3):
        model.fit(X, y)
        expected = [log_density(model, c, X[0] + 1) for c in range(3)] + np.log(model.priors_)
        assert_allclose(model.log_discriminants(X[:1] + 1)[0], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "tied"}, "covariance must be one of"),
        ({"priors": [0.5, 0.5]}, r"priors must have shape \(3,\)"),
        ({"priors": [1, 1, 1]}, "sum to 1"),
        ({"loss": np.ones((2, 2))}, "loss must have shape"),
        ({"known_covariance": np.ones((4, 4))}, "positive definite"),
        ({"estimate": "map", "shrinkage": 0.5}, "covariance_strength"),
    ],
)
def test_a_fault_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        GaussianBayes(**options).fit(*blobs())
