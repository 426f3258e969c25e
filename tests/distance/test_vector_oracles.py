"""Small arbitrary vectors, through every call, against the definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.oracles import vectors
from tests.support.checks import assert_every_call_matches
from tests.support.inputs import VECTOR_METRICS, vector_metric

pytestmark = pytest.mark.usefixtures("simd_level")

VALUES = st.integers(-2, 2).map(float) | st.floats(-1e3, 1e3).filter(lambda x: abs(x) > 1e-6)


@st.composite
def two_collections(draw):
    """Rows picked from a small pool of values, so that ties and duplicates are common."""
    pool = draw(st.lists(VALUES, min_size=2, max_size=8, unique=True))
    features = draw(st.sampled_from([3, 1, 2, 8, 13]))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    return [rng.choice(pool, (draw(st.integers(1, 9)), features)) for _ in "AB"]


@pytest.mark.parametrize("label", VECTOR_METRICS)
@settings(max_examples=8)
@given(collections=two_collections())
def test_every_call_gives_the_defined_distance(label, collections):
    A, B = (X.tolist() for X in collections)
    metric, params = vector_metric(label, len(A[0]))
    atol = 1e-20 if metric == "cosine" else 0
    assert_every_call_matches(getattr(vectors, metric), A, B, metric, atol=atol, **params)


@given(collections=two_collections(), data=st.data())
def test_kmedian_takes_the_difference_of_any_rank(collections, data):
    A, B = (X.tolist() for X in collections)
    k = data.draw(st.integers(1, len(A[0])))
    assert_every_call_matches(vectors.kmedian, A, B, "kmedian", k=k)
