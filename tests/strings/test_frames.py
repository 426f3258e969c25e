"""The frames that joins and clusters make, in each library."""

import pickle

import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from patternkit.strings import deduplicate, join

each_library = pytest.mark.parametrize(
    "make",
    [
        lambda columns: pd.DataFrame(columns).rename(index=lambda row: 9 - row),
        pl.DataFrame,
        pa.table,
    ],
    ids=["pandas", "polars", "pyarrow"],
)


def content(frame):
    rows = nw.from_native(frame).to_dict(as_series=False)
    return {
        name: [None if pd.isna(cell) else cell for cell in cells] for name, cells in rows.items()
    }


@each_library
@pytest.mark.parametrize(
    ("how", "rows"),
    [("inner", [1, 2]), ("left", [0, 1, 2, 3]), ("right", [1, 2, 4, 5]), ("outer", range(6))],
)
def test_a_join_puts_rows_side_by_side(make, how, rows):
    left = make({"name": ["Oslo", "Bern", None], "id": [2**60 + 1, 2, 3]})
    right = make({"name": ["Lyon", "Bonn", "Bern", "Rome"], "distance": [True, False, True, True]})
    frame = join(left["name"], right["name"], max_distance=2, k=2).to_frame(left, right, how=how)
    outer = {
        "name": ["Oslo", "Bern", "Bern", None, None, None],
        "id": [2**60 + 1, 2, 2, 3, None, None],
        "name_right": [None, "Bern", "Bonn", None, "Lyon", "Rome"],
        "distance": [None, True, False, None, True, True],
        "distance_match": [None, 0, 2, None, None, None],
        "similarity": [None, 1, 0.5, None, None, None],
    }
    assert type(frame) is type(left)
    assert content(frame) == {name: [cells[row] for row in rows] for name, cells in outer.items()}


@each_library
def test_a_join_of_nothing_keeps_every_column(make):
    table = make({"name": ["Oslo"]})
    found = join(table, ["Lyon"], max_distance=0)
    assert content(found.to_frame(table, ["Lyon"])) == {
        "name": [],
        "right": [],
        "distance": [],
        "similarity": [],
    }
    assert content(found.to_frame(table, ["Lyon"], how="left"))["right"] == [None]


@each_library
@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_gaps_and_large_ids_survive_a_change_of_library(make, library):
    table = make({"name": ["Oslo", "Bern"], "id": [2**60 + 1, 2]})
    found = join(["Lyon", "Oslo"], table["name"], max_distance=0)
    frame = content(found.to_frame(None, table, how="left", library=library))
    assert (frame["name"], frame["id"]) == ([None, "Oslo"], [None, 2**60 + 1])


def test_numbered_columns_get_names_of_text_outside_pandas():
    table = pd.DataFrame([["Oslo", 7]])
    frame = join(table[0], ["Oslo"]).to_frame(table, library="polars")
    assert frame.columns[:2] == ["0", "1"]


def test_a_join_keeps_named_indexes_and_the_names_of_columns():
    left = pd.DataFrame({"name": ["Oslo", "Bern"]}, pd.Index([7, 3], name="id"))
    right = pd.DataFrame({"id": [5], "town": ["Bern"]}).set_index("id", drop=False)
    frame = join(left.name, right.town, max_distance=0).to_frame(left.name, right, how="left")
    assert list(content(frame).items())[:4] == [
        ("id", [7, 3]),
        ("name", ["Oslo", "Bern"]),
        ("id_right", [None, 5]),
        ("town", [None, "Bern"]),
    ]


def test_a_table_that_was_sorted_since_is_refused():
    table = pd.DataFrame({"name": ["Oslo", "Bern"]})
    with pytest.raises(ValueError, match=r"right has the row labels .* another order"):
        join(table.name, table.name).to_frame(table, table.sort_values("name"))
    with pytest.raises(ValueError, match=r"frame has the row labels .* another order"):
        deduplicate(table.name, max_distance=1).to_frame(table.sort_values("name"))


def test_canonical_spellings_go_back_to_their_own_pandas_rows():
    table = pd.DataFrame({"name": ["Jon", "Mary", "John", "John"]}).sort_values("name")
    table["canonical"] = deduplicate(table.name, max_distance=1).to_frame()["canonical"]
    assert table["canonical"].tolist() == ["John", "John", "John", "Mary"]


def test_without_tables_a_join_gives_row_numbers():
    frame = join(["a", "bb"], ["x", "y", "bb"], max_distance=0).to_frame(
        how="left", library="polars"
    )
    assert frame.select("left", "right").rows() == [(0, None), (1, 2)]


@each_library
def test_clusters_give_each_row_its_canonical_spelling(make):
    table = make({"name": ["acme inc", "ACME Inc", None, "ACME Inc.", "Apex"], "cluster": [5] * 5})
    clusters = deduplicate(table["name"], max_distance=1, fold_case=True, counts=[1, 1, 1, 3, 1])
    frame = pickle.loads(pickle.dumps(clusters)).to_frame()
    assert type(frame) is type(table)
    assert content(frame) == {
        "cluster": [1, 1, 0, 1, 2],
        "canonical": ["ACME Inc.", "ACME Inc.", None, "ACME Inc.", "Apex"],
        "distance": [1, 1, 0, 0, 0],
        "is_representative": [False, False, True, True, True],
    }
    assert list(content(clusters.to_frame(table)))[:3] == ["name", "cluster", "cluster_match"]


def test_clusters_keep_their_spellings_when_the_caller_changes_the_list():
    names = ["Jon", "John", "John"]
    clusters = deduplicate(names, max_distance=1)
    names[1] = "Mary"
    assert clusters.to_frame()["canonical"].tolist() == ["John"] * 3
