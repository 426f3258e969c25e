"""The same data in any container and dtype gives the answer of the plain array, or an error."""

import re
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from patternkit.spatial import build_index
from tests.support.answers import assert_alike, noting, parts
from tests.support.catalogue import ask, each_entry
from tests.support.holders import CODED_NUMBERS, NAMES, NUMBERS, TEXT, cells_of, holders
from tests.support.samples import TABLES

# Shrinking a failure would run the call hundreds of times, and the examples are small already.
few = settings(max_examples=6, phases=[Phase.generate])
gaps = st.none() | st.tuples(st.integers(0, 23), st.integers(0, 3))


def reads_categories(entry):
    """Whether numbers mean something else to it once they are declared to be categories."""
    names = "NaiveBayes|Description|compare|select_and_test"
    return bool(re.search(names, entry.name)) or entry.options.get("metric") == "gower"


def assert_same_outcome(entry, plain, held):
    """Returns the error, if both are refused."""
    try:
        expected = entry.run(*plain)
    except ValueError:
        with pytest.raises(ValueError, match=r"missing|NaN") as refusal:
            entry.run(*held)
        return str(refusal.value)
    assert_alike(entry.run(*held), expected, 1e-9 if entry.has("fit") else 0)
    return None


@each_entry(*TABLES, where=lambda entry: entry.public is not build_index)
@few
@given(data=st.data(), gap=gaps)
def test_a_table_is_read_column_by_column(entry, data, gap):
    holder = data.draw(holders(NUMBERS, *[CODED_NUMBERS] * (not reads_categories(entry))))
    X, y = entry.sample()
    if gap:
        X[gap] = np.nan
    error = assert_same_outcome(
        entry, (X, y), (holder.frame(X), holder.column(cells_of(y)) if is_exact(holder) else y)
    )
    if error:
        assert re.search(rf"row {gap[0]}\b|\[{gap[0]}\]", error)


def is_exact(holder):
    return holder.makers[0][0] != "decimal"


@each_entry("signal", "labels")
@few
@given(holder=holders(NUMBERS, CODED_NUMBERS).filter(is_exact), gap=st.none() | st.integers(1, 22))
def test_a_column_of_numbers_is_read_by_its_type(entry, holder, gap):
    X, y = entry.sample()
    X = X.astype(float)
    if gap:
        X[gap] = np.nan
    column = holder.column(cells_of(X))
    if entry.data == "labels" and holder.library == "pandas":
        # The catalogue pairs labels with their own reversal, which a pandas index would forbid.
        column = column.array
    assert_same_outcome(entry, (X, y), (column, y))


@each_entry("strings", "dna")
@few
@given(holder=holders(TEXT), gap=st.none() | st.integers(4, 23))
def test_a_column_of_strings_is_read_by_its_type(entry, holder, gap):
    X, y = entry.sample()
    if entry.data == "strings":
        X[:3] = ["crâne", "中文", "a name of more than twelve bytes"]
    if gap:
        X[gap] = None
    assert_same_outcome(entry, (X, y), (holder.column(X), y))


@each_entry("vectors", "boxes", where=lambda entry: entry.questions)
@few
@given(holder=holders(NUMBERS), order=st.permutations(range(4)))
def test_reordered_columns_are_read_by_name_or_refused(entry, holder, order):
    X, y = entry.sample()
    made = entry.make(holder.frame(X), y)
    expected = ask(made, holder.frame(X))
    try:
        found = ask(made, holder.frame(X, order))
    except ValueError as error:
        found = str(error)
    if isinstance(found, str):
        assert "order" in found
    else:
        assert_alike(found, expected)


@each_entry("vectors", where=lambda entry: entry.has("query"))
def test_one_vector_comes_in_any_column_and_a_pandas_row_in_its_own_order(entry):
    X, y = entry.sample()
    frame = pd.DataFrame(X, columns=NAMES)
    index = entry.make(frame, y)
    for row in (frame.iloc[5], pl.Series(X[5]), pa.array(X[5]), pa.array(X.tolist())[5]):
        with noting(type(row)):
            assert_alike(parts(index.query(row, 3)), parts(index.query(X[5], 3)))
    for rows in (frame.iloc[5, ::-1], [frame.iloc[5, ::-1]]):
        with pytest.raises(ValueError, match="order"):
            index.query(rows)


@each_entry(*TABLES, "strings", where=lambda entry: entry.is_supervised)
def test_patterns_and_labels_with_the_same_row_labels_in_different_orders_are_refused(entry):
    X, y = entry.sample()
    X = pd.Series(X) if entry.data == "strings" else pd.DataFrame(X, columns=NAMES)
    with pytest.raises(ValueError, match="same row labels in different orders"):
        entry.run(X, pd.Series(y).sample(frac=1, random_state=0))


@each_entry(*TABLES, where=lambda entry: "logic" not in entry.name)
def test_a_column_of_times_is_refused_by_name(entry):
    X, y = entry.sample()
    times = [datetime(2024, 1, 1) + timedelta(day) for day in X[:, 2]]
    columns = dict(zip(NAMES, X.T, strict=True)) | {"c": times}
    for make in (pd.DataFrame, pl.DataFrame, pa.table):
        with noting(make), pytest.raises((TypeError, ValueError), match="column 'c'"):
            entry.run(make(columns), y)
