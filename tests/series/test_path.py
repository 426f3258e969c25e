"""One pair: the wavefront, its cutoff and its path."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit.distance import paired
from patternkit.series import dtw, dtw_path
from tests.oracles import series
from tests.series.strategies import SOURCES, WARPINGS, Source
from tests.support.checks import assert_same

LENGTHS = st.integers(1, 70) | st.sampled_from([8, 16, 31, 32, 33, 64, 100])


def assert_cutoffs_hold(a, b, distance, **params):
    assert dtw(a, b, **params) == dtw(a, b, max_distance=distance, **params) == distance
    for cutoff in [math.nextafter(distance, 0), distance / 2] if distance else []:
        assert dtw(a, b, max_distance=cutoff, **params) == math.inf


@given(SOURCES, LENGTHS, st.none() | LENGTHS, WARPINGS)
def test_the_path_and_distance_are_those_of_the_full_table(simd_level, source, n, m, params):
    a, b = source.one(n), source.one(m or n)
    path, distance = dtw_path(a, b, **params)
    assert path.dtype == np.int64
    assert path.tolist() == series.path(a.tolist(), b.tolist(), **params)
    assert distance == series.path_distance(a.tolist(), b.tolist(), path, params["cost"])
    assert_cutoffs_hold(a, b, distance, **params)


@pytest.mark.parametrize("kind", ["ties", "walks"])
@pytest.mark.parametrize(
    ("n", "m", "band"),
    [(2047, 2040, None), (2000, 1500, 200), (9000, 9000, 0), (9000, 9001, 40), (9000, 3, None)],
)
def test_a_long_pair_in_tiles_gives_what_the_lanes_give(simd_level, kind, n, m, band):
    source = Source(kind, 1, n)
    a, b = source.one(n), source.one(m)
    expected = paired([a] * 3, [b] * 3, "dtw", band=band, n_jobs=1)[0]
    assert_cutoffs_hold(a, b, expected, band=band, n_jobs=3)
    assert_cutoffs_hold(b, a, expected, band=band, n_jobs=1)
    path, distance = dtw_path(a, b, band=band, n_jobs=3)
    assert distance == expected == series.path_distance(a.tolist(), b.tolist(), path.tolist())
    assert path[[0, -1]].tolist() == [[0, 0], [n - 1, m - 1]]
    assert set(map(tuple, np.diff(path, axis=0).tolist())) <= {(0, 1), (1, 0), (1, 1)}
    assert band is None or np.ptp(path[:, 0] - path[:, 1]) <= 2 * band + abs(n - m)
    assert_same(dtw_path(a, b, band=band, n_jobs=1).path, path)


@pytest.mark.parametrize("band", [None, 150])
def test_a_path_through_tiles_breaks_ties_as_a_short_one_does(band):
    a, b = Source("ties", 1, 0).many(2, 400, 450)
    assert dtw_path(a, b, band=band).path.tolist() == series.path(a.tolist(), b.tolist(), band)


@pytest.mark.parametrize("scale", [2.0**700, 2.0**-700])
@pytest.mark.parametrize("length", [20, 600])
def test_a_path_survives_when_squares_are_out_of_range(rng, scale, length):
    a, b = rng.normal(size=(2, length))
    path, distance = dtw_path(a, b)
    assert_same(dtw_path(a * scale, b * scale), (path, distance * scale))


@pytest.mark.parametrize("call", [dtw, dtw_path])
@pytest.mark.parametrize("cost", ["squared", "absolute"])
def test_a_distance_too_large_for_a_float_is_an_error(call, cost):
    with pytest.raises(ValueError, match="too large"):
        call(np.full(9, 1e308), np.zeros(9), cost=cost)


def test_a_fraction_is_rounded_down_as_a_decimal():
    a, b = np.eye(100)[[10, 39]]
    assert dtw(a, b, band_fraction=0.29) == 0 < dtw(a, b, band_fraction=0.289)


@pytest.mark.parametrize("call", [dtw, dtw_path])
@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"band": 1, "band_fraction": 0.1}, ValueError, "not both"),
        ({"band": 0.1}, TypeError, "band_fraction=0.1"),
        ({"band": True}, TypeError, "band must be an integer"),
        ({"band": -1}, ValueError, "band must be at least 0"),
        ({"band_fraction": 10}, ValueError, r"band_fraction must lie in \[0, 1\]"),
        ({"band_fraction": math.nan}, ValueError, "band_fraction must lie in"),
        ({"band_fraction": "10%"}, TypeError, "band_fraction must be a number"),
        ({"cost": "l1"}, ValueError, "cost must be"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
def test_a_bad_option_is_named(call, params, error, message):
    with pytest.raises(error, match=message):
        call(np.zeros(3), np.ones(3), **params)


@pytest.mark.parametrize("params", [{}, {"band": 3}, {"band_fraction": 0.1, "cost": "absolute"}])
def test_every_form_of_a_short_series_gives_the_same_distance(rng, params):
    a, b = rng.integers(-9, 9, (2, 40, 2)).astype(float)
    x, y = a[:, 0].copy(), b[:, 0].copy()
    unaligned = np.frombuffer(b"\0" + x.tobytes(), offset=1)
    forms = [x, a[:, 0], unaligned, x.astype(">f8"), np.float32(x), x[:, None], list(map(int, x))]
    expected = series.dtw(x.tolist(), y.tolist(), **params)
    assert {dtw(form, y, **params) for form in [*forms, list(x), tuple(x)]} == {expected}
    forms = [a, np.asfortranarray(a), np.float32(a), a.tolist()]
    expected = series.dtw(a.tolist(), b.tolist(), **params)
    assert {dtw(form, b, **params) for form in forms} == {expected}


def test_a_short_series_gets_every_check(rng):
    a, b = rng.normal(size=(2, 40))
    for bad in (np.append(np.nan, a), np.ma.masked_greater(a, 1), a[:0], [], [None, 1], [np.nan]):
        with pytest.raises(ValueError, match=r"^a (has NaN|is an empty)"):
            dtw(bad, b)
    with pytest.raises(ValueError, match="would round"):
        dtw([2**53 + 1], b)
    with pytest.raises(ValueError, match="2 channels, but b has 1"):
        dtw(a.reshape(20, 2), b)
    with pytest.raises(ValueError, match="max_distance"):
        dtw(a, b, max_distance=-1)
