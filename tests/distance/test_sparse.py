"""Sparse vectors give the distances of the same vectors when dense."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex
from tests.support import checks
from tests.support.checks import assert_same, paired_matrix
from tests.support.inputs import vector_metric

LABELS = ["cosine", "euclidean", "manhattan", "hamming"]
LABELS += [f"{label}+w" for label in LABELS]
LABELS += ["sqeuclidean", "chebyshev", "minkowski:2.7+w", "jaccard", "yule"]


def every_pair(A, B, metric, **params):
    rows, columns = np.indices((A.shape[0], B.shape[0])).reshape(2, -1)
    return paired(A[rows], B[columns], metric, **params).reshape(A.shape[0], -1)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("label", LABELS)
@settings(max_examples=5)
@given(seed=st.integers(0, 2**16), scale=st.sampled_from([1, 1e-170, 1e100]))
def test_every_call_matches_the_dense_reference(label, seed, scale):
    rng = np.random.default_rng(seed)
    dense = rng.choice([1, -1, 0.3, 1 + 1e-7], (50, 12)) * scale
    dense *= rng.random(dense.shape) < np.linspace(0, 0.7, 12) * rng.random((50, 1))
    X = sparse.csr_array(dense)
    X.data[::7] = 0
    dense, (metric, params) = X.toarray(), vector_metric(label, 12)
    reference = every_pair(X[:9], X, metric, **params)
    assert_allclose(reference, paired_matrix(dense[:9], dense, metric, **params), 1e-9)
    checks.assert_cdist_matches(reference, X[:9], X, metric, **params)
    checks.assert_queries_match(reference, ScanIndex(X, metric, **params), X[:9])
    square = reference[:, :9]
    assert_allclose(pdist(X[:9], metric, **params), square[np.triu_indices(9, 1)], 1e-9)
    checks.assert_pairs_match(square, ScanIndex(X[:9], metric, **params))


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "jaccard"])
def test_several_blocks_of_targets(rng, metric):
    X = sparse.csr_array(rng.random((5000, 40)) * (rng.random((5000, 40)) < 0.6 / np.arange(1, 41)))
    reference = every_pair(X[:3], X, metric)
    checks.assert_cdist_matches(reference, X[:3], X, metric)
    checks.assert_queries_match(reference, ScanIndex(X, metric), X[:3], shares=[0.002])


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, np.array])
@pytest.mark.parametrize("metric", ["manhattan", "hamming"])
def test_any_format_goes_with_any_other(rng, form, metric):
    X = rng.integers(0, 2, (9, 5))
    expected = cdist(X, X, metric)
    assert_same(cdist(form(X), sparse.csr_array(X.astype(np.float32)), metric), expected)
    assert_same(cdist(sparse.lil_array(X), form(X), metric), expected)


@pytest.mark.parametrize("form", [sparse.csr_array, np.array])
def test_an_empty_row_is_at_cosine_distance_one(form):
    X = form([[0.0, 0.0], [0.0, 0.0], [3.0, 4.0]])
    assert_same(cdist(X, X, "cosine"), [[1, 1, 1], [1, 1, 1], [1, 1, 0]])
    assert_same(ScanIndex(X, "cosine").query(X, 1), ([[1], [1], [0]], [[0], [0], [2]]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("columns", [50, 20_000])
def test_unsorted_rows_are_read_as_sorted_and_left_as_they_are(rng, dtype, columns):
    indices = np.array([rng.choice(columns, 6, replace=False) for _ in range(1100)], np.int32)
    starts = np.arange(0, indices.size + 1, 6, dtype=np.int32)
    X = sparse.csr_array((rng.random(indices.size, dtype), indices.flatten(), starts))
    ordered = X.sorted_indices()
    reference = every_pair(ordered[:5], ordered, "cosine")
    checks.assert_queries_match(reference, ScanIndex(X, "cosine"), X[:5], shares=[0.01])
    assert_same(X.indices, indices.ravel())


def test_a_billion_columns_are_never_made_dense(tmp_path):
    X = sparse.csr_array(([3.0, 4.0, 1.0], ([0, 1, 2], [0, 10**9 - 1, 0])), (3, 10**9))
    ScanIndex(X).save(tmp_path / "index")
    assert_same(ScanIndex.load(tmp_path / "index").query(X[[0]], 3), ([[0, 2, 5]], [[0, 2, 1]]))


def test_a_metric_that_needs_dense_vectors_says_so():
    with pytest.raises(TypeError, match=r"A is sparse, which 'correlation'.*toarray"):
        pdist(sparse.eye_array(3), "correlation")


def test_row_pointers_that_fall_back_to_zero_are_refused():
    # SciPy's own check passes these, and its routines then read out of bounds.
    damaged = sparse.csr_array((np.ones(3), np.arange(3), [0, 2**30, 0]), shape=(2, 4))
    with pytest.raises(ValueError, match="not a valid sparse matrix"):
        cdist(damaged, damaged)
