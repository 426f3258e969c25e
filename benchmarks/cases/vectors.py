"""Vector distance matrices and exact nearest neighbours."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist as scipy_cdist
from sklearn import config_context
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.pairwise import euclidean_distances, pairwise_distances
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import ThreadpoolController
from usearch.index import MetricKind, search

from benchmarks.case import Case, Contender, Contest
from patternkit.distance import cdist
from patternkit.spatial import ScanIndex

PEERS = ["numpy", "scipy", "scikit-learn", "faiss-cpu", "usearch"]

Matrix = NDArray[np.float64]

# Small enough that a block's temporaries stay in cache.
BLOCK_ROWS = 100
THREAD_POOLS = ThreadpoolController()


def points() -> tuple[Matrix, Matrix]:
    rng = np.random.default_rng(0)
    return rng.normal(size=(3_000, 64)), rng.normal(size=(3_000, 64))


def in_blocks(fill: Callable[[Matrix, Matrix], object], a: Matrix, n: int, threads: int) -> Matrix:
    """Call `fill(rows, out)` on all threads, for peers that release the GIL."""
    out = np.empty((len(a), n))
    blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, len(a), BLOCK_ROWS)]
    with THREAD_POOLS.limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda block: fill(a[block], out[block]), blocks))
    return out


def scipy_matrix(a: Matrix, b: Matrix, threads: int, metric: str, **params: Any) -> Matrix:
    def fill(rows: Matrix, out: Matrix) -> None:
        scipy_cdist(rows, b, metric, out=out, **params)

    return in_blocks(fill, a, len(b), threads)


def sklearn_euclidean(a: Matrix, b: Matrix, threads: int) -> Matrix:
    """Work in blocks: one call runs everything but the matrix product on a single thread."""
    norms = np.einsum("ij,ij->i", b, b)

    def fill(rows: Matrix, out: Matrix) -> None:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            out[:] = euclidean_distances(rows, b, Y_norm_squared=norms)

    return in_blocks(fill, a, len(b), threads)


def matrix(threads: int, metric: str, **params: Any) -> Contest:
    """Face SciPy alone: scikit-learn hands all but Euclidean distance over to it."""
    a, b = points()
    return Contest(
        ours=Contender(lambda: cdist(a, b, metric=metric, n_jobs=threads, **params)),
        peers={"SciPy": Contender(lambda: scipy_matrix(a, b, threads, metric, **params))},
        tolerance=1e-9,
    )


def euclidean(threads: int) -> Contest:
    a, b = points()
    return Contest(
        ours=Contender(lambda: cdist(a, b, metric="euclidean", n_jobs=threads)),
        peers={
            "scikit-learn": Contender(lambda: euclidean_distances(a, b)),
            "scikit-learn in blocks": Contender(lambda: sklearn_euclidean(a, b, threads)),
            "SciPy": Contender(lambda: scipy_matrix(a, b, threads, "euclidean")),
        },
        tolerance=1e-9,
    )


def inverse_covariance() -> Matrix:
    return np.asarray(np.linalg.inv(np.cov(np.vstack(points()), rowvar=False)), dtype=np.float64)


def mahalanobis(threads: int) -> Contest:
    return matrix(threads, "mahalanobis", VI=inverse_covariance())


def mahalanobis_whitened(threads: int) -> Contest:
    """Face a caller who knows that this is Euclidean distance after a change of basis."""
    a, b = points()
    vi = inverse_covariance()

    def whiten_then_euclidean() -> Matrix:
        # A threaded product here would leave BLAS spinning against the block threads.
        with THREAD_POOLS.limit(limits=1, user_api="blas"):
            factor = np.linalg.cholesky(vi)
            return sklearn_euclidean(a @ factor, b @ factor, threads)

    return Contest(
        ours=Contender(lambda: cdist(a, b, metric="mahalanobis", VI=vi, n_jobs=threads)),
        peers={"scikit-learn in blocks": Contender(whiten_then_euclidean)},
        tolerance=1e-9,
    )


def nearest_five(threads: int) -> Contest:
    rng = np.random.default_rng(0)
    stored = rng.random((4_000, 784), dtype=np.float32)
    queries = rng.random((1_000, 784), dtype=np.float32)

    def true_distances(result: tuple[Any, Any]) -> Any:
        # float32 peers may swap near ties, so compare how far away the chosen rows really are.
        return np.linalg.norm(stored[result[1]].astype(np.float64) - queries[:, None], axis=2)

    def ours() -> Any:
        return ScanIndex(stored, metric="euclidean").query(queries, k=5, n_jobs=threads)

    def sklearn() -> Any:
        return NearestNeighbors(n_neighbors=5, algorithm="brute").fit(stored).kneighbors(queries)

    return Contest(
        ours=Contender(ours, true_distances),
        peers={
            # faiss.knn is IndexFlatL2's search without the copy into an index.
            "faiss": Contender(lambda: faiss.knn(queries, stored, 5), true_distances),
            "scikit-learn": Contender(sklearn, true_distances),
        },
        tolerance=1e-5,
    )


def smaller_matrix(threads: int, metric: str) -> Contest:
    a, b = (side[:2_000] for side in points())
    peers = {
        "SciPy": Contender(lambda: scipy_matrix(a, b, threads, metric)),
        "scikit-learn": Contender(lambda: pairwise_distances(a, b, metric, n_jobs=threads)),
    }
    return Contest(Contender(lambda: cdist(a, b, metric, n_jobs=threads)), peers, tolerance=1e-9)


def fingerprints(threads: int, metric: str) -> Contest:
    """Our time includes the build. faiss has no Jaccard distance on bits."""
    rng = np.random.default_rng(0)
    # The AND of three random bytes has one bit in eight set.
    stored, queries = (
        np.bitwise_and.reduce(rng.integers(0, 256, (3, rows, 256), np.uint8))
        for rows in (100_000, 200)
    )
    kind, unit = (MetricKind.Hamming, 2048) if metric == "hamming" else (MetricKind.Tanimoto, 1)
    peers = {
        "usearch": Contender(
            lambda: search(stored, queries, 10, kind, exact=True, threads=threads),
            lambda found: found.distances / unit,
        )
    }
    if metric == "hamming":
        peers["faiss"] = Contender(
            lambda: faiss.knn_hamming(queries, stored, 10), lambda found: found[0] / unit
        )

    def ours() -> Any:
        return ScanIndex(stored, metric, packed=True, n_jobs=threads).query(queries, 10).distances

    return Contest(Contender(ours), peers, tolerance=1e-5)


def text_neighbors(threads: int, documents: int) -> Contest:
    """TF-IDF of documents of 150 words, whose frequencies follow Zipf's law."""
    rng, words, rows = np.random.default_rng(0), 18_000, documents + 500
    frequencies = 1 / np.arange(1, words + 1)
    tokens = rng.choice(words, 150 * rows, p=frequencies / frequencies.sum())
    counts = csr_array((np.ones(len(tokens)), (np.arange(rows).repeat(150), tokens)), (rows, words))
    texts = TfidfTransformer().fit_transform(counts)
    stored, queries = texts[:documents], texts[documents:]

    def sklearn() -> Any:
        model = NearestNeighbors(n_neighbors=5, metric="cosine", n_jobs=threads)
        return model.fit(stored).kneighbors(queries)[0]

    ours = Contender(
        lambda: ScanIndex(stored, "cosine", n_jobs=threads).query(queries, 5).distances
    )
    return Contest(ours, {"scikit-learn": Contender(sklearn)}, tolerance=1e-9)


