"""Accuracy against patterns and features, and distance against dimension."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupKFold

from patternkit.classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.evaluation import distance_curve, evaluate, feature_curve, learning_curve
from patternkit.feature_selection import SequentialSelector
from patternkit.projection import PCA
from tests.support.estimators import blobs


def test_learning_rises_to_the_accuracy_of_evaluate_as_training_accuracy_falls():
    (X, y), model = blobs(300, 8, gap=0.3), GaussianBayes()
    order = np.argsort(y)
    curve, whole = learning_curve(model, X[order], y[order]), evaluate(model, X[order], y[order])
    assert (curve.sizes[0], curve.sizes[-1]) == (24, 240)
    assert (curve.accuracy[-1], curve.low[-1], curve.high[-1]) == (whole.accuracy, *whole.interval)
    assert curve.high[0] < curve.low[-1]
    assert curve.training_accuracy[0] == 1 > curve.training_accuracy[-1]
    assert curve.to_frame().loc[240, "accuracy"] == whole.accuracy


def test_the_smallest_training_set_has_every_class():
    y = np.repeat([0, 1, 2], [90, 5, 5])
    assert learning_curve(KNeighborsClassifier(1), y[:, None], y, [3]).accuracy == [1]


def test_accuracy_peaks_though_every_feature_helps_the_true_model(rng):
    """Trunk's example: the means of the k-th feature differ in proportion to 1/√k."""
    y = np.arange(400) % 2
    X = rng.normal(size=(400, 3000)) + 0.8 * y[:, None] / np.sqrt(np.arange(1, 3001))
    curve = feature_curve(GaussianBayes("diagonal"), X, y, [1, 10, 30, 3000])
    assert curve.peak in (10, 30)
    assert curve.accuracy.max() - 0.05 > max(curve.accuracy[0], curve.accuracy[-1])


def test_a_reducer_learns_within_the_splits(rng):
    X, y = rng.normal(size=(100, 150)), np.arange(100) % 2
    curve = feature_curve(NaiveBayes(), X, y, [8], reducer=SequentialSelector, n_jobs=1)
    assert curve.low < 0.5 < curve.high < curve.training_accuracy


@pytest.mark.parametrize("form", [np.ndarray.tolist, pd.DataFrame, pl.DataFrame])
def test_the_first_columns_of_any_table(form):
    X, y = blobs(gap=0.5)
    expected = [evaluate(NaiveBayes(), X[:, :count], y).accuracy for count in range(1, 5)]
    assert feature_curve(NaiveBayes(), form(X), y).accuracy.tolist() == expected


def test_the_first_columns_of_a_dict():
    X, y = blobs(gap=0.5)
    named = feature_curve(NaiveBayes(), dict(zip("dcba", X.T, strict=True)), y)
    assert str(named) == str(feature_curve(NaiveBayes(), X, y))


def test_the_default_sizes_suit_small_and_wide_samples(rng):
    X, y = rng.normal(size=(30, 100)), np.arange(30) % 2
    assert learning_curve(KNeighborsClassifier(), X, y).sizes[[0, -1]].tolist() == [10, 24]
    assert feature_curve(NaiveBayes(), X, y, reducer=PCA).sizes[[0, -1]].tolist() == [1, 23]


def test_arguments_of_fit_reach_the_estimator_and_the_reducer():
    (X, y), model = blobs(gap=0.5), RidgeClassifier()
    params = {"sample_weight": 1.0 + 9 * (y == 1)}
    expected = evaluate(model, X, y, params=params).accuracy
    assert expected != evaluate(model, X, y).accuracy
    params["reducer__groups"] = np.arange(len(y)) % 7
    reducer = partial(SequentialSelector, criterion=NaiveBayes(), cv=GroupKFold(2))
    assert feature_curve(model, X, y, [4], reducer=reducer, params=params).accuracy == [expected]


@pytest.mark.parametrize("options", [{"random_state": None}, {"cv": GroupKFold(3)}])
def test_the_largest_size_fits_every_split_of_uneven_groups(options):
    class Counter(DummyClassifier):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    sizes, (X, y), groups = [], blobs(), np.sqrt(np.arange(90)).astype(int)
    curve = learning_curve(
        Counter(), X, y, method="subsampling", groups=groups, n_jobs=1, **options
    )
    assert set(np.unique(sizes, return_counts=True)[1]) == {len(sizes) // len(curve.sizes)}


def test_the_distances_are_those_of_a_full_matrix(rng):
    X = rng.normal(size=(50, 6))
    curve = distance_curve(X, [6, 2], metric="minkowski", p=3)
    for place, count in enumerate([2, 6]):
        ranked = np.sort(squareform(pdist(X[:, :count], "minkowski", p=3)), axis=1).mean(axis=0)
        assert (curve.nearest[place], curve.farthest[place]) == pytest.approx(ranked[[1, -1]])


def test_nearest_and_farthest_draw_together():
    ratio = distance_curve().to_frame().ratio
    assert ratio.is_monotonic_increasing
    assert ratio[1] < 0.01 < 0.85 < ratio[1000]


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda *a: learning_curve(*a, [500]), ValueError, "more than the 72 patterns"),
        (lambda *a: learning_curve(*a, [0.5]), TypeError, "sizes must be an integer"),
        (lambda *a: learning_curve(*a, method=".632"), ValueError, "held-out patterns alone"),
        (lambda *a: feature_curve(*a, [5]), ValueError, "more than the 4 features"),
        (lambda *a: feature_curve(*a, reducer=PCA()), TypeError, "from a count"),
        (lambda _, X, y: distance_curve(X[:1]), ValueError, "two patterns or more"),
        (lambda _, X, y: distance_curve(X, metric="levenshtein"), ValueError, "for strings"),
        (lambda _, X, y: distance_curve(X, w=[1] * 4), ValueError, "one number of dimensions"),
    ],
)
def test_a_mistake_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call(NaiveBayes(), *blobs())
