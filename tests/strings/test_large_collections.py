"""Enough strings to fill SIMD lanes and blocks, in the mixtures that complicate packing them."""

from functools import cache

import numpy as np
import pytest

from patternkit.distance import cdist
from patternkit.spatial import ScanIndex
from tests.oracles.bulk import levenshtein_matrix
from tests.support.checks import (
    assert_cdist_matches,
    assert_pairs_match,
    assert_pdist_matches,
    assert_queries_match,
    assert_same,
    paired_matrix,
)
from tests.support.inputs import CJK, mutated, words

pytestmark = pytest.mark.usefixtures("simd_level")

TARGETS = {
    "names": lambda rng: words(rng, 1100, 0, 14, "abcdeé中😀"),
    "one length": lambda rng: words(rng, 513, 8, 8),
    "several blocks": lambda rng: words(rng, 17_000, 3, 9),
    "outlier lengths": lambda rng: words(rng, 600, 4, 8) + words(rng, 3, 300, 2000) + [""],
    "large alphabet": lambda rng: words(rng, 700, 5, 12, CJK),
    "255 symbols": lambda rng: words(rng, 600, 9, 12, CJK[:255]),
    "256 symbols": lambda rng: words(rng, 600, 9, 12, CJK[:256]),
    "about 128 long": lambda rng: words(rng, 530, 125, 130, "ACGT"),
    "about 256 long": lambda rng: words(rng, 300, 254, 258, "ACGT"),
    "long with a large alphabet": lambda rng: words(rng, 200, 140, 142, CJK),
    "duplicates": lambda rng: words(rng, 3, 5, 6) * 400,
    "all empty": lambda rng: [""] * 600,
}


@cache
def case(name, weights=(1, 1, 1)):
    """Queries that are near a target, empty, or made of symbols that no target has."""
    rng = np.random.default_rng(0)
    targets = TARGETS[name](rng)
    picked = [targets[row] for row in rng.integers(len(targets), size=4)]
    queries = [mutated(rng, text, edits) for text, edits in zip(picked, [0, 1, 2, 9], strict=True)]
    queries += ["", "?" * len(targets[0]), targets[-2][::-1][:200]]
    return queries, targets, levenshtein_matrix(queries, targets, weights).astype(np.int32)


@pytest.mark.parametrize("name", TARGETS)
def test_a_matrix_holds_the_plain_recurrence_either_way_round(name):
    queries, targets, expected = case(name)
    assert_cdist_matches(expected, queries, targets, "levenshtein")
    assert_cdist_matches(expected.T, targets, queries, "levenshtein")


@pytest.mark.parametrize("n_jobs", [1, 4])
@pytest.mark.parametrize("name", TARGETS)
def test_a_search_ranks_the_plain_recurrence(name, n_jobs):
    queries, targets, expected = case(name)
    assert_queries_match(expected, ScanIndex(targets, "levenshtein", n_jobs=n_jobs), queries)


@pytest.mark.parametrize("weights", [(3, 3, 3), (1, 4, 2), (70_000, 70_000, 70_000)], ids=str)
@pytest.mark.parametrize("name", ["names", "outlier lengths"])
def test_costs_keep_their_direction_when_targets_are_few(name, weights):
    queries, targets, expected = case(name, weights)
    assert_cdist_matches(expected, queries, targets, "levenshtein", weights=weights)
    assert_queries_match(expected, ScanIndex(targets, "levenshtein", weights=weights), queries)
    mirrored = (weights[1], weights[0], weights[2])
    assert_cdist_matches(expected.T, targets, queries, "levenshtein", weights=mirrored)


@cache
def square_case():
    rng = np.random.default_rng(1)
    X = words(rng, 700, 2, 9) + words(rng, 2, 150, 200) + words(rng, 400, 0, 6, "ab中")
    return X, paired_matrix(X, X, "levenshtein")


def test_all_pairs_of_one_collection_match_the_pairs_taken_singly():
    X, square = square_case()
    assert_same(cdist(X, X, "levenshtein", n_jobs=3), square)
    assert_pdist_matches(square, X, "levenshtein")
    assert_pairs_match(square, ScanIndex(X, "levenshtein"), shares=[0.02])


@pytest.mark.parametrize("length", [127, 128, 255, 256, 1000, 2**14 - 1, 2**14, 2**16 + 5])
def test_a_long_query_does_not_wrap_the_counts_of_short_targets(rng, length):
    targets = words(rng, 520, 0, 6, "ab")
    # Each "a" of a target can be kept, and every other symbol of the query costs one edit.
    expected = np.array([[length - target.count("a") for target in targets]], np.int32)
    assert_same(cdist(["a" * length], targets, "levenshtein"), expected)
    index = ScanIndex(targets, "levenshtein")
    assert_queries_match(expected, index, ["a" * length], ks=[3], shares=[0.1])


def test_missing_strings_among_many_are_never_matched():
    queries, targets, expected = case("names")
    gapped = [None if row % 3 == 0 else target for row, target in enumerate(targets)]
    present = np.flatnonzero(np.arange(len(targets)) % 3)
    found = ScanIndex(gapped, "levenshtein").query(queries, 30)
    assert_same(found.indices, present[np.argsort(expected[:, present], kind="stable")[:, :30]])
