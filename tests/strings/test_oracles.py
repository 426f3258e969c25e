"""Small arbitrary strings, through every call, against the plain recurrence."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patternkit.strings import levenshtein
from tests.oracles import bulk, strings
from tests.support.checks import assert_every_call_matches, assert_same, oracle_matrix

TEXT = st.text("ab", max_size=20) | st.text("abé中😀\0", max_size=8) | st.text(max_size=5)
COLLECTIONS = st.lists(TEXT, min_size=1, max_size=9)
COSTS = {
    "unit": (1, 1, 1),
    "uniform": (3, 3, 3),
    "whole": (1, 1, 2),
    "asymmetric": (2, 5, 3),
    "uniform fraction": (0.5, 0.5, 0.5),
    "inexact fractions": (0.1, 0.7, 0.3),
    "free insertion": (0, 1, 1),
}
each_cost = pytest.mark.parametrize("weights", COSTS.values(), ids=COSTS)


@each_cost
@settings(max_examples=15)
@given(A=COLLECTIONS, B=COLLECTIONS)
def test_every_call_gives_the_least_cost(simd_level, weights, A, B):
    is_symmetric = weights[0] == weights[1]
    assert_every_call_matches(
        strings.levenshtein, A, B, "levenshtein", is_symmetric=is_symmetric, weights=weights
    )


@each_cost
@given(a=TEXT, b=TEXT, cutoff=st.integers(0, 12) | st.floats(0, 12))
def test_one_pair_gives_the_least_cost_or_none_past_the_cutoff(simd_level, weights, a, b, cutoff):
    distance = levenshtein(a, b, weights=weights)
    assert distance == pytest.approx(strings.levenshtein(a, b, weights), rel=1e-12)
    assert levenshtein(a, b, weights=weights, max_distance=distance) == distance
    expected = distance if distance <= cutoff else None
    assert levenshtein(a, b, weights=weights, max_distance=cutoff) == expected


@pytest.mark.parametrize(
    "item",
    [st.binary(max_size=9), st.lists(st.sampled_from(["a", "cat", 0, -1, -2, (1, 2)]), max_size=7)],
    ids=["bytes", "tokens"],
)
@given(data=st.data())
def test_bytes_and_tokens_follow_the_same_recurrence(item, data):
    A, B = (data.draw(st.lists(item, min_size=1, max_size=6)) for _ in "AB")
    assert_every_call_matches(strings.levenshtein, A, B, "levenshtein")
    assert levenshtein(A[0], B[0]) == strings.levenshtein(A[0], B[0])


@given(A=COLLECTIONS, B=COLLECTIONS, weights=st.sampled_from([(1, 1, 1), (2, 0.5, 1.25)]))
def test_the_bulk_oracle_agrees_with_the_plain_one(A, B, weights):
    expected = oracle_matrix(strings.levenshtein, A, B, weights=weights)
    assert_same(bulk.levenshtein_matrix(A, B, weights), expected)
