"""`paired` on long tables that are stored by column gives what it gives on rows."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from patternkit.distance import paired


def named(X):
    return {f"x{place}": column.copy() for place, column in enumerate(X.T)}


CONTAINERS = {
    "fortran": np.asfortranarray,
    "sliced": lambda X: np.asfortranarray(np.vstack([X, X]))[: len(X)],
    "pandas": lambda X: pd.DataFrame(named(X)),
    "pandas in blocks": lambda X: pd.DataFrame(named(X), copy=False),
    "pandas by row": lambda X: pd.DataFrame(X, columns=list(named(X)), copy=False),
    "polars": lambda X: pl.DataFrame(named(X)),
    "arrow": lambda X: pa.concat_tables([pa.table(named(X[:9])), pa.table(named(X[9:]))]),
}
each_container = pytest.mark.parametrize("hold", CONTAINERS.values(), ids=CONTAINERS)


def sample(features):
    return np.random.default_rng(0).random((2, 3_001, features))


@each_container
@pytest.mark.parametrize("features", [3, 21])
def test_columns_give_the_bits_that_rows_give(hold, features):
    A, B = sample(features)
    for metric, params in [
        ("euclidean", {"max_distance": 1}),
        ("cosine", {"w": np.arange(features)}),
        ("mahalanobis", {"VI": np.eye(features) + 1}),
        ("seuclidean", {}),
        ("correlation", {}),
        ("jensenshannon", {}),
    ]:
        for a, b in [(A, B), (np.float32(A), B)]:
            expected = paired(a, b, metric, **params)
            assert_array_equal(paired(hold(a), hold(b), metric, **params), expected, strict=True)
            assert_array_equal(paired(a, hold(b), metric, **params), expected, strict=True)


def test_small_arrays_may_be_in_any_order():
    A, B = sample(5)[:, :20]
    assert_array_equal(paired(np.asfortranarray(A), B[::-1]), paired(A, B[::-1].copy()))


def test_columns_may_differ_in_dtype():
    A, B = (100 * sample(3)).round()
    frame = pd.DataFrame(named(A)).astype({"x0": "int16", "x1": "Int64"})
    assert_array_equal(paired(frame, B), paired(A, B))


@each_container
@pytest.mark.parametrize(
    ("value", "metric", "message"),
    [
        (np.nan, "chebyshev", "B has NaN .* row 2900"),
        (-1, "jensenshannon", "row 2900 of B"),
        (1e200, "sqeuclidean", "row 2900 is too large"),
    ],
)
def test_an_error_names_its_row(hold, value, metric, message):
    A, B = sample(21)
    B[2900, 20] = value
    with pytest.raises(ValueError, match=message):
        paired(hold(A), hold(B), metric)


def test_tables_that_do_not_match_are_refused():
    frame = pl.DataFrame(named(sample(3)[0]))
    for other, message in [
        (frame[1:], "3001 patterns"),
        (frame.drop("x0"), "3 features"),
        (frame.select("x1", "x0", "x2"), "different orders"),
    ]:
        with pytest.raises(ValueError, match=message):
            paired(frame, other)
