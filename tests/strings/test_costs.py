"""Every kind of edit cost, through every kernel, against the plain recurrence."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patternkit.classifiers import KNeighborsClassifier
from patternkit.distance import cdist, pdist
from patternkit.spatial import ScanIndex
from patternkit.strings import levenshtein, similarity
from tests.oracles import strings
from tests.support.checks import (
    assert_cdist_matches,
    assert_every_call_matches,
    assert_queries_match,
    paired_matrix,
)
from tests.support.words import each_cost, families, is_symmetric, mutated, word

TEXT = st.text("abc中", max_size=12)
COLLECTIONS = st.lists(TEXT, min_size=1, max_size=9)


@each_cost
@settings(max_examples=8)
@given(A=COLLECTIONS, B=COLLECTIONS)
def test_every_call_gives_the_least_cost(costs, A, B):
    assert_every_call_matches(
        strings.levenshtein, A, B, "levenshtein", is_symmetric=is_symmetric(costs), **costs
    )


@each_cost
@given(a=TEXT, b=TEXT, cutoff=st.floats(0, 3))
def test_one_pair_gives_the_least_cost_or_none(simd_level, costs, a, b, cutoff):
    distance = strings.levenshtein(a, b, **costs)
    assert levenshtein(a, b, **costs) == distance
    assert levenshtein(a, b, max_distance=distance, **costs) == distance
    assert levenshtein(a, b, max_distance=cutoff, **costs) == (
        distance if distance <= cutoff else None
    )


@each_cost
@pytest.mark.parametrize("lengths", [(0, 14), (60, 90)])
def test_strings_in_company_give_what_they_give_alone(simd_level, rng, costs, lengths):
    B = families(rng, 560, lengths, edits=7)
    A = [mutated(rng, string, 2) for string in B[:9]]
    reference = paired_matrix(A, B, "levenshtein", **costs)
    assert reference[0, :9].tolist() == [strings.levenshtein(A[0], b, **costs) for b in B[:9]]
    assert_cdist_matches(reference, A, B, "levenshtein", **costs)
    assert_queries_match(reference, ScanIndex(B, "levenshtein", **costs), A, shares=[0.005, 0.05])


@each_cost
@pytest.mark.parametrize("edits", [3, 90])
def test_a_long_pair_is_exact_however_its_band_grows(rng, costs, edits):
    a = word(rng, 400)
    b = mutated(rng, a[40:] + word(rng, 50), edits)
    assert levenshtein(a, b, **costs) == strings.levenshtein(a, b, **costs)


def test_a_transposed_pair_is_not_edited_again():
    assert levenshtein("ca", "abc", transpose=True) == 3


def test_a_table_prices_the_direction_that_it_lists():
    table = {("0", "O"): 0.25}
    assert cdist(["0", "O", "0"], ["O"], "levenshtein", substitutions=table).tolist() == [
        [0.25],
        [0],
        [0.25],
    ]
    assert levenshtein("O", "0", substitutions=table) == 1
    assert levenshtein(b"0", b"O", substitutions={(b"0", b"O"): 0.25}) == 0.25
    with pytest.raises(ValueError, match="symmetric costs"):
        pdist(["0", "O"], "levenshtein", substitutions=table)


def test_similarity_is_the_share_that_needs_no_edit():
    assert [similarity(*pair) for pair in [("abcd", "abxd"), ("", ""), ("ab", "")]] == [0.75, 1, 0]


def test_the_classifier_takes_edit_costs():
    X, y = ["from", "forms"], ["swapped", "longer"]
    model = KNeighborsClassifier(1, "levenshtein", {"transpose": 0.5})
    assert model.fit(X, y).predict(["form"]).tolist() == ["swapped"]
    assert model.set_params(metric_params=None).fit(X, y).predict(["form"]).tolist() == ["longer"]


@pytest.mark.parametrize(
    ("costs", "error", "message"),
    [
        ({"substitutions": [("a", "b")]}, TypeError, "must be a dict"),
        ({"substitutions": {("rn", "m"): 1}}, ValueError, "two single characters"),
        ({"substitutions": {("a", "b"): -1}}, ValueError, "0 or more"),
        ({"substitutions": {("a", "a"): 1}}, ValueError, "must be 0"),
        ({"transpose": np.nan}, ValueError, "transpose"),
        ({"transpose": "yes"}, TypeError, "transpose"),
    ],
)
def test_bad_costs_are_explained(costs, error, message):
    with pytest.raises(error, match=message):
        levenshtein("a", "b", **costs)


def test_decimal_costs_add_up_exactly():
    assert levenshtein("abc", "xyz", weights=(1, 1, 0.1), max_distance=0.3) == 0.3
    assert cdist(["ab"], ["", "abcd"], "levenshtein", weights=(0.35, 0.1, 1)).tolist() == [
        [0.2, 0.7]
    ]


@pytest.mark.parametrize("normalize", [False, True])
def test_costs_that_are_no_short_decimals_still_rank_consistently(rng, normalize):
    B, costs = (
        families(rng, 600, (0, 100)),
        {"weights": (1 / 9, 1 / 3, 0.7), "normalize": normalize},
    )
    A = ["", *B[:4]]
    reference = paired_matrix(A, B, "levenshtein", **costs)
    assert_queries_match(reference, ScanIndex(B, "levenshtein", **costs), A)
    assert levenshtein("abcd", "b", weights=costs["weights"]) == pytest.approx(1)


def test_long_strings_in_company_are_exact_whether_or_not_all_are_close(simd_level, rng):
    parent = word(rng, 1200)
    B = [mutated(rng, parent, rng.integers(40)) for _ in range(250)]
    A = [parent, mutated(rng, parent, 300), word(rng, 1190)]
    assert_cdist_matches(paired_matrix(A, B, "levenshtein"), A, B, "levenshtein")
