"""Weights count as copies, and summaries of parts merge into the fit of the whole."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier

from patternkit.classifiers import (
    SVC,
    GaussianBayes,
    HoKashyap,
    KNeighborsClassifier,
    MinimumSquaredError,
    NaiveBayes,
    NearestPrototype,
    Perceptron,
)
from patternkit.logic import DescriptionClassifier
from patternkit.projection import PCA, FisherLDA
from tests.support.estimators import CLASSIFIERS, blobs, may_not_converge, output

pytestmark = may_not_converge

MERGEABLE = [
    GaussianBayes(),
    GaussianBayes("shared", "map"),
    NaiveBayes(),
    FisherLDA(),
    PCA(2, whiten=True),
]
EXACT = [
    *MERGEABLE,
    FisherLDA(shrinkage="auto"),
    NaiveBayes("categorical"),
    Perceptron("batch", max_iter=9),
    MinimumSquaredError(),
    MinimumSquaredError(class_weight="balanced"),
    HoKashyap(max_iter=9, linear_program=False),
    SVC(1, "linear", tol=1e-10),
    SVC(gamma=0.5, tol=1e-10),
    KNeighborsClassifier(),
    KNeighborsClassifier(class_weight="balanced"),
    NearestPrototype("medoid"),
    NearestPrototype(metric="mahalanobis"),
    DescriptionClassifier(max_depth=2),
]


@pytest.mark.parametrize("model", EXACT, ids=repr)
def test_whole_weights_are_copies(rng, model):
    (X, y), weights = blobs(gap=1), rng.integers(0, 4, 90)
    expected = output(clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights)), X)
    assert_allclose(output(clone(model).fit(X, y, sample_weight=weights), X), expected, atol=1e-7)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_weights_reach_em_and_the_scale_of_them_does_not_matter(rng, covariance):
    (X, y), weights, model = (
        blobs(gap=1),
        rng.integers(0, 4, 90),
        GaussianBayes(covariance, tol=1e-10),
    )
    X[rng.random(X.shape) < 0.05] = np.nan
    expected = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_proba(X)
    assert_allclose(model.fit(X, y, weights / 1e4).predict_proba(X), expected, atol=1e-6)


def test_equal_shares_leave_the_variances_of_pca_as_they_are():
    X = blobs()[0]
    assert_allclose(
        PCA().fit(X, sample_weight=1 / 90).explained_variance_, PCA().fit(X).explained_variance_
    )


def test_boosting_improves_a_stump(rng):
    X, stump = rng.normal(size=(300, 2)), DescriptionClassifier(max_depth=1)
    y = (X > -0.5).all(axis=1)
    boosted = AdaBoostClassifier(stump, n_estimators=10, random_state=0).fit(X, y)
    assert boosted.score(X, y) > stump.fit(X, y).score(X, y) + 0.1


@pytest.mark.parametrize(
    "kind", [GaussianBayes, NaiveBayes, FisherLDA, MinimumSquaredError, NearestPrototype]
)
def test_each_round_of_boosting_learns_something_else(kind):
    X, y = blobs(200, gap=0.5)
    first, second = AdaBoostClassifier(kind(), n_estimators=2).fit(X, y).estimators_
    assert (first.predict(X) != second.predict(X)).any()


@pytest.mark.parametrize("kind", [Perceptron, MinimumSquaredError, HoKashyap, KNeighborsClassifier])
def test_balanced_class_weights_find_more_of_a_rare_class(rng, kind):
    y = np.arange(400) < 40
    X = rng.normal(size=(400, 2)) + 0.7 * y[:, None]
    plain, balanced = (kind(class_weight=each).fit(X, y) for each in (None, "balanced"))
    assert balanced.predict(X[y]).sum() > plain.predict(X[y]).sum()


@pytest.mark.parametrize("model", MERGEABLE, ids=repr)
def test_summaries_of_parts_that_lack_classes_merge_into_one_fit(rng, model):
    (X, y), weights = blobs(gap=1), rng.random(90)
    parts, blank = np.split(np.argsort(-y), [1, 25]), clone(model)
    summaries = pickle.dumps([blank.summarise(X[rows], y[rows], weights[rows]) for rows in parts])
    assert vars(blank) == vars(model)
    expected = output(clone(model).fit(X, y, weights), X)
    assert_allclose(output(blank.merge(pickle.loads(summaries)), X), expected, atol=1e-9)


def test_summaries_that_do_not_belong_together_are_refused():
    (X, y), model = blobs(), GaussianBayes()
    for summaries, message in [
        ([], "no patterns"),
        ([model.summarise(X, y), model.summarise(X[:, :2], y)], "2 features"),
        ([model.summarise(X, y), FisherLDA().summarise(X, y)], "differ in their kinds"),
        ([PCA().summarise(X)], "not made by a GaussianBayes"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.merge(summaries)
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("kind", [*CLASSIFIERS, KNeighborsClassifier])
def test_rows_that_are_labelled_in_different_orders_are_refused(kind):
    X, y = blobs()
    X, y = pd.DataFrame(X), pd.Series(y)
    model = kind().fit(X, y)
    for call in (model.fit, model.score):
        with pytest.raises(ValueError, match="different orders"):
            call(X, y.sort_values())
        with pytest.raises(ValueError, match="different orders"):
            call(X, y, sample_weight=y.sort_values() + 1)
    assert_array_equal(model.predict(X), kind().fit(X, y.to_numpy()).predict(X))
