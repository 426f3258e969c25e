"""An index or estimator owns its data, and keeps it through copies, pickles and releases."""

import copy
import pickle

import numpy as np
import pytest

from patternkit import NO_MATCH
from patternkit.spatial import ScanIndex
from tests.oracles import vectors
from tests.support.answers import assert_alike, parts
from tests.support.calls import sample
from tests.support.catalogue import ask, each_entry, each_object, patterns_for
from tests.support.checks import assert_same
from tests.support.inputs import VECTOR_METRICS, vector_metric
from tests.support.samples import TABLES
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
    "channels": (POINTS.reshape(8, 16, 5), "dtw", {}),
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


@pytest.mark.parametrize("metric", ["levenshtein", vectors.euclidean])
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


@each_entry()
def test_the_input_is_left_as_it_was(entry):
    X, y = entry.sample()
    entry.run(X, y)
    assert_same((X, y), entry.sample())
    assert all(given.flags.writeable for given in (X, y) if isinstance(given, np.ndarray))


@each_entry()
@each_copier
def test_a_copy_of_whatever_a_call_returns_is_as_good(entry, duplicate):
    X, y = entry.sample()
    twin = duplicate(entry.make(X, y))
    assert_alike(ask(twin, X) if entry.questions else parts(twin), entry.run(X, y))


@each_object()
@pytest.mark.parametrize(
    "hold", [copy.copy, lambda X: np.asarray(X).tolist()], ids=["as is", "lists"]
)
def test_neither_the_callers_data_nor_an_answer_shares_memory_with_the_state(entry, hold):
    X, y = entry.sample()
    given, labels = hold(X), hold(y)
    made = entry.make(given, labels)
    given[:], labels[:] = given[::-1], labels[::-1]
    if entry.data in TABLES:
        given[0][0] = 99.0
    for array in ask(made, X).values():
        array[...] = 0
    assert_alike(ask(made, X), entry.run(X, y))


@each_entry(where=lambda entry: entry.has("insert"))
def test_a_refused_change_changes_nothing_and_a_copy_changes_alone(entry):
    X, y = entry.sample()
    index = entry.make(X, y)
    items, named = patterns_for(index, X[:2])
    bad_items, bad_named = patterns_for(
        index, ["a", 5] if entry.data == "strings" else [X[0], X[1] * np.nan]
    )
    for error, change in [
        ((TypeError, ValueError), lambda: index.insert(*bad_items, **bad_named)),
        ((TypeError, ValueError), lambda: index.update([0, 1], *bad_items, **bad_named)),
        (ValueError, lambda: index.insert(*items, **named, ids=[99, 2**64 + 5])),
        (ValueError, lambda: index.insert(*items, **named, ids=[99, 3])),
        (KeyError, lambda: index.update([5, 99], *items, **named)),
        (KeyError, lambda: index.delete([0, 2**64 + 5])),
    ]:
        with pytest.raises(error):
            change()
    copy.copy(index).delete(0)
    assert_alike(ask(index, X), entry.run(X, y))


@each_entry(where=lambda entry: entry.has("save"))
@each_copier
def test_a_copy_of_an_index_keeps_an_attribute_that_the_user_set(entry, duplicate):
    index = entry.make(*entry.sample())
    index.source = ["survey", 2020]
    assert duplicate(index).source == ["survey", 2020]
