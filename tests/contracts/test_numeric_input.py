"""The same numbers give the same answers, whatever holds them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from patternkit.distance import cdist
from patternkit.series import dtw
from patternkit.spatial import ScanIndex
from tests.support.calls import CALLS, over
from tests.support.checks import assert_same

X = np.random.default_rng(0).integers(0, 4, (12, 5)).astype(float)
NAMES = list("abcde")


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "big-endian": lambda X: X.astype(">f8"),
    "big-endian float32": lambda X: X.astype(">f4"),
    "lists": lambda X: X.tolist(),
    "tuple of rows": tuple,
    "objects": lambda X: X.astype(object),
}
FRAMES = {
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES, index=range(len(X), 0, -1)),
    "pandas nullable": lambda X: pd.DataFrame(X, columns=NAMES).astype({"a": "Int64"}),
    "polars": lambda X: pl.DataFrame(X, schema=NAMES, orient="row"),
}
HOLDERS = LAYOUTS | FRAMES
DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "longdouble"]
each_metric = pytest.mark.parametrize("metric", ["euclidean", "dtw"])


@over(CALLS)
@each_metric
@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_the_layout_and_container_do_not_matter(call, metric, hold):
    assert_same(call(hold(X), metric), call(X, metric))


@over(CALLS)
@each_metric
def test_the_dtype_does_not_matter(call, metric):
    for dtype in DTYPES:
        assert_same(call(X.astype(dtype), metric), call(X, metric))
    assert_same(call(X > 1, metric), call((X > 1) * 1.0, metric))


@pytest.mark.parametrize("hold", LAYOUTS.values(), ids=LAYOUTS)
def test_one_series_may_have_any_layout(hold):
    assert dtw(hold(X), X[:5]) == dtw(X, X[:5])


@pytest.mark.parametrize("column", [pd.Series, pl.Series], ids=["pandas", "polars"])
@each_metric
def test_a_column_of_lists_is_a_collection(column, metric):
    assert_same(cdist(column(X.tolist()), X, metric), cdist(X, X, metric))
    assert_same(ScanIndex(X, metric).query(column(X.tolist())), ScanIndex(X, metric).query(X))


@over(CALLS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "mahalanobis", "kmedian", "dtw"])
def test_the_input_is_left_as_it_was(call, metric):
    given = X.copy()
    call(given, metric)
    assert_same(given, X)
    assert given.flags.writeable


@over(CALLS)
@pytest.mark.parametrize("dtype", [np.int64, object])
def test_integers_that_float64_would_round_are_refused(call, dtype):
    with pytest.raises(ValueError, match=str(2**53 + 1)):
        call(np.array([[2**53], [2**53 + 1]], dtype), "euclidean")


@pytest.mark.parametrize(
    "table",
    [
        [[2**63], [2**63 + 1], [1]],
        pd.DataFrame({"nanoseconds": [2**60, 2**60 + 1], "reading": [0.5, 0.5]}),
        pl.DataFrame({"nanoseconds": [2**60, 2**60 + 1], "reading": [0.5, 0.5]}),
    ],
    ids=["lists", "pandas", "polars"],
)
def test_integers_are_not_rounded_in_silence_beside_numbers_of_another_type(table):
    with pytest.raises(ValueError, match="would round"):
        cdist(table, table)


@over(CALLS)
def test_a_masked_value_is_missing(call):
    masked = np.ma.masked_array(X, np.zeros(X.shape))
    masked[7, 2] = np.ma.masked
    with pytest.raises(ValueError, match="row 7, column 2"):
        call(masked, "euclidean")


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_columns_in_another_order_are_refused(frame):
    with pytest.raises(ValueError, match="different orders"):
        ScanIndex(frame(X)).query(frame(X)[NAMES[::-1]])
