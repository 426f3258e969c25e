"""A sharded index gives the answers of one index, bit for bit."""

import pickle
from itertools import islice

import dask.array
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from patternkit import NO_MATCH
from patternkit.distributed import ShardedIndex
from patternkit.spatial import GeoIndex, KDTree, RTree, ScanIndex
from patternkit.strings import StringIndex
from tests.distributed.inputs import array, parts
from tests.oracles import search
from tests.support.checks import assert_same, oracle_matrix
from tests.support.inputs import mutated, words
from tests.support.words import families


def assert_agree(sharded, whole, queries, r):
    some, radii = whole.ids[::3], np.linspace(0, 2 * r, len(queries))
    calls = [
        lambda index: index.query(queries, 7),
        lambda index: index.query(queries, len(whole) + 2, max_distance=r),
        lambda index: index.query(queries[1], 3),
        lambda index: index.query_radius(queries, r),
        lambda index: index.query_pairs(r),
        lambda index: index.query_self(2, allowed=some),
        lambda index: index.query_pairs(r, allowed=some),
        lambda index: index.count_radius(queries, radii, allowed=some),
    ]
    assert len(sharded) == len(whole)
    assert len(whole.query_pairs(r).first) > 5
    for call in calls:
        found, expected = call(sharded), call(whole)
        assert_same(found, expected)
        assert type(found) is type(expected)
        assert [each.dtype for each in found] == [each.dtype for each in expected]


def gap(a, b):
    return abs(a - b).sum()


@pytest.fixture
def grid(rng):
    """Points with many ties and copies."""
    return rng.integers(0, 6, (200, 2)).astype(float)


def test_ties_follow_the_oracle_through_a_tree_of_merges(grid):
    index, square = (
        ShardedIndex(KDTree, grid, "manhattan", shards=10),
        oracle_matrix(gap, grid, grid),
    )
    assert index.n_shards == 10
    assert_same(index.query(grid, 25), search.nearest(square, 25))
    assert_same(index.query_radius(grid, 1), search.within(square, 1))
    assert_same(index.query_pairs(1), search.pairs(square, 1))


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        (KDTree, {"metric": "minkowski", "p": 3, "w": [0.3, 2]}),
        (RTree, {}),
        (ScanIndex, {"metric": "kmedian", "k": 2}),
        (ScanIndex, {"metric": gap}),
    ],
)
def test_vectors_in_uneven_and_empty_chunks(grid, kind, params):
    sharded = ShardedIndex(kind, array(grid, 0, 2, 2, 90), **params)
    assert sharded.n_shards == 3
    assert_agree(sharded, kind(grid, **params), grid[:20] + 0.5, 1)


@pytest.mark.parametrize("kind", [ScanIndex, KDTree])
def test_mahalanobis_is_estimated_once_from_all_the_data(rng, kind):
    # No shard alone has the covariance of the whole, and the first has none at all.
    X = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 3)) + np.arange(300)[:, None] // 100 * 5
    whole = kind(X, "mahalanobis")
    assert_agree(ShardedIndex(kind, array(X, 2, 100), "mahalanobis"), whole, X[:9], 0.5)
    assert_same(ShardedIndex(kind, X, "mahalanobis").query(X, 3), whole.query(X, 3))


def test_mahalanobis_keeps_its_bits_when_parts_straddle_blocks(rng):
    X = rng.normal(size=(30_000, 40)).astype(np.float32)
    sharded = ShardedIndex(ScanIndex, array(X, 7, 20_000), "mahalanobis")
    assert_same(sharded.query(X[:5], 4), ScanIndex(X, "mahalanobis").query(X[:5], 4))


@pytest.mark.parametrize("costs", [{}, {"weights": (0.3, 0.3, 0.7), "normalize": True}])
def test_strings_with_a_shard_of_missing_ones(rng, costs):
    items = [np.nan, None, *families(rng, 60, (2, 7)), np.nan, "", *families(rng, 60, (2, 7))]
    sharded = ShardedIndex(StringIndex, parts(items, 2, 62), **costs)
    assert_agree(sharded, StringIndex(items, **costs), [None, *items[5:20]], 0.4 if costs else 1)
    assert_same(sharded.query(None, 2), StringIndex(items).query(None, 2))


