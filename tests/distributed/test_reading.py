"""A cluster refuses the ambiguous input that the local calls do."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from patternkit import distance, distributed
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
