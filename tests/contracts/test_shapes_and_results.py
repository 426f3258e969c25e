"""One item or many, empty input, and the types of results."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from patternkit import NO_MATCH, Hits, Matches, Neighbors, Pairs
from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex
from tests.support.answers import assert_alike, assert_no_nan, noting, parts
from tests.support.calls import CALLS, MATRICES, each_family, over, sample
from tests.support.catalogue import answer, each_entry, each_object
from tests.support.checks import assert_same
from tests.support.samples import NUMERIC


@each_family
def test_one_item_drops_the_leading_axis_of_neighbors_but_not_of_matches(metric):
    X = sample(metric, 9)
    index = ScanIndex(X, metric)
    distances, indices = index.query(X[4:5], 3)
    assert indices.shape == (1, 3)
    assert_same(index.query(X[4], 3), (distances[0], indices[0]))
    assert_same(index.query_radius(X[4], 5), index.query_radius(X[4:5], 5))


@pytest.mark.parametrize("hold", [list, tuple, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_any_flat_sequence_of_numbers_is_one_item(hold, metric):
    assert ScanIndex([[0, 0], [3, 4]], metric).query(hold([3, 3]), 2).indices.tolist() == [1, 0]


def test_one_token_sequence_or_multichannel_series_goes_in_a_list():
    sentences = ScanIndex([["a", "cat"], ["the", "dog"]], "levenshtein")
    assert sentences.query([["the", "cow"]]).indices.tolist() == [[1]]
    X = np.arange(24).reshape(2, 4, 3)
    assert ScanIndex(X, "dtw").query([X[1]]).indices.tolist() == [[1]]


@over(CALLS)
@pytest.mark.parametrize(
    ("item", "metric", "error"),
    [
        ([1.0, 2.0], "euclidean", ValueError),
        ([1.0, 2.0], "dtw", ValueError),
        ("abc", "levenshtein", TypeError),
    ],
)
def test_one_item_is_refused_where_a_collection_is_needed(call, item, metric, error):
    with pytest.raises(error, match=r"(?i)collection|reshape"):
        call(item, metric)


@each_family
@pytest.mark.parametrize("empty", [[], np.empty((0, 16))], ids=["list", "array"])
def test_empty_input_gives_empty_output_of_the_right_shape(metric, empty):
    X = sample(metric, 3)
    assert cdist(empty, X, metric).shape == (0, 3)
    assert cdist(X, empty, metric).shape == (3, 0)
    assert cdist(empty, empty, metric).shape == (0, 0)
    assert pdist(empty, metric).shape == pdist(X[:1], metric).shape == (0,)
    assert paired(empty, empty, metric).shape == (0,)
    assert_same(ScanIndex(X, metric).query_radius(empty, 1), ([0], [], []))
    assert ScanIndex(X, metric).query(empty, 2).indices.shape == (0, 2)


@each_family
def test_an_empty_index_finds_nothing(metric):
    X, index = sample(metric, 3), ScanIndex([], metric)
    assert len(index) == 0
    assert_same(index.query(X, 2), (np.full((3, 2), np.inf), np.full((3, 2), NO_MATCH)))
    assert_same(index.query_radius(X, np.inf), ([0, 0, 0, 0], [], []))
    assert_same(index.query_pairs(np.inf), ([], [], []))


@over(MATRICES)
@each_family
def test_a_matrix_is_float64_unless_it_counts_edits(call, metric):
    found = call(sample(metric, 5), metric)
    assert found.dtype == (np.int32 if metric == "levenshtein" else np.float64)
    assert found.flags.c_contiguous
    assert found.flags.writeable


@over(MATRICES)
def test_float32_input_gives_float64_distances(call):
    assert call(np.eye(3, dtype=np.float32), "euclidean").dtype == np.float64


@each_family
@pytest.mark.parametrize(
    ("name", "kind"), [("query", Neighbors), ("query_radius", Matches), ("query_pairs", Pairs)]
)
@pytest.mark.parametrize("count", [0, 5])
def test_a_search_gives_int64_ids_and_float64_distances(metric, name, kind, count):
    found = CALLS[name](sample(metric, count), metric)
    assert type(found) is kind
    for field, array in found._asdict().items():
        assert array.dtype == (np.float64 if field == "distances" else np.int64)


def test_results_unpack_in_the_documented_order():
    assert Neighbors._fields == ("distances", "indices")
    assert Matches._fields == ("indptr", "indices", "distances")
    assert Pairs._fields == ("first", "second", "distances")
    assert Hits._fields == ("starts", "ends", "distances")


@pytest.mark.parametrize("hold", [list, np.array, lambda X: pd.Series(X, [1, 0]), pl.Series])
def test_take_looks_up_by_position_and_gives_none_for_unfilled_places(hold):
    found = ScanIndex([[0], [5]]).query([[4]], 3)
    assert found.found.tolist() == [[True, True, False]]
    assert found.take(hold(["zero", "five"])).tolist() == [["five", "zero", None]]


def test_indexing_with_an_unfilled_place_fails():
    assert NO_MATCH == 2**63 - 1
    with pytest.raises(IndexError):
        np.arange(2)[ScanIndex([[0], [5]]).query([4], 3).indices]


def test_a_sparse_matrix_of_matches_keeps_distances_of_zero():
    matches = ScanIndex([[0], [1], [9]]).query_radius([[0], [5]], 1)
    sparse = matches.to_sparse(3)
    assert sparse.nnz == 2
    assert sparse.toarray().tolist() == [[0, 1, 0], [0, 0, 0]]
    with pytest.raises(ValueError, match="n_columns"):
        matches.to_sparse(1)


@each_entry()
@pytest.mark.parametrize("count", [0, 1])
def test_no_pattern_or_one_gives_an_answer_or_a_reason(entry, count):
    X, y = entry.sample(count)
    if count >= entry.least:
        assert_no_nan(entry.run(X, y))
    else:
        with pytest.raises(
            ValueError, match=r"empty|holds no|at least|or more|too few|the 1 training"
        ):
            entry.run(X, y)


@each_entry(*NUMERIC)
def test_copies_of_one_pattern_give_no_nan(entry):
    X, y = entry.sample()
    assert_no_nan(entry.run(np.full_like(X, 3), y))


@each_object()
def test_no_query_or_one_gives_the_first_rows_of_the_answer_to_many(entry):
    X, y = entry.sample()
    made = entry.make(X, y)
    for name in entry.questions:
        whole = answer(made, name, X)
        if isinstance(whole, Neighbors | np.ndarray) and not name.startswith(
            ("count", "query_self")
        ):
            for few in (X[:1], X[:0], []):
                expected = {key: rows[: len(few)] for key, rows in parts(whole).items()}
                with noting(f"{name} of {few}"):
                    assert_alike(parts(answer(made, name, few)), expected, 1e-9)
        elif isinstance(whole, Matches):
            assert_same(answer(made, name, X[:0]), ([0], [], []))


@each_entry(where=lambda entry: entry.has("query"))
@pytest.mark.parametrize("count", [0, 2])
def test_an_index_of_too_few_pads_its_answers(entry, count):
    index, (X, _) = entry.make(*entry.sample(count)), entry.sample()
    found = answer(index, "query", X, k=3)
    assert len(index) == count
    assert found.found.tolist() == [[place < count for place in range(3)]] * len(X)
    assert (found.distances[:, count:] == np.inf).all()
    assert (found.indices[:, count:] == NO_MATCH).all()
    assert_same(answer(index, "query_radius", X, r=np.inf).indptr, np.arange(len(X) + 1) * count)
    assert len(index.query_pairs(np.inf).first) == count // 2
