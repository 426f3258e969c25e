"""MSM, TWE, ERP, LCSS and penalised DTW, in every call, against the full table and against aeon."""

import json
import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patternkit import series
from patternkit.classifiers import KNeighborsClassifier
from patternkit.distance import cdist
from patternkit.series import elastic_path, tune_band
from patternkit.spatial import ScanIndex
from tests.oracles import elastic, search
from tests.series.strategies import BANDS, ELASTIC, SOURCES, Source
from tests.support.checks import (
    assert_cdist_matches,
    assert_every_call_matches,
    assert_pairs_match,
    assert_queries_match,
    assert_same,
)
from tests.support.inputs import DATA

AEON = json.loads((DATA / "aeon_distances.json").read_text())
LAST = {"layout": "channels_last"}
each_metric = pytest.mark.parametrize("metric", ELASTIC)


def one_pair(metric, a, b, **params):
    return getattr(series, metric)(a, b, **LAST | params)


@pytest.mark.parametrize("case", AEON["cases"], ids=lambda case: case["metric"])
def test_the_values_are_those_of_aeon(case):
    for (a, b), expected in zip(AEON["pairs"], case["distances"], strict=True):
        if expected is not None:
            found = one_pair(case["metric"], a, b, layout="channels_first", **case["params"])
            assert found == pytest.approx(expected, rel=1e-12)


@each_metric
@settings(max_examples=6)
@given(st.data(), SOURCES, BANDS)
def test_every_call_gives_the_cheapest_path(simd_level, metric, data, source, band):
    A, B = ([each.tolist() for each in source.many(count, 1, 14)] for count in (2, 11))
    params = data.draw(ELASTIC[metric]) | band | LAST
    assert_every_call_matches(partial(elastic.distance, metric=metric), A, B, metric, **params)


@each_metric
@settings(max_examples=10)
@given(st.data(), SOURCES, st.sampled_from([(40, 40), (67, 67), (64, 75), (1, 90)]), BANDS)
def test_no_bound_or_kernel_changes_an_answer(simd_level, metric, data, source, lengths, band):
    X, params = source.many(30, *lengths), data.draw(ELASTIC[metric]) | band | LAST
    queries = [*source.many(2, *lengths), X[0]]
    reference = np.array([[one_pair(metric, a, b, **params) for b in X] for a in queries])
    defined = elastic.distance(queries[0].tolist(), X[0].tolist(), metric, **params)
    assert reference[0, 0] == pytest.approx(defined, rel=1e-12)
    assert one_pair(metric, X[0], queries[0], **params) == reference[0, 0]
    index = ScanIndex(X, metric, **params)
    assert_queries_match(reference, index, queries, ks=(1, 9), shares=(0.1, 0.5))
    assert_cdist_matches(reference, queries, X, metric, **params)
    assert_pairs_match(cdist(X, X, metric, **params), index, shares=[0.3])


@each_metric
@pytest.mark.parametrize("band", [None, 300])
def test_a_long_pair_is_the_same_in_tiles_in_lanes_and_on_its_path(metric, band):
    a, b = map(Source("walks", 1, 0).one, (2000, 1900))
    params = {"band": band} | ({"penalty": 3} if metric == "dtw" else {})
    expected = cdist([a] * 4, [b] * 4, metric, **params)[0, 0]
    for n_jobs in (1, 3):
        assert one_pair(metric, a, b, n_jobs=n_jobs, **params) == expected
        assert elastic_path(a, b, metric, n_jobs=n_jobs, **params).distance == expected
    assert one_pair(metric, a, b, max_distance=expected, **params) == expected
    assert one_pair(metric, a, b, max_distance=expected * 0.99, **params) == math.inf


@given(SOURCES, st.none() | st.integers(0, 9), st.sampled_from([9, 70, 600]))
def test_the_moves_of_a_path_add_up_to_its_distance(source, band, longest):
    source.channels = 1
    a, b = source.many(2, 1, longest)

    def moves(metric, **params):
        path, distance = elastic_path(a, b, metric, band=band, **params)
        assert (path[0].tolist(), path[-1].tolist()) == ([0, 0], [len(a) - 1, len(b) - 1])
        return *path.T, *np.diff(path, axis=0, prepend=-1).T, distance

    i, j, down, across, distance = moves("dtw", penalty=0.5)
    assert ((a[i] - b[j]) ** 2 + 0.5 * (down != across)).sum() == pytest.approx(distance**2)

    i, j, down, across, distance = moves("msm")
    value, before, other = np.where(down, [a[i], a[i - 1], b[j]], [b[j], b[j - 1], a[i]])
    outside = abs(value - value.clip(np.minimum(before, other), np.maximum(before, other)))
    assert np.where(down == across, abs(a[i] - b[j]), 1 + outside).sum() == pytest.approx(distance)

    i, j, down, across, distance = moves("twe", nu=0.25)
    x, y = np.append(a, 0), np.append(b, 0)
    matching = abs(x[i] - y[j]) + abs(x[i - 1] - y[j - 1]) + 0.5 * abs(i - j)
    deleting = 1.25 + abs(np.where(down, x[i] - x[i - 1], y[j] - y[j - 1]))
    assert np.where(down == across, matching, deleting).sum() == pytest.approx(distance)

    path, distance = elastic_path(a, b, "lcss", band=band)
    assert (np.diff(path, axis=0) > 0).all()
    assert (abs(a[path[:, 0]] - b[path[:, 1]]) <= 1).all()
    assert 1 - len(path) / min(len(a), len(b)) == distance


