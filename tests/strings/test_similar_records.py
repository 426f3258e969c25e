"""Strings that share long stretches, so that each filter passes some and stops others."""

from functools import cache

import numpy as np
import pytest

from patternkit.distance import cdist
from patternkit.spatial import ScanIndex
from patternkit.strings import StringIndex, join
from tests.support.checks import assert_same
from tests.support.inputs import CJK, mutated, words

LETTERS = "abcdefghijklmnopqrstuvwxyz"


@cache
def addresses(towns, town_len=25, alphabet=LETTERS):
    rng = np.random.default_rng(0)
    ends = words(rng, towns, town_len, town_len + 10, alphabet)
    starts = words(rng, 1500, 0, 25, alphabet)
    rows = [start + ends[row % towns] for row, start in enumerate(starts)]
    rows += [mutated(rng, text, row % 11) for row, text in enumerate(rows[:600])]
    return rows + rows[:5] * 3


def links_within(matrix, radius):
    left, right = np.nonzero(matrix <= radius)
    distances = matrix[left, right].astype(float)
    order = np.lexsort((right, distances, left))
    return left[order], right[order], distances[order]


@cache
def expected_links(shape, transpose):
    """A matrix with no cutoff passes through no filter."""
    rows = addresses(*shape)
    return links_within(cdist(rows[::7], rows, "levenshtein", transpose=transpose), 8)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize(
    ("shape", "transpose"),
    [((1,), False), ((40,), False), ((40,), True), ((90, 100), False), ((40, 25, CJK), False)],
    ids=["one town", "towns", "transposed", "about 128 long", "ideographs"],
)
def test_a_filtered_search_finds_what_the_whole_matrix_holds(shape, transpose):
    rows, (_, right, distances) = addresses(*shape), expected_links(shape, transpose)
    for index in (
        StringIndex(rows, transpose=transpose),
        ScanIndex(rows, "levenshtein", transpose=transpose),
    ):
        found = index.query_radius(rows[::7], 8)
        assert_same((found.indices, found.distances), (right, distances))


@pytest.mark.parametrize("costs", [{}, {"normalize": True}, {"weights": (0.5, 0.5, 0.5)}], ids=str)
def test_the_nearest_are_found_on_either_side_of_the_first_pass(rng, costs):
    rows = addresses(40)
    queries = [mutated(rng, text, row % 16) for row, text in enumerate(rows[::9])]
    matrix = cdist(queries, rows, "levenshtein", **costs).astype(float)
    for k in (1, 2):
        nearest = matrix.argsort(kind="stable")[:, :k]
        found = StringIndex(rows, **costs).query(queries, k)
        assert_same(tuple(found), (np.take_along_axis(matrix, nearest, 1), nearest))


def test_a_letter_that_occurs_over_255_times_hides_no_match():
    rows = ["a" * count + "bcdefghij" * 3 for count in range(250, 262)] * 50
    found = ScanIndex(rows, "levenshtein").count_radius(rows[5], 2)
    assert found == 5 * 50


@pytest.mark.parametrize("normalize", [False, True])
def test_a_join_of_equal_columns_has_each_pair_both_ways_and_in_order(normalize):
    rows, radius = addresses(40), 0.2 if normalize else 9
    left, right, distances = links_within(
        cdist(rows, rows, "levenshtein", normalize=normalize), radius
    )
    joined = join([None, *rows], rows, max_distance=radius, normalize=normalize, keep="all")
    assert_same(tuple(joined), (left + 1, right, distances))


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_many_pairs_that_tie_in_distance_come_in_order(rng, n_jobs):
    rows, ids = words(rng, 900, 0, 5, "abc"), rng.permutation(900) ** 3
    first, second, distances = links_within(cdist(rows, rows, "levenshtein"), 2)
    is_kept = ids[first] < ids[second]
    expected = ids[first][is_kept], ids[second][is_kept], distances[is_kept]
    order = np.lexsort((expected[1], expected[0], expected[2]))
    found = StringIndex(rows, ids=ids).query_pairs(2, n_jobs=n_jobs)
    assert len(order) > 50_000
    assert_same(tuple(found), tuple(column[order] for column in expected))
