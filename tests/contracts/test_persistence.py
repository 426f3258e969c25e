"""An index owns its data, and keeps it through copies, pickles and releases."""

import copy
import pickle

import numpy as np
import pytest

from patternkit import NO_MATCH
from patternkit.classifiers import KNeighborsClassifier
from patternkit.spatial import ScanIndex
from tests.oracles import vectors
from tests.support.calls import each_family, sample
from tests.support.checks import assert_same
from tests.support.inputs import VECTOR_METRICS, vector_metric
from tests.support.stored import path_of

COPIERS = {"pickle": lambda thing: pickle.loads(pickle.dumps(thing)), "deepcopy": copy.deepcopy}
each_copier = pytest.mark.parametrize("duplicate", COPIERS.values(), ids=COPIERS)

POINTS = sample("euclidean", 40)
INDEXES = {label: (POINTS, *vector_metric(label, 16)) for label in VECTOR_METRICS} | {
    "float32": (POINTS.astype(np.float32), "euclidean", {}),
    "estimated VI": (POINTS, "mahalanobis", {}),
    "function": (POINTS[:5], vectors.minkowski, {"p": 3}),
    "strings": (["a", None, "", "\ud800😀"], "levenshtein", {"weights": (1, 1, 0.5)}),
    "bytes": ([b"\xff\0", b"ab"], "levenshtein", {}),
    "tokens": ([["the", 1], [(2, 3), "the", "x"]], "levenshtein", {}),
    "series": (sample("dtw", 9), "dtw", {"band": 1}),
    "channels": (POINTS.reshape(8, 5, 16), "dtw", {}),
    "empty": ([], "euclidean", {}),
}


@each_copier
@pytest.mark.parametrize(("X", "metric", "params"), INDEXES.values(), ids=INDEXES)
def test_a_copy_of_an_index_answers_like_the_original(duplicate, X, metric, params):
    index = ScanIndex(X, metric, **params)
    twin = duplicate(index)
    assert len(twin) == len(X)
    assert_same(twin.query(X, 3), index.query(X, 3))
    assert_same(twin.query_pairs(5), index.query_pairs(5))


@each_copier
@each_family
def test_a_copy_of_a_classifier_predicts_like_the_original(duplicate, metric):
    X = sample(metric, 20)
    model = KNeighborsClassifier(3, metric).fit(X, np.arange(20) % 3)
    assert_same(duplicate(model).predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("metric", ["euclidean", "dtw", "levenshtein", vectors.euclidean])
@pytest.mark.parametrize("hold", [np.array, np.ndarray.tolist], ids=["array", "lists"])
def test_changing_the_callers_data_does_not_change_the_index(metric, hold):
    X = hold(POINTS[:9])
    index = ScanIndex(X, metric)
    before = index.query(POINTS[:9], 2)
    X[:] = X[::-1]
    X[0][0] = 99.0
    assert_same(index.query(POINTS[:9], 2), before)


@pytest.mark.parametrize(
    ("metric", "name", "value"),
    [("euclidean", "w", np.ones(16)), ("mahalanobis", "VI", np.eye(16))],
)
def test_changing_the_callers_parameters_does_not_change_the_index(metric, name, value):
    given = value.copy()
    index = ScanIndex(POINTS, metric, **{name: given})
    before = index.query(POINTS, 2)
    given *= 9
    assert_same(copy.deepcopy(index).query(POINTS, 2), before)


def test_queries_with_new_tokens_leave_the_index_unchanged():
    index = ScanIndex([["the", "cat"]], "levenshtein")
    before = pickle.dumps(index)
    index.query([["some", "new", "words"]])
    assert pickle.dumps(index) == before


@pytest.mark.parametrize(
    ("name", "query", "distances", "indices"),
    [
        ("0.1-vectors", [3, 3], [1, 7, 9], [1, 2, 0]),
        ("0.1-mahalanobis", [3, 3], [1, 5], [1, 2]),
        ("0.1-strings", "c😀t", [0, 0.5, 6, np.inf], [2, 0, 3, NO_MATCH]),
        ("0.1-tokens", ["a", "dog"], [1, 2], [1, 0]),
        ("0.1-series", [0, 0, 3, 0], [1, 3], [1, 0]),
    ],
)
def test_an_index_stored_by_an_earlier_release_still_answers(name, query, distances, indices):
    index = pickle.loads(path_of(name).read_bytes())
    assert_same(index.query([query], len(indices)), ([distances], [indices]))


def test_a_classifier_stored_by_an_earlier_release_still_predicts():
    model = pickle.loads(path_of("0.1-classifier").read_bytes())
    assert model.predict([[0, 1], [6, 8]]).tolist() == ["near", "far"]
    assert model.predict_proba([[0, 1]]).tolist() == [[1 / 3, 2 / 3]]
