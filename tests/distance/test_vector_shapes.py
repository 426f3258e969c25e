"""Vector matrices large enough, or oddly shaped enough, to leave the small-input kernels."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from patternkit.distance import cdist, paired
from patternkit.spatial import ScanIndex
from tests.oracles import vectors
from tests.support.checks import (
    assert_cdist_matches,
    assert_pdist_matches,
    assert_queries_match,
    assert_same,
    oracle_matrix,
    paired_matrix,
)
from tests.support.inputs import VECTOR_METRICS, vector_metric

pytestmark = pytest.mark.usefixtures("simd_level")


@cache
def case(label, queries, targets, features, dtype=np.float64):
    """Two collections and their reference matrix, with one entry checked by the oracle."""
    rng = np.random.default_rng(features)
    A, B = (rng.normal(size=(rows, features)).astype(dtype) for rows in (queries, targets))
    if label.startswith("hamming"):
        A, B = A.round(), B.round()
    metric, params = vector_metric(label, features)
    reference = paired_matrix(A, B, metric, **params)
    defined = oracle_matrix(getattr(vectors, metric), A[-1:].tolist(), B[-1:].tolist(), **params)
    assert_allclose(reference[-1:, -1:], defined, rtol=1e-9)
    return A, B, metric, params, reference


def assert_case_matches(*shape):
    A, B, metric, params, reference = case(*shape)
    assert_cdist_matches(reference, A, B, metric, **params)
    assert_queries_match(reference, ScanIndex(B, metric, **params), A, ks=[2], shares=[0.05])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("label", VECTOR_METRICS)
def test_tiles_with_ragged_edges_match_the_reference(label, dtype):
    assert_case_matches(label, 37, 203, 21, dtype)


@pytest.mark.parametrize("label", VECTOR_METRICS)
def test_pdist_of_many_rows_matches_the_reference(label):
    A, _, metric, params, _ = case(label, 37, 203, 21, np.float64)
    assert_pdist_matches(paired_matrix(A, A, metric, **params), A, metric, **params)


@pytest.mark.parametrize("label", ["euclidean", "manhattan+w", "cosine", "mahalanobis", "kmedian"])
@pytest.mark.parametrize("targets", [1, 7, 8])
def test_many_queries_against_few_targets_keep_their_rows(label, targets):
    B, A, metric, params, reference = case(label, targets, 1100, 14)
    assert_cdist_matches(reference.T, A, B, metric, **params)


@pytest.mark.parametrize("label", ["euclidean", "euclidean+w", "minkowski:3+w", "cosine"])
@pytest.mark.parametrize("features", [11, 12, 127, 128, 129, 257, 2047, 2048, 2049])
def test_no_feature_is_lost_at_the_edge_of_a_slab(label, features):
    assert_case_matches(label, 9, 41, features)


@pytest.mark.parametrize("features", [127, 129])
def test_mahalanobis_mixes_features_across_slabs(features):
    assert_case_matches("mahalanobis", 9, 41, features)


@pytest.mark.parametrize("label", ["euclidean", "manhattan+w", "chebyshev", "cosine", "hamming"])
@pytest.mark.parametrize("features", [2**15, 2**15 + 3])
def test_very_wide_vectors_match_the_reference(label, features):
    assert_case_matches(label, 8, 9, features, np.float32)


@pytest.mark.parametrize("features", [2, 31, 64, 511, 512, 513, 700])
def test_kmedian_selects_exactly_at_any_width(rng, features):
    A, B = rng.normal(size=(3, features)).round(1), rng.normal(size=(11, features)).round(1)
    ordered = np.sort(np.abs(A[:, None] - B), axis=2)
    for k in (1, features // 2, features):
        assert_same(cdist(A, B, "kmedian", k=k), ordered[:, :, k - 1])
        assert_same(paired_matrix(A, B, "kmedian", k=k), ordered[:, :, k - 1])


@pytest.mark.parametrize("n_jobs", [1, 5])
def test_few_queries_against_many_targets_fill_every_column(n_jobs):
    A, B, metric, _, reference = case("euclidean", 3, 60_001, 16)
    assert_allclose(cdist(A, B, metric, n_jobs=n_jobs), reference, rtol=1e-9)


def test_a_long_paired_call_keeps_its_order(rng):
    A, B = rng.integers(-99, 99, (2, 70_001, 3))
    assert_same(paired(A, B, "manhattan", n_jobs=3), np.abs(A - B).sum(axis=1))


def test_float32_and_float64_operands_mix(rng):
    A, B = rng.normal(size=(20, 30)).astype(np.float32), rng.normal(size=(50, 30))
    reference = paired_matrix(A.astype(np.float64), B, "euclidean")
    assert_cdist_matches(reference, A, B, "euclidean")
    assert_cdist_matches(reference.T, B, A, "euclidean")
