"""`paired` measures Arrow columns block by block, and short lists at once, to the same result."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from patternkit._native import list_metrics
from patternkit.distance import paired
from tests.oracles import strings as oracle
from tests.support.holders import TEXT, holders

NAMES = [names[0] for kind, names in list_metrics() if kind == "strings"]
METRICS = [(name, {}) for name in NAMES if name != "alignment"] + [
    ("levenshtein", params)
    for params in (
        {"transpose": True, "max_distance": 3},
        {"normalize": True},
        {"weights": (1, 2, 0.5)},
        {"weights": (2**28,) * 3},
        {"fold_case": True, "fold_accents": True},
    )
]
words = st.text("ab", max_size=35) | st.text("aB é\u0161\u0261😀", max_size=35)


def assert_as_on_tuples(first, second, metric="levenshtein", *, held, **params):
    """Tuples take neither route."""
    expected = paired(tuple(first), tuple(second), metric, **params)
    assert_array_equal(paired(*held, metric, **params), expected, strict=True)


@given(st.lists(st.tuples(words, words), min_size=20, max_size=40))
def test_wide_and_narrow_strings_share_the_lanes(simd_level, pairs):
    first, second = map(list, zip(*pairs, strict=True))
    expected = [oracle.levenshtein(*pair) for pair in pairs]
    assert paired(first, second, "levenshtein").tolist() == expected
    assert paired(pl.Series(first), pa.array(second), "levenshtein").tolist() == expected


@given(holders(TEXT), st.lists(st.tuples(st.none() | words, words), max_size=8))
def test_every_metric_gives_the_values_and_dtype_of_whole_collections(holder, pairs):
    first, second = map(list, zip(("a", "b"), *pairs, strict=True))
    for metric, params in METRICS:
        for held in ((holder.column(first), pl.Series(second)), (first, second)):
            assert_as_on_tuples(first, second, metric, held=held, **params)


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize(("repeats", "gap"), [(1, "x"), (1, None), (40, None)])
def test_blocks_cross_chunks_that_are_cut_in_other_places(n_jobs, repeats, gap):
    rows = range(9000 // repeats)
    first = [f"{'aé中'[row % 3] * (row % 15)}{row}" * repeats for row in rows]
    second = [*first[:0:-1], gap]
    cut = pa.chunked_array([first[:5], [], first[5:3000], first[3000:]], pa.string())
    held = cut, pl.Series(["skipped", *second])[1:]
    assert_as_on_tuples(first, second, held=held, n_jobs=n_jobs)


def test_a_null_that_only_the_dictionary_declares_is_missing():
    column = pa.DictionaryArray.from_arrays([0, 1], ["ab", None])
    assert_array_equal(paired(column, pa.array(["a", "b"]), "levenshtein"), [1, np.nan])


def test_errors_are_those_of_whole_columns():
    text = pl.Series([""] * 5000 + ["abc"])
    broken = pa.array([b"a"] * 5000 + [b"\xe9"]).view(pa.string())
    for other, params, message in (
        (broken, {}, r"B\[5000\] is not valid"),
        (text[1:], {}, "5001 patterns but B has 5000"),
        (text.cast(pl.Binary), {}, "B holds bytes"),
        (pl.Series([""] * 5001), {"weights": (1e308,) * 3}, "row 5000 to row 5000"),
    ):
        with pytest.raises((ValueError, TypeError), match=message):
            paired(text, other, "levenshtein", **params)
    with pytest.raises(ValueError, match="row 5000 of B has ' '"):
        paired(text, text.str.replace("b", " "), "alignment", match=1, mismatch=-1)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "hamming", "jaccard"])
def test_a_few_vectors_give_what_many_do(metric, rng):
    A, B = rng.integers(0, 2, (2, 5, 9)) * 1.0
    assert_as_on_tuples(A, B, metric, held=(A, B))
    with pytest.raises(ValueError, match="5 patterns but B has 4"):
        paired(A, B[1:], metric)
