"""Nearest series, the best window of a long one, and band tuning."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tsdistances
from aeon.distances import dtw_pairwise_distance
from dtaidistance.subsequence.dtw import subsequence_search
from wildboar.distance import argmin_distance, pairwise_subsequence_distance

from benchmarks.case import Case, Contender, Contest
from benchmarks.cases.series_support import (
    Array,
    aeon_window,
    dtaidistance_options,
    noise,
    recorded,
    tsdistances_band,
    walks,
    wildboar_params,
)
from patternkit.series import SeriesIndex, find, tune_band


def nearest(threads: int, *, data: Callable[[], tuple[Array, Array]]) -> Contest:
    queries, stored = data()
    length = stored.shape[1]
    band = length // 10
    params, options = wildboar_params(band, length), dtaidistance_options(band)
    share = tsdistances_band(band, length)

    def with_dtaidistance() -> list[int]:
        # A search writes its best distance into the options, so each gets a copy.
        searches = (
            subsequence_search(q, stored, dists_options=dict(options), use_c=True) for q in queries
        )
        return [search.best_match().idx for search in searches]

    peers = {
        "wildboar": Contender(
            lambda: argmin_distance(
                queries, stored, metric="dtw", metric_params=params, n_jobs=threads
            ),
            np.ravel,
        ),
        "dtaidistance": Contender(with_dtaidistance),
        "tsdistances": Contender(
            lambda: tsdistances.dtw_distance(queries, stored, share, par=threads > 1),
            partial(np.argmin, axis=1),
        ),
    }
    # It measures every pair in full, and is far behind the others on long series.
    if length <= 150:
        window = aeon_window(band, length)
        peers["aeon"] = Contender(
            lambda: dtw_pairwise_distance(queries, stored, window=window, n_jobs=threads).argmin(1)
        )
    return Contest(
        Contender(
            lambda: SeriesIndex(stored, band=band, n_jobs=threads).query(queries),
            lambda found: found.indices[:, 0],
        ),
        peers,
    )


def drawn(make: Callable[..., Array], queries: int, count: int, length: int) -> tuple[Array, Array]:
    return make(queries, length, seed=1), make(count, length)


def split(name: str, queries: int) -> tuple[Array, Array]:
    return recorded(name, "test")[0][:queries], recorded(name, "train")[0]


def best_window(threads: int, *, make: Callable[..., Array], points: int, k: int) -> Contest:
    """wildboar finds only the best window, so that is its work at any `k`."""
    query, signal, band = make(250, seed=1), make(points), 25
    # Here wildboar's band is not one less than its share of the length.
    params = {"r": (band + 0.5) / len(query)}

    def with_wildboar() -> Any:
        return pairwise_subsequence_distance(
            query,
            signal,
            metric="scaled_dtw",
            metric_params=params,
            return_index=True,
            n_jobs=threads,
        )

    return Contest(
        Contender(
            lambda: find(query, signal, k=k, band=band, n_jobs=threads),
            lambda hits: [hits.distances[0], hits.starts[0]],
        ),
        {"wildboar": Contender(with_wildboar, np.ravel)},
        tolerance=1e-7,
    )


def tuning(threads: int, *, count: int) -> Contest:
    X, y = (part[:count] for part in recorded("GunPoint", "train"))

    def with_wildboar(band: int) -> float:
        params = wildboar_params(band, X.shape[1])
        found = argmin_distance(
            X, X, k=2, metric="dtw", metric_params=params, sorted=True, n_jobs=threads
        )
        return float(np.mean(y[found[:, 1]] != y))

    def with_aeon(band: int) -> float:
        square = dtw_pairwise_distance(X, window=aeon_window(band, X.shape[1]), n_jobs=threads)
        np.fill_diagonal(square, np.inf)
        return float(np.mean(y[square.argmin(axis=1)] != y))

    bands = range(X.shape[1])
    return Contest(
        Contender(lambda: tune_band(X, y, n_jobs=threads).errors),
        {
            "wildboar": Contender(lambda: list(map(with_wildboar, bands))),
            "aeon": Contender(lambda: list(map(with_aeon, bands))),
        },
    )


NEAREST = [
    ("150", "100 in 300 walks of length 150", 5, partial(drawn, walks, 100, 300, 150)),
    ("1000", "20 in 300 walks of length 1,000", 5, partial(drawn, walks, 20, 300, 1000)),
    ("one", "1 in 300 walks of length 500", 5, partial(drawn, walks, 1, 300, 500)),
    ("noise", "30 in 300 of white noise, length 150", 5, partial(drawn, noise, 30, 300, 150)),
    ("gunpoint", "GunPoint, 150 in 50, length 150", 5, partial(split, "GunPoint", 150)),
    ("osuleaf", "OSULeaf, 40 in 200, length 427", 5, partial(split, "OSULeaf", 40)),
]
WINDOWS = [
    ("top-1", "Best window of 250 in a walk of 2 million", walks, 2_000_000, 1),
    ("top-10", "Best 10 of the same, against the peer's best 1", walks, 2_000_000, 10),
    ("noise", "Best window of 250 in 20,000 of white noise", noise, 20_000, 1),
]

CASES = [
    *(
        Case(f"nearest-{name}", f"DTW 1-NN, 10% band, {work}", target, partial(nearest, data=data))
        for name, work, target, data in NEAREST
    ),
    *(
        Case(
            f"find-{name}",
            f"{work}, band 25",
            3 if k == 1 else None,
            partial(best_window, make=make, points=points, k=k),
        )
        for name, work, make, points, k in WINDOWS
    ),
    Case(
        "tune",
        "1-NN error at all 150 bands, 30 GunPoint series",
        50,
        partial(tuning, count=30),
    ),
]
