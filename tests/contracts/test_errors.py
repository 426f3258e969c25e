"""Bad input raises ValueError or TypeError, and the message says where to look."""

from functools import partial

import numpy as np
import pytest

from patternkit.distance import cdist, paired
from patternkit.spatial import ScanIndex
from tests.support.answers import assert_alike, noting, parts
from tests.support.calls import CALLS, MATRICES, SEARCHES, over
from tests.support.catalogue import answer, ask, defaults_of, each_entry, each_object
from tests.support.samples import NUMERIC

X = np.arange(1.0, 13).reshape(4, 3)


def spoilt(where, value):
    changed = X.copy()
    changed[where] = value
    return changed


BAD_DATA = {
    "NaN": (spoilt((2, 1), np.nan), "euclidean", ValueError, r"[AX] has NaN.* row 2, column 1"),
    "infinity": (spoilt((3, 0), -np.inf), "manhattan", ValueError, "infinite value at row 3"),
    "None": ([[1, 2], [3, None]], "euclidean", ValueError, "missing value at row 1, column 1"),
    "NaN in a series": ([[1], [1, 2, np.nan, 3]], "dtw", ValueError, r"[AX]\[1\] has NaN.* time 2"),
    "empty series": ([[1], []], "dtw", ValueError, r"[AX]\[1\] is an empty series"),
    "mixed channels": ([X, X[:, :2]], "dtw", ValueError, r"[AX]\[1\] has 2 channels"),
    "number among strings": (["a", 5], "levenshtein", TypeError, r"[AX]\[1\] must be a str"),
    "bytes among strings": (["a", b"b"], "levenshtein", TypeError, r"[AX]\[1\].*decode"),
    "unknown metric": (X, "euclidian", ValueError, "'euclidian'.*euclidean"),
    "metric of no kind": (X, 2, TypeError, "metric must be"),
}
# The classifier leaves these to scikit-learn, which words them in its own way.
BAD_TABLES = {
    "ragged": ([[1, 2], [3]], ValueError, "[AX] is not rectangular"),
    "three axes": (np.ones((2, 2, 2)), ValueError, "[AX] must be 2-D"),
    "no features": (np.ones((2, 0)), ValueError, "[AX] has 0 feature"),
    "complex": (X * 1j, ValueError, "[AX] must hold real numbers"),
    "text": (["a", "b"], TypeError, 'metric="levenshtein"'),
}
BAD_PARAMETERS = [
    ("euclidean", {"band": 1}, TypeError, "no parameter 'band'"),
    ("minkowski", {"p": 0}, ValueError, "p must"),
    ("minkowski", {"p": np.nan}, ValueError, "p must"),
    ("minkowski", {"p": "2"}, TypeError, "p must"),
    ("euclidean", {"w": [1, 1]}, ValueError, "3 features, but w is for 2"),
    ("euclidean", {"w": [1, -1, 1]}, ValueError, "weights in w"),
    ("euclidean", {"w": [1, np.nan, 1]}, ValueError, "weights in w"),
    ("hamming", {"w": [0, 0, 0]}, ValueError, "weights in w"),
    ("mahalanobis", {"VI": np.eye(2)}, ValueError, "3 features, but VI is for 2"),
    ("mahalanobis", {"VI": X}, ValueError, "VI must be a square"),
    ("mahalanobis", {"VI": np.diag([1, -1, 1])}, ValueError, "VI is not positive"),
    ("kmedian", {"k": 0}, ValueError, "k must be at least 1"),
    ("kmedian", {"k": 4}, ValueError, "k must be at most"),
    ("dtw", {"band": 2.0}, TypeError, "band must be an integer"),
    ("levenshtein", {"weights": "abc"}, TypeError, "weights must"),
]


@over(CALLS)
@pytest.mark.parametrize(("data", "metric", "error", "message"), BAD_DATA.values(), ids=BAD_DATA)
def test_a_bad_pattern_is_named_by_argument_and_row(call, data, metric, error, message):
    with pytest.raises(error, match=message):
        call(data, metric)


@over(MATRICES | SEARCHES)
@pytest.mark.parametrize(("data", "error", "message"), BAD_TABLES.values(), ids=BAD_TABLES)
def test_what_is_no_table_of_real_numbers_is_explained(call, data, error, message):
    with pytest.raises(error, match=message):
        call(data, "euclidean")


@over(MATRICES | {"index": ScanIndex})
@pytest.mark.parametrize(("metric", "params", "error", "message"), BAD_PARAMETERS)
def test_a_bad_parameter_is_named(call, metric, params, error, message):
    with pytest.raises(error, match=message):
        call(X, metric, **params)


