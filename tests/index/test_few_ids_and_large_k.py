"""The short cut for a few allowed ids, and the buckets of a large k, change no answer."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from patternkit.distance import paired
from patternkit.series import SeriesIndex
from patternkit.spatial import ScanIndex
from patternkit.strings import StringIndex

RNG = np.random.default_rng(0)
VECTORS = RNG.integers(1, 5, (300, 6)).astype(float)
WORDS = ["".join(RNG.choice(list("abÉc "), RNG.integers(9))) for _ in range(299)] + [None]
SERIES = [RNG.integers(0, 4, RNG.integers(20, 30)).astype(float) for _ in range(300)]
OWN_IDS = RNG.permutation(600)[:300]
METRICS = "euclidean cosine mahalanobis seuclidean correlation canberra jensenshannon kmedian"

BUILDERS = {
    **{
        metric: lambda metric=metric: (ScanIndex(VECTORS, metric), VECTORS[5])
        for metric in [*METRICS.split(), "hamming", "chebyshev"]
    },
    "float32": lambda: (ScanIndex(np.float32(VECTORS / 3)), np.float32(VECTORS[5] / 7)),
    **{
        metric: lambda metric=metric: (
            StringIndex(WORDS, metric=metric, ids=OWN_IDS, fold_case=True),
            "AbÉ c",
        )
        for metric in ["levenshtein", "damerau", "jaro_winkler", "tfidf", "token_set", "partial"]
    },
    "scanned words": lambda: (ScanIndex(WORDS, "levenshtein"), "abc"),
    "dtw": lambda: (SeriesIndex(SERIES, ids=OWN_IDS, normalize=True), SERIES[5]),
    "msm": lambda: (SeriesIndex(SERIES, metric="msm", layout="channels_first"), SERIES[5]),
}


def assert_as_by_set(index, query, k, ids, **options):
    """A set takes the general route."""
    expected = index.query(query, k, allowed=set(ids.tolist()), **options)
    for allowed in (ids, ids.tolist()):
        found = index.query(query, k, allowed=allowed, **options)
        assert_array_equal(found.distances, expected.distances, strict=True)
        assert_array_equal(found.indices, expected.indices, strict=True)


@pytest.mark.parametrize("name", BUILDERS)
def test_a_few_ids_give_what_the_general_route_gives(name):
    index, query = BUILDERS[name]()
    rng = np.random.default_rng(1)
    for count, k in [(1, 1), (10, 3), (10, 20), (200, 40)]:
        ids = np.append(rng.integers(0, 400, count), 299)
        assert index._nearest_of_few(query, k, None, np.append(ids, index.ids[:3]), 1)
        assert_as_by_set(index, query, k, ids)
        cutoff = float(index.query(query, 50).distances[-1])
        assert_as_by_set(index, query, k, ids, max_distance=cutoff)
    assert_as_by_set(index, query, 2, np.array([1000, 2000]))
    assert_as_by_set(index, query, 2, np.array([-1, 7]))


@pytest.mark.parametrize("name", ["levenshtein", "jaro_winkler", "dtw"])
def test_a_few_ids_follow_changes(name):
    index, query = BUILDERS[name]()
    ids = np.array([*OWN_IDS[:9], 700])
    index.delete(index.query(query, allowed=ids).indices)
    assert_as_by_set(index, query, 10, ids)
    index.insert([query], [700])
    assert_as_by_set(index, query, 10, ids)


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (np.full(6, np.nan), {}, "NaN"),
        (np.ones(5), {}, "5 features"),
        (np.full(6, -1e308), {}, "too large"),
        (np.ones(6), {"max_distance": -1}, "0 or more"),
        (np.ones(6), {"max_distance": np.ones(2)}, "one for each"),
        (np.ones(6), {"allowed": [0, 1, 1]}, "looks like a mask"),
        (np.ones(6), {"allowed": [True, 5]}, "integers"),
    ],
)
def test_a_few_ids_leave_errors_as_they_are(query, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ScanIndex(VECTORS).query(query, **{"allowed": [3, 4]} | options)


@pytest.mark.parametrize("k", [8, 63, 64, 128, 700, 2_999, 3_000])
@pytest.mark.parametrize("shape", ["spread", "ties", "outlier"])
def test_a_large_k_keeps_the_order_of_distance_and_id(shape, k):
    X = np.random.default_rng(2).normal(size=(3_000, 3))
    X = X.round() if shape == "ties" else X
    X[7] *= 1e12 if shape == "outlier" else 1
    found = ScanIndex(X).query(X[:9], k)
    for query, distances, ids in zip(X, *found, strict=False):
        every = paired(np.tile(query, (len(X), 1)), X)
        assert_array_equal(ids, every.argsort(kind="stable")[:k])
        assert_array_equal(distances, every[ids])
