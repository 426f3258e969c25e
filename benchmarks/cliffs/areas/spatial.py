"""Trees and filters: outliers, ties, few allowed ids, far regions, many pairs and changes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shapely  # type: ignore[import-untyped]
from scipy.spatial import KDTree as SciPyTree

from benchmarks.cliffs.cell import Cell, Race
from patternkit.preprocessing import KNeighborsTransformer
from patternkit.spatial import GeometryIndex, KDTree, ScanIndex

Make = Callable[[int], Any]


def uniform(count: int, dim: int = 3, seed: int = 0) -> Any:
    return np.random.default_rng(seed).random((count, dim))


SHAPES: dict[str, Make] = {
    "uniform": uniform,
    "float32": lambda count: uniform(count).astype(np.float32),
    "sorted": lambda count: np.sort(uniform(count), axis=0),
    "offset": lambda count: uniform(count) + 1.7e9,
    "grid": lambda count: (uniform(count) * 30).round(),
    "sentinel": lambda count: np.vstack([uniform(count - 1), [[999999999] * 3]]),
}


def others(make: Make, count: int, **options: Any) -> Race:
    X = make(count)
    return Race(
        lambda: KDTree(X, **options).query_self(5),
        {"SciPy": lambda: SciPyTree(X, **options).query(X, 6, workers=-1)},
    )


def graph(k: int) -> Race:
    X = uniform(5_000)
    return Race(
        lambda: KNeighborsTransformer(k).fit_transform(X),
        {"SciPy": lambda: SciPyTree(X).query(X, k + 1, workers=-1)},
    )


def outlier(columns: int, count: int) -> Race:
    X, queries = uniform(count), uniform(10_000, seed=1)
    clean = KDTree(X, "mahalanobis")
    X[0, :columns] = 999999999
    tree = KDTree(X, "mahalanobis", VI=np.linalg.inv(np.cov(X[1:].T)))
    return Race(lambda: tree.query(queries, 5), {"no outlier": lambda: clean.query(queries, 5)})


def few_ids(kind: Any, count: int) -> Race:
    X, query = uniform(200_000), uniform(1, seed=1)[0]
    index, ids = kind(X), np.random.default_rng(0).choice(len(X), count, replace=False)
    return Race(
        lambda: index.query(query, allowed=ids),
        {"NumPy": lambda: ids[np.linalg.norm(X[ids] - query, axis=1).argmin()]},
    )


def far_ids(count: int) -> Race:
    X, query = uniform(200_000), np.zeros(3)
    tree, ids = KDTree(X), X.sum(axis=1).argsort()[-count:]
    return Race(
        lambda: tree.query(query, allowed=ids),
        {"NumPy": lambda: ids[np.linalg.norm(X[ids] - query, axis=1).argmin()]},
    )


def heavy_tails(count: int, dim: int, seed: int) -> Any:
    return np.random.default_rng(seed).standard_cauchy((count, dim))


def ties(count: int, dim: int, seed: int) -> Any:
    return (uniform(count, dim, seed) * 50_000 ** (1 / dim)).round()


def batch(make: Callable[..., Any], dim: int, count: int) -> Race:
    """From a few queries, each with a search of its own, to so many that they share one."""
    X, queries = make(50_000, dim, 0), make(count, dim, 1)
    tree, scipy = KDTree(X), SciPyTree(X)
    return Race(
        lambda: tree.query(queries, 3), {"SciPy": lambda: scipy.query(queries, 3, workers=-1)}
    )


def segments(count: int, length: float) -> Any:
    starts = uniform(count, 2)
    return shapely.linestrings(np.stack([starts, starts + length * uniform(count, 2, 3)], axis=1))


GEOMETRIES: dict[str, Make] = {
    "short": partial(segments, length=0.01),
    "long": partial(segments, length=0.5),
    "copies": lambda count: segments(10, 0.01).repeat(count // 10),
    "round": lambda count: shapely.buffer(shapely.points(uniform(count, 2)), 0.01, quad_segs=32),
}


def among_shapes(method: str, make: Make, count: int) -> Race:
    shapes, points = make(count), shapely.points(uniform(count, 2, 1))
    index, peer = GeometryIndex(shapes), shapely.STRtree(shapes)
    ours, theirs = {
        "nearest": (lambda: index.query(points), lambda: peer.query_nearest(points)),
        "radius": (
            lambda: index.query_radius(points, 0.01),
            lambda: shapely.distance(
                *map(np.take, (points, shapes), peer.query(points, "dwithin", 0.01))
            ),
        ),
        "intersects": (
            lambda: index.query_predicate(points),
            lambda: peer.query(points, "intersects"),
        ),
    }[method]
    return Race(ours, {"shapely": theirs})


def region(kind: Any, dim: int, queries: int, percent: int) -> Race:
    X, near = uniform(100_000, dim), uniform(queries, dim, 1)
    index, mask = kind(X), X[:, 0] < percent / 100
    return Race(
        lambda: index.query(near, 5, allowed=mask),
        {"a new index": lambda: kind(X[mask]).query(near, 5)},
    )


def pairs(make: Make, count: int) -> Race:
    X = make(20_000)
    tree, scipy = KDTree(X), SciPyTree(X)
    r = float(np.median(tree.query_self(max(count // 10_000, 1)).distances[:, -1]))
    return Race(
        lambda: tree.query_pairs(r), {"SciPy": lambda: scipy.query_pairs(r, output_type="ndarray")}
    )


def own_radii(count: int) -> Race:
    X, radii = uniform(100_000), 0.05 * uniform(count, 1, 2)[:, 0] ** 4
    tree, scipy = KDTree(X), SciPyTree(X)
    return Race(
        lambda: tree.query_radius(X[:count], radii),
        {"SciPy": lambda: scipy.query_ball_point(X[:count], radii, workers=-1)},
    )


SIZES = (3_000, 30_000)
PERCENTS = (1, 10, 45, 55, 90)
CELLS = [
    *(Cell(f"self/{name}", partial(others, make), SIZES, 1.1) for name, make in SHAPES.items()),
    Cell("self/periodic", partial(others, uniform, boxsize=1), SIZES, 1.1),
    Cell("graph/k", graph, (1, 15, 16, 63, 64, 200), 1.2),
    *(
        Cell(
            f"batch/{name}-{dim}d",
            partial(batch, make, dim),
            (511, 512, 3_000, 6_000, 13_000, 50_000),
        )
        for name, make in (("uniform", uniform), ("heavy-tails", heavy_tails), ("ties", ties))
        for dim in (2, 4, 5)
    ),
    *(Cell(f"mahalanobis/outlier-{n}", partial(outlier, n), (10_000, 200_000)) for n in (1, 3)),
    Cell(
        "allowed/ids/tree", partial(few_ids, KDTree), (10, 256, 1024, 1025, 16_384, 16_385, 50_000)
    ),
    Cell("allowed/far-ids/tree", far_ids, (10, 1024, 1025, 3_000, 3_200, 50_000)),
    Cell("allowed/ids/scan", partial(few_ids, ScanIndex), (10, 6_000, 6_200, 50_000)),
    Cell("allowed/region/tree", partial(region, KDTree, 2, 10_000), PERCENTS),
    Cell("allowed/region/scan", partial(region, ScanIndex, 16, 100), PERCENTS),
    *(
        Cell(f"pairs/{name}", partial(pairs, SHAPES[name]), (10_000, 100_000, 1_000_000))
        for name in ("uniform", "grid")
    ),
    *(
        Cell(f"geometries/{method}/{name}", partial(among_shapes, method, make), (200, 2_000), 2)
        for method in ("nearest", "radius", "intersects")
        for name, make in GEOMETRIES.items()
    ),
    Cell("radii", own_radii, (500, 520, 20_000)),
]
