"""Elastic distances: every length and band, data that defeats the bounds, and flat stretches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.cliffs.cell import Cell, Race
from patternkit.distance import cdist, paired
from patternkit.series import SeriesIndex, dtw, elastic_path, find

Make = Callable[..., NDArray[np.float64]]


def noise(*shape: int) -> NDArray[np.float64]:
    return np.random.default_rng(shape).normal(size=shape)


SHAPES: dict[str, Make] = {
    "walks": lambda *shape: noise(*shape).cumsum(axis=-1),
    "noise": noise,
    "offset": lambda *shape: 1e9 + noise(*shape).cumsum(axis=-1),
    "pulses": lambda *shape: (noise(*shape) > 2.5).astype(float),
    "flat": lambda *shape: np.zeros(shape),
}
METRICS: dict[str, dict[str, Any]] = {
    "dtw": {"metric": "dtw"},
    "penalised": {"metric": "dtw", "penalty": 1},
    **{name: {"metric": name} for name in ["msm", "twe", "erp", "lcss"]},
}


def lengths(length: int, *, params: dict[str, Any]) -> Race:
    """Against single pairs, which is how `paired` measures fewer than three."""
    a, b = SHAPES["walks"](2, 8, length)
    return Race(
        lambda: paired(a, b, **params),
        {"one at a time": lambda: [paired([x], [y], **params) for x, y in zip(a, b, strict=True)]},
    )


def bands(diagonals: int, *, params: dict[str, Any]) -> Race:
    X = SHAPES["walks"](100, 100)
    return Race(lambda: cdist(X, X, band=diagonals // 2, **params))


def channels(count: int, *, params: dict[str, Any]) -> Race:
    X = noise(24, 80, count)
    return Race(lambda: cdist(X, X, **params))


def nearest(count: int, *, make: Make, params: dict[str, Any]) -> Race:
    queries, X = make(10, 100), make(count, 100)
    index = SeriesIndex(X, **params)
    return Race(
        lambda: index.query(queries), {"matrix": lambda: cdist(queries, X, **params).argmin(axis=1)}
    )


def searching(queries: int, count: int, length: int) -> Race:
    Q, X = SHAPES["walks"](queries, length), SHAPES["walks"](count, length)
    index = SeriesIndex(X, band=length // 10)
    return Race(
        lambda: index.query(Q),
        {"matrix": lambda: cdist(Q, X, "dtw", band=length // 10).argmin(axis=1)},
    )


def narrow_pairs(count: int, length: int) -> Race:
    a, b = SHAPES["walks"](2, count, length)
    return Race(
        lambda: paired(a, b, "dtw", band=5),
        {"one at a time": lambda: [dtw(x, y, band=5) for x, y in zip(a, b, strict=True)]},
    )


def one_pair(length: int, width: int) -> Race:
    """Against the same number of cells, as a table for each channel."""
    a, b = noise(2, length, width).cumsum(axis=1)
    return Race(
        lambda: dtw(a, b),
        {"channel by channel": lambda: [dtw(x, y) for x, y in zip(a.T, b.T, strict=True)]},
    )


def windows(steps: int, *, make: Make, length: int, k: int) -> Race:
    query, signal = make(length), make(steps)
    return Race(lambda: find(query, signal, k=k, band=length // 10))


def path(length: int, *, params: dict[str, Any]) -> Race:
    a, b = SHAPES["walks"](2, length)
    return Race(lambda: elastic_path(a, b, **params))


def spans(steps: int, *, make: Make, length: int, k: int) -> Race:
    query, signal = make(length), make(steps)
    return Race(lambda: find(query, signal, k=k, any_length=True))


CELLS = [
    *(
        cell
        for name, params in METRICS.items()
        for cell in [
            # Past 2,048 steps, a wide band leaves the lanes.
            Cell(f"lengths/{name}", partial(lengths, params=params), (16, 200, 2048, 2049), 2),
            # Up to 5 and up to 11 diagonals have loops of their own.
            Cell(f"bands/{name}", partial(bands, params=params), (5, 7, 11, 13, 41)),
            Cell(f"channels/{name}", partial(channels, params=params), (2, 6, 30)),
            Cell(f"path/{name}", partial(path, params=params), (300, 400, 4000), 2),
            *(
                Cell(
                    f"nearest/{name}/{shape}", partial(nearest, make=make, params=params), (9, 600)
                )
                for shape, make in SHAPES.items()
            ),
        ]
    ),
    # One pair keeps the GIL up to 1,024 values, and is shared among threads from 2,048 steps.
    Cell("pair/length", lambda n: one_pair(n, 1), (100, 1024, 1025, 2047, 2048, 8000), 2),
    Cell("pair/channels", lambda n: one_pair(3000, n), (1, 2, 3, 12)),
    # The lanes take three pairs or more, of up to 65,536 values.
    Cell("pairs/count", lambda n: narrow_pairs(n, 2000), (2, 3, 8, 9)),
    Cell("pairs/length", lambda n: narrow_pairs(8, n), (65_536, 65_537)),
    # Threads share the targets of fewer than 8 queries, and 4,096 targets are ranked together.
    Cell("search/queries", lambda n: searching(n, 3000, 100), (1, 7, 8, 50)),
    Cell("search/targets", lambda n: searching(10, n, 100), (4096, 4097, 20_000)),
    # Very short series go without bounds.
    Cell("search/length", lambda n: searching(50, 2000, n), (8, 20, 30, 40, 60), 2),
    # Stretches grow past 4,194,304 steps.
    Cell("spans/long", partial(spans, make=noise, length=10, k=5), (4_000_000, 4_400_000)),
    *(
        Cell(
            f"{job.__name__}/{shape}/{length}/{k}",
            partial(job, make=make, length=length, k=k),
            (4_000, 50_000, 600_000),
        )
        for job in (spans, windows)
        for shape, make in SHAPES.items()
        for length, k in [(10, 1), (100, 100)]
    ),
]
