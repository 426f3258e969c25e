"""Rows keep their types when they are taken, and their numbers and labels when they are named."""

import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit import NO_MATCH, Matches, Neighbors
from patternkit._data import (
    Numbering,
    RowError,
    Table,
    as_filter,
    as_floats,
    as_ids,
    as_items,
    build_frame,
    concatenate_rows,
    frame_columns,
    may_be_made_text,
    require_aligned,
    rows_from,
    slice_rows,
    take_columns,
    take_or_null,
    take_rows,
    unless_made_text,
)
from patternkit._results import numbered
from patternkit.distance import cdist
from tests.support.holders import CODED_NUMBERS, NUMBERS, TEXT, holders
from tests.support.samples import sample

X = sample("vectors")[0]
X[3, 1] = np.nan


@given(holders(NUMBERS, CODED_NUMBERS), st.lists(st.integers(0, 23), min_size=1))
def test_parts_of_a_frame_keep_their_values_and_kinds(holder, rows):
    frame = holder.frame(X)
    part = take_columns(take_rows(frame, rows), [3, 1])
    np.testing.assert_array_equal(as_floats(part, "X"), X[rows][:, [3, 1]])
    assert Table(part).kinds() == Table(frame).kinds()[::-2]
    whole = concatenate_rows(slice_rows(frame, 0, 9), slice_rows(frame, 9, 24))
    np.testing.assert_array_equal(as_floats(whole, "X"), X)


@given(holders(TEXT), st.sampled_from([None, "pandas", "polars", "pyarrow"]))
def test_a_frame_is_built_by_position_in_the_callers_library(holder, library):
    names = holder.column(["a", "b", "c"])
    columns = {"name": take_or_null(names, [2, -1, 0, NO_MATCH]), "rank": np.arange(4)}
    frame = build_frame(columns, like=([], names), library=library)
    assert type(frame).__module__.startswith(library or holder.library)
    distinct, codes = Table(frame).columns[0].factorize()
    assert (distinct, codes.tolist()) == (["c", "a"], [0, -1, 1, -1])
    assert as_items(frame_columns(frame)["rank"], "rank") == [0, 1, 2, 3]


def test_rows_can_be_taken_from_the_views_that_polars_exports():
    names = pl.Series(["a", "b", None])
    table = pa.table(pl.DataFrame({"text": names, "coded": names.cast(pl.Categorical)}))
    part = take_rows(pa.concat_tables([table, table]), [5, 1])
    assert as_items(part, "X") == [[None, None], ["b", "b"]]


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_a_null_does_not_round_its_neighbours(make):
    assert as_items(take_or_null(make([2**60 + 1]), [0, -1]), "ids")[0] == 2**60 + 1


@pytest.mark.parametrize(
    ("patterns", "metric"),
    [
        ([[0], [np.nan]], "euclidean"),
        ([[0], [{}]], "euclidean"),
        ([[1], [2**60 + 1]], "euclidean"),
        (["row 1", 7], "levenshtein"),
        (["a", b"a"], "levenshtein"),
        (["a", None], "levenshtein"),
        ([[1], []], "dtw"),
        ([[1], [np.inf, 1]], "dtw"),
    ],
)
def test_an_error_carries_its_row_across_processes(patterns, metric):
    with pytest.raises(RowError) as refusal, rows_from(900, "B"), rows_from(4000, "A"):
        cdist(patterns, patterns, metric)
    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.argument, error.row) == ("A", 4001)
    assert "4001" in str(error)
    assert isinstance(error, TypeError | ValueError)


def test_only_the_same_labels_in_another_order_are_refused():
    y = pd.Series([1, 2, 3], index=[7, 8, 9])
    same = y.set_axis(y.index.astype("Int64"))
    require_aligned(X=y.to_frame(), y=same, groups=y.reset_index(drop=True), ids=None)
    with pytest.raises(ValueError, match=r"pass y.loc\[X.index\]"):
        require_aligned(X=y.to_frame(), y=y[::-1])


def test_a_pandas_column_is_looked_up_by_label_only_when_told():
    names = pd.Series(["c", "a", "b"], index=[2, 0, 1])
    found = Neighbors(np.zeros(2), np.array([0, NO_MATCH]))
    assert found.take(names).tolist() == ["c", None]
    found = pickle.loads(pickle.dumps(numbered(found, Numbering(has_own_ids=True))))
    with pytest.raises(ValueError, match='by="label"'):
        found.take(names)
    assert [found.take(names, by=by)[0] for by in ("label", "position")] == ["a", "c"]
    assert found.take(names.sort_index())[0] == "a"
    with pytest.raises(KeyError, match="id 0"):
        found.take(names.drop(0), by="label")


def test_a_mask_with_labels_of_its_own_or_a_gap_is_refused():
    with pytest.raises(ValueError, match="labels"):
        as_filter(pd.Series([True, False], index=[1, 0]), None, Numbering(has_own_ids=True))
    with pytest.raises(ValueError, match=r"allowed\[1\] is missing"):
        as_filter(pl.Series([True, None]), 2)
    assert as_filter(pa.array([True, False]), 2).tolist() == [1, 0]


def test_ids_come_in_any_container():
    for ids in (pa.array([2**60 + 1]), pd.Index([2**60 + 1]), {2**60 + 1}, pa.scalar(2**60 + 1)):
        assert as_ids(ids, ordered=False).tolist() == [2**60 + 1]


def test_sparse_matches_have_int32_indices_where_they_fit():
    found = Matches(np.array([0, 1]), np.array([2]), np.array([0.0]))
    assert found.with_width(5).to_sparse().shape == (1, 5)
    assert found.to_sparse().indices.dtype == np.int32
    assert found.to_sparse(2**40).indices.dtype == np.int64


@pytest.mark.parametrize("cells", [[["ab"], []], [(1, 2), None], [np.array([1, 2])] * 2])
def test_sequences_that_dask_made_text_are_refused(cells):
    column = dd.from_pandas(pd.Series(cells), 1)
    assert may_be_made_text(column)
    with pytest.raises(TypeError, match="convert-string"):
        unless_made_text(column.compute(), "X")
    with dask.config.set({"dataframe.convert-string": False}):
        assert not may_be_made_text(column)


def test_text_with_brackets_is_not_taken_for_a_list():
    column = pd.Series(["[1] see below", "(unknown)", "['a']"], dtype="string")
    assert unless_made_text(column, "X") is column
