"""Bands, bounds, extreme values and refusals."""

import math

import numpy as np
import pytest

from patternkit.distance import cdist
from patternkit.series import dtw
from patternkit.spatial import ScanIndex


@pytest.mark.parametrize(
    ("a", "b", "square"), [([0, 0, 0], [1, 1, 1], 3), ([2, 1, 5], [5, 3, 5], 13)]
)
def test_a_path_that_ties_with_the_cutoff_is_not_pruned(simd_level, a, b, square):
    distance = math.sqrt(square)
    assert dtw(a, b) == distance
    assert cdist([a], [b], "dtw", max_distance=distance).item() == distance
    assert cdist([a], [b], "dtw", max_distance=math.nextafter(distance, 0)).item() == math.inf
    assert ScanIndex([b] * 20, "dtw").query_radius(a, distance).indices.tolist() == list(range(20))


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_a_distance_survives_when_its_square_is_out_of_range(simd_level, scale):
    a, expected = [3 * scale, 4 * scale], pytest.approx(5 * scale, rel=1e-14, abs=0)
    assert dtw(a, [0, 0]) == expected
    assert ScanIndex([[0, 0]], "dtw").query(a, max_distance=6 * scale).distances[0] == expected


def test_a_band_wider_than_the_series_is_no_band(rng):
    a, b = rng.normal(size=(2, 20))
    assert dtw(a, b, band=10**30) == dtw(a, b, band=19) == dtw(a, b)


def test_one_column_is_one_channel(rng):
    a, b = rng.normal(size=(2, 20))
    assert dtw(a[:, None], b) == dtw(a, b)


def test_the_result_is_a_python_float():
    assert type(dtw(np.float32([1, 2]), [1])) is float


@pytest.mark.parametrize(
    ("b", "band", "error", "message"),
    [
        ([], None, ValueError, "b is an empty series"),
        ([1, np.nan, 2], None, ValueError, "b has NaN .* time 1"),
        ([[1, 2], [3, 4]], None, ValueError, "1 channels, but b has 2"),
        ([[1, 2]], None, ValueError, "channels_first"),
        (np.ones((2, 2, 2)), None, ValueError, "b must be a series"),
        ("abc", None, TypeError, "b must hold real numbers"),
        ([1], -1, ValueError, "band must be at least 0"),
        ([1], 0.1, TypeError, "band must be an integer"),
    ],
)
def test_a_refusal_names_the_argument(b, band, error, message):
    with pytest.raises(error, match=message):
        dtw([1, 2], b, band=band)
