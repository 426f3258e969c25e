"""Gower's distance on tables of numbers, categories and gaps."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from patternkit.distance import cdist, pdist
from patternkit.spatial import ScanIndex
from tests.oracles import search, vectors
from tests.support.checks import assert_same, oracle_matrix

ROW = st.tuples(
    st.none() | st.integers(-3, 3),
    st.sampled_from([None, "red", "green", "1"]),
    st.none() | st.floats(-1e3, 1e3).map(lambda value: round(value, 3)),
).map(list)
TABLE = {"age": [20, 40, None, 60], "town": ["Oslo", "Rome", "Oslo", None], "zone": [1, 2, 9, 1]}
EXPECTED = [(0.5 + 1 + 1) / 3, 0.5, 0.5, 1, 0.75, 1]


@pytest.mark.usefixtures("simd_level")
@settings(max_examples=12)
@given(
    A=st.lists(ROW, min_size=1, max_size=4),
    B=st.lists(ROW, min_size=1, max_size=11),
    w=st.sampled_from([None, [2, 0.5, 0]]),
    min_overlap=st.sampled_from([0, 0.5, 1]),
)
def test_the_distance_is_the_defined_one(A, B, w, min_overlap):
    params = {"w": w, "min_overlap": min_overlap}
    expected = oracle_matrix(vectors.gower, A, B, rows=A + B, **params)
    assert_allclose(cdist(A, B, "gower", **params), expected, 1e-12)
    found = ScanIndex(B, "gower", **params).query(B, 2)
    assert_same(found, search.nearest(cdist(B, B, "gower", **params), 2))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, dict])
@pytest.mark.parametrize("categorical", [["zone"], np.array([2])])
def test_any_table_gives_the_same_distances(frame, categorical):
    assert_allclose(pdist(frame(TABLE), "gower", categorical=categorical), EXPECTED)


def test_a_categorical_dtype_marks_numbers_as_categories():
    assert_allclose(pdist(pd.DataFrame(TABLE).astype({"zone": "category"}), "gower"), EXPECTED)


def test_an_index_keeps_its_ranges_and_takes_one_row(tmp_path):
    frame = pd.DataFrame(TABLE)
    ScanIndex(frame, "gower", categorical=["zone"]).save(tmp_path / "index")
    index = ScanIndex.load(tmp_path / "index")
    for row in ({"age": 100, "town": "Lima", "zone": 1}, [100, "Lima", 1]):
        assert_same(index.query(row, 1), ([0.5], [3]))
    assert_same(index.query(frame.iloc[1], 1), ([0], [1]))


def test_tables_that_disagree_are_refused():
    frame = pd.DataFrame(TABLE)
    with pytest.raises(TypeError, match=r"'zone' of A holds text values, but .* number"):
        cdist(frame.astype({"zone": str}), frame, "gower")
    with pytest.raises(ValueError, match="different orders"):
        cdist(frame[["zone", "town", "age"]], frame, "gower")
    with pytest.raises(ValueError, match="no column 'area'"):
        pdist(frame, "gower", categorical=["area"])


def test_large_codes_are_the_same_categories_in_a_query():
    table = {"account": [2**60, 2**60 + 1, 7]}
    found = ScanIndex(table, "gower", categorical=["account"]).query(table, 2)
    assert_same(found, ([[0, 1]] * 3, [[0, 1], [1, 0], [2, 0]]))
