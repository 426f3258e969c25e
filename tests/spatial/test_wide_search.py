"""Many long vectors, which a search filters in bytes, are ranked by the reference all the same."""

import numpy as np
import pytest

from patternkit.spatial import ScanIndex
from tests.support.checks import assert_queries_match, paired_matrix
from tests.support.inputs import vector_metric

ROWS = 2300


def spiky(rng, features):
    return rng.normal(size=(ROWS, features)) * (rng.random((ROWS, features)) < 0.1) + 1e-3


def troubled_tail(rng, features):
    """The first rows suit bytes, and the last are copies, near copies and wild outliers."""
    X = rng.normal(size=(ROWS, features))
    X[-200:-100] = X[-1] + X[:100] * 10.0 ** rng.integers(-12, 0, (100, 1))
    X[-100:-5] = X[-1]
    X[-5:-1] *= [[1e-200], [1e-20], [1e20], [1e140]]
    return X


CLOUDS = {
    "gaussian": lambda rng, features: rng.normal(size=(ROWS, features)),
    "offset float32": lambda rng, features: rng.random((ROWS, features), np.float32) + 50,
    "signs": lambda rng, features: rng.choice([-1.0, 1.0], (ROWS, features)),
    "spiky": spiky,
    "troubled tail": troubled_tail,
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(
    ("label", "features"),
    [("euclidean", 67), ("euclidean+w", 48), ("sqeuclidean", 590), ("cosine", 130)],
)
def test_the_answer_is_that_of_the_reference(simd_level, rng, cloud, label, features):
    X = CLOUDS[cloud](rng, features)
    queries = np.concatenate([X[-6:], -X[:1], (X[1:4] * 3 + X[4:7]) / 4])
    metric, params = vector_metric(label, features)
    reference = paired_matrix(queries, X, metric, **params)
    index = ScanIndex(X, metric, **params)
    assert_queries_match(reference, index, queries, ks=(1, 40, 7), shares=[0.03])
