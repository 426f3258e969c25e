"""A cluster refuses the ambiguous input that the local calls do."""

import dask.dataframe as dd
import pandas as pd
import pytest

from patternkit import distance, distributed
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
