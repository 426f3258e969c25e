"""Each side of the sizes at which the vector kernels, the scan and the threads change method."""

from functools import partial

import numpy as np
from scipy.spatial import distance

from benchmarks.cliffs.areas.vectors import by_column, normal
from benchmarks.cliffs.cell import Cell, Race
from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex


def matrix(metric: str, queries: int, targets: int, features: int) -> Race:
    A, B = np.split(normal(queries + targets, features), [queries])
    return Race(partial(cdist, A, B, metric), {"SciPy": partial(distance.cdist, A, B, metric)})


def nearest(metric: str, queries: int, targets: int, features: int, k: int = 5) -> Race:
    A, B = np.split(normal(queries + targets, features), [queries])
    return Race(
        partial(ScanIndex(B, metric).query, A, k),
        {"the matrix": lambda: cdist(A, B, metric).argpartition(k, axis=1)},
    )


def row_by_row(rows: int) -> Race:
    A, B = np.split(normal(2 * rows, 16), 2)
    return Race(partial(paired, A, B), {"NumPy": lambda: np.linalg.norm(A - B, axis=1)})


def condensed(metric: str, rows: int) -> Race:
    X = normal(rows, 16)
    return Race(partial(pdist, X, metric), {"SciPy": partial(distance.pdist, X, metric)})


def median(features: int) -> Race:
    A, B = np.split(normal(220, features), [20])
    return Race(
        partial(cdist, A, B, "kmedian"), {"NumPy": lambda: np.sort(abs(A[:, None] - B), axis=2)}
    )


def matches(count: int) -> Race:
    X = normal(300_000, 2)
    radius = float(np.sort(cdist(X[:1], X)[0])[count - 1])
    return Race(partial(ScanIndex(X).query_radius, X[0], radius))


def tied_pairs(rows: int) -> Race:
    return Race(partial(ScanIndex(np.zeros((rows, 2))).query_pairs, 1))


def among_few(rows: int, features: int, ids: int) -> Race:
    X = normal(rows, features)
    return Race(partial(ScanIndex(X).query, X[0], 3, allowed=np.arange(ids)))


def threads(is_search: bool, rows: int) -> Race:
    X = normal(rows, 16)
    if is_search:
        ours, alone = (partial(ScanIndex(X, n_jobs=n).query, X[:20], 5) for n in (None, 1))
        return Race(ours, {"one thread": alone})
    call = partial(cdist, X[:20], X, "cityblock")
    return Race(call, {"one thread": partial(call, n_jobs=1)})


def limits(metric: str) -> list[Cell]:
    table, search = partial(matrix, metric), partial(nearest, metric)
    return [
        # MIN_QUERIES_FOR_DOTS
        Cell(f"matrix/queries/{metric}", lambda n: table(n, 2_000, 100), (1, 5, 7, 8)),
        # TINY_TERMS, which is also the bindings' MAX_TERMS.
        Cell(f"matrix/terms/{metric}", lambda n: table(32, n, 32), (64, 65)),
        # MIN_FEATURES_FOR_DOTS
        Cell(f"matrix/narrow/{metric}", partial(table, 200, 1_000), (11, 12)),
        # SLAB and MAX_PANEL_FEATURES
        Cell(f"matrix/wide/{metric}", partial(table, 16, 48), (2_048, 2_049, 32_768, 32_769)),
        Cell(f"nearest/wide/{metric}", partial(search, 16, 48), (2_048, 2_049, 32_768, 32_769)),
        # MIN_QUERIES_TO_SKETCH
        Cell(f"nearest/queries/{metric}", lambda n: search(n, 5_000, 100), (1, 5, 6, 8)),
        # MIN_BYTE_FEATURES and MIN_BYTE_TARGETS
        Cell(f"nearest/features/{metric}", partial(search, 500, 5_000), (47, 48)),
        Cell(f"nearest/targets/{metric}", lambda n: search(500, n, 64), (2_047, 2_048)),
        Cell(f"condensed/{metric}", partial(condensed, metric), (10, 100, 1_000), 2),
    ]


CELLS = [
    *(cell for metric in ("euclidean", "cosine", "cityblock") for cell in limits(metric)),
    # KEPT_BYTES, at two bytes for each feature and at one.
    Cell(
        "nearest/kept",
        lambda n: nearest("euclidean", 100, n, 512),
        (30_000, 35_000, 60_000, 70_000),
    ),
    # TARGETS_PER_KEPT: k reaches a 4,000th of the targets, and then a 1,000th.
    Cell("nearest/k", partial(nearest, "euclidean", 64, 60_000, 16), (14, 15, 59, 60)),
    # MAX_TERMS
    Cell("paired", row_by_row, (4_096, 4_097)),
    # MAX_NETWORK_FEATURES
    Cell("kmedian", median, (8, 64, 512, 513), 1.3),
    # Both ends of BUCKETED.
    Cell("matches", matches, (127, 128, 262_143, 262_144)),
    # MAX_RADIX_LEN
    Cell("tied-pairs", tied_pairs, (2_896, 2_897), 2),
    # MAX_SIZE and MAX_IDS, in the search among a few ids.
    Cell("few-ids/features", lambda n: among_few(60, n, 10), (65_536, 65_537)),
    Cell("few-ids/count", partial(among_few, 1_500_000, 2), (262_144, 262_145)),
    # _MIN_ROWS of a table that is stored by column.
    Cell("by-column", partial(by_column, 16), (255, 256)),
    # CYCLES_PER_THREAD lies among these, wherever the machine's estimate puts it.
    *(
        Cell(f"threads/{name}", partial(threads, name == "search"), (500, 2_000, 8_000, 32_000))
        for name in ("matrix", "search")
    ),
]
