"""Vector matrices and searches on offsets, unscaled columns, drift, duplicates and large k."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist as scipy_cdist
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

from benchmarks.cliffs.cell import Cell, Race
from patternkit.distance import cdist, paired
from patternkit.spatial import ScanIndex

# Each takes standard normal rows.
SHAPES: dict[str, Callable[[Any], Any]] = {
    "plain": lambda X: X,
    "offset": lambda X: 288 + 3 * X,
    "unscaled-column": lambda X: np.c_[5e4 + 1e4 * X[:, 0], X[:, 1:]],
    "two-huge-values": lambda X: np.c_[1e7 * np.sign(X[:, 0]), X[:, 1:]],
    "duplicates": lambda X: X[np.arange(len(X)) % 3],
    "time-order": lambda X: X + np.linspace(0, 300, len(X))[:, None],
}


def normal(rows: int, features: int) -> Any:
    return np.random.default_rng(0).normal(size=(rows, features))


def matrix(metric: str, shape: str, features: int) -> Race:
    X = SHAPES[shape](normal(1_000, features))
    # The threads of BLAS spin for a while after the last cell, and would slow ours.
    time.sleep(0.2)
    peer = partial(pairwise_distances, X, X.copy(), metric)
    return Race(lambda: cdist(X, X, metric), {"scikit-learn": peer})


def search(X: Any, queries: Any, metric: str, k: int = 5) -> Race:
    def peer() -> Any:
        model = NearestNeighbors(n_neighbors=k, metric=metric, algorithm="brute")
        return model.fit(X).kneighbors(queries)

    return Race(lambda: ScanIndex(X, metric).query(queries, k), {"scikit-learn": peer})


def nearest(metric: str, shape: str, features: int) -> Race:
    X = SHAPES[shape](normal(20_300, features))
    return search(X[:-300], X[-300:], metric)


def many_neighbors(metric: str, k: int) -> Race:
    X = normal(30_000, 32)
    index = ScanIndex(X, metric)
    plain = {"argpartition": lambda: cdist(X[:100], X, metric).argpartition(k, axis=1)}
    return Race(lambda: index.query(X[:100], k), plain)


def sharing(queries: int) -> Race:
    X = normal(30_000, 32)
    index = ScanIndex(X, "manhattan")
    plain = {"argpartition": lambda: cdist(X[:queries], X, "manhattan").argpartition(20, axis=1)}
    return Race(lambda: index.query(X[:queries], 20), plain)


def few_allowed(metric: str, count: int) -> Race:
    X = normal(200_000, 32)
    index, ids = ScanIndex(X, metric), np.random.default_rng(0).choice(len(X), count, replace=False)
    plain = {"SciPy": lambda: scipy_cdist(X[:1], X[ids], metric).argsort()}
    return Race(lambda: index.query(X[0], 5, allowed=ids), plain)


def by_column(features: int, rows: int) -> Race:
    A, B = normal(2 * rows, features).reshape(2, rows, features)
    a, b = np.asfortranarray(A), np.asfortranarray(B)
    return Race(lambda: paired(a, b), {"by row": lambda: paired(A, B)})


def bits(queries: int) -> Race:
    packed = np.random.default_rng(0).integers(0, 256, (50_000, 128), np.uint8)
    index = ScanIndex(packed, "jaccard", packed=True)
    return Race(lambda: index.query(packed[:queries], 10))


def sparse_rows(metric: str, entries: int) -> Race:
    """`entries` of the 600 columns of a row; from 75, columns are stored dense."""
    X = sparse.csr_array(
        normal(5_000, 600) * (np.random.default_rng(1).random((5_000, 600)) < entries / 600)
    )
    return search(X, X[:50], metric)


def sparse_width(columns: int) -> Race:
    """With more columns than the 20,480 entries of a block, it finds them by hash."""
    numbers = np.random.default_rng(0).integers(columns, size=100_000)
    X = sparse.csr_array((np.ones(len(numbers)), (np.arange(len(numbers)) // 20, numbers)))
    return search(X, X[:200], "cosine")


def summed(metric: str, queries: int) -> Race:
    X = np.abs(normal(5_000, 32))
    peer = partial(scipy_cdist, X[:queries], X, metric)
    return Race(lambda: cdist(X[:queries], X, metric), {"SciPy": peer})


CELLS = [
    *(
        Cell(f"{call.__name__}/{metric}/{shape}", partial(call, metric, shape), (11, 64, 300))
        for call in (matrix, nearest)
        for metric in ("cosine", "euclidean")
        for shape in SHAPES
    ),
    *(
        Cell(
            f"large-k/{metric}",
            partial(many_neighbors, metric),
            (7, 8, 16, 17, 31, 32, 63, 64, 127, 128, 300, 1_000, 5_000),
        )
        for metric in ("cosine", "euclidean", "manhattan")
    ),
    Cell("large-k/queries", sharing, (1, 8, 56, 64, 500)),
    *(
        Cell(f"few-allowed/{metric}", partial(few_allowed, metric), (10, 256, 40_000, 40_001))
        for metric in ("euclidean", "cosine", "canberra")
    ),
    *(
        Cell(f"by-column/{features}", partial(by_column, features), (200, 255, 256, 20_000))
        for features in (3, 16, 300)
    ),
    Cell("bits/queries", bits, (1, 5, 6, 64)),
    *(
        Cell(f"sparse/{metric}", partial(sparse_rows, metric), (2, 60, 90), growth=2)
        for metric in ("cosine", "euclidean", "manhattan")
    ),
    Cell("sparse/width", sparse_width, (19_000, 22_000, 1 << 20)),
    *(
        Cell(f"summed/{metric}", partial(summed, metric), (1, 50))
        for metric in ("braycurtis", "canberra", "correlation", "jensenshannon", "seuclidean")
    ),
]
