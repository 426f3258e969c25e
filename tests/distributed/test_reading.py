"""A cluster refuses the ambiguous input that the local calls do."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from patternkit import distance, distributed
from patternkit.classifiers import GaussianBayes
from patternkit.distributed import ShardedIndex
from patternkit.spatial import KDTree, ScanIndex
from patternkit.strings import StringIndex

NAMES, KEYS = pd.Series(["ab", "cd", "ab", "ef"]), pd.Series([1, 2, 3, 4])


def test_keys_counts_and_ids_in_another_order_are_refused(client):
    for call in (
        lambda keys: distributed.join(NAMES, NAMES, left_keys=keys, right_keys=KEYS),
        lambda keys: distributed.join(NAMES, NAMES, left_keys=KEYS, right_keys=keys),
        lambda keys: distributed.deduplicate(NAMES, keys=keys, max_distance=1),
        lambda keys: distributed.deduplicate(NAMES, counts=keys, max_distance=1),
        lambda keys: distributed.ShardedIndex(StringIndex, NAMES, ids=keys),
    ):
        with pytest.raises(ValueError, match="same row labels in different orders"):
            call(KEYS[::-1])


def in_parts(data, count):
    return dd.from_pandas(data, count, sort=False)


@pytest.mark.parametrize("labels", [np.arange(12), np.array(list("abcdefghijkl"))])
def test_row_labels_are_compared_across_parts(labels):
    X = pd.DataFrame({"x": np.arange(12.0) % 2 + np.arange(12) / 100}, labels)
    y, names = (X["x"] >= 1).astype(int), X["x"].astype(str)
    # Only the last of the parts differs.
    moved, ids = y.iloc[[*range(10), 11, 10]], pd.Series(range(12), labels)[::-1]
    for call in (
        lambda: distributed.fit(GaussianBayes(), in_parts(X, 3), in_parts(moved, 2)),
        lambda: distributed.fit(GaussianBayes(), dd.from_pandas(X[::-1], 3), y[::-1]),
        lambda: distributed.fit(GaussianBayes(), X.values, y, sample_weight=in_parts(moved, 2)),
        lambda: GaussianBayes().fit(in_parts(X, 3), moved),
        lambda: GaussianBayes().fit(X, in_parts(moved, 2)),
        lambda: distributed.deduplicate(names, keys=in_parts(moved, 2), max_distance=1),
        lambda: distributed.join(in_parts(names, 2), names, left_keys=moved, right_keys=y),
        lambda: ShardedIndex(StringIndex, in_parts(names, 2), ids=ids),
        lambda: ShardedIndex(ScanIndex, X, shards=2).query_radius(in_parts(X, 2), moved),
    ):
        with pytest.raises(ValueError, match="same row labels in different orders"):
            call()
    for same in (y, in_parts(y, 2), in_parts(y, 2).values, y.reset_index(drop=True)):
        assert distributed.fit(GaussianBayes(), in_parts(X, 3), same).score(X, y) == 1


def test_a_sharded_index_remembers_the_order_of_its_rows(tmp_path):
    frame = pd.DataFrame({"x": [0.0, 1, 2, 3], "is_open": [True, False, False, True]}, [3, 1, 0, 2])
    built = ShardedIndex(KDTree, dd.from_pandas(frame[["x"]], 2))
    built.save(tmp_path)
    for index in (built, ShardedIndex.load(tmp_path), KDTree(dd.from_pandas(frame[["x"]], 2))):
        with pytest.raises(ValueError, match="another order"):
            index.query([1], allowed=frame["is_open"])
        with pytest.raises(ValueError, match="another order"):
            index.query([1]).take(frame["x"])
        ordered = frame.sort_index()
        assert index.query([1], allowed=ordered["is_open"]).take(ordered["x"]) == [0]


@pytest.mark.parametrize("cdist", [distance.cdist, distributed.cdist])
def test_tokens_that_dask_has_printed_are_refused(client, cdist):
    tokens = dd.from_pandas(pd.Series([["ab"], ["cd", "e"]]), 2)
    with pytest.raises(TypeError, match="convert-string"):
        cdist(tokens, [["ab"]], "levenshtein")


FAR = np.array([[0.0]] * 4 + [[1e308]] + [[0.0]] * 2 + [[-1e308]])
OVERFLOWS = {
    "matrix": lambda: distributed.cdist(FAR[:5], FAR, chunks=3).compute(),
    "query": lambda: ShardedIndex(ScanIndex, FAR, shards=3).query(da.from_array(FAR[:5], 2), 8),
    "tree": lambda: ShardedIndex(KDTree, FAR, shards=3).query(da.from_array(FAR[:5], 2), 8),
    "pairs in a shard": lambda: ShardedIndex(ScanIndex, FAR, shards=2).query_pairs(np.inf),
    "pairs across shards": lambda: ShardedIndex(ScanIndex, FAR, shards=3).query_pairs(np.inf),
}


@pytest.mark.parametrize("call", OVERFLOWS.values(), ids=OVERFLOWS)
def test_an_overflow_names_both_rows_of_the_whole(call):
    with pytest.raises(ValueError, match="from row 4 to row 7") as caught:
        call()
    assert (caught.value.row, caught.value.target) == (4, 7)
