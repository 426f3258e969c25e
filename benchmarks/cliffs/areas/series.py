"""Elastic distances: every length and band, data that defeats the bounds, and flat stretches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.cliffs.cell import Cell, Race
from patternkit.distance import cdist, paired
from patternkit.series import SeriesIndex, elastic_path, find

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
    *(
        Cell(
            f"spans/{shape}/{length}/{k}",
            partial(spans, make=make, length=length, k=k),
            (50_000, 600_000),
        )
        for shape, make in SHAPES.items()
        for length, k in [(10, 1), (100, 100)]
    ),
]
