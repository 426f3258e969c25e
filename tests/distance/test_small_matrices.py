"""Small arrays and lists take a route of their own, which must agree with the general one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from patternkit.distance import cdist, pdist

METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "cosine", "hamming"]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 3, 8), (3, 40, 17), (32, 32, 64), (33, 32, 64)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arrays_give_what_lists_do(rng, metric, shape, dtype):
    a = rng.integers(1, 4, shape[::2]).astype(dtype)
    b = rng.integers(1, 4, shape[1:]).astype(float)
    assert_allclose(cdist(a, b, metric), cdist(a.tolist(), b.tolist(), metric), rtol=2e-9)
    assert_allclose(pdist(a, metric), pdist(a.tolist(), metric), rtol=2e-9, strict=True)


@given(*[st.lists(st.text("abé😀", max_size=70), max_size=70)] * 2)
def test_lists_of_strings_give_what_tuples_do(a, b):
    expected = cdist(tuple(a), tuple(b), "levenshtein")
    assert_array_equal(cdist(a, b, "levenshtein"), expected, strict=True)
    assert_array_equal(pdist(a, "levenshtein"), pdist(tuple(a), "levenshtein"), strict=True)


@pytest.mark.parametrize(
    ("a", "metric", "message"),
    [
        (np.array([[1, np.nan]]), "euclidean", "NaN"),
        (np.ma.array([[1.0, 2.0]], mask=[[0, 1]]), "euclidean", "missing"),
        (np.array([[1.7e308, 1.7e308]]), "manhattan", "too large"),
        (np.ones((1, 3)), "euclidean", "3 features"),
    ],
)
def test_faults_get_their_usual_errors(a, metric, message):
    with pytest.raises(ValueError, match=message):
        cdist(a, np.ones((2, 2)), metric)
