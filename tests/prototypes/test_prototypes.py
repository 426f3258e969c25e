"""Medoids, class prototypes, the minimum-distance classifier and outliers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestCentroid

from patternkit.classifiers import SVC, GaussianBayes, NearestPrototype
from patternkit.distance import cdist
from patternkit.prototypes import ClassPrototypes, MahalanobisOutliers, medoid
from tests.oracles import learning
from tests.support.calls import each_family, sample
from tests.support.estimators import blobs, two_classes, worked


def test_the_checkerboard_needs_two_centres_for_each_class():
    X, y, expected = two_classes("checkerboard_with_equal_means")
    assert medoid(X[y == 1]) == expected["class_1_medoid_candidates"][0]
    assert_allclose(ClassPrototypes().fit(X, y).prototypes_, expected["means"])
    model = NearestPrototype(n_prototypes=2).fit(X, y)
    assert sorted(model.prototypes_[2:].tolist()) == expected["class_1_two_cluster_centres"]
    assert (NearestPrototype().fit(X, y).score(X, y), model.score(X, y)) == (0.5, 1)


@each_family
@pytest.mark.parametrize("count", [1, 30, 1100])
def test_the_medoid_has_the_least_total(metric, count):
    X = sample(metric, count)
    assert medoid(X, metric) == cdist(X, X, metric).sum(axis=1).argmin()


def test_an_asymmetric_metric_measures_from_the_medoid():
    X = sample("levenshtein", 1100)
    expected = cdist(X, X, "levenshtein", weights=(1, 5, 2)).sum(axis=1).argmin()
    assert medoid(X, "levenshtein", weights=(1, 5, 2)) == expected


@each_family
@given(st.integers(6, 25), st.integers(2, 5))
def test_no_exchange_improves_the_medoids(metric, count, k):
    X = sample(metric, count, seed=count)
    rows = ClassPrototypes("medoid", k, metric=metric).fit(X, [0] * count).indices_.tolist()
    distances = cdist(X, X, metric).tolist()
    assert len(set(rows)) == k
    total = learning.total_to_medoids(distances, rows)
    assert total <= learning.best_exchange(distances, rows) + 1e-9


def test_medoids_found_a_block_at_a_time_are_those_of_the_clusters():
    X, cluster = blobs(2500, 3, 4, gap=50)
    expected = [np.flatnonzero(cluster == c)[medoid(X[cluster == c])] for c in range(4)]
    assert ClassPrototypes("medoid", 4).fit(X, cluster * 0).indices_.tolist() == sorted(expected)


@pytest.mark.parametrize("method", ["mean", "medoid"])
def test_a_class_of_few_distinct_patterns_gets_fewer_prototypes(method):
    model = ClassPrototypes(method, 3).fit([[0], [0], [0], [5], [6]], list("aaabb"))
    assert model.prototype_labels_.tolist() == list("abb")


def test_the_default_is_the_nearest_centroid():
    X, y = blobs(gap=0.7)
    assert_array_equal(
        NearestPrototype().fit(X, y).predict(X), NearestCentroid().fit(X, y).predict(X)
    )


def test_the_worked_mahalanobis_example():
    given, expected = worked("mahalanobis_nearest_mean")
    options = {"metric": "mahalanobis", "metric_params": {"VI": expected["inverse_covariance"]}}
    distances = ClassPrototypes(**options).fit(given["means"], [0, 1]).transform([given["x"]])
    assert_allclose(distances[0], expected["distance"])
    assert NearestPrototype(**options).fit(given["means"], [0, 1]).predict([given["x"]]) == 0


@pytest.mark.parametrize("covariance", ["shared", "full"])
def test_mahalanobis_distance_uses_the_covariance_within_classes(covariance):
    X, y = blobs(gap=0.7)
    bayes, options = GaussianBayes(covariance).fit(X, y), {"covariance": covariance}
    classes = zip(bayes.means_, np.linalg.inv(bayes.covariances_), strict=True)
    expected = np.hstack([cdist(X, [mean], "mahalanobis", VI=VI) for mean, VI in classes])
    assert_allclose(ClassPrototypes(metric="mahalanobis", **options).fit_transform(X, y), expected)
    model = NearestPrototype(metric="mahalanobis", **options).fit(X, y)
    assert_array_equal(model.predict(X), expected.argmin(axis=1))


def test_support_vectors_as_prototypes():
    (X, y), svc = blobs(), SVC(kernel="linear")
    assert_array_equal(
        ClassPrototypes("support", svc=svc).fit(X, y).indices_, svc.fit(X, y).support_
    )


@pytest.mark.parametrize(
    ("metric", "X", "query"),
    [
        ("dtw", [[0, 1, 0], [0, 1, 1, 0], [5, 6], [5, 6, 6]], [5, 5, 6]),
        ("dtw", np.array([[0, 1], [0, 2], [5, 6], [5, 7]]), [5, 5, 6]),
        ("levenshtein", [["a", "cat"], ["the", "cat"], ["my", "dog"], ["my", "dogs"]], ["my"]),
        (lambda a, b: len(a ^ b), [{1}, {1, 2}, {7, 8}, {7, 8, 9}], {7}),
    ],
)
def test_any_kind_of_pattern_is_classified(metric, X, query):
    assert NearestPrototype(metric=metric).fit(X, [0, 0, 1, 1]).predict([query]) == 1


def test_strings_have_no_mean():
    with pytest.raises(ValueError, match="medoid"):
        ClassPrototypes("mean", metric="levenshtein").fit(["a", "b"], [0, 1])


def test_alpha_is_the_share_of_gaussian_patterns_flagged():
    X = blobs(40_000, 5, 1)[0] * [1e-6, 1, 1, 1, 1e6]
    model = MahalanobisOutliers(0.02).fit(X)
    assert (model.predict(X) == -1).mean() == pytest.approx(0.02, abs=0.003)
    assert_array_equal(model.predict(X) == -1, model.p_values(X) < 0.02)
    assert_allclose((model.mahalanobis(X) ** 2).mean(), 5)


def test_leaving_the_subspace_of_the_data_is_an_outlier(rng):
    x = rng.normal(size=50)
    model = MahalanobisOutliers().fit(np.column_stack([x, 2 * x, x * 0 + 3]))
    assert model.degrees_of_freedom_ == 1
    assert model.predict([[1, 2, 3], [1, 2.01, 3], [1, 2, 3.01]]).tolist() == [1, -1, -1]
