"""Every call of the trees, and each side of the sizes at which they change method."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.spatial import KDTree as SciPyTree

from benchmarks import texts
from benchmarks.cliffs.areas.changes import Build, places
from benchmarks.cliffs.areas.spatial import Make, uniform
from benchmarks.cliffs.cell import Cell, Race
from patternkit.spatial import KDTree, RTree, ScanIndex, build_index
from patternkit.strings import StringIndex


def nearest(X: Any, queries: Any) -> Race:
    return Race(
        partial(KDTree(X).query, queries, 5),
        {"SciPy": partial(SciPyTree(X).query, queries, 5, workers=-1)},
    )


def chosen(count: int, dim: int) -> Race:
    X, queries = uniform(count, dim), uniform(1_000, dim, 1)

    def search(build: Build) -> Any:
        return build(X).query(queries, 5)

    rivals = {"a tree": partial(search, KDTree), "a scan": partial(search, ScanIndex)}
    return Race(partial(search, build_index), rivals)


def in_one_box(count: int) -> Race:
    X = uniform(300_000, 2)
    edge = np.sort(X[:, 0])[count - 1]
    return Race(
        partial(RTree(X).query_box, [0, 0, edge, 1]),
        {"NumPy": lambda: np.flatnonzero(((X >= 0) & np.less_equal(X, [edge, 1])).all(axis=1))},
    )


def boxes(X: Any, side: float) -> Any:
    return np.hstack([X, X + side])


# Each takes an index, some of its points, and a radius that holds about ten.
QUESTIONS: dict[str, Callable[[Any, Any, float], object]] = {
    "query": lambda index, X, _: index.query(X, 5),
    "query_self": lambda index, *_: index.query_self(2),
    "query_radius": lambda index, X, r: index.query_radius(X, r),
    "count_radius": lambda index, X, r: index.count_radius(X, r),
    "query_pairs": lambda index, _, r: index.query_pairs(r),
    "query_box": lambda index, X, r: index.query_box(boxes(X, r)),
    "count_box": lambda index, X, r: index.count_box(boxes(X, r)),
    "iter_nearest": lambda index, X, _: list(islice(index.iter_nearest(X[0]), 500)),
}
TREE_QUESTIONS: dict[str, Callable[[Any, Any, float], object]] = {
    "join": lambda index, _, r: index.join(index, r),
    "levels": lambda index, *_: index.levels(),
}
METRES_PER_DEGREE = 111_000
GEO_QUESTIONS: dict[str, Callable[[Any, Any, float], object]] = {
    "query": lambda index, X, _: index.query(k=5, lat=X[:, 0], lon=X[:, 1]),
    "query_self": QUESTIONS["query_self"],
    "query_radius": lambda index, X, r: index.query_radius(
        r=r * METRES_PER_DEGREE, lat=X[:, 0], lon=X[:, 1]
    ),
    "count_radius": lambda index, X, r: index.count_radius(
        r=r * METRES_PER_DEGREE, lat=X[:, 0], lon=X[:, 1]
    ),
    "query_pairs": lambda index, _, r: index.query_pairs(r * METRES_PER_DEGREE),
    "query_box": lambda index, X, r: index.query_box(**sides(X, r)),
    "count_box": lambda index, X, r: index.count_box(**sides(X, r)),
    "iter_nearest": lambda index, *_: list(islice(index.iter_nearest(lat=0.5, lon=0.5), 500)),
}


def sides(X: Any, degrees: float) -> dict[str, Any]:
    return dict(zip(("south", "west", "north", "east"), boxes(X, degrees).T, strict=True))


def asking(build: Build, ask: Any, count: int) -> Race:
    X = uniform(count, 2)
    return Race(partial(ask, build(X), X[:1_000], (3 / count) ** 0.5))


def saving(build: Build, make: Make, count: int) -> Race:
    index = build(make(count))

    def save_and_load() -> None:
        with TemporaryDirectory() as folder:
            index.save(Path(folder, "index"))
            type(index).load(Path(folder, "index"))

    return Race(save_and_load)


TREES: dict[str, tuple[Build, dict[str, Any]]] = {
    "kd": (KDTree, QUESTIONS),
    "r": (RTree, QUESTIONS | TREE_QUESTIONS),
    "boxes": (lambda X: RTree.from_boxes(boxes(X, 0.001)), QUESTIONS | TREE_QUESTIONS),
    "geo": (places, GEO_QUESTIONS),
}
SIZES = (3_000, 30_000)
CELLS = [
    # MIN_ITEMS_FOR_SORTING
    Cell("items", lambda n: nearest(uniform(n), uniform(5_000, seed=1)), (4_095, 4_096)),
    # MAX_PACKET_K
    Cell("packets", lambda k: Race(partial(KDTree(uniform(10_000, 2)).query_self, k)), (60, 68)),
    # INLINE_COLUMNS of a single query.
    Cell("one-query", lambda dim: nearest(uniform(200, dim), uniform(1, dim, 1)[0]), (12, 13)),
    # TOLERATED_TIES, with so many copies of each point.
    Cell(
        "ties",
        lambda copies: nearest(uniform(200).repeat(copies, axis=0), uniform(2_000, seed=1)),
        (30, 70, 80, 300),
    ),
    # MAX_NETWORK
    Cell("one-box", in_one_box, (262_144, 262_145)),
    # _MAX_TREE_FEATURES and _PATTERNS_PER_CORNER
    Cell("choice/features", partial(chosen, 20_000), (6, 8, 10, 11), 4),
    *(
        Cell(f"choice/count/{dim}", partial(chosen, dim=dim), ((8 << dim) - 1, 8 << dim))
        for dim in (4, 7, 10)
    ),
    *(
        Cell(f"{kind}/{name}", partial(asking, build, ask), SIZES, 1.1)
        for kind, (build, questions) in TREES.items()
        for name, ask in questions.items()
    ),
    *(
        Cell(f"{kind}/save", partial(saving, build, partial(uniform, dim=2)), SIZES)
        for kind, (build, _) in TREES.items()
    ),
    Cell("scan/save", partial(saving, ScanIndex, uniform), SIZES),
    Cell("strings/save", partial(saving, StringIndex, texts.ascii_names), SIZES),
]
