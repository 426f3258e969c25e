"""Joins and distance matrices equal those of one process."""

import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from patternkit import distance, distributed, strings
from patternkit.distributed._blocks import deal
from patternkit.distributed._parts import Parts
from tests.distributed.inputs import array, parts
from tests.support.checks import MATRIX_TOLERANCE, assert_same
from tests.support.words import families


@pytest.fixture
def tables(rng):
    words = families(rng, 240, (2, 8), "abÄ")
    frame = pd.DataFrame({"name": words, "zip": rng.integers(0, 3, 240), "land": ["x", "y"] * 120})
    frame.loc[::17, "name"] = frame.loc[::13, "land"] = None
    return frame[:100], frame[100:]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_distance": 1, "weights": (1, 2, 0.5)},
        {"max_distance": 2, "keep": "all"},
        {"metric": "tfidf", "k": 3},
        {"metric": "jaro_winkler", "keep": "one_to_one"},
        {"min_similarity": 0.7, "keep": "all", "fold_case": True, "fold_accents": True},
    ],
)
def test_a_join_of_columns(tables, options):
    left, right = (table.name for table in tables)
    expected = strings.join(left, right, **options)
    assert len(expected.left) > 20
    lazy = dask.dataframe.from_pandas(left, npartitions=3)
    assert_same(distributed.join(lazy, parts(right, 0, 30), shards=3, **options), expected)
    found = distributed.join(left.tolist(), right, **options)
    assert_same((*found, found.similarities), (*expected, expected.similarities))


@pytest.mark.parametrize("options", [{}, {"metric": "tfidf", "keep": "one_to_one"}])
def test_blocking_keys_that_are_cut_elsewhere(tables, options):
    (left, right), keys = tables, ["zip", "land"]
    found = distributed.join(
        parts(left.name, 10),
        right.name,
        left_keys=dask.dataframe.from_pandas(left, npartitions=3)[keys],
        right_keys=right[keys],
        shards=2,
        **options,
    )
    expected = strings.join(
        left.name, right.name, left_keys=left[keys], right_keys=right[keys], **options
    )
    assert_same(found, expected)


def test_each_block_goes_to_one_task():
    blocks = np.arange(60) % 7 - 1
    whole = Parts([list(range(60))], [0, 60])
    buckets = [bucket for (bucket,) in deal([(whole, blocks)], 3)]
    assert sorted(row for bucket in buckets for row in bucket.strings) == list(range(60))
    assert sorted(block for bucket in buckets for block in set(bucket.blocks)) == [*range(-1, 6)]


@pytest.mark.parametrize(
    "options",
    [{"max_distance": 1}, {"metric": "tfidf", "min_similarity": 0.5, "method": "directional"}],
)
def test_clusters_equal_those_of_one_process(tables, options):
    table = tables[1]
    lazy = dask.dataframe.from_pandas(table, npartitions=3)
    for keys in (["zip", "land"], None):
        expected = strings.deduplicate(
            table.name, keys=keys and table[keys], counts=table.zip, **options
        )
        found = distributed.deduplicate(
            lazy["name"], keys=keys and lazy[keys], counts=lazy.zip, shards=3, **options
        )
        assert_same(found, expected)
        by_position = expected.to_frame().reset_index(drop=True)
        assert found.to_frame().to_csv() == by_position.to_csv()
    assert len(distributed.deduplicate([], **options).to_frame()) == 0
    with pytest.raises(TypeError, match=r"strings\[3\]"):
        distributed.deduplicate(["a", "b", "c", 4], keys=[0, 1, 0, 1], max_distance=1, shards=2)


def test_a_join_with_nothing():
    assert_same(distributed.join([], ["a"]), strings.join([], ["a"]))
    assert_same(distributed.join(["a", "b"], parts([], 0)), strings.join(["a", "b"], []))


def test_a_bad_join_names_the_cause():
    with pytest.raises(TypeError, match=r"right\[3\]"):
        distributed.join(["a"] * 9, ["a", "b", "c", 4], shards=2)
    with pytest.raises(TypeError, match=r"left\[3\]"):
        distributed.join(["a", "b", "c", 4], ["a"] * 9, shards=1)
    with pytest.raises(ValueError, match="needs max_distance"):
        distributed.join(["a"], ["a"], keep="all")
    with pytest.raises(ValueError, match="left has 2 rows, but left_keys has 1"):
        distributed.join(["a", "b"], ["a"], left_keys=[1], right_keys=[1])


@pytest.mark.parametrize(
    ("metric", "params"),
    [("euclidean", {"max_distance": 3}), ("mahalanobis", {}), ("dtw", {"band": 1})],
)
def test_a_matrix_of_numbers(rng, metric, params):
    A, B = rng.normal(size=(50, 4)), rng.normal(1, 2, size=(30, 4))
    matrix = distributed.cdist(array(A, 5, 5), B, metric, chunks=(25, 16), **params)
    assert matrix.chunks == ((5, 22, 23), (15, 15))
    assert_allclose(matrix.compute(), distance.cdist(A, B, metric, **params), MATRIX_TOLERANCE)


@pytest.mark.parametrize(
    "params",
    [
        {"max_distance": 2, "weights": (1, 2, 1)},
        {"weights": (1, 1, 0.5)},
        # Only the block of the long string needs float64.
        {"weights": (10**7, 10**7, 10**7)},
    ],
)
def test_a_matrix_of_strings_has_the_dtype_of_the_whole(rng, params):
    A, B = [*families(rng, 30, (1, 7)), "a" * 300], families(rng, 20, (1, 7))
    expected = distance.cdist(A, B, "levenshtein", **params)
    bag = dask.bag.from_sequence(A, npartitions=2)
    matrix = distributed.cdist(bag, B, "levenshtein", chunks=12, **params)
    assert matrix.dtype == matrix.blocks[0, 0].compute().dtype == expected.dtype
    assert_same(matrix.compute(), expected)


def test_a_huge_matrix_is_lazy_and_in_blocks_that_fit():
    A = np.arange(300_000.0)[:, None]
    matrix = distributed.cdist(array(A), A)
    assert matrix.shape == (300_000, 300_000)
    assert max(matrix.chunksize) <= 2048
    assert matrix[-1, :2].compute().tolist() == [299_999, 299_998]
    assert distributed.cdist(A, A[:3]).numblocks == (1, 1)
    assert distributed.cdist([], A[:3]).compute().shape == (0, 3)


def test_a_bad_matrix_names_the_true_row():
    with pytest.raises(ValueError, match=r"B\[3\] is missing"):
        distributed.cdist(["a"], parts(["a", "b", "c", None], 2), "levenshtein")
    with pytest.raises(ValueError, match=r"A has NaN .* row 3"):
        distributed.cdist([[0], [1], [2], [np.nan]], [[0]], chunks=2).compute()
    with pytest.raises(ValueError, match="A has 1 features, but B has 2"):
        distributed.cdist([[0]], [[0, 1]]).compute()
