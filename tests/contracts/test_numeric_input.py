"""The same numbers give the same answers, whatever holds them."""

from operator import methodcaller

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from patternkit.distance import cdist
from patternkit.evaluation import feature_curve
from patternkit.spatial import GeoIndex
from tests.support.answers import assert_alike, noting
from tests.support.calls import CALLS, over
from tests.support.catalogue import ask, each_entry
from tests.support.checks import assert_same
from tests.support.samples import NUMERIC, TABLES, sample

NAMES = list("abcd")


def picks_columns(entry):
    return entry.has("get_support") or entry.public is feature_curve


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=-1)[..., ::2],
    "reversed": lambda X: np.flip(np.flip(X).copy()),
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
    "Arrow": lambda X: pa.table(list(X.T), names=NAMES),
}
COLUMNS = {
    "pandas column": lambda X: pd.Series(X.tolist(), index=range(len(X), 0, -1)),
    "polars column": lambda X: pl.Series(X.tolist()),
}
DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "longdouble"]


def assert_same_when_held(entry, holders):
    X, y = entry.sample()
    expected = entry.run(X, y)
    for name, hold in holders.items():
        with noting(name):
            assert_alike(entry.run(hold(X), y), expected, 1e-9 if entry.has("fit") else 0)


@each_entry(*NUMERIC)
def test_the_layout_does_not_matter(entry):
    assert_same_when_held(entry, LAYOUTS)


@each_entry(*NUMERIC)
def test_the_dtype_does_not_matter(entry):
    assert_same_when_held(entry, {dtype: methodcaller("astype", dtype) for dtype in DTYPES})


@each_entry(*TABLES)
def test_a_dataframe_is_a_table(entry):
    assert_same_when_held(entry, FRAMES)


@each_entry(*NUMERIC, where=lambda entry: not picks_columns(entry))
def test_a_column_of_numbers_is_a_series_and_one_of_lists_a_collection(entry):
    assert_same_when_held(entry, COLUMNS)


@over(CALLS)
@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_flags_are_numbers(call, metric):
    X = sample("vectors")[0] > 4
    assert_same(call(X, metric), call(X * 1.0, metric))


@over(CALLS)
@pytest.mark.parametrize("metric", ["cosine", "mahalanobis", "kmedian"])
def test_a_metric_that_prepares_its_input_leaves_it_as_it_was(call, metric):
    X, _ = sample("vectors")
    call(X, metric)
    assert_same(X, sample("vectors")[0])


@each_entry(*NUMERIC)
@pytest.mark.parametrize("dtype", [np.int64, object])
def test_integers_that_float64_would_round_are_refused(entry, dtype):
    X, y = entry.sample()
    with pytest.raises(ValueError, match="would round"):
        entry.run((X.astype(np.int64) + 2**53).astype(dtype), y)


@each_entry(*NUMERIC, where=lambda entry: "gaps" not in entry.traits)
def test_a_masked_value_is_missing(entry):
    X, y = entry.sample()
    X = np.ma.masked_array(X)
    X[17] = np.ma.masked
    with pytest.raises(ValueError, match=r"missing.* 17\b|\[17\] .*missing"):
        entry.run(X, y)


@each_entry(*NUMERIC, where=lambda entry: "gaps" not in entry.traits)
def test_numbers_held_as_text_are_called_that(entry):
    X, y = entry.sample()
    with pytest.raises(TypeError, match="convert the text to numbers"):
        entry.run(X.astype(str), y)


def test_text_is_pointed_to_edit_distance_only_where_it_may_be_patterns():
    with pytest.raises(TypeError, match=r"lat must hold real numbers, not <U\d+$"):
        GeoIndex(lat=["48°N"], lon=["2°E"])


@each_entry("vectors", "boxes", where=lambda entry: entry.questions and not entry.has("matches"))
@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_columns_in_another_order_are_refused(entry, frame):
    X, y = entry.sample()
    made = entry.make(table := frame(X), y)
    with pytest.raises(ValueError, match="order"):
        ask(made, getattr(table, "select", table.__getitem__)(NAMES[::-1]))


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
