"""What counts as one symbol, what an edit costs, and the type of the answer."""

import numpy as np
import pytest

from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex
from patternkit.strings import levenshtein
from tests.support.inputs import CJK

CALLS = {
    "levenshtein": levenshtein,
    "cdist": lambda a, b, **params: cdist([a], [b], "levenshtein", **params).item(),
    "paired": lambda a, b, **params: paired([a], [b], "levenshtein", **params).item(),
    "query": lambda a, b, **params: ScanIndex([b], "levenshtein", **params).query([a])[0].item(),
}
each_call = pytest.mark.parametrize("measure", CALLS.values(), ids=CALLS)

PAIRS = {
    "astral": ("a\U0001f600", "a\U0001f601", 1),
    "lone surrogates": ("a\ud800", "a\udc00", 1),
    "surrogates are not joined": ("\ud83d\ude00", "\U0001f600", 2),
    "last code point": ("\U0010ffff", ["word"], 1),
    "same low byte": ("\u0161", "a", 1),
    "trailing NUL": ("a\0", "a", 1),
    "no normalisation": ("\u00e9", "e\u0301", 2),
    "300 letters": (CJK[:300], CJK[1:301], 2),
    "equal hashes": ([0], [2**61 - 1], 1),
    "equal numbers": ([1, 2], (1.0, np.int8(2)), 0),
    "number and character": ([97], "a", 1),
    "list of characters": (list("abc"), "abd", 1),
    "words": (["the", "cat"], ["the", "black", "dog"], 2),
    "bytes": ("é".encode(), bytearray(b"e"), 2),
}


@each_call
@pytest.mark.parametrize(("a", "b", "distance"), PAIRS.values(), ids=PAIRS)
def test_symbols_are_code_points_bytes_or_equal_tokens(measure, a, b, distance):
    assert measure(a, b) == distance


@each_call
def test_costs_turn_the_first_string_into_the_second(measure):
    assert measure("a", "ab", weights=(2, 7, 1)) == 2
    assert measure("ab", "a", weights=(2, 7, 1)) == 7


@each_call
def test_fractional_costs_are_not_truncated(measure):
    assert measure("a", "b", weights=(1, 1, 0.5)) == 0.5


@each_call
def test_large_costs_do_not_wrap(measure):
    assert measure("aaa", "", weights=(2**30,) * 3) == 3 * 2**30


@each_call
def test_bytes_are_not_compared_with_text(measure):
    with pytest.raises(TypeError, match="decode"):
        measure(b"abc", "abc")


@each_call
@pytest.mark.parametrize("item", [5, {"a"}, [["a"]]], ids=repr)
def test_an_item_that_is_no_string_is_refused(measure, item):
    with pytest.raises(TypeError, match=r"sequence of tokens|hashable"):
        measure("abc", item)


@each_call
@pytest.mark.parametrize("weights", [(1, 1), (1, -1, 1), (1, 1, np.nan), (np.inf, 1, 1)], ids=str)
def test_costs_must_be_three_finite_numbers_that_are_not_negative(measure, weights):
    with pytest.raises(ValueError, match="weights"):
        measure("a", "b", weights=weights)


@pytest.mark.parametrize(
    ("weights", "scalar", "dtype"),
    [
        ((1, 1, 1), int, np.int32),
        ((2.0, 2.0, 3.0), int, np.int32),
        ((1, 1, 0.5), float, np.float64),
        ((2**31,) * 3, int, np.float64),
    ],
)
def test_whole_costs_give_integers_where_they_fit(weights, scalar, dtype):
    assert type(levenshtein("ab", "c", weights=weights)) is scalar
    assert pdist(["ab", "c"], "levenshtein", weights=weights).dtype == dtype


def test_calls_that_take_each_pair_once_refuse_asymmetric_costs():
    with pytest.raises(ValueError, match="pdist needs symmetric"):
        pdist(["a", "ab"], "levenshtein", weights=(1, 2, 1))
    with pytest.raises(ValueError, match="query_pairs needs symmetric"):
        ScanIndex(["a", "ab"], "levenshtein", weights=(1, 2, 1)).query_pairs(1)
