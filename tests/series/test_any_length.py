"""Search for spans of any length, against measuring every span."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from patternkit.series import dtw, find
from tests.oracles import elastic
from tests.series.strategies import COSTS, SOURCES, Source
from tests.support.checks import assert_same


def greedy_spans(query, signal, k):
    """The definition for one channel, with a whole table for each span."""
    signal, found = signal.copy(), []
    for _ in range(k):
        row = np.zeros(len(signal) + 1)
        for value in query:
            costs = np.nan_to_num((value - signal) ** 2, nan=1e9)
            entered, totals = np.minimum(row[:-1], row[1:]) + costs, costs.cumsum()
            row = np.append(math.inf, totals + np.minimum.accumulate(entered - totals))
        end = int(row.argmin())
        starts = range(end - 1, -1, -1)
        start = next(at for at in starts if dtw(query, signal[at:end]) == math.sqrt(row[end]))
        found.append((start, end, math.sqrt(row[end])))
        signal[start:end] = np.nan
    return tuple(np.transpose(found))


@settings(max_examples=12)
@given(SOURCES, st.integers(1, 5), COSTS, st.sampled_from([0, 0.5]))
def test_the_spans_are_the_best_of_all_spans(simd_level, source, length, cost, penalty):
    query, signal = source.one(length), source.one(24)
    signal[9] = np.nan
    params = {"cost": cost, "penalty": penalty}
    spans = elastic.best_spans(query.tolist(), signal.tolist(), **params)
    search = {"any_length": True, "layout": "channels_last", **params}
    for k, cutoff in [(2, math.inf), (None, math.inf), (None, spans[1][2])]:
        expected = np.transpose([span for span in spans[:k] if span[2] <= cutoff])
        assert_same(find(query, signal, k=k, max_distance=cutoff, **search), tuple(expected))


@pytest.mark.parametrize("kind", ["ties", "plateaus", "steps", "pulses"])
@pytest.mark.parametrize("length", [6, 40])
def test_threads_and_stretches_change_no_span(rng, kind, length):
    source = Source("plateaus" if kind == "plateaus" else "ties", 1, length)
    query, signal = source.one(length), source.one(20_000)
    if kind == "steps":
        query, signal = (query - 1).cumsum(), (signal - 1).cumsum() % 23
    if kind == "pulses":
        # The best spans wait through long flat stretches, across the threads' shares.
        signal[1000:9000], signal[9500:17_000], query[length // 2] = 7, 7, 7
        signal[1000 - length // 2 : 1000] = query[: length // 2]
        signal[9000 : 8999 + length // 2] = query[length // 2 + 1 :]
    signal[rng.integers(17_000, 20_000, 3)] = np.nan
    expected = greedy_spans(query, signal, 12)
    for n_jobs in (1, 3):
        assert_same(find(query, signal, k=12, any_length=True, n_jobs=n_jobs), expected)


def test_copies_at_any_speed_are_found_in_a_mapped_file(rng, tmp_path):
    def beat(length):
        return 5 * np.sin(np.linspace(0, 1, length) ** 2 * 15) + np.linspace(3, -3, length)

    signal = np.memmap(tmp_path / "signal", "f4", "w+", shape=1_200_000)
    signal[:] = 12 + rng.normal(size=len(signal))
    starts, lengths = np.array([0, 9000, 2**19 - 90, 800_000, 1_199_700]), [60, 100, 170, 240, 300]
    for start, length in zip(starts, lengths, strict=True):
        signal[start : start + length] = beat(length)
    hits = find(beat(100), signal, k=5, any_length=True)
    assert_allclose(np.sort(hits.starts), starts, atol=12)
    assert_allclose(np.sort(hits.ends), starts + lengths, atol=3)
    assert hits.distances.tolist() == [
        dtw(beat(100), signal[a:b]) for a, b in zip(*hits[:2], strict=True)
    ]


@pytest.mark.parametrize("scale", [2.0**700, 2.0**-700])
def test_units_change_no_span(scale):
    query, signal = map(Source("walks", 1, 0).one, (20, 900))
    starts, ends, distances = find(query, signal, k=3, any_length=True)
    found = find(query * scale, signal * scale, k=3, any_length=True)
    assert_same(found, (starts, ends, distances * scale))


@pytest.mark.parametrize("signal", [[], np.full(300, np.nan)])
def test_a_series_without_values_has_no_spans(signal):
    assert len(find([1, 2], signal, any_length=True).starts) == 0


@pytest.mark.parametrize(
    ("signal", "params", "message"),
    [
        ([1, 2, 3], {"normalize": True}, "cannot normalize"),
        ([1, 2, 3], {"band": 2}, "pass a penalty"),
        ([1, 2, np.inf], {}, "infinite value at time 2"),
        ([1e200, 2e200], {}, "too large"),
    ],
)
def test_a_refusal_names_the_cause(signal, params, message):
    with pytest.raises(ValueError, match=message):
        find([1, 2], signal, any_length=True, **params)
