"""`metric=` as one of SciPy's names, or as a Python function."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import distance as scipy_distance

from patternkit.distance import cdist
from patternkit.spatial import ScanIndex
from tests.oracles import vectors
from tests.support.calls import CALLS, over
from tests.support.checks import assert_every_call_matches

SPELLINGS = ["euclid", "eu", "sqeuclidean", "sqe", "cityblock", "cb", "chebychev", "cheb"]
SPELLINGS += ["minkowski", "pnorm", "cos", "hamming", "Euclidean"]


@pytest.mark.parametrize("params", [{}, {"w": [0.5, 0, 2]}], ids=["plain", "weighted"])
@pytest.mark.parametrize("name", SPELLINGS)
def test_a_scipy_spelling_means_what_it_means_in_scipy(rng, name, params):
    A, B = rng.integers(1, 5, (2, 6, 3)).astype(float)
    expected = scipy_distance.cdist(A, B, name, **params)
    assert_allclose(cdist(A, B, name, **params), expected, rtol=1e-9, atol=1e-14)


def test_a_function_serves_every_call_and_gets_its_parameters(rng):
    A, B = rng.normal(size=(2, 6, 3)).tolist()
    assert_every_call_matches(vectors.minkowski, A, B, vectors.minkowski, p=3)


def test_a_function_always_gets_the_query_first():
    found = cdist(np.arange(20).reshape(-1, 1), [[100]], lambda a, b: 2 * a[0] + b[0])
    assert found[:, 0].tolist() == list(range(100, 140, 2))


def test_a_function_takes_patterns_of_any_kind():
    index = ScanIndex([{1, 2}, {2, 3}, {7}], lambda a, b: len(a ^ b))
    assert index.query([{2, 3, 4}], 2).indices.tolist() == [[1, 0]]


def test_a_function_sees_narrow_integers_widened():
    X = np.array([[10], [30]], np.uint8)
    assert cdist(X, X, lambda a, b: abs(a - b).sum()).tolist() == [[0, 20], [20, 0]]


@over(CALLS)
def test_an_error_in_the_function_reaches_the_caller(call):
    with pytest.raises(ZeroDivisionError):
        call(np.eye(3), lambda a, b: 1 / 0)


@over(CALLS)
@pytest.mark.parametrize(("result", "error"), [(np.nan, ValueError), (None, TypeError)])
def test_a_result_that_is_no_distance_is_refused_with_its_rows(call, result, error):
    with pytest.raises(error, match=r"metric returned .* rows \d and \d"):
        call(np.eye(3), lambda a, b: result)
