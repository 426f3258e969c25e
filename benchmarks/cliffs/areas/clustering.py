"""Clustering: copies, one dense blob, outliers, many clusters, and each side of the grid."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn import cluster

from benchmarks.cliffs.cell import Cell, Race
from patternkit.cluster import DBSCAN, KMeans, KMedoids
from patternkit.prototypes import ClassPrototypes

Make = Callable[[int, int], NDArray[np.float64]]


def blobs(count: int, features: int) -> NDArray[np.float64]:
    rng = np.random.default_rng(0)
    centers = rng.uniform(0, 3 * count ** (1 / features), (20, features))
    return centers[rng.integers(0, 20, count)] + rng.normal(size=(count, features))


SHAPES: dict[str, Make] = {
    "blobs": blobs,
    "sorted": lambda count, features: np.unique(blobs(count, features), axis=0),
    "copies": lambda count, features: blobs(count // 50, features).repeat(50, axis=0),
    # Too spread out for DBSCAN's grid.
    "sentinel": lambda count, features: np.vstack([blobs(count, features), [[1e15] * features]]),
}


def density(count: int, *, make: Make, features: int) -> Race:
    X = make(count, features)
    return Race(lambda: DBSCAN(0.3).fit(X), {"scikit-learn": lambda: cluster.DBSCAN(0.3).fit(X)})


def one_dense_blob(count: int) -> Race:
    X = np.random.default_rng(0).normal(size=(count, 2))
    return Race(lambda: DBSCAN(1).fit(X))


def means(count: int, *, features: int, clusters: int) -> Race:
    X = blobs(count, features)
    return Race(
        lambda: KMeans(clusters).fit(X),
        {"scikit-learn": lambda: cluster.KMeans(clusters, random_state=0).fit(X)},
    )


def medoids(count: int, *, make: Make, clusters: int) -> Race:
    X = make(count, 8)
    return Race(lambda: KMedoids(clusters, max_samples=1500).fit(X))


def prototypes(count: int) -> Race:
    X, model = blobs(count, 8), ClassPrototypes("medoid", n_prototypes=5)
    return Race(lambda: model.fit(X, np.zeros(count, int)))


CELLS = [
    *(
        Cell(
            f"dbscan/{shape}/{features}",
            partial(density, make=make, features=features),
            (2000, 8000),
        )
        for shape, make in SHAPES.items()
        for features in [2, 3, 4]
    ),
    # The matrix of a class is held up to 2,048 patterns.
    Cell("prototypes", prototypes, (2048, 2049), 2),
    Cell("dbscan/dense", one_dense_blob, (20_000, 200_000)),
    *(
        Cell(f"kmeans/{width}/{k}", partial(means, features=width, clusters=k), (2000, 10_000))
        for width, k in [(2, 8), (2, 100), (100, 20)]
    ),
    *(
        Cell(
            f"kmedoids/{shape}/{k}",
            partial(medoids, make=SHAPES[shape], clusters=k),
            (500, 1500, 1550),
            2,
        )
        for shape in ["blobs", "sorted"]
        for k in [2, 100]
    ),
]
