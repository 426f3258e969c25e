"""Band tuning, averaging and resampling."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from patternkit.classifiers import GaussianBayes, NearestPrototype
from patternkit.distance import cdist
from patternkit.preprocessing import LengthNormalizer
from patternkit.prototypes import ClassPrototypes
from patternkit.series import barycenter, resample, tune_band
from tests.oracles import series
from tests.series.strategies import COSTS, SOURCES, Source
from tests.support.checks import assert_same
from tests.support.stored import path_of

LAST = {"layout": "channels_last"}


def bumps(rng, heights):
    """One bump of each height, at a random place in a series of a random length."""
    times = [np.arange(rng.integers(40, 50)) - rng.integers(10, 30) for _ in heights]
    return [height * np.exp(-(t**2) / 8) for height, t in zip(heights, times, strict=True)]


@given(SOURCES, st.sampled_from([(1, 5), (33, 33), (15, 40)]), st.integers(2, 30), COSTS)
def test_tuning_gives_the_error_of_each_band_tried_alone(simd_level, source, lengths, count, cost):
    X, y = source.many(count, *lengths), source.rng.integers(0, 3, count)
    expected = []
    for band in range(max(map(len, X))):
        square = cdist(X, X, "dtw", band=band, cost=cost, **LAST)
        np.fill_diagonal(square, np.inf)
        expected.append(np.mean(y[square.argmin(axis=1)] != y))
    assert_same(tune_band(X, y, cost=cost, **LAST), (np.argmin(expected), expected))
    named = pd.Series(y).map("class {}".format)
    assert_same(tune_band(X, named, max_band=5, cost=cost, n_jobs=3, **LAST).errors, expected[:6])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 2]], [0], "at least 2 series"),
        ([[1], [2]], [0], "y has 1 labels"),
        ([[1], [2]], ["a", None], r"y\[1\] is missing"),
        ([[1], [2]], [0.5, 1], "continuous"),
        ([[1], [2]], np.eye(2), "1-D|1d"),
    ],
)
def test_tuning_refuses_what_has_no_error_rate(X, y, message):
    with pytest.raises(ValueError, match=message):
        tune_band(X, y)


@given(SOURCES, st.integers(1, 40), st.none() | st.integers(0, 6))
def test_a_round_of_averaging_takes_the_mean_of_what_is_aligned(source, count, band):
    source.channels = 1
    center, *X = (each.tolist() for each in source.many(count + 1, 1, 20))
    found = barycenter(X, band=band, init=center, max_iter=1)
    assert_allclose(found, series.aligned_means(X, center, band), rtol=1e-14, atol=1e-12)


def test_more_rounds_lower_the_sum_of_squares_at_any_thread_count():
    X = Source("walks", 3, 0).many(70, 30, 60)
    centers = [barycenter(X, length=45, max_iter=rounds, n_jobs=1) for rounds in (1, 2, 30)]
    assert centers[0].shape == (45, 3)
    assert (np.diff((cdist(centers, X, "dtw") ** 2).sum(axis=1)) < 0).all()
    assert_same(barycenter(X, length=45, n_jobs=3), centers[-1])


def test_a_barycenter_at_band_zero_is_the_mean(rng):
    X = rng.normal(size=(50, 20))
    assert_allclose(barycenter(X, band=0), X.mean(axis=0))
    assert_same(barycenter(X[:1]), X[0])
    with pytest.raises(ValueError, match="no series"):
        barycenter([])


@pytest.mark.parametrize("count", [1, 150])
def test_a_barycenter_whose_sums_overflow_is_an_error(count):
    with pytest.raises(ValueError, match="too far apart"):
        barycenter([[1e307] * 40] * count, init=[0], max_iter=1)


def test_the_class_mean_of_series_keeps_the_height_of_shifted_bumps(rng):
    X, y = bumps(rng, [1, 2, 5, 7] * 6), [0, 0, 1, 1] * 6
    model = ClassPrototypes(metric="dtw").fit(X, y)
    assert model.indices_ is None
    assert_same(model.prototypes_[0], barycenter([x for x in X if x.max() < 3]))
    assert_allclose([center.max() for center in model.prototypes_], [1.5, 6], rtol=0.25)
    several = NearestPrototype("mean", 2, metric="dtw").fit(X, y)
    assert_allclose(sorted(center.max() for center in several.prototypes_), [1, 2, 5, 7])
    assert pickle.loads(pickle.dumps(several)).score(X, y) == 1


def test_the_absolute_cost_takes_medoids(rng):
    X, options = bumps(rng, [1, 2, 3]), {"metric": "dtw", "metric_params": {"cost": "absolute"}}
    assert ClassPrototypes(**options).fit(X, [0, 0, 0]).indices_.tolist() == [1]
    with pytest.raises(ValueError, match="squared cost"):
        ClassPrototypes("mean", **options).fit(X, [0, 0, 0])


@given(SOURCES, st.integers(1, 30))
def test_resampling_interpolates_each_channel(source, length):
    X = source.many(5, 1, 20)
    for each, found in zip(X, LengthNormalizer(length, **LAST).fit_transform(X), strict=True):
        times, columns = np.linspace(0, len(each) - 1, length), each.reshape(len(each), -1).T
        expected = np.transpose([np.interp(times, range(len(each)), c) for c in columns])
        assert_allclose(found.reshape(length, -1), expected, rtol=1e-14, atol=1e-12)
        assert_same(resample(each, length, **LAST), found)
        assert_same(resample(each, len(each), **LAST), each)


def test_a_long_series_is_resampled_in_blocks(rng):
    values = rng.normal(size=999)
    expected = np.interp(np.linspace(0, 998, 20_000), range(999), values)
    assert_allclose(resample(values, 20_000), expected, atol=1e-11)


def test_resampling_stays_in_range_and_keeps_flat_stretches_flat():
    assert_allclose(resample([-1.6e308, 1.6e308], 5) / 8e307, [-2, -1, 0, 1, 2])
    assert set(resample([0.1] * 3, 50)) == {0.1}


def test_padding_repeats_the_last_step_and_flattening_goes_step_by_step():
    X = [[[1, 2]], [[3, 4], [5, 6]]]
    model = LengthNormalizer(method="pad", flatten=True).fit(X)
    assert model.transform(X).tolist() == [[1, 2, 1, 2], [3, 4, 5, 6]]
    assert model.transform([]).shape == (0, len(model.get_feature_names_out())) == (0, 4)
    with pytest.raises(ValueError, match="1 channels"):
        model.transform([[1, 2]])
    with pytest.raises(NotFittedError):
        LengthNormalizer().transform(X)


def test_a_normalizer_lets_a_vector_classifier_take_unequal_lengths(rng):
    X = [np.linspace(0, sign, rng.integers(5, 50)) + rng.normal() / 9 for sign in [1, -1] * 10]
    pipeline = make_pipeline(LengthNormalizer(8), GaussianBayes("diagonal"))
    assert cross_val_score(pipeline, X, [0, 1] * 10, cv=2).min() == 1


def test_a_normalizer_stored_by_an_earlier_release_still_transforms():
    model = pickle.loads(path_of("0.1-LengthNormalizer").read_bytes())
    assert model.transform([[0, 4]]).tolist() == [[0, 2, 4]]
