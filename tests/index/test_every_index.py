"""Every query of every index, against sorting a full matrix of distances."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit import NO_MATCH
from patternkit.distance import cdist
from patternkit.series import SeriesIndex
from patternkit.spatial import KDTree, RTree, ScanIndex, build_index
from patternkit.strings import StringIndex
from tests.support.checks import assert_same


def grid(rng, count, dim=2):
    return rng.integers(0, 9, (count, dim)).astype(float)


def words(rng, count):
    return ["".join(rng.choice(list("abc"), rng.integers(1, 7))) for _ in range(count)]


def walks(rng, count):
    return [rng.integers(0, 4, rng.integers(3, 9)).astype(float) for _ in range(count)]


KINDS = {
    "scan": (grid, "euclidean", ScanIndex),
    "wide scan": (lambda rng, count: grid(rng, count, 40) / 8, "euclidean", ScanIndex),
    "scanned words": (words, "levenshtein", lambda X: ScanIndex(X, "levenshtein")),
    "kd": (grid, "euclidean", KDTree),
    "kd float32": (grid, "manhattan", lambda X: KDTree(X.astype(np.float32), "manhattan")),
    "rtree": (grid, "euclidean", RTree),
    "strings": (words, "levenshtein", StringIndex),
    "series": (walks, "dtw", SeriesIndex),
}
each_kind = pytest.mark.parametrize("kind", KINDS)
each_mutable = pytest.mark.parametrize("kind", ["rtree", "strings", "series"])
seeds = st.integers(0, 2**32)


def rows_within(distances, ids, radii):
    """For each row, its (distance, id) in order. A distance of NaN matches nothing."""
    return [
        sorted((d, id) for d, id in zip(row, ids, strict=True) if d <= radius)
        for row, radius in zip(distances.tolist(), radii, strict=True)
    ]


def assert_nearest(found, rows, k):
    padded = [(row + [(np.inf, NO_MATCH)] * k)[:k] for row in rows]
    assert found.indices.tolist() == [[id for _, id in row] for row in padded]
    np.testing.assert_allclose(found.distances, [[d for d, _ in row] for row in padded])


def assert_answers(index, X, ids, metric, queries, rng, share):
    is_allowed = rng.random(len(ids)) < share
    mask = np.isin(np.arange(ids.max() + 1), ids[is_allowed])
    allowed = None if share == 1 else mask if rng.random() < 0.5 else set(ids[is_allowed])
    distances, own = (
        np.where(is_allowed, cdist(A, X, metric).round(9), np.nan) for A in (queries, X)
    )
    radii, k = rng.integers(0, 4, len(queries)) + 0.01, int(rng.integers(1, 6))
    rows = rows_within(distances, ids, radii)
    assert_nearest(index.query(queries, k, max_distance=radii, allowed=allowed), rows, k)
    everything = rows_within(distances, ids, radii + np.inf)
    assert_nearest(index.query(queries, k, allowed=allowed), everything, k)
    found = index.query_radius(queries, radii, allowed=allowed)
    assert found.indices.tolist() == [id for row in rows for _, id in row]
    assert found.to_sparse().shape[1] > ids.max()
    assert index.count_radius(queries, radii, allowed=allowed).tolist() == list(map(len, rows))

    np.fill_diagonal(own, np.nan)
    assert index.ids.tolist() == ids.tolist()
    others = rows_within(own, ids, [np.inf] * len(ids))
    assert_nearest(index.query_self(k, allowed=allowed), others, k)
    first, second = np.nonzero(np.triu(own <= 2.01) & is_allowed[:, None])
    pairs = sorted(zip(own[first, second], ids[first], ids[second], strict=True))
    found = index.query_pairs(2.01, allowed=allowed)
    assert list(zip(found.first, found.second, strict=True)) == [pair[1:] for pair in pairs]


@each_kind
@pytest.mark.parametrize("share", [0.02, 0.6, 1])
@given(seed=seeds, queries=st.sampled_from([1, 40]))
def test_radii_and_allowed_ids_on_every_query(kind, share, seed, queries):
    (make, metric, build), rng = KINDS[kind], np.random.default_rng(seed)
    X = make(rng, 100)
    assert_answers(build(X), X, np.arange(100), metric, make(rng, queries), rng, share)


@each_mutable
@given(seed=seeds)
def test_any_history_of_changes_answers_like_its_content(kind, seed):
    (make, metric, build), rng = KINDS[kind], np.random.default_rng(seed)
    X = make(rng, 60)
    index, held = build(X), dict(enumerate(X))
    for step in range(8):
        new = make(rng, rng.choice([1, 3, 20]))
        given_ids = 10_000 - 1000 * step - np.arange(len(new)) if rng.random() < 0.3 else None
        held.update(zip(index.insert(new, given_ids).tolist(), new, strict=True))
        moved, *gone = rng.choice(list(held), rng.choice([1, 2, len(held) // 2]), False).tolist()
        index.delete(set(gone))
        held = {id: item for id, item in held.items() if id not in gone}
        index.update(moved, new[0])
        held[moved] = new[0]
    ids = np.array(sorted(held))
    content = [held[id] for id in ids]
    for each in (index, pickle.loads(pickle.dumps(index))):
        assert_answers(each, content, ids, metric, make(rng, 5), rng, rng.choice([0.1, 0.7, 1]))


@pytest.mark.parametrize(
    ("make", "metric", "build"),
    [
        (lambda rng: rng.normal(size=(5000, 32)), "euclidean", ScanIndex),
        (lambda rng: rng.normal(size=(5000, 2)), "euclidean", KDTree),
        (lambda rng: [f"{n:06}" for n in rng.integers(0, 10**5, 5000)], "levenshtein", StringIndex),
    ],
)
@pytest.mark.parametrize("queries", [3, 200])
def test_allowed_items_may_all_lie_far_from_the_queries(make, metric, build, queries):
    X = make(np.random.default_rng(0))
    from_first = cdist(X[:1], X, metric)[0]
    near = [X[row] for row in from_first.argsort()[:queries]]
    far = np.sort(from_first.argsort()[1500:])
    expected = ScanIndex([X[row] for row in far], metric).query(near, 4)
    assert_same(build(X).query(near, 4, allowed=far), (expected.distances, far[expected.indices]))


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
def test_one_query_among_a_few_ids(metric):
    X = grid(np.random.default_rng(0), 2000)
    tree, scan = KDTree(X, metric), ScanIndex(X, metric)
    for ids in ([1999, 5, 5, 77, 4000, -1], np.arange(30)[::-1], np.arange(10) * 9):
        for options in ({"k": 4}, {"k": 20, "max_distance": 2}):
            assert_same(
                tree.query(X[0], allowed=ids, **options), scan.query(X[0], allowed=ids, **options)
            )


@each_kind
def test_radii_that_do_not_fit_the_queries_are_refused(kind):
    make, _, build = KINDS[kind]
    X = make(np.random.default_rng(0), 3)
    with pytest.raises(ValueError, match="one for each of the 3 queries"):
        build(X).query_radius(X, [1, 2])
    with pytest.raises(ValueError, match=r"r\[1\] must be 0 or more"):
        build(X).count_radius(X, [1, np.nan, 2])


@each_kind
def test_a_pickle_or_copy_keeps_what_the_user_set(kind):
    make, _, build = KINDS[kind]
    index = build(make(np.random.default_rng(0), 3))
    index.names, index._note = ["a", "b", "c"], 7
    for twin in (pickle.loads(pickle.dumps(index)), copy.copy(index)):
        assert vars(twin) == {"names": ["a", "b", "c"], "_note": 7}


@pytest.mark.parametrize(
    ("X", "metric", "kind"),
    [
        (np.ones((100, 2)), "euclidean", KDTree),
        (np.ones((100, 2)), "cosine", ScanIndex),
        (np.ones((100, 20)), "euclidean", ScanIndex),
        (np.ones((100, 20)), "dtw", SeriesIndex),
        (["a", "b"], "levenshtein", StringIndex),
        ([{1}, {2}], lambda a, b: len(a ^ b), ScanIndex),
    ],
)
def test_build_index_chooses_by_the_data_and_the_metric(X, metric, kind):
    index = build_index(X, metric)
    assert type(index) is kind
    assert_same(index.query(X, 2), ScanIndex(X, metric).query(X, 2))
