"""`KNeighborsTransformer` against scikit-learn's, and in front of the estimators that it feeds."""

import numpy as np
import pytest
from sklearn import cluster, manifold, neighbors
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from patternkit.preprocessing import KNeighborsTransformer

X = np.random.default_rng(0).normal(size=(80, 3))


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_graph_is_scikit_learns(mode, metric):
    ours = KNeighborsTransformer(4, mode=mode, metric=metric)
    theirs = neighbors.KNeighborsTransformer(n_neighbors=4, mode=mode, metric=metric)
    graphs = [(each.fit_transform(X), each.transform(X[:9] + 1)) for each in (ours, theirs)]
    for found, expected in zip(*graphs, strict=True):
        assert (found.shape, found.indices.tolist()) == (expected.shape, expected.indices.tolist())
        np.testing.assert_allclose(found.data, expected.data, atol=1e-7)


def test_it_feeds_estimators_that_take_precomputed_distances():
    graph, on_graph = KNeighborsTransformer(20), {"metric": "precomputed"}
    labels = make_pipeline(graph, cluster.DBSCAN(0.8, **on_graph)).fit_predict(X)
    assert labels.tolist() == cluster.DBSCAN(0.8).fit_predict(X).tolist()
    embedding = make_pipeline(graph, manifold.Isomap(n_neighbors=20, **on_graph)).fit_transform(X)
    expected = manifold.Isomap(n_neighbors=20).fit_transform(X)
    np.testing.assert_allclose(abs(embedding), abs(expected), atol=1e-6)
    spectral = cluster.SpectralClustering(
        2, affinity="precomputed_nearest_neighbors", random_state=0
    )
    assert set(make_pipeline(graph, spectral).fit_predict(X)) == {0, 1}


def test_too_few_patterns_are_refused():
    with pytest.raises(ValueError, match="needs 4 training patterns"):
        KNeighborsTransformer(3, metric="levenshtein").fit_transform(["a", "b", "c"])


def test_its_input_tags_follow_the_metric():
    vectors, tables = (
        get_tags(KNeighborsTransformer(metric=name)).input_tags for name in ("cosine", "gower")
    )
    assert (vectors.sparse, vectors.allow_nan) == (True, False)
    assert (tables.sparse, tables.allow_nan) == (False, True)
