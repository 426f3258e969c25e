"""The distance cases of data/worked_examples.json."""

import json
import math

import numpy as np
import pytest

from patternkit.distance import cdist, paired, pdist
from patternkit.series import dtw
from patternkit.spatial import ScanIndex
from patternkit.strings import levenshtein
from tests.support.inputs import DATA

CASES = {case["name"]: case for case in json.loads((DATA / "worked_examples.json").read_text())}

pytestmark = pytest.mark.usefixtures("simd_level")


def load(name):
    return CASES[name]["input"], CASES[name]["expected"]


def assert_distance(expected, x, y, metric, **params):
    found = [
        cdist([x], [y], metric, **params).item(),
        pdist([x, y], metric, **params).item(),
        paired([x], [y], metric, **params).item(),
        ScanIndex([y], metric, **params).query(x).distances.item(),
    ]
    if single := {"dtw": dtw, "levenshtein": levenshtein}.get(metric):
        found.append(single(x, y, **params))
    assert found == pytest.approx([expected] * len(found), rel=0, abs=1e-10)


def test_minkowski_family():
    given, expected = load("minkowski")
    for metric in ("manhattan", "euclidean", "chebyshev"):
        assert_distance(expected[metric], given["x"], given["y"], metric)
    assert_distance(expected["order_3"], given["x"], given["y"], "minkowski", p=3)


def test_weights_multiply_the_powers_and_not_the_coordinates():
    given, expected = load("weighted_minkowski")
    distances = [*expected["distance"], expected["limit_of_infinite_order"]]
    for p, distance in zip([*given["orders"], math.inf], distances, strict=True):
        assert_distance(distance, given["x"], given["y"], "minkowski", p=p, w=given["weights"])


@pytest.mark.parametrize(
    ("name", "metric", "params"),
    [
        ("minkowski_below_one_is_not_metric", "minkowski", {"p": 0.5}),
        ("k_median_is_not_metric", "kmedian", {"k": 1}),
        ("dtw_is_not_metric", "dtw", {}),
    ],
)
def test_distances_that_break_the_triangle_inequality(name, metric, params):
    given, expected = load(name)
    for (first, second), distance in expected.items():
        assert_distance(distance, given[first], given[second], metric, **params)


def test_mahalanobis_and_euclidean_pick_different_means():
    given, expected = load("mahalanobis_nearest_mean")
    x, means, VI = given["x"], given["means"], np.linalg.inv(given["covariance"])
    for mean, distance in zip(means, expected["distance"], strict=True):
        assert_distance(distance, x, mean, "mahalanobis", VI=VI)
    for mean, square in zip(means, expected["euclidean_squared"], strict=True):
        assert_distance(square, x, mean, "sqeuclidean")
    assert ScanIndex(means, "mahalanobis", VI=VI).query(x).indices == expected["nearest_index"]
    assert ScanIndex(means).query(x).indices == expected["euclidean_nearest_index"]


def test_kmedian_counts_from_one():
    given, expected = load("k_median")
    assert_distance(expected["distance"], given["x"], given["y"], "kmedian", k=given["k"])
    for k, difference in enumerate(expected["sorted_differences"], 1):
        assert_distance(difference, given["x"], given["y"], "kmedian", k=k)


def test_levenshtein_has_unit_costs_and_no_transposition():
    given, expected = load("levenshtein")
    for (a, b), distance in zip(given["pairs"], expected["distance"], strict=True):
        assert_distance(distance, a, b, "levenshtein")


@pytest.mark.parametrize(
    "name", ["dtw_equal_lengths", "dtw_unequal_lengths", "dtw_optimum_equals_euclidean_bound"]
)
def test_dtw_is_the_rooted_sum_within_a_widened_band(name):
    given, expected = load(name)
    assert_distance(expected["root_of_sum_of_squares"], given["x"], given["y"], "dtw")
    banded = expected.get("sum_of_squares_widened_band", [])
    for band, square in zip(given.get("radii", []), banded, strict=True):
        assert_distance(math.sqrt(square), given["x"], given["y"], "dtw", band=band)
