"""DBSCAN's labels are scikit-learn's, on the grid and through every index."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import cluster

from patternkit.cluster import DBSCAN, _dbscan
from patternkit.distance import cdist
from tests.support.calls import sample
from tests.support.checks import assert_same

CLOUDS = {
    "lattice": lambda rng, shape: rng.integers(0, 12, shape).astype(float),
    "blobs": lambda rng, shape: rng.normal(size=shape) + 5 * rng.integers(0, 3, (shape[0], 1)),
    "far": lambda rng, shape: 2.0**40 + rng.integers(0, 40, shape) / 4,
    "outlier": lambda rng, shape: rng.normal(size=shape) + 1e15 * np.eye(*shape),
}


def assert_labels_match(model, X, reference, **options):
    theirs = cluster.DBSCAN(model.eps, min_samples=model.min_samples, **options).fit(reference)
    assert_same(model.fit_predict(X), theirs.labels_)
    assert_same(model.core_sample_indices_, theirs.core_sample_indices_)


@pytest.mark.parametrize("features", [1, 2, 3, 4])
@given(st.sampled_from(list(CLOUDS)), st.integers(1, 400), st.integers(1, 30), st.floats(0, 0.1))
def test_points_get_the_labels_of_scikit_learn(features, cloud, count, least, share):
    X = CLOUDS[cloud](np.random.default_rng(count), (count, features))
    square = np.sqrt(((X[:, None] - X) ** 2).sum(axis=2))
    # A distance that occurs, so that some pairs lie exactly on the radius.
    eps = np.quantile(square, share, method="higher") or 0.5
    assert_labels_match(DBSCAN(eps, least), X, square, metric="precomputed")


@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "cosine", "levenshtein", "msm"])
@settings(max_examples=8)
@given(st.integers(1, 8), st.floats(0.01, 0.06))
def test_any_metric_gets_them_in_batches_of_any_size(monkeypatch, metric, least, share):
    X = sample({"msm": "dtw"}.get(metric, metric), 120)
    X = X[:, :3] if isinstance(X, np.ndarray) and metric != "msm" else X
    square = cdist(X, X, metric).astype(float)
    eps = np.quantile(square, share) * (1 + 1e-7) + 1e-9
    monkeypatch.setattr(_dbscan, "_PAIRS_PER_BATCH", 50)
    assert_labels_match(DBSCAN(eps, least, metric), X, square, metric="precomputed")


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_many_points_get_them_at_any_thread_count(rng, n_jobs):
    X = rng.normal(size=(30_000, 2)).astype(np.float32) + rng.integers(0, 5, (30_000, 2)) * 6
    assert_labels_match(DBSCAN(0.1, 6, n_jobs=n_jobs), X, X.astype(float))


@pytest.mark.parametrize(("spread", "metres"), [(0.05, 900), (9, 2e5), (3e-6, 0.05), (60, 1.2e7)])
def test_places_cluster_across_the_antimeridian_and_the_poles(rng, spread, metres):
    centers = np.array([[0, 180], [89.99, 0], [-40, 20]])[rng.integers(0, 3, 600)]
    X = (centers + spread * rng.normal(size=(600, 2))).clip([-90, -999], [90, 999])
    least, radians = 380 if spread == 60 else 4, np.radians(X)
    model = DBSCAN(metres / 6_371_008.8, least, "haversine")
    assert_labels_match(model, radians, radians, metric="haversine")
    assert_same(DBSCAN(metres, least, "great_circle").fit_predict(X), model.labels_)


@pytest.mark.parametrize(("metric", "count"), [("euclidean", 200_000), ("manhattan", 2000)])
def test_memory_is_linear_where_all_are_neighbours(monkeypatch, metric, count):
    X = np.repeat([[0.0, 0], [1, 1.001]], count // 2, axis=0)
    monkeypatch.setattr(_dbscan, "_PAIRS_PER_BATCH", 10_000)
    tracemalloc.start()
    labels = DBSCAN(2**0.5, metric=metric).fit_predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6 + 40 * count
    assert_same(labels, X[:, 0])


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (DBSCAN(-1), [[1]], "eps must lie"),
        (DBSCAN(1, 0), [[1]], "min_samples"),
        (DBSCAN(1, metric="haversine"), [[51.5, 0]], "radians"),
        (DBSCAN(1, metric="great_circle"), [[139.7, 35.7]], "latitude and then longitude"),
        (
            DBSCAN(1, metric="great_circle"),
            pd.DataFrame({"pickup_lng": [2.35], "pickup_lat": [48.85]}),
            r"pass X\[\['pickup_lat', 'pickup_lng'\]\]",
        ),
        (DBSCAN(1, 2, "levenshtein", {"weights": (1, 2, 1)}), ["a"], "DBSCAN needs"),
    ],
)
def test_a_refusal_names_the_cause(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)
