"""However a vector search filters, it returns the ranking of `paired` by (distance, id)."""

from functools import cache

import numpy as np
import pytest

import patternkit
from patternkit.spatial import ScanIndex
from tests.oracles import search
from tests.support.checks import (
    assert_pairs_match,
    assert_queries_match,
    assert_same,
    paired_matrix,
)
from tests.support.clouds import CLOUDS, DOT_METRICS, FEATURES
from tests.support.inputs import VECTOR_METRICS, vector_metric


@cache
def case(cloud, label, queries=19, targets=1500):
    """The reference is taken at the widest level, and every other level must repeat its bits."""
    X = CLOUDS[cloud](np.random.default_rng(0), targets + queries // 2)
    A, B = X[:queries], X[queries // 2 :]
    metric, params = vector_metric(label, FEATURES)
    level = patternkit.simd_level()
    patternkit.set_simd_level(patternkit.simd_levels()[0])
    try:
        return A, B, metric, params, paired_matrix(A, B, metric, **params)
    finally:
        patternkit.set_simd_level(level)


@pytest.mark.parametrize("label", DOT_METRICS)
@pytest.mark.parametrize("cloud", CLOUDS)
def test_awkward_data_is_ranked_by_the_reference(simd_level, cloud, label):
    A, B, metric, params, reference = case(cloud, label)
    assert_queries_match(reference, ScanIndex(B, metric, **params), A, shares=[0.01])


@pytest.mark.parametrize("label", VECTOR_METRICS)
def test_every_level_gives_the_same_bits(simd_level, label):
    A, B, metric, params, reference = case("gaussian", label, 9, 300)
    assert_same(paired_matrix(A, B, metric, **params), reference)
    assert_same(ScanIndex(B, metric, **params).query(A, 300), search.nearest(reference, 300))


@pytest.mark.parametrize("cloud", CLOUDS)
def test_close_pairs_are_those_of_the_reference(simd_level, rng, cloud):
    X = CLOUDS[cloud](rng, 150)
    assert_pairs_match(paired_matrix(X, X, "euclidean"), ScanIndex(X), shares=[0.03])


@pytest.mark.parametrize("k", [2, 93, 94, 700, 1500, 1501])
@pytest.mark.parametrize("cloud", ["gaussian", "lattice"])
def test_any_number_of_neighbours_is_exact(simd_level, cloud, k):
    A, B, _, _, reference = case(cloud, "euclidean")
    assert_same(ScanIndex(B).query(A, k), search.nearest(reference, k))


@pytest.mark.parametrize("factor", [0, 1e-40, 1e-6, 1e6, 1e25, 1e200])
def test_queries_on_another_scale_than_the_index_are_exact(simd_level, factor):
    A, B, *_ = case("gaussian", "euclidean")
    queries = A[:9] * factor
    assert_queries_match(paired_matrix(queries, B, "euclidean"), ScanIndex(B), queries)


@pytest.mark.parametrize("n_jobs", [1, 7])
@pytest.mark.parametrize("cloud", ["gaussian", "lattice", "many duplicates", "far clusters"])
def test_few_queries_against_many_targets_merge_their_threads(simd_level, cloud, n_jobs):
    A, B, _, _, reference = case(cloud, "euclidean", 3, 40_000)
    assert_queries_match(reference, ScanIndex(B, n_jobs=n_jobs), A, ks=[20], shares=[0.001])


def test_targets_that_come_ever_closer_are_exact(simd_level):
    A, B, _, _, reference = case("gaussian", "euclidean", 3, 40_000)
    order = np.argsort(-reference[0])
    assert_same(ScanIndex(B[order]).query(A, 10), search.nearest(reference[:, order], 10))


@pytest.fixture(scope="module")
def big_case():
    """Even at two bytes a value, this is more than an index will spend on a summary of it."""
    B = np.random.default_rng(0).random((36_000, 512), np.float32)
    A = B[[0, 9_000, 20_000, 32_767, 33_000, 35_000, -1]] + np.float32(0.01)
    return A, B, paired_matrix(A, B, "euclidean")


def test_a_big_index_is_exact_to_its_last_row(simd_level, big_case):
    A, B, reference = big_case
    index = ScanIndex(B)
    assert_queries_match(reference, index, A, ks=[5], shares=[0.001])
    assert_same(index.query(A[-2:], 5), search.nearest(reference[-2:], 5))


def test_an_index_built_at_one_level_answers_at_another(simd_level):
    A, B, _, _, reference = case("gaussian", "euclidean")
    index = ScanIndex(B)
    for level in patternkit.simd_levels():
        patternkit.set_simd_level(level)
        assert_same(index.query(A, 5), search.nearest(reference, 5))
