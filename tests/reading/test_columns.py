"""Columns are read by their declared types: gaps, large integers, times and tensors."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from patternkit._data import (
    Table,
    as_array,
    as_csr,
    as_floats,
    as_groups,
    as_matrix,
    as_weights,
    encode_labels,
    read_column,
)
from patternkit.distance import cdist, pdist
from patternkit.series import dtw, find
from patternkit.strings import join

LARGE = [2**60, 2**60 + 1, None]
NOON = datetime(2024, 6, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("dtype", ["category", "Int64"])
def test_a_gap_among_integers_is_missing(dtype):
    frame = pd.DataFrame({"grade": pd.Series([1, 2, None], dtype=dtype)})
    assert_array_equal(as_floats(frame, "X"), [[1], [2], [np.nan]])
    with pytest.raises(ValueError, match="missing value at row 2, column 'grade'"):
        as_matrix(frame, "X")


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(LARGE, dtype="Int64"),
        pd.Series(pd.Categorical.from_codes([0, 1, -1], LARGE[:2])),
        pl.Series(LARGE),
        pl.Series(LARGE, dtype=pl.Int128),
        pa.array(LARGE).dictionary_encode(),
        pa.array(LARGE, pa.decimal128(38, 0)),
        np.ma.masked_equal([*LARGE[:2], 0], 0),
    ],
    ids=lambda column: type(column).__name__,
)
def test_large_integers_beside_a_gap_stay_distinct(column):
    distinct, codes = read_column(column, "id").factorize()
    assert (distinct, codes.tolist()) == (LARGE[:2], [0, 1, -1])
    with pytest.raises(ValueError, match="would round"):
        as_floats(column, "X")


@pytest.mark.parametrize("column", [pd.array([True, None]), pl.Series([True, None]), [True, None]])
def test_flags_beside_a_gap_are_flags(column):
    assert read_column(column, "flag").kind == "flag"
    assert_array_equal(as_floats(column, "X"), [1, np.nan])


def test_times_are_never_numbers():
    for times in ([np.datetime64(1, "ns"), 1.5], [np.timedelta64(1, "ns"), 1.5]):
        with pytest.raises(TypeError, match="convert times"):
            as_floats(np.array(times, object), "X")
    with pytest.raises(TypeError, match="column 'day'"):
        as_floats([pl.DataFrame({"day": [date(2024, 1, 1)], "level": [0.5]})], "X")


def zoned(zone):
    local = [NOON.astimezone(ZoneInfo(zone))]
    return [pd.Series(local), pl.Series(local), pa.array(local), local]


def count_matches(left_keys, right_keys):
    return len(join(["a"], ["a"], left_keys=left_keys, right_keys=right_keys).left)


@pytest.mark.parametrize("left", zoned("Asia/Tokyo"), ids=type)
@pytest.mark.parametrize("right", zoned("Europe/Oslo"), ids=type)
def test_times_are_equal_if_they_are_the_same_instant(left, right):
    assert count_matches(left, right) == 1
    with pytest.raises(TypeError, match="never equal"):
        count_matches(left, [NOON.replace(tzinfo=None)])


def test_the_two_passes_through_a_repeated_hour_differ():
    times = [datetime(2024, 10, 27, 2, 30, fold=n, tzinfo=ZoneInfo("Europe/Oslo")) for n in (0, 1)]
    assert read_column(times, "time").factorize()[1].tolist() == [0, 1]


@pytest.mark.parametrize(
    "make", [np.array, pd.Series, pl.Series, pa.array, lambda t: [*pd.Series(t)]]
)
def test_nanoseconds_count(make):
    first, second = (np.array([10**18 + n], "M8[ns]") for n in (1, 2))
    assert count_matches(make(first), first) == 1
    assert count_matches(make(first), make(second)) == 0


def test_a_date_equals_its_midnight_in_any_library():
    assert count_matches(pl.Series([date(2024, 6, 1)]), pd.to_datetime(["2024-06-01"])) == 1
    assert read_column(pd.to_datetime(["2024-06-01"]), 0).codes({date(2024, 6, 1): 7}) == [7]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_key_columns_pair_up_by_name(make):
    left = make({"region": ["north"], "trade": ["baker"]})
    assert count_matches(left, make({"trade": ["baker"], "region": ["north"]})) == 1
    assert count_matches(left, [{"trade": "north", "region": "baker"}]) == 0
    assert count_matches(left, make({"area": ["north"], "job": ["baker"]})) == 1
    with pytest.raises(ValueError, match="same names"):
        count_matches(left, make({"trade": ["baker"], "area": ["north"]}))


def test_a_table_refuses_a_type_that_the_fit_did_not_have():
    fitted = Table({"zip": ["10115"], "size": [1.5], "note": [None]}).types()
    assert fitted == ["text", "number", "missing"]
    Table({"zip": [None], "size": [2], "note": ["new"]}).require_types(fitted)
    with pytest.raises(TypeError, match="column 'zip' of X holds number values, but held text"):
        Table(pl.DataFrame({"zip": [10115], "size": [2], "note": [1]})).require_types(fitted)


def test_a_nested_column_keeps_its_shape(rng):
    X = rng.random((5, 7, 2))
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(X)
    for column in (tensors, pl.Series(X), pl.Series(X.tolist()), pa.array(X.tolist())):
        assert_array_equal(as_floats(column[1:], "X"), X[1:])
    if hasattr(pl, "Extension"):
        assert_array_equal(as_floats(pl.Series(tensors), "X"), X)
    assert_array_equal(
        as_floats(pa.table({"x": tensors}).to_pandas(types_mapper=pd.ArrowDtype).x, "X"), X
    )
    turned = pa.FixedShapeTensorArray.from_numpy_ndarray(X.transpose(0, 2, 1))
    assert_array_equal(as_floats(turned, "X"), X.transpose(0, 2, 1))


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_a_missing_vector_is_named_by_its_row(make):
    with pytest.raises(ValueError, match="missing value at row 1"):
        as_matrix(make([[1.0, 2.0], None]), "X")


def test_long_columns_become_rows(rng):
    X = rng.random((3000, 19))
    for held in (np.asfortranarray(X), pd.DataFrame(X), pl.DataFrame(X)):
        assert_array_equal(as_matrix(held, "X", n_jobs=2), X)


def test_repeated_column_names_do_not_matter_to_a_matrix():
    frame = pd.DataFrame([[1, 2.5]], columns=["a", "a"])
    assert_array_equal(as_matrix(frame, "X"), [[1, 2.5]])


def test_packed_bits_keep_their_dtype():
    bits = np.array([[1, 255]], np.uint8)
    assert as_array(pl.DataFrame(bits), "X").dtype == as_array(bits, "X").dtype == np.uint8


def test_sparse_rows_are_checked_and_the_original_is_untouched():
    X = sparse.csr_array(([1, 2, 3], [2, 0, 2], [0, 0, 3]), shape=(2, 3))
    rows = as_csr(X, "X")
    assert (rows.indices.tolist(), rows.data.tolist()) == ([0, 2], [2, 4])
    assert X.indices.tolist() == [2, 0, 2]
    with pytest.raises(ValueError, match="row 1, column 2"):
        as_csr(sparse.coo_array([[0, 0, 1], [0, 0, np.nan]]), "X")


@pytest.mark.parametrize("make", [np.array, pd.Categorical, pl.Series, pa.array, iter])
def test_labels_weights_and_groups_come_in_any_container(make):
    classes, positions = encode_labels(make(["b", "a", "b"]), 3, "a test")
    assert (classes.tolist(), positions.tolist()) == (["a", "b"], [1, 0, 1])
    assert as_groups(make([9, 4, 9]), 3).tolist() == [0, 1, 0]
    assert as_weights(make([1, 0, 2]), "w", 3).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    "call",
    [
        dtw,
        find,
        lambda a, b: cdist([a], [b], "dtw"),
        lambda a, b: pdist([a, b], "dtw"),
        lambda a, b: cdist(a, b, lambda x, y: abs(x - y).sum()),
    ],
)
def test_channels_or_features_in_another_order_are_refused(call, rng):
    frame = pd.DataFrame(rng.random((9, 2)), columns=["x", "y"])
    with pytest.raises(ValueError, match="different orders"):
        call(frame, frame[["y", "x"]])
