"""The rest of SciPy's metrics against their definitions and against SciPy, and ``out=``."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial import distance as scipy_distance

from patternkit.classifiers import KNeighborsClassifier, NearestPrototype
from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import KDTree, ScanIndex
from tests.oracles import vectors
from tests.support.checks import assert_every_call_matches, assert_same, oracle_matrix

REAL = ["correlation", "seuclidean", "canberra", "braycurtis", "jensenshannon"]
BOOLEAN = ["hamming", "jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
SEEDS = st.integers(0, 2**16)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("metric", REAL)
@settings(max_examples=5)
@given(seed=SEEDS, features=st.sampled_from([3, 2, 9]), is_weighted=st.booleans())
def test_every_call_gives_the_defined_distance(metric, seed, features, is_weighted):
    rng = np.random.default_rng(seed)
    A, B = (rng.choice([0, 1, 1 + 1e-4, 2.5, 1e3], (rows, features)) for rows in (4, 9))
    A[:, 0], B[:, 0] = 3, 3
    weights = rng.uniform(0.1, 3, features).tolist()
    params = {"V": weights} if metric == "seuclidean" else {}
    if is_weighted and metric not in ("seuclidean", "jensenshannon"):
        params = {"w": weights}
    oracle = getattr(vectors, metric)
    assert_every_call_matches(oracle, A.tolist(), B.tolist(), metric, atol=1e-15, **params)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("metric", BOOLEAN)
@settings(max_examples=5)
@given(seed=SEEDS, features=st.sampled_from([5, 1, 32, 77]), is_weighted=st.booleans())
def test_every_call_gives_the_defined_boolean_distance(metric, seed, features, is_weighted):
    rng = np.random.default_rng(seed)
    A, B = (rng.random((rows, features)) < rng.uniform(-0.3, 1.3, (rows, 1)) for rows in (7, 5))
    params = {"w": rng.uniform(0.1, 3, features).tolist()} if is_weighted else {}
    oracle = partial(vectors.boolean, metric)
    assert_every_call_matches(oracle, A.tolist(), B.tolist(), metric, **params)


@pytest.mark.parametrize("metric", REAL + BOOLEAN)
def test_the_values_are_those_of_scipy(rng, metric):
    A, B = rng.random((40, 70)), rng.random((1100, 70))
    if metric in BOOLEAN:
        A, B = A < 0.4, B < 0.4
    assert_allclose(cdist(A, B, metric), scipy_distance.cdist(A, B, metric), 1e-9)
    assert_allclose(pdist(A, metric), scipy_distance.pdist(A, metric), 1e-9)


@pytest.mark.parametrize("metric", BOOLEAN)
def test_bits_are_the_same_in_any_form(rng, metric):
    A, B = rng.random((20, 136)) < 0.3, rng.random((50, 136)) < 0.3
    expected = cdist(A, B, metric)
    packed = np.packbits(A, axis=1), np.packbits(B, axis=1)
    assert_same(cdist(*packed, metric, packed=True), expected)
    assert_same(cdist(packed[0].tolist(), packed[1].astype(float), metric, packed=True), expected)
    for first, second in [(float, float), (bool, float), (float, np.uint8), (int, bool)]:
        assert_same(cdist(A.astype(first), B.astype(second), metric), expected)


def test_an_index_of_bits_takes_queries_that_are_not(rng):
    B, queries = rng.random((30, 11)) < 0.5, rng.integers(0, 3, (4, 11))
    expected = ScanIndex(B.astype(float), "hamming").query(queries, 3)
    assert_same(ScanIndex(B, "hamming").query(queries, 3), expected)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([[1], [256]], ValueError, "row 1 of A holds 256"),
        ([[0.5]], ValueError, "holds 0.5"),
        ([[True]], TypeError, "leave out packed"),
    ],
)
def test_packed_rows_must_be_bytes(X, error, message):
    with pytest.raises(error, match=message):
        pdist(X, "hamming", packed=True)


@pytest.mark.parametrize(
    ("metric", "params"), [*((name, {}) for name in REAL + BOOLEAN), ("jaccard", {"packed": True})]
)
def test_each_works_in_estimators_and_files(rng, tmp_path, metric, params):
    X = rng.random((30, 21)) if metric in REAL else rng.random((30, 21)) < 0.5
    X, y = np.packbits(X, axis=1) if params else X, np.arange(30) % 3
    index = ScanIndex(X, metric, **params)
    index.save(tmp_path / "index")
    assert_same(ScanIndex.load(tmp_path / "index").query(X, 3), index.query(X, 3))
    for model in (
        KNeighborsClassifier(1, metric),
        NearestPrototype(n_prototypes=10, metric=metric),
    ):
        fitted = pickle.loads(pickle.dumps(model.set_params(metric_params=params).fit(X, y)))
        assert_same(fitted.predict(X), y)


def test_a_tree_searches_by_standardised_distance(rng):
    X = rng.normal(size=(200, 3)) * [1, 100, 1e4]
    assert_same(KDTree(X, "seuclidean").query(X, 4), ScanIndex(X, "seuclidean").query(X, 4))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_summaries_of_many_runs_merge_to_the_estimate_of_scipy(rng, metric):
    B = rng.normal(size=(40_000, 3)).cumsum(axis=0)
    assert_allclose(cdist(B[:2] + 9, B, metric), scipy_distance.cdist(B[:2] + 9, B, metric), 1e-9)


@pytest.mark.parametrize("metric", ["correlation", "canberra", "jensenshannon"])
@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1023])
def test_scale_free_metrics_are_so_at_any_magnitude(rng, metric, scale):
    X = rng.uniform(0.5, 1.9, (9, 7))
    assert_allclose(pdist(X * scale, metric), pdist(X, metric), 1e-9)


def test_a_large_offset_does_not_cancel_a_correlation(rng):
    X = rng.integers(0, 50, (9, 7)).astype(float)
    expected = oracle_matrix(vectors.correlation, X[:3].tolist(), X[3:].tolist())
    assert_allclose(cdist(X[:3] + 1e15, X[3:] + 1e15, "correlation"), expected, 1e-9)


@pytest.mark.parametrize(
    ("metric", "X", "params", "message"),
    [
        ("correlation", [[1, 2], [3, 3]], {}, "row 1 of A is constant"),
        ("correlation", [[1, 1, 2]], {"w": [1, 1, 0]}, "row 0 of A is constant"),
        ("jensenshannon", [[1, 2], [0, 0]], {}, "row 1 of A is all zeros"),
        ("jensenshannon", [[1, -2]], {}, "row 0 of A has a negative value"),
        ("jensenshannon", [[1, 2]], {"base": 1}, "base must be"),
        ("seuclidean", [[1, 2], [1, 3]], {}, r"features \[0\] are constant"),
        ("seuclidean", [[1, 2]], {"V": [1, 0]}, "variances in V"),
        ("seuclidean", [[1, 2]], {"V": [1]}, "2 features, but V is for 1"),
    ],
)
def test_an_undefined_distance_is_refused_by_name(metric, X, params, message):
    with pytest.raises(ValueError, match=message):
        pdist(X, metric, **params)


def test_out_is_filled_and_returned(rng):
    X = rng.random((5, 3))
    for call, shape in [(partial(cdist, X), (5, 5)), (pdist, 10), (partial(paired, X + 1), 5)]:
        out = np.empty(shape)
        assert call(X, out=out) is out
        assert_same(out, call(X))
    assert_same(pdist(["a", "bb"], "levenshtein", out=np.empty(1)), [2.0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda X: np.empty((3, 4)), r"shape \(3, 3\)"),
        (lambda X: np.empty((3, 3), np.int32), "must be float64"),
        (lambda X: np.empty((3, 3), order="F"), "C-contiguous"),
        (lambda X: X, "shares memory with A"),
    ],
)
def test_an_unsuitable_out_is_refused(make, message):
    X = np.eye(3)
    with pytest.raises(ValueError, match=message):
        cdist(X, X, out=make(X))
