"""Contests among k-d trees: plain, geographic and as a classifier."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import napf
import numpy as np
import sklearnex.neighbors
from pykdtree.kdtree import KDTree as PyKDTree
from scipy.spatial import KDTree as SciPyTree
from sklearn import neighbors

from benchmarks.case import Contender, Contest
from benchmarks.cases.spatial_support import Points, against_fastest, cloud, in_threads
from patternkit.classifiers import KNeighborsClassifier
from patternkit.spatial import GeoIndex, KDTree

# The numbers of points and of queries in each dimension.
SIZES = {2: (1_000_000, 100_000), 3: (1_000_000, 100_000), 8: (200_000, 5_000)}
# The peers answer fastest with leaves of about this size, in 3 and in 8 dimensions.
LEAF = 16
EARTH_RADIUS = 6_371_008.8
OURS = "patternkit"


def builders(points: Points, threads: int) -> dict[str, Callable[[], Any]]:
    return {
        OURS: lambda: KDTree(points, n_jobs=threads),
        "pykdtree": lambda: PyKDTree(points, leafsize=LEAF),
        "napf": lambda: napf.KDT(points, leaf_size=LEAF, nthread=threads),
        "SciPy": lambda: SciPyTree(points, LEAF, balanced_tree=False, compact_nodes=False),
    }


def search(name: str, tree: Any, queries: Points, k: int, threads: int) -> Any:
    """The ids of the neighbours. Peers that can skip the square roots do."""
    if name == "napf":
        return tree.knn_search(queries, k, threads)[1]
    options: dict[str, Any] = {"pykdtree": {"sqr_dists": True}, "SciPy": {"workers": threads}}
    return tree.query(queries, k, **options.get(name, {}))[1]


def build(threads: int, spread: str) -> Contest:
    points, queries = cloud(spread, 1_000_000, 3, 0), cloud(spread, 1_000, 3, 1)
    contenders = {
        name: Contender(make, partial(search, name, queries=queries, k=2, threads=1))
        for name, make in builders(points, threads).items()
    }
    return against_fastest(contenders.pop(OURS), contenders, 0)


@lru_cache(maxsize=2)
def trees(spread: str, dim: int, threads: int) -> dict[str, Any]:
    points = cloud(spread, SIZES[dim][0], dim, 0)
    return {name: make() for name, make in builders(points, threads).items()}


def nearest(threads: int, spread: str, dim: int, k: int) -> Contest:
    queries = cloud(spread, SIZES[dim][1], dim, 1)
    contenders = {
        name: Contender(partial(search, name, tree, queries, k, threads), np.ravel)
        for name, tree in trees(spread, dim, threads).items()
    }
    return against_fastest(contenders.pop(OURS), contenders, 0)


def single(threads: int) -> Contest:
    points, queries = cloud("uniform", 100_000, 3, 0), cloud("uniform", 5_000, 3, 1)
    ours, pykdtree, nanoflann, scipy = (make() for make in builders(points, 1).values())
    rows, matrices = list(queries), list(queries[:, None])
    peers = {
        "pykdtree": lambda: [pykdtree.query(row, 5, sqr_dists=True)[1] for row in matrices],
        "napf": lambda: [nanoflann.knn_search(row, 5, 1)[1] for row in matrices],
        "SciPy": lambda: [scipy.query(row, 5)[1] for row in rows],
    }
    return against_fastest(
        Contender(lambda: [ours.query(row, 5)[1] for row in rows], np.ravel),
        {name: Contender(call, np.ravel) for name, call in peers.items()},
        0,
    )


def places(spread: str, count: int, seed: int) -> tuple[Points, Points]:
    """Latitudes and longitudes, by a map from the unit square that keeps areas."""
    x, y = (cloud(spread, count, 2, seed) % 1).T
    return np.degrees(np.arcsin(2 * y - 1)), 360 * x - 180


def unit_vectors(lat: Points, lon: Points) -> Points:
    phi, lam = np.radians(lat), np.radians(lon)
    ring = np.cos(phi)
    return np.column_stack([ring * np.cos(lam), ring * np.sin(lam), np.sin(phi)])


def geo(threads: int, spread: str) -> Contest:
    """Degrees in and metres out, for every contender."""
    stored, (lat, lon) = places(spread, 200_000, 0), places(spread, 100_000, 1)
    ours = GeoIndex(lat=stored[0], lon=stored[1], n_jobs=threads)
    chords = PyKDTree(unit_vectors(*stored))
    ball = neighbors.BallTree(np.radians(np.column_stack(stored)), metric="haversine")

    def by_chords() -> Any:
        return 2 * EARTH_RADIUS * np.arcsin(chords.query(unit_vectors(lat, lon), 5)[0] / 2)

    def by_haversine(rows: slice) -> Any:
        return EARTH_RADIUS * ball.query(np.radians(np.column_stack([lat, lon])[rows]), 5)[0]

    # The ball tree would take longer than all else, so it need only lose on a fifth of the work.
    some = len(lat) // 5
    peers = {
        "pykdtree": Contender(by_chords, lambda metres: metres[:some]),
        "BallTree, 20% of the queries": Contender(
            lambda: in_threads(
                lambda rows: by_haversine(slice(*rows.indices(some))), some, threads
            ),
            np.vstack,
        ),
    }
    mine = Contender(lambda: ours.query(lat=lat, lon=lon, k=5), lambda found: found[0][:some])
    return against_fastest(mine, peers, 1e-6)


def classify(threads: int, spread: str) -> Contest:
    X, queries = cloud(spread, 200_000, 6, 0), cloud(spread, 20_000, 6, 1)
    y = np.random.default_rng(0).integers(3, size=len(X))

    def contender(kind: Any, **options: Any) -> Contender:
        return Contender(lambda: kind(5, n_jobs=threads, **options).fit(X, y).predict(queries))

    peers = {
        "intelex": contender(sklearnex.neighbors.KNeighborsClassifier, algorithm="kd_tree"),
        "scikit-learn": contender(neighbors.KNeighborsClassifier, algorithm="kd_tree"),
    }
    return against_fastest(contender(KNeighborsClassifier), peers, 0)
