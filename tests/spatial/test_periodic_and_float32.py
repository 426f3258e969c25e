"""Periodic space against every image of every point, and float32 against float64."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit.spatial import KDTree, RTree, ScanIndex
from tests.oracles import search
from tests.support.checks import assert_same


@pytest.mark.parametrize(
    ("metric", "order"), [("euclidean", 2), ("manhattan", 1), ("chebyshev", np.inf)]
)
@given(seed=st.integers(0, 2**32), sizes=st.sampled_from([8, (8, 5), (8, 0)]))
def test_the_nearest_image_counts(metric, order, seed, sizes):
    rng = np.random.default_rng(seed)
    X, queries = rng.integers(-20, 20, (60, 2)) / 2, rng.integers(-40, 40, (9, 2)) / 2

    def distances(A):
        images = X + np.arange(-7, 8)[:, None, None] * np.broadcast_to(sizes, 2)
        return np.linalg.norm(abs(A[:, None, None] - images).min(axis=1), order, axis=2)

    tree = KDTree(X, metric, boxsize=sizes)
    assert_same(tree.query(queries, 5), search.nearest(distances(queries), 5))
    assert_same(tree.query_radius(queries, 6), search.within(distances(queries), 6))
    assert_same(tree.query_pairs(1.5), search.pairs(distances(X), 1.5))
    if order == np.inf:
        counts = tree.count_box(np.hstack([queries - 3, queries + 3]))
        assert counts.tolist() == (distances(queries) <= 3).sum(axis=1).tolist()


def test_a_box_that_makes_no_sense_is_refused():
    for options in (
        {"boxsize": -1},
        {"boxsize": [1, 2, 3]},
        {"boxsize": 1, "metric": "mahalanobis"},
    ):
        with pytest.raises(ValueError, match="boxsize"):
            KDTree(np.random.default_rng(0).random((9, 2)), **options)


@pytest.mark.parametrize("kind", [KDTree, RTree])
def test_float32_takes_20_bytes_and_gives_the_same_answers(kind):
    rng = np.random.default_rng(0)
    X, queries = (1e5 + rng.random((20_000, 3))).astype(np.float32), 1e5 + rng.random((99, 3))
    narrow, wide = kind(X), kind(X.astype(np.float64))
    assert narrow.nbytes <= 20 * len(X)
    assert_same(narrow.query(queries, 20), wide.query(queries, 20))
    assert_same(narrow.query_radius(queries, 0.05), wide.query_radius(queries, 0.05))


def test_a_float32_tree_does_not_round_what_is_inserted():
    tree = RTree(np.zeros((40, 2), np.float32))
    assert tree.query([0.1, 0.1], allowed=[tree.insert([0.1, 0.1])]).distances.tolist() == [0]


@pytest.mark.parametrize("params", [{}, {"VI": np.eye(3)}])
def test_an_outlier_changes_no_mahalanobis_answer(params):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    X[:2, 0] = 999999999, 999999998
    expected = ScanIndex(X, "mahalanobis", **params).query(X[:200], 3)
    assert_same(KDTree(X, "mahalanobis", **params).query(X[:200], 3), expected)


def test_lengths_labelled_in_another_order_are_refused():
    atoms, lengths = pd.DataFrame({"x": [0.25, 0.75], "y": [1, 9]}), pd.Series({"y": 10, "x": 1})
    with pytest.raises(ValueError, match="boxsize is labelled"):
        KDTree(atoms, boxsize=lengths)
    tree = KDTree(atoms, "manhattan", boxsize=lengths[["x", "y"]])
    assert tree.query_pairs(9).distances.tolist() == [2.5]


@pytest.mark.parametrize("batch", [1, 40, 900])
@pytest.mark.parametrize("starts_empty", [False, True])
def test_float32_stays_float32_through_changes(batch, starts_empty):
    rng = np.random.default_rng(0)
    X, new = rng.random((2000, 3), np.float32), rng.random((3, batch, 3), np.float32)
    narrow, wide = RTree(X[:0] if starts_empty else X, dim=3), RTree(X.astype(np.float64))
    if starts_empty:
        narrow.insert(X[:9])
        narrow.insert(X[9:])
    for tree in (narrow, wide):
        tree.insert(new[0].tolist())
        tree.update(np.arange(batch), new[1])
        tree.delete(np.arange(batch) + 1000)
        tree.insert([0, 0, 0, 0.5, 0.5, 0.25])
    assert narrow._tree.arrays()["leaves"]["coordinates"].dtype == np.float32
    assert_same(narrow.query(X, 3), wide.query(X, 3))
    for tree in (narrow, wide):
        tree.update(np.arange(batch), new[2].astype(np.float64) / 3)
        tree._tree.verify()
    assert_same(narrow.query(X, 3), wide.query(X, 3))
