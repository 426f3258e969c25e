"""A k-d tree answers as a scan does, to the last bit."""

import numpy as np
import pandas as pd
import pytest

from patternkit import NO_MATCH
from patternkit.classifiers import KNeighborsClassifier
from patternkit.spatial import KDTree, ScanIndex
from tests.spatial import brute_force
from tests.support.checks import assert_same
from tests.support.clouds import CLOUDS
from tests.support.inputs import VECTOR_METRICS, vector_metric

UNBOUNDED = ("cosine", "hamming", "kmedian")
METRICS = [label for label in VECTOR_METRICS if not label.startswith(UNBOUNDED)]
SHAPES = CLOUDS | {
    "collinear": lambda rng, rows: np.outer(rng.integers(300, size=rows), np.arange(1, 25)),
    "offset": lambda rng, rows: 1.7e15 + rng.integers(40, size=(rows, 24)),
    "underflowing": lambda rng, rows: rng.normal(size=(rows, 24)) * 1e-200,
    "overflowing": lambda rng, rows: rng.normal(size=(rows, 24)) * 1e200,
}


def assert_like_a_scan(X, queries, metric="euclidean", ks=(1, 7, 40), **params):
    tree, scan = KDTree(X, metric, **params), ScanIndex(X, metric, **params)
    tree._tree.verify()
    for k in ks:
        assert_same(tree.query(queries, k), scan.query(queries, k))
    attained = scan.query(queries[:1], min(len(X), 12)).distances[0]
    for r in (0, -0.0, attained[-1]):
        assert_same(tree.query(queries, 9, max_distance=r), scan.query(queries, 9, max_distance=r))
        expected = scan.query_radius(queries, r)
        assert_same(tree.query_radius(queries, r), expected)
        assert_same(tree.count_radius(queries, r), np.diff(expected.indptr))
    assert_same(tree.query_pairs(attained[0]), scan.query_pairs(attained[0]))


@pytest.mark.parametrize("label", METRICS)
@pytest.mark.parametrize("shape", ["gaussian", "lattice", "outliers"])
def test_every_metric_is_exact(rng, label, shape):
    X = SHAPES[shape](rng, 640)[:, :5]
    metric, params = vector_metric(label, 5)
    if shape == "outliers" and params.get("p") == 40:
        X = X.clip(-1e9, 1e9)
    assert_like_a_scan(X[:600], X[580:], metric, **params)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("label", ["euclidean", "euclidean+w", "minkowski:2.7", "mahalanobis"])
def test_every_shape_of_data_is_exact(rng, shape, label):
    X = SHAPES[shape](rng, 730)[:, -3:]
    metric, params = vector_metric(label, 3)
    assert_like_a_scan(X[:700], X[690:], metric, **params)


@pytest.mark.parametrize("dim", [1, 2, 3, 4, 8, 24])
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_every_dimension_is_exact_at_every_level(simd_level, rng, dim, metric):
    assert_like_a_scan(rng.normal(size=(900, dim)), rng.normal(size=(30, dim)), metric)


@pytest.mark.parametrize("size", [1, 2, 15, 16, 17, 32, 33, 255, 256, 257, 4097])
def test_sizes_either_side_of_a_full_page_are_exact(rng, size):
    assert_like_a_scan(rng.random((size, 2)), rng.random((20, 2)), ks=(1, 16, 17, size + 1))


@pytest.mark.parametrize("p", [1e-4, 0.02, 300, 1e6])
def test_extreme_orders_are_exact(rng, p):
    X = rng.normal(size=(320, 2)) * [1, 0 if p < 0.01 else 1]
    assert_like_a_scan(X[:300], X[295:], "minkowski", p=p)


def test_a_tiny_weight_may_tame_a_huge_feature(rng):
    X = rng.normal(size=(320, 3)) * [1e155, 1e5, 1e300]
    assert_like_a_scan(X[:300], X[295:], w=[1e-300, 1, 0])


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_large_batch_comes_back_in_its_own_order(rng, n_jobs):
    X, queries = rng.random((40_000, 3)), rng.random((1500, 3)).astype(np.float32)
    tree, scan = KDTree(X, n_jobs=n_jobs), ScanIndex(X)
    assert_same(tree.query(queries, 3), scan.query(queries, 3))
    assert_same(tree.query_radius(queries, 0.05), scan.query_radius(queries, 0.05))


@pytest.mark.parametrize("label", ["euclidean", "minkowski:3", "mahalanobis"])
@pytest.mark.parametrize("offset", [0, 0.125])
def test_heaps_of_duplicates_are_not_searched_one_by_one(label, offset):
    # A search that looked at every copy would need twenty billion steps.
    X = np.tile([[0.0, 0], [5, 5]], (100_000, 1))
    metric, params = vector_metric(label, 2)
    found = KDTree(X, metric, **params).query(X[:40_000] + offset, 2)
    assert_same(found.indices, np.tile([[0, 2], [1, 3]], (20_000, 1)))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "mahalanobis"])
def test_box_queries_use_the_callers_axes(simd_level, rng, metric):
    X, lows = rng.integers(20, size=(900, 3)), rng.integers(20, size=(30, 3))
    boxes = np.hstack([lows, lows + rng.integers(8, size=lows.shape)]).astype(float)
    boxes[0, :2], boxes[1, 3:] = -np.inf, np.inf
    inside = brute_force.box_relation(boxes, brute_force.as_boxes(X, 3), "within")
    tree = KDTree(X, metric)
    assert_same(tree.query_box(boxes), brute_force.related(inside, np.arange(900)))
    assert_same(tree.count_box(boxes), inside.sum(axis=1))
    assert tree.count_box(boxes[5]) == inside[5].sum()
    assert_same(tree.query_box(boxes[5]).indices, np.flatnonzero(inside[5]))