def few_allowed(threads: int) -> Contest:
    rng = np.random.default_rng(0)
    stored, query = rng.normal(size=(200_000, 32)), rng.normal(size=32)
    index, ids = ScanIndex(stored, n_jobs=threads), rng.choice(len(stored), 10, replace=False)

    def numpy() -> Any:
        distances = np.linalg.norm(stored[ids] - query, axis=1)
        order = distances.argsort()[:5]
        return distances[order], ids[order]

    ours = Contender(lambda: index.query(query, 5, allowed=ids), np.array)
    return Contest(ours, {"NumPy": Contender(numpy, np.array)}, tolerance=1e-9)


def many_neighbors(threads: int, k: int = 5_000) -> Contest:
    """The peer takes our own matrix, which is the fastest, and gives each thread some rows."""
    rng = np.random.default_rng(0)
    stored, queries = rng.normal(size=(30_000, 32)), rng.normal(size=(100, 32))
    index = ScanIndex(stored, n_jobs=threads)

    def select(rows: Matrix) -> Any:
        ids = rows.argpartition(k, axis=1)[:, :k]
        distances = np.take_along_axis(rows, ids, 1)
        order = distances.argsort(axis=1)
        return np.take_along_axis(distances, order, 1), np.take_along_axis(ids, order, 1)

    def numpy() -> Any:
        with ThreadPoolExecutor(threads) as pool:
            rows = cdist(queries, stored, n_jobs=threads)
            return list(pool.map(select, np.array_split(rows, 8 * threads)))

    ours = Contender(lambda: index.query(queries, k), lambda found: found.distances)
    peer = Contender(numpy, lambda parts: np.vstack([distances for distances, _ in parts]))
    return Contest(ours, {"cdist, argpartition and argsort": peer}, tolerance=1e-9)


