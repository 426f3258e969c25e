"""Single pairs on either side of each machine-word size, and far beyond."""

from functools import cache

import numpy as np
import pytest

from patternkit.distance import cdist, paired
from patternkit.strings import levenshtein
from tests.oracles.bulk import levenshtein_matrix
from tests.support.inputs import CJK, mutated, words

pytestmark = pytest.mark.usefixtures("simd_level")


@cache
def pairs_of_length(length, alphabet):
    """Unrelated, similar, shifted and lopsided pairs, each with its distance."""
    rng = np.random.default_rng(length)
    a, unrelated = words(rng, 2, length, length, alphabet)
    others = [
        unrelated,
        "<" + mutated(rng, a, 1 + length // 40, alphabet)[1:-1] + ">",
        a[length // 5 :] + unrelated[: length // 5],
        unrelated[: length // 3],
    ]
    return [(a, b, int(levenshtein_matrix([b], [a])[0, 0])) for b in others]


@cache
def pairs_with_swaps(length, alphabet):
    """The same, and pairs with swaps at word edges and along both sides of the band."""
    pairs = [(a, b) for a, b, _ in pairs_of_length(length, alphabet)]
    a, gap = pairs[0][0], "-" * (length // 9)
    for step in (4, 64, 512):
        b = list(a)
        for at in range(step, length, step):
            b[at - 1], b[at] = b[at], b[at - 1]
        b = "".join(b)
        pairs += [(f"<{a[1:]}>", f"{b}]"), (a + gap, gap + b), (gap + a, b + gap), (a, gap + b)]
    return [(a, b, int(levenshtein_matrix([a], [b], transpose=True).item())) for a, b in pairs]


def assert_distance_at_each_cutoff(a, b, distance, **costs):
    assert levenshtein(a, b, **costs) == levenshtein(b, a, **costs) == distance
    for cutoff in {0, max(distance - 1, 0), distance, distance + 1}:
        expected = distance if distance <= cutoff else None
        assert levenshtein(a, b, max_distance=cutoff, **costs) == expected
        for call in (cdist, paired):
            found = call([b], [a], "levenshtein", max_distance=cutoff, **costs)
            assert found.item() == min(distance, cutoff + 1)


@pytest.mark.parametrize("alphabet", ["ab", CJK], ids=["binary", "CJK"])
@pytest.mark.parametrize("edge", [8, 16, 32, 64, 128, 256, 512])
def test_lengths_around_a_word_edge_follow_the_plain_recurrence(edge, alphabet):
    for length in (edge - 1, edge, edge + 1):
        for pair in pairs_of_length(length, alphabet):
            assert_distance_at_each_cutoff(*pair)


@pytest.mark.parametrize(("length", "alphabet"), [(1500, CJK), (4200, "ACGT")], ids=["CJK", "DNA"])
def test_long_pairs_follow_the_plain_recurrence(length, alphabet):
    for pair in pairs_of_length(length, alphabet):
        assert_distance_at_each_cutoff(*pair)


@pytest.mark.parametrize("alphabet", ["abc", CJK], ids=["ternary", "CJK"])
@pytest.mark.parametrize("length", [16, 33, 64, 65, 129, 300, 514, 1100])
def test_transpositions_cross_the_edges_of_words_strips_and_bands(length, alphabet):
    for pair in pairs_with_swaps(length, alphabet):
        assert_distance_at_each_cutoff(*pair, transpose=True)


def test_a_very_long_similar_pair_counts_each_foreign_symbol(rng):
    (a,) = words(rng, 1, 100_000, 100_000, "ACGT")
    b = "".join("?" if at % 997 == 0 else symbol for at, symbol in enumerate(a)) + "?"
    assert_distance_at_each_cutoff(a, b, b.count("?"))


@pytest.mark.parametrize(
    "weights", [(1, 2, 2), (7, 1, 3), (0, 0, 1), (65_535, 1, 9), (10**8, 3, 70_000)]
)
@pytest.mark.parametrize("length", [15, 17, 33, 64, 65, 700])
def test_whole_weights_follow_the_plain_recurrence(length, weights):
    for a, b, _ in pairs_of_length(length, "ACGT"):
        for pair in ((a, b), (b, a)):
            distance = levenshtein_matrix(*([side] for side in pair), weights).item()
            assert levenshtein(*pair, weights=weights) == distance
            assert levenshtein(*pair, weights=weights, max_distance=distance) == distance


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("alphabet", ["abc", CJK], ids=["ternary", "CJK"])
def test_a_few_long_targets_take_a_lane_each(alphabet, transpose):
    rng = np.random.default_rng(0)
    targets = ["", *words(rng, 20, 20, 140, alphabet), *words(rng, 1, 1100, 1100, alphabet)]
    queries = [mutated(rng, target, 5, alphabet) for target in targets[1:4]]
    expected = levenshtein_matrix(queries, targets, transpose=transpose)
    assert (cdist(queries, targets, "levenshtein", transpose=transpose) == expected).all()


def test_a_long_pair_takes_fractional_costs(rng):
    a, b = words(rng, 2, 600, 900)
    weights = (0.5, 1.25, 1.5)
    assert levenshtein(a, b, weights=weights) == levenshtein_matrix([a], [b], weights).item()


@pytest.mark.parametrize("alphabet", ["ab", "aaaaaaab", "ACGT"])
def test_nearly_equal_pairs_are_exact_at_every_small_cutoff(rng, alphabet):
    for edits in range(0, 44, 2):
        (a,) = words(rng, 1, 70, 400, alphabet)
        b = "<" + mutated(rng, a[edits % 7 :], edits, alphabet) + ">" * (1 + edits % 5)
        distance = int(levenshtein_matrix([a], [b])[0, 0])
        found = [levenshtein(a, b, max_distance=cutoff) for cutoff in range(40)]
        assert found == [distance if distance <= cutoff else None for cutoff in range(40)]


@pytest.mark.parametrize("weights", [(1, 1, 2), (3, 1, 7), (0, 2, 2), (0.1, 0.2, 0.5)])
@pytest.mark.parametrize("length", [64, 65, 193, 513, 2500])
def test_costs_that_never_substitute_follow_the_plain_recurrence(length, weights):
    for a, b, _ in pairs_of_length(length, CJK if length == 193 else "ACGT"):
        distance = round(levenshtein_matrix([b], [a], weights).item(), 6)
        assert levenshtein(b, a, weights=weights) == distance
        assert levenshtein(b, a, weights=weights, max_distance=distance) == distance
        assert levenshtein(b, a, weights=weights, max_distance=distance * 0.99) in (None, 0)


def test_the_empty_string_respects_a_cutoff():
    assert_distance_at_each_cutoff("", "abcde", 5)
    assert levenshtein("", "abcde", max_distance=1) is None
    assert cdist([""], ["abcde"], "levenshtein", max_distance=1).item() == 2
