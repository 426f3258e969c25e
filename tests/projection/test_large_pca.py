"""The iterative solver against the full decomposition, and float32."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from patternkit.projection import PCA


@settings(max_examples=12)
@given(
    st.sampled_from([(3, 2), (203, 150), (60, 301)]),
    st.sampled_from([1, 0.99, 0.8]),
    st.sampled_from([np.array, csr_array]),
)
def test_iteration_reaches_the_accuracy_of_the_svd(simd_level, shape, decay, hold):
    X = np.random.default_rng(0).normal(size=shape) * decay ** np.arange(shape[1]) + 3
    count = min(11, shape[1])
    found, exact = PCA(count, solver="lanczos").fit(hold(X)), PCA(count, solver="svd").fit(X)
    assert_allclose(found.explained_variance_, exact.explained_variance_, rtol=1e-11)
    assert_allclose(found.explained_variance_ratio_, exact.explained_variance_ratio_, rtol=1e-11)
    assert_allclose(found.components_, exact.components_, atol=1e-8)


def test_no_copy_of_a_repeated_variance_is_missed():
    sizes = np.r_[np.full(19, 30), 1 + np.arange(400) % 20]
    X = csr_array(np.eye(len(sizes)).repeat(sizes, axis=0))
    found, exact = PCA(22).fit(X), PCA().fit(X)
    assert (found.solver_, exact.solver_) == ("lanczos", "covariance")
    assert_allclose(found.explained_variance_, exact.explained_variance_[:22], rtol=1e-10)


@pytest.mark.parametrize("rank", [0, 3])
def test_components_beyond_the_rank_have_no_variance(rng, rank):
    X = rng.normal(size=(200, rank)) @ rng.normal(size=(rank, 300))
    found = PCA(6, solver="lanczos").fit(X)
    assert np.count_nonzero(found.explained_variance_) == rank
    assert_allclose(found.components_ @ found.components_.T, np.eye(6), atol=1e-12)


@pytest.mark.parametrize(("side", "solver"), [(719, "covariance"), (720, "lanczos")])
def test_few_components_of_large_data_are_iterated(rng, side, solver):
    X = rng.normal(size=(730, side)) / np.arange(1, side + 1)
    found = PCA(2).fit(X)
    assert found.solver_ == solver
    assert_allclose(found.singular_values_, np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[:2])
    if solver == "lanczos":
        with pytest.raises(ValueError, match="kept no covariance"):
            found.partial_fit(X)


@pytest.mark.parametrize("hold", [np.array, pd.DataFrame, csr_array])
def test_float32_gives_float32_and_small_integers_do_not(rng, hold):
    X = rng.integers(0, 9, (30, 4))
    for given_type, expected in [(np.float32, np.float32), (np.uint8, np.float64)]:
        pca = PCA(2).fit(held := hold(X.astype(given_type)))
        scores = pca.transform(held)
        assert (
            pca.components_.dtype == scores.dtype == pca.inverse_transform(scores).dtype == expected
        )


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e4, 1), (0, 1e4), (0, 1e30)])
def test_large_float32_data_keeps_the_digits_of_float32(rng, offset, unit):
    X = rng.normal(size=(12_000, 300)) / np.arange(1, 301)
    X[:, 0] *= unit
    X = (X + offset).astype(np.float32)
    found, exact = PCA(5).fit(X), PCA(5).fit(X.astype(np.float64))
    assert_allclose(found.explained_variance_, exact.explained_variance_, rtol=1e-5)
    assert_allclose(found.components_, exact.components_, atol=1e-5)
