"""Search within a series, against measuring every window."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from patternkit.distance import cdist
from patternkit.series import _find, find
from tests.oracles import series
from tests.series.strategies import SOURCES, WARPINGS, Source
from tests.support.checks import assert_same

LENGTHS = st.sampled_from([1, 2, 5, 16, 31, 50])
PIECES = st.sampled_from([1, 1 << 19])


def assert_finds(distances, query, signal, k, piece, **params):
    """The top k, and all within a distance that occurs, with the series cut into pieces."""
    cutoff = np.nanquantile(distances, 0.3, method="lower")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_find, "_WINDOWS_PER_PIECE", piece)
        for count, limit in [(k, math.inf), (k, cutoff), (None, cutoff), (None, math.inf)]:
            starts = np.array(series.best_apart(distances, len(query), count, limit))
            hits = find(query, signal, k=count, max_distance=limit, **params)
            assert_same(hits, (starts, starts + len(query), distances[starts]))


@given(SOURCES, LENGTHS, st.integers(1, 6), PIECES, WARPINGS)
def test_no_bound_changes_the_best_raw_windows(simd_level, source, length, k, piece, params):
    query, signal = source.one(length), source.one(600)
    windows = np.moveaxis(sliding_window_view(signal, length, axis=0), -1, 1)
    distances = cdist([query], np.atleast_3d(windows), "dtw", **params)[0]
    signal[200] = distances[201 - length : 201] = np.nan
    assert_finds(distances, query, signal, k, piece, normalize=False, **params)


@given(SOURCES, LENGTHS, st.integers(1, 6), PIECES, WARPINGS)
def test_no_bound_changes_the_best_normalised_windows(simd_level, source, length, k, piece, params):
    query, signal = source.one(length), source.one(250)
    windows = [signal[start : start + length] for start in range(251 - length)]
    # Alone, a window meets no limit and so no bound.
    distances = np.array([find(query, window, **params).distances[0] for window in windows])
    defined = series.dtw(*(series.z_scores(x.tolist()) for x in (query, windows[7])), **params)
    assert distances[7] == pytest.approx(defined, abs=1e-11)
    assert_finds(distances, query, signal, k, piece, **params)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_planted_motifs_are_found_at_any_level_and_size(rng, n_jobs):
    times = np.linspace(0, 1, 120)
    signal, starts = rng.normal(size=700_000).cumsum(), [0, 4000, 2**19 - 60, 700_000 - 120]
    for number, start in enumerate(starts):
        signal[start : start + 120] = np.sin(20 * times ** (1 + number / 30)) * 10.0**number - start
    hits = find(np.sin(20 * times), signal, k=4, band=12, n_jobs=n_jobs)
    assert np.abs(np.sort(hits.starts) - starts).max() <= 3


def test_offsets_spikes_and_distance_along_the_series_cost_no_accuracy(rng):
    signal = rng.integers(-4, 5, 600_000).cumsum() / 4
    query = signal[590_000:590_064].copy()
    expected = find(query, signal, k=5, band=4)
    assert (expected.starts[0], expected.distances[0]) == (590_000, 0)
    signal += 2.0**48
    signal[expected.starts - 1] = 1e300
    assert_same(find(query, signal, k=5, band=4), expected)


@pytest.mark.parametrize("scale", [2.0**1000, 2.0**-1000])
@pytest.mark.parametrize("normalize", [True, False])
def test_units_change_no_hit(scale, normalize):
    query, signal = map(Source("walks", 1, 0).one, (40, 2000))
    expected = find(query, signal, k=3, band=6, normalize=normalize)
    hits = find(query * scale, signal * scale, k=3, band=6, normalize=normalize)
    assert_same(hits.starts, expected.starts)
    assert_allclose(hits.distances / (1 if normalize else scale), expected.distances, rtol=1e-12)


def test_windows_that_keep_getting_better_are_chosen_from_the_end(monkeypatch):
    monkeypatch.setattr(_find, "_WINDOWS_PER_PIECE", 1)
    hits = find(np.zeros(8), np.arange(1003, 0, -1), k=None, max_distance=1e9, normalize=False)
    assert hits.starts.tolist() == list(range(995, -1, -8))


def test_a_flat_window_is_all_zero():
    signal = [1, 5, 2, 0.1, 0.1, 0.1, 0.1, 7]
    assert_same(find([3, 3, 3, 3], signal), ([3], [7], [0]))
    assert find([0, 1, 0, 1], np.full(9, 0.1), k=5).distances.tolist() == [2, 2]


@pytest.mark.parametrize("signal", [[], [1, 2], [1, 2, None, 4, 5], np.full(99, np.nan)])
def test_a_series_without_a_whole_window_has_no_hits(signal):
    hits = find([1, 2, 3], signal, k=10**30)
    assert [(len(part), part.dtype.kind) for part in hits] == [(0, "i"), (0, "i"), (0, "f")]


@pytest.mark.parametrize("dtype", ["f8", "f4", "i2", ">i4"])
def test_a_mapped_file_and_any_container_give_the_same_hits(rng, tmp_path, dtype):
    signal = rng.integers(-9, 10, 3000).cumsum().astype(dtype)
    query, native = rng.normal(size=30).cumsum(), signal.astype(signal.dtype.newbyteorder("="))
    signal.tofile(tmp_path / "signal")
    mapped, strided = np.memmap(tmp_path / "signal", dtype, "r"), signal.repeat(2)[::2]
    for held in (mapped, strided, pd.Series(native), pl.Series(native), pd.DataFrame(native)):
        assert_same(find(query, held, k=4), find(query, signal.tolist(), k=4))


def test_masked_and_null_values_are_gaps():
    values = [0, 9, 0, 5, 0, 1, 1]
    nulls = [0, None, *values[2:]]
    for held in (np.ma.masked_equal(values, 9), pd.Series(nulls, dtype="Int64"), pl.Series(nulls)):
        assert find([0, 9, 0], held, normalize=False).starts.tolist() == [2]


@pytest.mark.parametrize(
    ("query", "signal", "params", "error", "message"),
    [
        ([np.nan, 1], [1, 2, 3], {}, ValueError, "query has NaN"),
        ([], [1, 2, 3], {}, ValueError, "query is an empty series"),
        ([1, 2], [1, np.nan, np.inf], {}, ValueError, "series has an infinite value at time 2"),
        ([1, 2], [np.inf], {}, ValueError, "series has an infinite value at time 0"),
        ([1, 2], np.ones((9, 2)), {}, ValueError, "1 channels, but series has 2"),
        ([1, 2], np.ones((9, 2, 2)), {}, ValueError, "series must be a series"),
        ([1, 2], np.array(list("abc")), {}, TypeError, "series must hold real numbers"),
        ([1, 2], [1, 2, 3], {"k": 0}, ValueError, "k must be at least 1"),
        ([1, 2], [1, 2, 3], {"k": None}, ValueError, "max_distance"),
        ([1, 2], [1, 2, 3], {"normalize": "no"}, TypeError, "normalize"),
        ([1e308] * 9, [0] * 9, {"normalize": False}, ValueError, "too large"),
    ],
)
def test_a_refusal_names_the_cause(query, signal, params, error, message):
    with pytest.raises(error, match=message):
        find(query, signal, **params)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("k", [1, 4, 30])
def test_flat_windows_tie_in_the_order_of_their_starts(rng, channels, normalize, k):
    levels = rng.integers(0, 3, (30, channels)).astype(float)
    signal = levels.repeat(rng.integers(1, 25, 30), axis=0)
    windows = [signal[start : start + 6] for start in range(len(signal) - 5)]
    for query in (np.ones((6, channels)), rng.normal(size=(6, channels))):
        params = {"normalize": normalize, "band": 1}
        distances = cdist([query], windows, "dtw", **params)[0]
        assert_finds(distances, query, signal, k, 100, **params)
