"""KNeighborsClassifier as a citizen of scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import neighbors
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from patternkit.classifiers import KNeighborsClassifier
from patternkit.distance import cdist
from tests.support.checks import assert_same
from tests.support.inputs import words


@parametrize_with_checks(
    [
        KNeighborsClassifier(),
        KNeighborsClassifier(weights="distance"),
        KNeighborsClassifier(metric="precomputed"),
    ]
)
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("k", [1, 4])
def test_predictions_are_those_of_scikit_learn(rng, weights, metric, k):
    X, queries, y = rng.normal(size=(300, 14)), rng.normal(size=(50, 14)), rng.integers(4, size=300)
    ours = KNeighborsClassifier(k, metric, weights=weights).fit(X, y)
    theirs = neighbors.KNeighborsClassifier(k, metric=metric, weights=weights).fit(X, y)
    assert_same(ours.kneighbors(queries).indices, theirs.kneighbors(queries)[1])
    assert_same(ours.predict(queries), theirs.predict(queries))
    assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries), rtol=1e-9)


def test_grid_search_tunes_a_pipeline_on_vectors(rng):
    y = np.repeat([0, 1], [24, 12])
    X = rng.normal(size=(36, 3)) + 20 * y[:, None]
    pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier())
    grid = {"kneighborsclassifier__n_neighbors": [23, 3]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y)
    assert search.best_params_ == {"kneighborsclassifier__n_neighbors": 3}
    assert search.best_score_ == 1


@pytest.mark.parametrize("hold", [list, np.array, pd.Series])
def test_grid_search_tunes_the_neighbours_of_strings(rng, hold):
    X, y = words(rng, 24, 6, 8, "ab") + words(rng, 12, 6, 8, "xy"), np.repeat([0, 1], [24, 12])
    model = KNeighborsClassifier(metric="levenshtein")
    search = GridSearchCV(model, {"n_neighbors": [23, 3]}, cv=3, error_score="raise")
    assert search.fit(hold(X), y).best_params_ == {"n_neighbors": 3}
    assert search.predict(["abbaab", "xyyxxy"]).tolist() == [0, 1]


def test_grid_search_tunes_the_band_of_ragged_series(rng):
    y = np.arange(24) % 2
    X = [np.zeros(rng.integers(60, 62)) for _ in y]
    for row, (series, label) in enumerate(zip(X, y, strict=True)):
        series[2 + 2 * row] = 1 + label
    grid = {"metric_params": [{"band": 0}, {"band": None}]}
    search = GridSearchCV(KNeighborsClassifier(1, "dtw"), grid, cv=3, error_score="raise")
    assert search.fit(X, y).best_params_ == {"metric_params": {"band": None}}
    assert search.best_score_ == 1


def test_precomputed_distances_cross_validate_like_the_patterns(rng):
    X, y = words(rng, 60, 3, 8), np.arange(60) % 3
    direct = cross_val_predict(KNeighborsClassifier(3, "levenshtein"), X, y)
    matrix = cdist(X, X, "levenshtein")
    assert_same(cross_val_predict(KNeighborsClassifier(3, "precomputed"), matrix, y), direct)
