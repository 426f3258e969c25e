"""Assertions that hold matrices and searches to a reference matrix."""

import math

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex
from tests.oracles import search

#: How far `cdist` and `pdist` may stray from the reference evaluation.
MATRIX_TOLERANCE = 1e-9


def assert_same(actual, expected):
    """Two arrays, or two tuples of arrays, are equal in shape and in every bit of their values."""
    if not isinstance(expected, tuple):
        actual, expected = (actual,), (expected,)
    for got, wanted in zip(actual, expected, strict=True):
        assert np.shape(got) == np.shape(wanted)
        assert_array_equal(got, wanted)


def oracle_matrix(oracle, A, B, **params):
    return np.array([[oracle(a, b, **params) for b in B] for a in A], float)


def paired_matrix(A, B, metric, **params):
    """The reference distance of every pair."""

    def repeated(a):
        return np.broadcast_to(a, (len(B), *a.shape)) if isinstance(A, np.ndarray) else [a] * len(B)

    return np.array([paired(repeated(a), B, metric, **params) for a in A])


def attained_cutoffs(reference, shares):
    """Distances that occur, so that some pair lies exactly on each cutoff."""
    return np.unique(np.quantile(reference, shares, method="lower")).tolist()


def cut(reference, cutoff):
    """A matrix as it looks under `max_distance`."""
    beyond = math.floor(cutoff) + 1 if reference.dtype.kind == "i" else math.inf
    return np.where(reference <= cutoff, reference, beyond)


def assert_cdist_matches(reference, A, B, metric, **params):
    assert_allclose(cdist(A, B, metric, **params), reference, rtol=MATRIX_TOLERANCE)
    for cutoff in [0, *attained_cutoffs(reference, [0.02, 0.5])]:
        found = cdist(A, B, metric, max_distance=cutoff, **params)
        assert_allclose(found, cut(reference, cutoff), rtol=MATRIX_TOLERANCE)


def assert_pdist_matches(square, A, metric, **params):
    reference = square[np.triu_indices(len(A), 1)]
    assert_allclose(pdist(A, metric, **params), reference, rtol=MATRIX_TOLERANCE)
    for cutoff in attained_cutoffs(square, [0.3]):
        found = pdist(A, metric, max_distance=cutoff, **params)
        assert_allclose(found, cut(reference, cutoff), rtol=MATRIX_TOLERANCE)


def assert_queries_match(reference, index, queries, ks=(1, 5), shares=(0.002, 0.05)):
    for k in ks:
        assert_same(index.query(queries, k), search.nearest(reference, k))
    for cutoff in [0, *attained_cutoffs(reference, shares)]:
        found = index.query(queries, ks[-1], max_distance=cutoff)
        assert_same(found, search.nearest(reference, ks[-1], cutoff))
        assert_same(index.query_radius(queries, cutoff), search.within(reference, cutoff))


def assert_pairs_match(square, index, shares=(0.01, 0.1)):
    for radius in [0, *attained_cutoffs(square, shares)]:
        assert_same(index.query_pairs(radius), search.pairs(square, radius))


def assert_every_call_matches(oracle, A, B, metric, *, is_symmetric=True, atol=0.0, **params):
    """`paired` agrees with the oracle, and every matrix and search agrees with `paired`."""
    reference = paired_matrix(A, B, metric, **params)
    assert_allclose(reference, oracle_matrix(oracle, A, B, **params), rtol=1e-9, atol=atol)
    assert_cdist_matches(reference, A, B, metric, **params)
    for cutoff in attained_cutoffs(reference, [0.5]):
        found = paired_matrix(A, B, metric, max_distance=cutoff, **params)
        assert_same(found, cut(reference, cutoff))
    index = ScanIndex(B, metric, **params)
    assert_queries_match(reference, index, A, ks=(1, len(B) + 1), shares=[0.5])
    if is_symmetric:
        square = paired_matrix(B, B, metric, **params)
        assert_pdist_matches(square, B, metric, **params)
        assert_pairs_match(square, index, shares=[0.6])
