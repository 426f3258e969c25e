"""Queries that lie close together share a search, and each must get its own answer."""

import numpy as np
import pytest

from patternkit.spatial import GeoIndex, KDTree, RTree, ScanIndex
from tests.support.checks import assert_same

RNG = np.random.default_rng(0)


def some_scaled(count, dim, factor):
    return RNG.random((count, dim)) * np.where(RNG.random((count, 1)) < 0.01, factor, 1)


SPREADS = {
    "uniform": lambda count, dim: RNG.random((count, dim)),
    "float32": lambda count, dim: RNG.random((count, dim), np.float32),
    "ties": lambda count, dim: RNG.integers(0, 40, (count, dim)) / 40,
    "near ties": lambda count, dim: RNG.integers(0, 40, (count, dim)) / 40 + RNG.random(dim) / 1e9,
    "tiny": lambda count, dim: some_scaled(count, dim, 1e-170),
    "huge": lambda count, dim: some_scaled(count, dim, 1e160),
    "heavy tails": lambda count, dim: RNG.standard_cauchy((count, dim)) ** 3,
}


def assert_like_few_at_a_time(index, queries, k, radii=None, **options):
    radii = np.full(len(queries), np.inf) if radii is None else radii
    parts = [
        index.query(
            queries[start : start + 400], k, max_distance=radii[start : start + 400], **options
        )
        for start in range(0, len(queries), 400)
    ]
    found = index.query(queries, k, max_distance=radii, **options)
    assert_same(found, [np.vstack(column) for column in zip(*parts, strict=True)])


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize(
    ("spread", "dim", "k"),
    [
        *(
            (spread, *shape)
            for spread in ("uniform", "ties")
            for shape in [(1, 3), (3, 17), (4, 2)]
        ),
        *((spread, 2, 1) for spread in SPREADS),
    ],
)
def test_neighbours_and_pairs_are_those_of_a_scan(spread, dim, k):
    X, queries = SPREADS[spread](4200, dim), SPREADS[spread](1203, dim)
    tree, scan = KDTree(X), ScanIndex(X)
    expected = scan.query(queries[:150], k)
    assert_same([each[:150] for each in tree.query(queries, k)], expected)
    assert_like_few_at_a_time(tree, queries, k)
    r = np.quantile(expected.distances[:, -1], 0.9)
    assert_same(KDTree(X[:500]).query_pairs(r), ScanIndex(X[:500]).query_pairs(r))


@pytest.mark.parametrize(
    "build",
    [
        lambda X: KDTree(X, "manhattan", w=[1, 3]),
        lambda X: KDTree(X, "minkowski", p=3),
        lambda X: KDTree(X, "mahalanobis"),
        lambda X: KDTree(X, boxsize=[0.5, 0]),
        lambda X: KDTree(X, "chebyshev", boxsize=1),
        lambda X: RTree(X, ids=np.arange(len(X)) << 33),
        lambda X: RTree.from_boxes(np.hstack([X, X + 0.004])),
    ],
)
def test_every_geometry_and_limit(build):
    X = RNG.random((4200, 2))
    index, queries = build(X), RNG.uniform(-0.2, 1.2, (1203, 2))
    assert_like_few_at_a_time(index, queries, 4)
    assert_like_few_at_a_time(index, queries, 64, RNG.random(1203) / 20)
    assert_like_few_at_a_time(index, queries, 2, allowed=index.ids[RNG.random(4200) < 0.9])


@pytest.mark.parametrize("r", [0, 0.01, 0.06])
@pytest.mark.parametrize("boxsize", [None, 1])
def test_pairs_are_the_matches_of_each_point(r, boxsize):
    X = RNG.random((5000, 2)).round(3)
    tree = KDTree(X, boxsize=boxsize)
    indptr, second, distances = tree.query_radius(X, r)
    first = np.repeat(np.arange(len(X)), np.diff(indptr))
    order = np.lexsort((second, first, distances))
    order = order[(first < second)[order]]
    assert_same(tree.query_pairs(r), [first[order], second[order], distances[order]])


def test_places_on_the_sphere():
    lat, lon = RNG.uniform(-90, 90, 4200), RNG.uniform(-180, 180, 4200)
    places = GeoIndex(lat=lat, lon=lon)
    found = places.query(lat=-lat, lon=lon, k=3)
    assert_same([each[:400] for each in found], places.query(lat=-lat[:400], lon=lon[:400], k=3))


@pytest.mark.parametrize("count", [3, 70, 1024, 1025, 5000])
@pytest.mark.parametrize("k", [1, 9])
def test_one_query_among_far_and_repeated_ids(count, k):
    X = np.sort(RNG.integers(0, 300, (20_000, 2)), axis=0)
    ids, query = RNG.integers(len(X) - count, len(X), count), [0.0, 7.0]
    expected = ScanIndex(X).query(query, k, allowed=ids)
    assert_same(KDTree(X).query(query, k, allowed=ids), expected)
    assert_same(RTree(X).query(query, k, allowed=np.append(ids, 10**12)), expected)
