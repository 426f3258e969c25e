"""Metrics that learn from data, or read it in a form of their own, across Dask parts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from patternkit import distance
from patternkit.distributed import ShardedIndex, cdist
from patternkit.spatial import ScanIndex
from tests.distributed.inputs import array, parts
from tests.support.checks import assert_same


def assert_parts_agree_with_the_whole(pieces, X, metric, **params):
    expected = distance.cdist(X, X, metric, **params)
    assert_allclose(cdist(pieces, X, metric, **params).compute(), expected, 1e-9)
    found = ShardedIndex(ScanIndex, pieces, metric, **params).query(X, 3)
    assert_same(found, ScanIndex(X, metric, **params).query(X, 3))


@pytest.mark.parametrize("metric", ["seuclidean", "correlation", "canberra"])
def test_vectors(rng, metric):
    X = rng.normal(size=(30, 4))
    assert_parts_agree_with_the_whole(array(X, 7, 7, 20), X, metric)


def test_packed_bits(rng):
    X = rng.integers(0, 256, (30, 4), np.uint8)
    assert_parts_agree_with_the_whole(array(X, 7), X, "jaccard", packed=True)


def test_a_table_whose_parts_have_other_categories_and_ranges():
    X = pd.DataFrame({"size": [1, 2, None, 40, 7, 9], "town": ["a", "b", "a", "c", None, "b"]})
    assert_parts_agree_with_the_whole(parts(X, 3), X, "gower")


def test_the_data_tells_hamming_distance_on_strings_from_that_on_vectors():
    words = ["abc", "abd", "xbd", "ab"]
    assert_parts_agree_with_the_whole(parts(words, 2), words, "hamming")
