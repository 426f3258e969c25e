"""Series as loaders hold them: with time last, padded, or one at a time."""

import pickle

import numpy as np
import pytest

from patternkit import series
from patternkit.classifiers import KNeighborsClassifier, NearestPrototype
from patternkit.cluster import KMeans
from patternkit.distance import cdist
from patternkit.preprocessing import DistanceFeatures, LengthNormalizer
from patternkit.series import SeriesIndex
from tests.support.checks import assert_same

Y = np.arange(12) % 3


def fitted(kind, method, *args):
    def call(X, **layout):
        model = kind(*args, metric="dtw", metric_params=layout).fit(X, Y)
        return getattr(pickle.loads(pickle.dumps(model)), method)(X[::-1])

    return call


def swapped(result, layout=None):
    return result.swapaxes(-1, -2) if layout else result


CALLS = {
    "dtw": lambda X, **layout: series.dtw(X[0], X[1], **layout),
    "msm": lambda X, **layout: series.msm(X[0], X[1], **layout),
    "path": lambda X, **layout: series.dtw_path(X[0], X[1], **layout).path,
    "find": lambda X, **layout: series.find(X[1], X[0], **layout).distances,
    "spans": lambda X, **layout: series.find(X[1], X[0], any_length=True, **layout).distances,
    "resample": lambda X, **layout: swapped(series.resample(X[0], 9, **layout), **layout),
    "barycenter": lambda X, **layout: swapped(series.barycenter(X, **layout), **layout),
    "tune": lambda X, **layout: series.tune_band(X, Y, **layout).errors,
    "cdist": lambda X, **layout: cdist(X, X, "twe", **layout),
    "lengths": lambda X, **layout: swapped(LengthNormalizer(**layout).fit_transform(X), **layout),
    "neighbors": fitted(KNeighborsClassifier, "predict_proba", 3),
    "means": fitted(NearestPrototype, "predict", "mean", 2),
    "medoids": fitted(DistanceFeatures, "transform", 3),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@each_call
@pytest.mark.parametrize("container", [np.asarray, list])
def test_time_on_the_last_axis_is_refused_until_it_is_named(rng, call, container):
    X = rng.normal(size=(12, 3, 30)).cumsum(axis=2)
    with pytest.raises(ValueError, match="channels_first"):
        call(container(X))
    assert_same(call(container(X), layout="channels_first"), call(X.transpose(0, 2, 1)))


@each_call
def test_nan_at_the_end_is_padding(rng, call):
    X, lengths = rng.normal(size=(12, 30, 2)), [28, 14, 30, *rng.integers(5, 30, 9)]
    X[np.arange(30) >= np.c_[lengths]] = np.nan
    assert_same(call(X), call([each[:length] for each, length in zip(X, lengths, strict=True)]))


@pytest.mark.parametrize(
    ("shape", "layout"), [((30, 1), None), ((30, 3), None), ((1, 30), "channels_first")]
)
def test_one_series_gets_one_answer(rng, shape, layout):
    X = rng.normal(size=(12, *shape))
    index = pickle.loads(pickle.dumps(SeriesIndex(X, layout=layout)))
    for query in (X[3], X[3].tolist()):
        assert_same(index.query(query), ([0], [3]))
    assert_same(index.query(X[3:5]).indices, [[3], [4]])


def test_a_list_that_starts_with_a_series_of_one_step_is_a_collection():
    assert SeriesIndex([[1, 1], [2, 3]]).query([[1], [2, 3]]).indices.tolist() == [[0], [1]]
    assert SeriesIndex([[1, 1], [2, 3]]).query([[1]]).indices.tolist() == [[0]]


@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist])
def test_an_estimator_refuses_one_series(rng, container):
    X = rng.normal(size=(12, 30, 1))
    methods = [
        kind(metric="dtw").fit(X, Y).predict for kind in (KNeighborsClassifier, NearestPrototype)
    ]
    for method in (*methods, LengthNormalizer().fit(X).transform):
        with pytest.raises(ValueError, match=r"one series .* pass \[X\]"):
            method(container(X[3]))
        assert len(method(X[3][:, :, None])) == 30


def test_averages_of_one_leading_channel_keep_its_axis(rng):
    X, params = rng.normal(size=(8, 1, 12)), {"layout": "channels_first"}
    assert_same(series.barycenter(X, **params), series.barycenter(X[:, 0])[None])
    model, flat = KMeans(2, "dtw", params).fit(X), KMeans(2, "dtw").fit(X[:, 0])
    assert_same(model.cluster_centers_, flat.cluster_centers_[:, None])
    assert_same(model.predict(X), flat.labels_)