@over(MATRICES | {"query": SEARCHES["query"]})
@pytest.mark.parametrize(
    ("cutoff", "error"), [(-1, ValueError), (np.nan, ValueError), ("1", TypeError)]
)
def test_a_bad_cutoff_is_named(call, cutoff, error):
    with pytest.raises(error, match="max_distance must"):
        call(X, "euclidean", max_distance=cutoff)


@pytest.mark.parametrize(
    ("r", "error"), [(-1, ValueError), (np.nan, ValueError), (None, TypeError)]
)
def test_a_bad_radius_is_named(r, error):
    with pytest.raises(error, match=r"^r must"):
        ScanIndex(X).query_radius(X, r)
    with pytest.raises(error, match=r"^r must"):
        ScanIndex(X).query_pairs(r)


def test_radii_go_one_with_each_query():
    with pytest.raises(ValueError, match=r"^r must be one number, or one for each"):
        ScanIndex(X).query_radius(X, [1, 2])
    with pytest.raises(TypeError, match=r"^r must"):
        ScanIndex(X).query_pairs([1, 2])


@pytest.mark.parametrize(("k", "error"), [(0, ValueError), (1.0, TypeError), (True, TypeError)])
def test_a_bad_number_of_neighbours_is_named(k, error):
    with pytest.raises(error, match=r"^k must"):
        ScanIndex(X).query(X, k)


@over(CALLS)
@pytest.mark.parametrize(("n_jobs", "error"), [(0, ValueError), (1.5, TypeError)])
def test_a_bad_number_of_threads_is_named(call, n_jobs, error):
    with pytest.raises(error, match="n_jobs"):
        call(X, "euclidean", n_jobs=n_jobs)


def test_collections_that_do_not_fit_together_give_both_sizes():
    with pytest.raises(ValueError, match="A has 3 features, but B has 2"):
        cdist(X, X[:, :2])
    with pytest.raises(ValueError, match="A has 4 patterns but B has 2"):
        paired(X, X[:2])
    with pytest.raises(ValueError, match="X has 2 features, but the index has 3"):
        ScanIndex(X).query([1, 2])


def test_a_fault_deep_in_the_second_argument_is_located():
    B = np.ones((5000, 3), np.float32)
    B[4321, 2] = np.nan
    with pytest.raises(ValueError, match=r"B has NaN.* row 4321, column 2"):
        cdist(X, B)


def spoilt_sample(entry, value):
    X, y = entry.sample()
    X[(17, 2)[: X.ndim]] = value
    return X, y


def faults_of(entry):
    return [np.inf] if "gaps" in entry.traits else [np.inf, np.nan]


@each_entry(*NUMERIC)
def test_a_value_that_is_not_finite_is_located(entry):
    # Within an evaluation, rows are counted in the split, as a note on the error says.
    row = r"\d+" if entry.options.get("cv") else "17"
    for value in faults_of(entry):
        with pytest.raises(ValueError, match=rf"(row |time |\[){row}\b"):
            entry.make(*spoilt_sample(entry, value))


@each_object(*NUMERIC)
def test_a_refused_question_changes_no_later_answer(entry):
    X, y = entry.sample()
    made = entry.make(X, y)
    before = ask(made, X)
    for value in faults_of(entry):
        with pytest.raises(ValueError, match=r"NaN|infinit"):
            ask(made, spoilt_sample(entry, value)[0])
    assert_alike(ask(made, X), before)


def assert_nonsense_is_named(call, defaults):
    """An option that the other settings leave unread may be ignored, but never misread."""
    expected = call()
    for name in defaults.keys() - {"progress", "points", "strings", "X"}:
        for nonsense in (object(), "no", np.nan):
            with noting(f"{name}={nonsense!r}"):
                try:
                    found = call(**{name: nonsense})
                except (TypeError, ValueError) as error:
                    message = " ".join([str(error), *getattr(error, "__notes__", [])])
                else:
                    assert not isinstance(defaults[name], bool)
                    assert_alike(found, expected)
                    continue
                assert name in message.replace("to seed", "as random_state")


@each_entry()
def test_nonsense_for_any_option_is_named(entry):
    X, y = entry.sample()
    assert_nonsense_is_named(partial(entry.run, X, y), entry.defaults)
    made = entry.make(X, y)
    for name in entry.questions:

        def call(name=name, **options):
            return parts(answer(made, name, X, **options))

        assert_nonsense_is_named(call, defaults_of(getattr(made, name)))
