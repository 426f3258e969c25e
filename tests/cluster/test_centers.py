"""k-means and k-medoids."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from patternkit._learning import medoids
from patternkit.cluster import KMeans, KMedoids
from patternkit.distance import cdist
from tests.oracles import learning, series
from tests.series.strategies import Source
from tests.support.calls import sample
from tests.support.checks import assert_same
from tests.support.estimators import blobs, may_not_converge

METRICS = {
    "euclidean": ("euclidean", {}),
    "strings": ("levenshtein", {}),
    "asymmetric": ("levenshtein", {"weights": (1, 5, 2)}),
    "series": ("dtw", {"band": 2}),
}


@pytest.mark.parametrize(("metric", "params"), METRICS.values(), ids=METRICS)
@settings(max_examples=10)
@given(st.integers(6, 40), st.integers(1, 5))
def test_no_exchange_improves_the_medoids(metric, params, count, k):
    X = sample(metric, count, seed=count)
    model, distances = KMedoids(k, metric, params).fit(X), cdist(X, X, metric, **params)
    rows = model.medoid_indices_.tolist()
    assert model.inertia_ == pytest.approx(distances[:, rows].min(axis=1).sum())
    assert model.inertia_ <= learning.best_exchange(distances.T.tolist(), rows) + 1e-9
    assert_same(model.labels_, distances[:, rows].argmin(axis=1))
    assert_same(model.predict(X), model.labels_)
    assert model.score(X) == pytest.approx(-model.inertia_)


def test_medoids_are_the_same_at_any_simd_level_and_without_room_for_the_matrix(
    simd_level, monkeypatch
):
    X = np.random.default_rng(0).integers(0, 50, (301, 3))
    expected = KMedoids(7, lambda a, b: float(abs(a - b).sum())).fit(X[:60]).medoid_indices_
    assert_same(KMedoids(7, "manhattan").fit(X[:60]).medoid_indices_, expected)
    held = KMedoids(7, "manhattan").fit(X).medoid_indices_
    monkeypatch.setattr(medoids, "_BLOCK_VALUES", 10_000)
    monkeypatch.setattr(medoids, "allocate", lambda *_: np.empty(2**60, np.uint8))
    assert_same(KMedoids(7, "manhattan").fit(X).medoid_indices_, held)


def test_a_large_collection_is_sampled():
    X, y = blobs(20_000, 3, 4, gap=30)
    tracemalloc.start()
    model = KMedoids(4, max_samples=500).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
    assert adjusted_rand_score(y, model.labels_) == 1
    assert model.inertia_ < 1.02 * KMedoids(4, max_samples=2000).fit(X).inertia_


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(1, 6))
def test_euclidean_rounds_are_those_of_scikit_learn(seed, k):
    X = blobs(200, gap=1, seed=seed)[0]
    theirs = cluster.KMeans(k, init=X[:k], tol=0).fit(X)
    for metric in ("euclidean", "sqeuclidean"):
        model = KMeans(k, metric, init=X[:k], tol=0).fit(X)
        assert_same(model.labels_, theirs.labels_)
        assert_allclose(model.cluster_centers_, theirs.cluster_centers_)
        assert model.inertia_ == pytest.approx(theirs.inertia_) == -model.score(X)


@may_not_converge
def test_a_round_under_dtw_averages_each_cluster():
    X = [each.tolist() for each in Source("walks", 1, 0).many(70, 8, 20)]
    owners = cdist(X, X[:3], "dtw", band=3).argmin(axis=1)
    model = KMeans(3, "dtw", {"band": 3}, init=X[:3], max_iter=1).fit(X)
    for own, center in enumerate(model.cluster_centers_):
        members = [each for each, owner in zip(X, owners, strict=True) if owner == own]
        assert_allclose(center, series.aligned_means(members, X[own], 3), atol=1e-12)


@may_not_converge
@pytest.mark.parametrize("params", [{}, {"penalty": 2}])
def test_every_round_under_dtw_lowers_the_inertia_at_any_thread_count(params):
    X = Source("walks", 3, 0).many(150, 30, 40)
    fits = [KMeans(4, "dtw", params, max_iter=rounds, n_jobs=1).fit(X) for rounds in (1, 2, 3, 99)]
    assert (np.diff([model.inertia_ for model in fits]) < 0).all()
    model = pickle.loads(pickle.dumps(KMeans(4, "dtw", params, n_jobs=3).fit(X)))
    assert (model.inertia_, model.n_iter_) == (fits[-1].inertia_, fits[-1].n_iter_)
    assert model.inertia_ == pytest.approx((model.transform(X).min(axis=1) ** 2).sum())
    assert_same(model.predict(X), model.labels_)


def test_normalised_series_cluster_by_shape(rng):
    times, y = np.linspace(0, 1, 40) ** rng.uniform(0.7, 1.4, (30, 1)), np.arange(30) % 2
    X = np.sin(np.c_[6 + 6 * y] * times) * rng.uniform(1, 50, (30, 1)) + rng.normal(0, 99, (30, 1))
    assert adjusted_rand_score(y, KMeans(2, "dtw", {"normalize": True}).fit_predict(X)) == 1


@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_a_centre_that_wins_no_pattern_is_moved(metric):
    X = np.repeat([[0], [1], [10], [11], [30]], 2, axis=1)
    model = KMeans(3, metric, init=[[0, 0], [900, 900], [10, 10]]).fit(X)
    assert model.labels_.tolist() == [0, 0, 2, 2, 1]


@pytest.mark.parametrize("kind", [KMeans, KMedoids])
def test_copies_give_fewer_clusters_and_a_warning(kind):
    with pytest.warns(ConvergenceWarning, match="only 2 of the 3"):
        model = kind(3).fit([[0.1]] * 7 + [[5]] * 3)
    assert sorted(np.bincount(model.labels_)) == [3, 7]


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (KMeans(1, "levenshtein"), ["a"], "use KMedoids"),
        (KMeans(1, "msm"), [[1, 2]], "use KMedoids"),
        (KMeans(1, "dtw", {"derivative": True}), [[1, 2, 3]], "use KMedoids"),
        (KMeans(2, init=[[1]]), [[1], [2]], "init holds 1 centres"),
        (KMeans(1), [[1e200], [-1e200]], "scale the data"),
        (KMedoids(3), [[1], [2]], "too few for n_clusters"),
        (KMedoids(1, "levenshtein"), ["a", None], "missing"),
    ],
)
def test_a_refusal_names_the_cause(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)
    assert not hasattr(model, "labels_")
