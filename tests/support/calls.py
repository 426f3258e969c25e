"""The calls that take any metric, in one shape. `catalogue` has every public call."""

import numpy as np
import pytest

from patternkit.classifiers import KNeighborsClassifier
from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex
from tests.support.inputs import walks, words


def _classify(X, metric, **options):
    model = KNeighborsClassifier(2, metric, weights="distance", **options)
    return model.fit(X, np.arange(len(X)) % 2).kneighbors(X)


#: Each compares a collection with itself. Options such as n_jobs go to the call that works.
MATRICES = {
    "cdist": lambda X, metric, **options: cdist(X, X, metric, **options),
    "pdist": lambda X, metric, **options: pdist(X, metric, **options),
    "paired": lambda X, metric, **options: paired(X, X[::-1], metric, **options),
}
SEARCHES = {
    "query": lambda X, metric, **options: ScanIndex(X, metric).query(X, 3, **options),
    "query_radius": lambda X, metric, **options: ScanIndex(X, metric).query_radius(X, 4, **options),
    "query_pairs": lambda X, metric, **options: ScanIndex(X, metric).query_pairs(4, **options),
}
CALLS = {**MATRICES, **SEARCHES, "classifier": _classify}


def over(calls):
    """Parametrise a test's `call` argument."""
    return pytest.mark.parametrize("call", calls.values(), ids=calls)


each_family = pytest.mark.parametrize("metric", ["euclidean", "levenshtein", "dtw"])


def sample(metric, count, seed=0):
    """Patterns of the kind that a metric takes."""
    rng = np.random.default_rng(seed)
    if metric == "levenshtein":
        return words(rng, count, 3, 12)
    return walks(rng, count, 6, 12) if metric == "dtw" else rng.normal(size=(count, 16))
