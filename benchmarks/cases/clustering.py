"""k-means under DTW, k-medoids and DBSCAN."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import warnings
from functools import partial
from typing import Any

import dbscan
import kmedoids
import numpy as np
from aeon.clustering import TimeSeriesKMeans as AeonKMeans
from dtaidistance.clustering.kmeans import KMeans as DtaiKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances

from benchmarks.case import Case, Contender, Contest
from benchmarks.cases.series_support import Array, dtaidistance_options, walks
from patternkit.cluster import DBSCAN, KMeans, KMedoids
from patternkit.distance import cdist

PEERS = ["aeon", "numba", "dtaidistance", "kmedoids", "scikit-learn", "dbscan"]

warnings.filterwarnings("ignore", category=ConvergenceWarning)


def means(threads: int) -> Contest:
    """All do the same rounds from the same start, each round with one step of DBA.

    tslearn is left out: it averages to convergence in every round, and takes far longer.
    """
    X, count, rounds = walks(4000, 128), 8, 3
    start = X[:count]

    def inertia(centers: Any) -> float:
        return float((cdist(X, np.reshape(centers, (count, -1)), "dtw").min(axis=1) ** 2).sum())

    def with_dtaidistance() -> Any:
        options = dtaidistance_options(None) | {"use_c": True}
        model = DtaiKMeans(count, rounds, 1, dists_options=options, show_progress=False)
        model.kmeansplusplus_centers = lambda *_, **__: list(start)
        model.fit(X, use_parallel=threads > 1)
        return model.means

    shared = {"max_iter": rounds, "tol": 0, "n_init": 1, "n_jobs": threads}
    models = {
        "aeon": AeonKMeans(count, start[:, None], "dtw", average_params={"max_iters": 1}, **shared),
    }
    ours = KMeans(count, "dtw", init=start, max_iter=rounds, tol=0, n_jobs=threads)
    reached = inertia(ours.fit(X).cluster_centers_)

    def at_best(centers: Any) -> float:
        """The peers start each average elsewhere, so the check is that ours ends no worse."""
        return min(inertia(centers), reached)

    def centers_of(model: Any) -> Any:
        return model.fit(X).cluster_centers_

    peers = {name: Contender(partial(centers_of, model), at_best) for name, model in models.items()}
    return Contest(
        Contender(partial(centers_of, ours), inertia),
        peers | {"dtaidistance": Contender(with_dtaidistance, at_best)},
        tolerance=0.01,
    )


def medoids(threads: int) -> Contest:
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(30, 20))[rng.integers(0, 30, 5000)] + rng.normal(size=(5000, 20))
    X = sources @ rng.normal(size=(20, 784)) + rng.normal(size=(5000, 784))

    def with_kmedoids() -> Any:
        return kmedoids.fasterpam(pairwise_distances(X), 10, random_state=0, n_cpu=threads).loss

    return Contest(
        Contender(lambda: KMedoids(10, n_jobs=threads).fit(X).inertia_),
        {"kmedoids": Contender(with_kmedoids)},
        tolerance=0.01,
    )


def density(threads: int) -> Contest:
    """The peer takes its number of threads from the environment."""
    rng, eps, least = np.random.default_rng(0), 0.2, 10
    centers, spreads = rng.uniform(0, 200, (100, 2)), rng.uniform(0.3, 2, (100, 1))
    members = rng.integers(0, 100, 300_000)
    X = centers[members] + spreads[members] * rng.normal(size=(300_000, 2))
    X[:15_000] = rng.uniform(0, 200, (15_000, 2))

    def partition(labels: Array, cores: Array) -> Array:
        """For each core, the first of its cluster; the peer numbers and borders them otherwise."""
        _, firsts, clusters = np.unique(labels[cores], return_index=True, return_inverse=True)
        return np.concatenate([cores[firsts][clusters], np.flatnonzero(labels < 0)])

    return Contest(
        Contender(
            lambda: DBSCAN(eps, least, n_jobs=threads).fit(X),
            lambda model: partition(model.labels_, model.core_sample_indices_),
        ),
        {
            "dbscan": Contender(
                lambda: dbscan.DBSCAN(X, eps=eps, min_samples=least),
                lambda found: partition(found[0], np.flatnonzero(found[1])),
            )
        },
    )


CASES = [
    Case("kmeans-dtw", "DTW k-means, 4,000 walks of 128, 8 clusters, 3 rounds", 20, means),
    Case("kmedoids", "10 medoids of 5,000 x 784, matrix included", 2, medoids),
    Case("dbscan", "DBSCAN, 300,000 clustered 2-D points", 1.5, density),
]
