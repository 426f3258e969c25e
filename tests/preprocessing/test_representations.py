"""Scaling, distance features and the polynomial feature map."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from patternkit.classifiers import HoKashyap, MinimumSquaredError, Perceptron
from patternkit.distance import cdist
from patternkit.preprocessing import DistanceFeatures, KernelFeatureMap, MaxAbsScaler
from patternkit.projection import FisherLDA
from tests.support.calls import each_family, sample
from tests.support.estimators import blobs, two_classes, worked
from tests.support.inputs import words


def test_division_by_the_column_maximum():
    given, expected = worked("divide_by_column_maximum")
    assert_allclose(MaxAbsScaler().fit_transform(given["X"]), expected["scaled"])


@given(st.integers(1, 6), st.integers(1, 5), st.floats(0.1, 2), st.sampled_from([0, 0.5, 3]))
def test_dot_products_of_the_map_are_the_kernel(features, degree, gamma, coef0):
    X = abs(blobs(7, features)[0])
    mapped = KernelFeatureMap(degree, gamma=gamma, coef0=coef0).fit_transform(X)
    assert_allclose(mapped @ mapped.T, (gamma * X @ X.T + coef0) ** degree)


@pytest.mark.parametrize("rule", [Perceptron, MinimumSquaredError, HoKashyap])
def test_the_map_lets_a_linear_rule_solve_xor(rule):
    X, y, _ = two_classes("perceptron_xor")
    assert make_pipeline(KernelFeatureMap(), rule()).fit(X, y).score(X, y) == 1


def test_a_map_too_large_is_refused_at_once():
    with pytest.raises(ValueError, match="too many monomials"):
        KernelFeatureMap(5).fit(np.ones((2, 784)))


@each_family
def test_the_features_are_the_distances_to_the_prototypes(metric):
    X, queries = sample(metric, 20), sample(metric, 5, seed=1)
    for prototypes, count in [(None, 20), (4, 4), (X[:3], 3)]:
        model = DistanceFeatures(prototypes, metric=metric).fit(X)
        assert len(model.get_feature_names_out()) == count
        assert_allclose(model.transform(queries), cdist(queries, model.prototypes_, metric))


def test_a_vector_classifier_learns_strings(rng):
    X, y = words(rng, 30, 6, 9, "abc") + words(rng, 30, 6, 9, "cde"), np.repeat([0, 1], 30)
    model = make_pipeline(DistanceFeatures(6, metric="levenshtein"), FisherLDA())
    assert cross_val_score(model, X, y).mean() > 0.9


def test_the_prototypes_are_a_copy():
    X = [np.zeros(3), np.ones(4)]
    model = DistanceFeatures(metric="dtw").fit(X)
    X[0][:] = 9
    assert model.transform([[0, 0]])[0, 0] == 0