def time_order(threads: int) -> Contest:
    """A random walk, so that each row tends to be nearer to the last ones than those before it."""
    walk = np.random.default_rng(0).normal(size=(50_500, 64)).cumsum(axis=0)
    stored, queries = walk[:-500], walk[-500:]

    def sklearn() -> Any:
        return NearestNeighbors(n_neighbors=5, algorithm="brute").fit(stored).kneighbors(queries)[0]

    ours = Contender(lambda: ScanIndex(stored, n_jobs=threads).query(queries, 5).distances)
    return Contest(ours, {"scikit-learn": Contender(sklearn)}, tolerance=1e-6)


SIZE = "3,000 x 3,000 x 64"
CASES = [
    Case("euclidean", f"Euclidean, {SIZE}", 2.5, euclidean),
    Case("manhattan", f"Manhattan, {SIZE}", 3, partial(matrix, metric="cityblock")),
    Case("minkowski", f"Minkowski p=3, {SIZE}", 10, partial(matrix, metric="minkowski", p=3)),
    Case("mahalanobis", f"Mahalanobis, {SIZE}", 20, mahalanobis),
    Case("whitened", "The same, with the peer's input whitened first", None, mahalanobis_whitened),
    Case("knn", "Exact 5-NN, build and query, 1,000 x 4,000 x 784, float32", 3, nearest_five),
    Case("few-allowed", "5-NN of one query among ten allowed ids of 200,000 x 32", 1, few_allowed),
    Case("large-k", "5,000-NN, 100 x 30,000 x 32", 1, many_neighbors),
    Case("time-order", "5-NN in time order, build and query, 500 x 50,000 x 64", 2, time_order),
    *(
        Case(name, f"{name.title()}, 2,000 x 2,000 x 64", 3, partial(smaller_matrix, metric=name))
        for name in ("correlation", "canberra")
    ),
    *(
        Case(
            f"bits-{name}",
            f"{name.title()} 10-NN, build and query, 200 x 100,000 x 2,048 bits",
            2,
            partial(fingerprints, metric=name),
        )
        for name in ("hamming", "jaccard")
    ),
    *(
        Case(
            f"text-{size}",
            f"Cosine 5-NN on sparse text, build and query, 500 x {documents:,} x 18,000",
            3,
            partial(text_neighbors, documents=documents),
        )
        for size, documents in (("small", 5_000), ("large", 50_000))
    ),
]