@pytest.mark.parametrize("costs", [{}, {"weights": (2, 3, 2)}, {"normalize": True}], ids=str)
def test_best_matches_that_are_settled_in_different_rounds(rng, costs):
    stored = words(rng, 300, 26, 34, "abcdef")
    queries = [None, *(mutated(rng, text, row % 12) for row, text in enumerate(stored))]
    sharded, whole = (
        ShardedIndex(StringIndex, stored, shards=3, **costs),
        StringIndex(stored, **costs),
    )
    radii = np.linspace(0, 0.6 if "normalize" in costs else 20, len(queries))
    assert_same(sharded.query(queries), whole.query(queries))
    assert_same(sharded.query(stored), whole.query(stored))
    assert_same(sharded.query(parts(queries, 2, 100), 2), whole.query(queries, 2))
    options = {"max_distance": radii, "allowed": whole.ids[::2]}
    assert_same(sharded.query(queries, **options), whole.query(queries, **options))


def test_tokens_that_shards_number_differently(rng):
    sentences = [[f"w{t}" for t in rng.integers(0, 5, rng.integers(1, 5))] for _ in range(60)]
    sharded = ShardedIndex(StringIndex, dask.bag.from_sequence(sentences, npartitions=3))
    assert_same(sharded.query(sentences, 4), StringIndex(sentences).query(sentences, 4))
    assert_same(sharded.query_pairs(1), StringIndex(sentences).query_pairs(1))


def test_series_of_unequal_lengths(rng):
    series = [rng.integers(0, 3, rng.integers(3, 9)) * 0.1 for _ in range(50)]
    sharded = ShardedIndex(ScanIndex, series, "dtw", band=2, shards=3)
    assert_agree(sharded, ScanIndex(series, "dtw", band=2), series[:6], 0.15)


def test_chosen_ids_decide_ties(rng, grid):
    ids = NO_MATCH - 1 - rng.permutation(len(grid))
    sharded = ShardedIndex(RTree, array(grid, 50, 60), ids=array(ids, 120))
    whole = RTree(grid, ids=ids)
    assert_agree(sharded, whole, grid[:20], 1)
    assert_same(sharded.query(grid, 5, allowed=ids[::7]), whole.query(grid, 5, allowed=ids[::7]))


def test_places_by_latitude_and_longitude(rng):
    frame = pd.DataFrame({"lat": rng.uniform(80, 90, 150), "lon": rng.uniform(-180, 180, 150)})
    lazy = dask.dataframe.from_pandas(frame, npartitions=3)
    sharded = ShardedIndex(GeoIndex, lat=lazy.lat, lon=frame.lon)
    whole, edges = GeoIndex(**frame), {"south": 82, "west": 100, "north": 90}
    for call in [
        lambda index, _: index.query(lat=85, lon=179, k=60),
        lambda index, table: index.query(lat=table.lat, lon=table.lon, k=3, max_distance=1e5),
        lambda index, table: index.query_radius(lat=table.lat, lon=table.lon, r=2e5),
        lambda index, _: index.count_radius(lat=85, lon=0, r=5e5),
        lambda index, table: index.query_box(**edges, east=table.lon),
        lambda index, _: index.count_box(**edges, east=[-100, 170]),
        lambda index, _: index.query_pairs(2e5),
    ]:
        assert_same(call(sharded, lazy), call(whole, frame))
    assert list(sharded.iter_nearest(lat=0, lon=0)) == list(whole.iter_nearest(lat=0, lon=0))


