"""Strings read from Arrow's buffers are those that the same column gives as Python objects."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patternkit._data import string_source
from patternkit._native import Strings
from patternkit.distance import cdist, paired
from patternkit.strings import StringIndex, levenshtein
from tests.support.holders import TEXT, holders

texts = st.lists(
    st.none() | st.text("ab", max_size=40) | st.text("a\0\x7f\x80ÿĀ中😀", max_size=14),
    min_size=1,
    max_size=40,
).filter(lambda cells: any(cells))


def assert_reads_as(column, cells):
    strings = Strings(string_source(column, "X"), "X", {}, True, None)
    assert strings.lengths().tolist() == [-1 if cell is None else len(cell) for cell in cells]
    symbols = [ord(x) if isinstance(x, str) else x for cell in cells for x in cell or ()]
    assert strings.symbols().tolist() == symbols
    return strings


@settings(max_examples=200)
@given(holders(TEXT), texts)
def test_text_is_read_as_its_code_points(holder, cells):
    if holder.library == "pandas":
        # Its categories take strings that differ after a NUL for equal.
        cells = [cell and cell.replace("\0", "0") for cell in cells]
    assert assert_reads_as(holder.column(cells), cells).are_bytes is False


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary_view()], ids=str)
@given(st.lists(st.none() | st.binary(max_size=40)))
def test_bytes_are_read_as_they_are(kind, cells):
    assert assert_reads_as(pa.array([b"\xff", *cells], kind), [b"\xff", *cells]).are_bytes


def test_a_long_column_is_read_in_pieces_on_several_threads():
    cells = [
        None if row % 97 == 0 else f"{'aé中'[row % 3] * (row % 15)}{row}" for row in range(70_000)
    ]
    assert_reads_as(pl.Series(cells), cells)
    assert_reads_as(pa.chunked_array([cells[:5], [], cells[5:]], pa.string()), cells)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["a"], dtype="string[pyarrow]"),
        pd.Series(["a"], dtype="string[pyarrow]").astype("category"),
        pl.DataFrame({"name": ["a"]}),
        pl.Series(["a"], dtype=pl.Categorical),
        pa.array(["a"]).dictionary_encode(),
    ],
)
def test_no_python_string_is_made(column):
    assert hasattr(string_source(column, "X"), "__arrow_c_stream__")


@pytest.mark.parametrize("empty", [pl.Series([], dtype=pl.String), pa.chunked_array([], "string")])
def test_an_empty_column_has_no_rows(empty):
    assert cdist(empty, [b"a"], "levenshtein").shape == (0, 1)


def test_a_null_among_the_values_of_a_dictionary_is_missing():
    column = pa.DictionaryArray.from_arrays([1, 0, None], ["skipped", None, "a"])
    assert_reads_as(column, [None, "skipped", None])
    assert_reads_as(pa.DictionaryArray.from_arrays([1, 0], column.dictionary[1:]), ["a", None])


def test_bytes_that_are_declared_to_be_text_are_refused_by_row():
    column = pa.array([b"fine", b"caf\xe9"]).view(pa.string())
    with pytest.raises(ValueError, match=r"A\[1\] is not valid UTF-8"):
        paired(column, column, "levenshtein")


def test_an_index_past_the_end_of_a_dictionary_is_refused():
    column = pa.DictionaryArray.from_arrays([0, 5], ["a"], safe=False)
    with pytest.raises(ValueError, match="outside its own"):
        paired(column, column, "levenshtein")


def test_arrow_tokens_and_scalars_are_their_values():
    words = pa.array(["the", "cat"])
    assert levenshtein(words, ["the", "cat"]) == levenshtein(list(words), ["the", "cat"]) == 0
    assert levenshtein(words[1], "cut") == 1
    assert StringIndex(words).query(words[1]).indices.tolist() == [1]
    assert paired(pa.array([["the", "cat"]]), [["the", "dog"]], "levenshtein").tolist() == [1]


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_a_column_of_numbers_is_no_query_for_text(make):
    with pytest.raises(TypeError, match=r"X\[0\] must be a str"):
        StringIndex(["10115", "20095"]).query(make([10115, 20095]))


def test_any_ordered_iterable_is_a_collection():
    names = {"Oslo": "Bern", "Bern": "Oslo"}
    for queries in (names.keys(), reversed(names.values()), (name for name in names)):
        found = StringIndex(names.keys()).query(queries)
        np.testing.assert_array_equal(found.indices, [[0], [1]])
