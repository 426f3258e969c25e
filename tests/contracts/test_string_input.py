"""Columns of strings, and strings that are missing."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from patternkit import NO_MATCH
from patternkit.distance import cdist, paired
from patternkit.spatial import ScanIndex
from patternkit.strings import levenshtein
from tests.support.answers import assert_alike, noting
from tests.support.catalogue import each_entry
from tests.support.checks import assert_same

WORDS = ["train", "brain", "", "crâne", "中文"]
HOLDERS = {
    "tuple": tuple,
    "fixed-width array": np.array,
    "big-endian array": lambda X: np.array(X, ">U9"),
    "object array": lambda X: np.array(X, object),
    "variable-width array": lambda X: np.array(X, np.dtypes.StringDType()),
    "pandas": lambda X: pd.Series(X, index=range(len(X), 0, -1)),
    "pandas string": lambda X: pd.Series(X, dtype="string"),
    "pandas category": lambda X: pd.Series(X, dtype="category"),
    "pandas frame": lambda X: pd.DataFrame({"word": X}),
    "polars": pl.Series,
    "polars category": lambda X: pl.Series(X, dtype=pl.Categorical),
    "polars frame": lambda X: pl.DataFrame({"word": X}),
    "Arrow": pa.array,
    "Arrow table": lambda X: pa.table({"word": X}),
}
SPELLINGS = {
    "bytes": str.encode,
    "astral, surrogate and NUL": lambda text: text.translate(
        str.maketrans("ACGT", "😀\U0002f600\ud800\0")
    ),
    "tokens": list,
    "tokens of one hash": lambda text: [ord(letter) * (2**61 - 1) for letter in text],
}
GAPPED = {
    "None": [None, "", None, "a"],
    "NaN": [np.nan, "", np.nan, "a"],
    "float32 NaN": [np.float32("nan"), "", np.float32("nan"), "a"],
    "NA": [pd.NA, "", pd.NA, "a"],
    "pandas": pd.Series([None, "", None, "a"]),
    "pandas string": pd.Series([None, "", None, "a"], dtype="string"),
    "polars": pl.Series([None, "", None, "a"]),
}
each_gapped = pytest.mark.parametrize("gapped", GAPPED.values(), ids=GAPPED)


@each_entry("strings", "dna")
def test_the_container_does_not_matter(entry):
    X, y = entry.sample()
    if entry.data == "strings":
        X[: len(WORDS)] = WORDS
    expected = entry.run(X, y)
    for name, hold in HOLDERS.items():
        with noting(name):
            assert_alike(entry.run(hold(X), y), expected)


@each_entry("strings", "text")
def test_only_the_equality_of_symbols_matters(entry):
    X, y = entry.sample()
    expected = entry.run(X, y)
    for name, spell in SPELLINGS.items():
        with noting(name):
            assert_alike(
                entry.run(spell(X) if entry.data == "text" else [*map(spell, X)], y), expected
            )


@each_gapped
@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 1, 0.5)], ids=str)
def test_a_missing_string_keeps_its_row_and_matches_nothing(gapped, weights):
    index = ScanIndex(gapped, "levenshtein", weights=weights)
    nothing = [NO_MATCH] * 3
    expected = [nothing, [1, 3, NO_MATCH], nothing, [3, 1, NO_MATCH]]
    assert len(index) == 4
    assert index.query(gapped, 3).indices.tolist() == expected
    assert index.query_radius(gapped, np.inf).indptr.tolist() == [0, 0, 2, 2, 4]
    assert_same(index.query_pairs(np.inf), ([1], [3], [1]))


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA], ids=repr)
def test_one_missing_query_matches_nothing(missing):
    assert ScanIndex(WORDS, "levenshtein").query(missing).indices.tolist() == [NO_MATCH]


def test_a_column_of_nothing_but_gaps_matches_nothing():
    found = ScanIndex(WORDS, "levenshtein").query(pd.Series([np.nan, np.nan]))
    assert found.indices.tolist() == [[NO_MATCH], [NO_MATCH]]


@each_gapped
@pytest.mark.parametrize("options", [{}, {"max_distance": 5}, {"weights": (1, 1, 0.5)}], ids=str)
def test_paired_passes_a_gap_through(gapped, options):
    found = paired(gapped, ["a", None, None, "abc"], "levenshtein", **options)
    np.testing.assert_array_equal(found, [np.nan, np.nan, np.nan, 2])


@each_entry("strings", where=lambda e: "gaps" not in e.traits and e.public is not paired)
@pytest.mark.parametrize("missing", [None, np.nan, pd.NA], ids=repr)
def test_a_call_that_needs_every_distance_refuses_a_gap_by_position(entry, missing):
    X, y = entry.sample()
    X[2] = missing
    with pytest.raises(ValueError, match=r"[AX]\[2\] is missing"):
        entry.run(X, y)


def test_a_gap_is_blamed_on_the_right_argument():
    with pytest.raises(ValueError, match=r"B\[1\] is missing"):
        cdist(["a"], ["b", None], "levenshtein")
    with pytest.raises(ValueError, match="b is missing"):
        levenshtein("", None)