def test_boxes_and_joins(rng, grid):
    boxes = np.hstack([grid, grid + rng.integers(0, 3, grid.shape)])
    sharded, whole = ShardedIndex(RTree.from_boxes, boxes, shards=3), RTree.from_boxes(boxes)
    for predicate in ("intersects", "within", "contains"):
        assert_same(sharded.query_box(boxes[:9], predicate), whole.query_box(boxes[:9], predicate))
    assert_same(sharded.count_box(boxes[:9]), whole.count_box(boxes[:9]))
    assert sharded.count_box(boxes[0]) == whole.count_box(boxes[0])
    assert_same(sharded.query_pairs(0), whole.query_pairs(0))
    points = grid[:30] + 0.25
    assert_same(sharded.join(ShardedIndex(RTree, points), 0.5), whole.join(RTree(points), 0.5))
    with pytest.raises(ValueError, match="other has 4 dimensions"):
        sharded.join(ShardedIndex(RTree, boxes))


def test_filters_and_iteration(rng, grid):
    sharded, whole = ShardedIndex(KDTree, grid, shards=3), KDTree(grid)
    for allowed in (rng.random(200) < 0.1, [66, 67, 67, 199, 500], {3}, []):
        assert_same(sharded.query(grid, 4, allowed=allowed), whole.query(grid, 4, allowed=allowed))
    with pytest.raises(ValueError, match="each of the 200 points"):
        sharded.query(grid, allowed=[True, False])
    assert list(islice(sharded.iter_nearest([1, 1]), 70)) == list(whole.iter_nearest([1, 1]))[:70]


def test_queries_as_a_dask_collection_an_iterator_or_nothing(grid):
    sharded, whole = ShardedIndex(KDTree, grid), KDTree(grid)
    queries = dask.array.from_array(grid, (70, 1))
    assert_same(sharded.query(queries, 3), whole.query(grid, 3))
    assert_same(sharded.query_radius(queries, 1), whole.query_radius(grid, 1))
    unknown_length, kept = queries[queries[:, 0] > 2], grid[grid[:, 0] > 2]
    assert_same(sharded.count_radius(unknown_length, 1), whole.count_radius(kept, 1))
    assert_same(sharded.query([], 3), whole.query([], 3))
    assert_same(sharded.query_radius(queries[:0], 1), whole.query_radius([], 1))
    index = ShardedIndex(StringIndex, iter(["ab", "cd"]))
    assert index.query(iter(["cd", "ab"])).indices.tolist() == [[1], [0]]
    with pytest.raises(ValueError, match="one query in each row"):
        sharded.query(dask.array.ones(4, chunks=2))


@pytest.mark.parametrize("rows", [0, 1])
def test_fewer_rows_than_shards(grid, rows):
    sharded, whole = ShardedIndex(KDTree, array(grid[:rows], 0), shards=4), KDTree(grid[:rows])
    assert (len(sharded), sharded.n_shards, sharded.dim) == (rows, 1, 2)
    assert_same(sharded.query(grid[:3], 2), whole.query(grid[:3], 2))
    assert_same(sharded.query_pairs(9), whole.query_pairs(9))


def test_tables_of_every_kind_give_positions(grid):
    frame = pd.DataFrame(grid, columns=["x", "y"], index=np.arange(200) * 3)
    lazy, expected = dask.dataframe.from_pandas(frame, npartitions=5), KDTree(grid).query(grid, 4)
    for table in (frame, lazy, pl.from_pandas(frame), parts(pl.from_pandas(frame), 9, 30)):
        index = ShardedIndex(KDTree, table, shards=2)
        assert_same(index.query(grid, 4), expected)
        with pytest.raises(ValueError, match="different orders"):
            index.query(frame[["y", "x"]])


def test_it_owns_its_data(grid):
    sharded, expected = ShardedIndex(ScanIndex, grid), ScanIndex(grid).query_pairs(1)
    grid[:] = 0
    assert_same(sharded.query_pairs(1), expected)


