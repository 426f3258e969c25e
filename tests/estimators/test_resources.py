"""The estimators keep to their memory, and stop for Ctrl-C."""

import tracemalloc

import numpy as np
import pytest

from patternkit.classifiers import GaussianBayes, MinimumSquaredError, NaiveBayes, NearestPrototype
from patternkit.projection import PCA, FisherLDA
from patternkit.prototypes import ClassPrototypes, medoid
from tests.support.estimators import output
from tests.support.processes import PRELUDE, needs_posix, run_python

MODELS = [
    PCA(2),
    FisherLDA(),
    FisherLDA(pca_components=5, shrinkage="auto"),
    GaussianBayes("shared"),
    GaussianBayes("full", "predictive"),
    MinimumSquaredError(),
    NearestPrototype(metric="mahalanobis"),
]


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_wide_data_builds_no_square_matrix(rng, model):
    X, y = rng.normal(size=(20, 10_000)), np.arange(20) % 2
    assert peak_bytes(lambda: output(model.fit(X, y), X)) < 12 * X.nbytes


@pytest.mark.parametrize("model", [*MODELS, NaiveBayes(), PCA(2, solver="svd")], ids=repr)
def test_tall_data_is_copied_once_at_most(rng, model):
    X, y = rng.normal(size=(40_000, 50)), np.arange(40_000) % 2
    assert peak_bytes(lambda: output(model.fit(X, y), X)) < 1.3 * X.nbytes


@pytest.mark.parametrize("covariance", ["shared", "full"])
@pytest.mark.parametrize("estimate", ["mle", "map", "predictive"])
def test_wide_bayes_holds_one_copy(rng, covariance, estimate):
    X, y = rng.normal(size=(80, 20_000)), np.arange(80) % 2
    assert peak_bytes(lambda: GaussianBayes(covariance, estimate).fit(X, y)) < 1.6 * X.nbytes


def test_em_copies_the_data_once(rng):
    X, y = rng.normal(size=(40_000, 50)), np.arange(40_000) % 2
    X[rng.random(X.shape) < 0.03] = np.nan
    assert peak_bytes(lambda: GaussianBayes(tol=0.1).fit(X, y)) < 1.5 * X.nbytes


def test_medoids_hold_no_full_matrix(rng):
    X = rng.normal(size=(6000, 2))
    assert peak_bytes(lambda: medoid(X)) < 20e6
    assert peak_bytes(lambda: ClassPrototypes("medoid", 2).fit(X, np.zeros(len(X)))) < 20e6


@needs_posix
def test_ctrl_c_stops_each_solver_and_leaves_it_unfitted():
    script = """
        from patternkit.classifiers import SVC, MinimumSquaredError, Perceptron
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X, y, forever = rng.normal(size=(20_000, 10)), rng.integers(2, size=20_000), 10**12
        outcomes = []
        for model, rows in [
            (SVC(np.inf, "linear", max_iter=forever), 50),
            (SVC(np.inf, "linear", max_iter=forever), 20_000),
            (Perceptron(max_iter=forever), 20_000),
            (MinimumSquaredError("widrow-hoff", tol=0, max_iter=forever), 20_000),
        ]:
            try:
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                model.fit(X[:rows], y[:rows])
            except KeyboardInterrupt:
                outcomes.append(hasattr(model, "classes_"))
        report(outcomes)
    """
    assert run_python(PRELUDE, script) == [False] * 4