def test_a_path_of_erp_lists_the_steps_that_meet_no_gap():
    path, distance = elastic_path([1, 3, 2, 5], [1, 3, 5], "erp")
    assert (path.tolist(), distance) == ([[0, 0], [1, 1], [3, 2]], 2)


@each_metric
@settings(max_examples=6)
@given(SOURCES, st.booleans(), st.booleans())
def test_series_are_normalised_and_then_differentiated(metric, source, normalize, derivative):
    A, B = ([each.tolist() for each in source.many(count, 3, 25)] for count in (2, 9))
    params = {"normalize": normalize, "derivative": derivative, "band": 5}
    # With a tolerance that no difference of normalised values lies on.
    params |= {"epsilon": 0.777} if metric == "lcss" else {}
    oracle = partial(elastic.distance, metric=metric)
    assert_every_call_matches(oracle, A, B, metric, atol=1e-9, **params)
    assert one_pair(metric, A[0], B[0], **params) == cdist(A, B, metric, **params)[0, 0]


def test_a_path_between_slopes_names_the_steps_that_they_belong_to():
    path, distance = series.dtw_path([0, 1, 2, 3], [5, 6, 7], derivative=True)
    assert (path.tolist(), distance) == ([[1, 1], [2, 1]], 0)


@each_metric
def test_tuning_and_the_classifier_take_every_distance(metric):
    source = Source("walks", 1, 1)
    X, y, params = source.many(24, 20, 24), source.rng.integers(0, 3, 24), {"derivative": True}
    squares = [cdist(X, X, metric, band=band, **params) for band in range(9)]
    errors = [np.mean(y[(each + 1e9 * np.eye(24)).argmin(axis=1)] != y) for each in squares]
    assert_same(tune_band(X, y, metric=metric, max_band=8, **params).errors, errors)
    model = KNeighborsClassifier(3, metric, params | {"band": 8}).fit(X, y)
    assert_same(model.kneighbors(X), search.nearest(squares[8], 3))


@pytest.mark.parametrize("scale", [2.0**700, 2.0**-700])
@pytest.mark.parametrize(
    ("metric", "costs"),
    [("msm", ["c"]), ("twe", ["nu", "lmbda"]), ("erp", ["g"]), ("lcss", ["epsilon"])],
)
def test_units_whose_squares_are_out_of_range_change_nothing(metric, costs, scale):
    X = np.array(Source("walks", 3, 0).many(9, 20, 20))
    expected = cdist(X, X, metric, **dict.fromkeys(costs, 2))
    found = cdist(X * scale, X * scale, metric, **dict.fromkeys(costs, 2 * scale))
    assert_same(found / (1 if metric == "lcss" else scale), expected)


def test_a_penalty_is_rescaled_with_the_squares():
    a, b = np.array([[0, 3, 3, 0], [0, 0, 3, 0]]) * 1e-145
    assert series.dtw(a, b, penalty=2e-290) == pytest.approx(2e-145, rel=1e-12, abs=0)
    assert series.dtw(a, b, penalty=1) == pytest.approx(3e-145, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("call", "params", "error", "message"),
    [
        (series.msm, {"c": -1}, ValueError, "c must be 0 or more"),
        (series.twe, {"nu": math.nan}, ValueError, "nu must be 0 or more"),
        (series.erp, {"g": math.inf}, ValueError, "g must be finite"),
        (series.lcss, {"epsilon": "1"}, TypeError, "epsilon must be a number"),
        (series.msm, {"cost": "absolute"}, TypeError, "no parameter 'cost'"),
        (series.dtw, {"penalty": -1}, ValueError, "penalty must be 0 or more"),
        (series.dtw, {"derivative": True}, ValueError, "^b has 2 steps, but derivative"),
        (series.dtw, {"normalize": "yes"}, TypeError, "normalize"),
        (series.twe, {"layout": "time_last"}, ValueError, "layout must be"),
        (elastic_path, {"metric": "euclidean"}, ValueError, "for series; use dtw, msm"),
        (elastic_path, {"metric": "msm"}, ValueError, "one channel at a time"),
    ],
)
def test_a_refusal_names_the_cause(call, params, error, message):
    with pytest.raises(error, match=message):
        call(np.ones((5, 2)), np.ones((2, 2)), **params)
