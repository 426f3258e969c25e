"""Cancellation, overflow and underflow never cost a vector distance its digits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex
from tests.oracles import search, vectors
from tests.support.checks import (
    assert_cdist_matches,
    assert_every_call_matches,
    assert_pdist_matches,
    assert_same,
    oracle_matrix,
    paired_matrix,
)
from tests.support.clouds import CLOUDS, DOT_METRICS, FEATURES
from tests.support.inputs import vector_metric

pytestmark = pytest.mark.usefixtures("simd_level")


@pytest.mark.parametrize("label", DOT_METRICS)
@pytest.mark.parametrize("cloud", CLOUDS)
def test_matrices_keep_nine_digits_on_awkward_data(rng, cloud, label):
    X = CLOUDS[cloud](rng, 50)
    metric, params = vector_metric(label, FEATURES)
    square = paired_matrix(X, X, metric, **params)
    rows = X[:3].tolist()
    defined = oracle_matrix(getattr(vectors, metric), rows[:1], rows, **params)
    assert_allclose(square[:1, :3], defined, rtol=1e-9, atol=1e-20 if metric == "cosine" else 0)
    assert_cdist_matches(square[:19], X[:19], X, metric, **params)
    assert_pdist_matches(square, X, metric, **params)


@pytest.mark.parametrize("label", DOT_METRICS)
def test_a_cutoff_keeps_its_own_distance_and_drops_the_next_float(rng, label):
    A, B = rng.normal(size=(2, 16, FEATURES))
    metric, params = vector_metric(label, FEATURES)
    reference = paired_matrix(A, B, metric, **params)
    for cutoff in [*reference[0], *np.nextafter(reference[0], 0)]:
        found = cdist(A, B, metric, max_distance=cutoff, **params)
        assert_same(np.isfinite(found), reference <= cutoff)
        assert found[np.isfinite(found)].max(initial=0) <= cutoff


def test_timestamps_a_few_seconds_apart_keep_their_distances():
    points, query = 1.7e9 + np.array([[0], [3], [10]]), [[1.7e9 + 9]]
    assert cdist(query, points).tolist() == [[9, 6, 1]]
    assert ScanIndex(points).query(query, 3).distances.tolist() == [[1, 6, 9]]


def test_unsigned_bytes_do_not_wrap():
    points = np.array([[10, 0], [30, 0]], np.uint8)
    assert cdist(points, points).tolist() == [[0, 20], [20, 0]]


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_a_distance_survives_when_its_square_is_out_of_range(scale):
    assert_allclose(pdist([[3 * scale, 4 * scale], [0, 0]]), [5 * scale], rtol=1e-14)


@pytest.mark.parametrize("label", ["euclidean", "minkowski:2.7+w", "minkowski:40", "cosine"])
@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e160, 1e300])
def test_every_call_works_at_the_ends_of_the_float_range(rng, label, scale):
    A, B = (rng.normal(size=(2, 8, 12)) * scale).tolist()
    metric, params = vector_metric(label, 12)
    assert_every_call_matches(getattr(vectors, metric), A, B, metric, **params)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "kmedian", "dtw"])
def test_a_distance_beyond_float64_is_an_error_and_not_infinity(metric):
    A, B = [[1.5e308]], [[-1.5e308]]
    for call in (cdist, paired, lambda A, B, metric: ScanIndex(B, metric).query(A)):
        with pytest.raises(ValueError, match=r"float64|range|overflow"):
            call(A, B, metric)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "hamming"])
@pytest.mark.parametrize("k", [31, 32, 700])
def test_many_neighbours_are_the_nearest_in_order(rng, metric, k):
    X, allowed = rng.integers(1, 5, (6000, 6)).astype(float), np.arange(6000) % 7 < 2
    reference, index = paired_matrix(X[:9], X, metric), ScanIndex(X, metric)
    assert_same(index.query(X[:9], k), search.nearest(reference, k))
    expected = search.nearest(np.where(allowed, reference, np.inf), k)
    assert_same(index.query(X[:9], k, allowed=allowed), expected)