@pytest.mark.parametrize("share", [0, 0.003, 0.5])
@pytest.mark.parametrize("shape", ["gaussian", "many duplicates"])
def test_a_filter_still_gives_k_where_k_exist(rng, share, shape):
    X, mask = SHAPES[shape](rng, 3000)[:, :2], rng.random(3000) < share
    tree, ids = KDTree(X), np.flatnonzero(mask)
    boxes = brute_force.as_boxes(X, 2)
    for k in (1, 5, 30):
        expected = brute_force.nearest(brute_force.box_distances(boxes[:20], boxes[ids]), ids, k)
        for allowed in (mask, mask.tolist(), ids, set(ids.tolist())):
            assert_same(tree.query(X[:20], k, allowed=allowed), expected)
        assert_same(tree.query(X[0], k, allowed=mask), (expected[0][0], expected[1][0]))


@pytest.mark.parametrize("hold", [tuple, list, np.array, np.float32, np.uint8, pd.Series])
def test_one_query_drops_the_leading_axis(hold):
    tree, query = KDTree([[0, 0], [3, 4]]), hold([3, 0])
    assert_same(tree.query(query, 3), ([3, 4, np.inf], [0, 1, NO_MATCH]))
    assert_same(tree.query(query, max_distance=2), ([np.inf], [NO_MATCH]))
    assert_same(tree.query_radius(query, 3), ([0, 1], [0], [3]))
    assert list(tree.iter_nearest(query)) == [(3, 0), (4, 1)]


def test_a_single_query_may_have_any_layout():
    tree, values = KDTree([[0, 0], [3, 4]]), np.array([0.0, 9, 3])
    unaligned = np.frombuffer(b"\0" + values[::-2].tobytes(), offset=1)
    for query in (values[::-2], values[::-2].astype(">f8"), unaligned):
        assert tree.query(query, 2).distances.tolist() == [3, 4]


@pytest.mark.parametrize("X", [[], np.empty((0, 2))], ids=["list", "array"])
def test_an_empty_tree_matches_nothing(X):
    tree = KDTree(X)
    assert_same(tree.query([[1, 2]], 2), ([[np.inf] * 2], [[NO_MATCH] * 2]))
    assert_same(tree.query_radius([[1, 2]], np.inf), ([0, 0], [], []))
    assert_same(tree.query_box([0, 0, 1, 1]), ([0, 0], [], []))
    assert_same(tree.query_pairs(1), ([], [], []))


def test_no_queries_give_no_rows():
    tree = KDTree([[1, 2]])
    assert tree.query([], 3).indices.shape == (0, 3)
    assert_same(tree.query_radius([], 1), ([0], [], []))
    assert_same(tree.query_box([]), ([0], [], []))


def test_the_tree_owns_its_points_in_less_than_twice_their_size(rng):
    X = rng.random((50_000, 3))
    tree, first = KDTree(X), X[0].copy()
    X[:] = 0
    assert_same(tree.query(first), ([0], [0]))
    assert X.nbytes < tree.nbytes < 2 * X.nbytes


TREE = KDTree(pd.DataFrame({"x": [0, 1e308], "y": [0, 0]}))
REFUSALS = {
    "ScanIndex takes any": (ValueError, lambda: KDTree([[1, 2]], "cosine")),
    "row 1, column 0": (ValueError, lambda: KDTree([[1, 2], [np.nan, 0]])),
    "must be 2-D": (ValueError, lambda: KDTree([1, 2])),
    "4 features": (ValueError, lambda: TREE.query([1, 2, 3, 4])),
    "infinite": (ValueError, lambda: TREE.query((np.inf, 0))),
    "k must be at least": (ValueError, lambda: TREE.query([0, 0], 0)),
    "k must be an integer": (TypeError, lambda: TREE.query([0, 0], True)),
    "r must be 0 or more": (ValueError, lambda: TREE.query_radius([0, 0], -1)),
    "too large for float64": (ValueError, lambda: TREE.query([-1e308, 0], 2)),
    "different orders": (ValueError, lambda: TREE.query(pd.DataFrame({"y": [0], "x": [1]}))),
    "4 for a box": (ValueError, lambda: TREE.query_box([0, 0])),
    "minimum above its maximum": (ValueError, lambda: TREE.query_box([0, 2, 1, 1])),
    "NaN": (ValueError, lambda: TREE.query_box([0, 0, np.nan, 1])),
    "predicate": (ValueError, lambda: TREE.query_box([0, 0, 1, 1], "touches")),
    "each of the 2 points": (ValueError, lambda: TREE.query([0, 0], allowed=[True])),
    "as booleans": (TypeError, lambda: TREE.query([0, 0], allowed=[0, 1, 1])),
    "GiB": (MemoryError, lambda: TREE.query([0, 0], 10**15)),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(cause):
    kind, call = REFUSALS[cause]
    with pytest.raises(kind, match=cause):
        call()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "mahalanobis"])
@pytest.mark.parametrize(("features", "kind"), [(2, KDTree), (30, ScanIndex)])
def test_the_classifier_chooses_its_index_without_changing_answers(rng, metric, features, kind):
    X, y = rng.integers(9, size=(3000, features)), rng.integers(3, size=3000)
    model = KNeighborsClassifier(5, metric).fit(X, y)
    expected = ScanIndex(X, metric).query(X[:200], 5)
    assert type(model._index) is kind
    assert_same(model.kneighbors(X[:200]), expected)
    assert_same(model.predict(X[:200]), [np.bincount(row).argmax() for row in y[expected.indices]])