@pytest.mark.parametrize(
    ("kind", "X", "params"),
    [
        (KDTree, [[0, 0]] * 5 + [[0, np.nan]], {}),
        (KDTree, np.array([[0]] * 5 + [[2**53 + 1]]), {}),
        (ScanIndex, [[1, 1], [2, 1]] * 3, {"metric": "mahalanobis"}),
        (ScanIndex, [[1.0]] * 5 + [[]], {"metric": "dtw"}),
        (ScanIndex, [[1]] * 6, {"metric": "nearness"}),
        (StringIndex, ["a"] * 5 + [7], {}),
        (StringIndex, ["a", "b", "c", None, b"d", b"e"], {}),
        (StringIndex, ["a"] * 6, {"ids": [0, 1, 2, 3, 4, 1]}),
        (RTree, [[0, 0]] * 3 + [[0, 0, 0]] * 3, {}),
        (RTree.from_boxes, [[0, 1]] * 5 + [[1, 0]], {}),
    ],
)
def test_bad_data_gets_the_error_of_one_index_with_its_true_row(kind, X, params):
    with pytest.raises((TypeError, ValueError)) as expected:
        kind(X, **params)
    with pytest.raises(expected.type) as found:
        ShardedIndex(kind, parts(X, 3), **params)
    assert str(found.value) == str(expected.value)


def test_misuse_is_named(grid):
    index = ShardedIndex(StringIndex, ["a", "b"], weights=(1, 2, 1))
    frame = pd.DataFrame(grid, columns=["x", "y"])
    swapped = [*parts(frame), *parts(frame[["y", "x"]])]
    shrunk = array(grid).map_blocks(lambda rows: rows[:1])
    for error, message, call in [
        (TypeError, "class of index", lambda: ShardedIndex(KDTree(grid), grid)),
        (TypeError, "must be a collection", lambda: ShardedIndex(StringIndex, "word")),
        (ValueError, "shards must be at least 1", lambda: ShardedIndex(KDTree, grid, shards=0)),
        (ValueError, "ids has 1", lambda: ShardedIndex(RTree, grid, ids=[1])),
        (ValueError, "row 200 of X .* different orders", lambda: ShardedIndex(KDTree, swapped)),
        (ValueError, "differ in their columns", lambda: ShardedIndex(KDTree, swapped, shards=1)),
        (ValueError, "1 rows where 200 were", lambda: ShardedIndex(KDTree, shrunk)),
        (TypeError, "takes no ids", lambda: ShardedIndex(KDTree, grid, "mahal", ids=range(200))),
        (ValueError, "k must be at least 1", lambda: index.query("a", 0)),
        (MemoryError, "GiB", lambda: index.query("a", 10**15)),
        (ValueError, "symmetric", lambda: index.query_pairs(1)),
        (AttributeError, "StringIndex has no query_box", lambda: index.query_box([0, 1])),
        (TypeError, "cannot be pickled", lambda: pickle.dumps(index)),
    ]:
        with pytest.raises(error, match=message):
            call()


def uphill(a, b):
    return abs(a - b).sum() + (a[0] < b[0]) / 8


def test_pairs_across_shards_keep_every_bit_whichever_way_round(rng):
    X, ids, words = rng.normal(size=(90, 3)), rng.permutation(90), families(rng, 90, (2, 7))
    for kind, data, params, r in [
        (GeoIndex, (), {"lat": 20 * X[:, 0], "lon": 300 * X[:, 1], "ids": ids}, 3e6),
        (RTree, (X,), {"ids": ids}, 1),
        (StringIndex, (words,), {"ids": ids, "weights": (0.3, 0.3, 0.7), "transpose": 0.1}, 1),
        (ScanIndex, (X.astype(np.float32), "cosine"), {"w": [0.1, 0.7, 3]}, 0.1),
        (ScanIndex, (X, uphill), {}, 1),
    ]:
        sharded = ShardedIndex(kind, *data, shards=3, **params)
        assert_same(sharded.query_pairs(r), kind(*data, **params).query_pairs(r))


def test_an_arrow_table_is_sharded_by_rows(rng):
    table = pa.table(list(rng.random((2, 50))), names=["x", "y"])
    assert_same(ShardedIndex(KDTree, table).query(table, 2), KDTree(table).query(table, 2))
