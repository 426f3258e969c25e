"""Dynamic time warping: matrices and single pairs, and the cases of its two siblings."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import warnings
from functools import partial

import numpy as np
import tsdistances
from aeon.distances import dtw_alignment_path, dtw_distance, dtw_pairwise_distance
from dtaidistance import dtw
from wildboar.distance import pairwise_distance
from wildboar.distance.dtw import dtw_distance as wildboar_distance

from benchmarks.case import Case, Contender, Contest
from benchmarks.cases import series_elastic, series_search
from benchmarks.cases.series_support import (
    aeon_window,
    dtaidistance_options,
    tsdistances_band,
    walks,
    wildboar_params,
)
from patternkit import series
from patternkit.distance import cdist

PEERS = ["aeon", "numba", "wildboar", "dtaidistance", "tsdistances"]

# The peers' own noise: wildboar's comes on every call, aeon's as it compiles.
warnings.filterwarnings("ignore", "'force_all_finite' was renamed")
warnings.filterwarnings("ignore", ".*unsafe cast from uint64")


def matrix(threads: int, *, count: int, length: int, band: int | None) -> Contest:
    both = walks(2 * count, length)
    a, b = both[:count], both[count:]
    window, params = aeon_window(band, length), wildboar_params(band, length)
    share = tsdistances_band(band, length)
    return Contest(
        ours=Contender(lambda: cdist(a, b, metric="dtw", band=band, n_jobs=threads)),
        peers={
            "aeon": Contender(
                lambda: dtw_pairwise_distance(a, b, window=window, n_jobs=threads), np.sqrt
            ),
            "wildboar": Contender(
                lambda: pairwise_distance(a, b, metric="dtw", metric_params=params, n_jobs=threads)
            ),
            "tsdistances": Contender(
                lambda: tsdistances.dtw_distance(a, b, share, par=threads > 1), np.sqrt
            ),
            "dtaidistance": Contender(
                lambda: dtw.distance_matrix_fast(
                    both,
                    block=((0, count), (count, 2 * count)),
                    compact=True,
                    parallel=threads > 1,
                    **dtaidistance_options(band),
                ),
                lambda flat: np.reshape(flat, (count, count)),
            ),
        },
        tolerance=1e-9,
    )


def pairs(threads: int, *, count: int, length: int) -> Contest:
    a, b = map(list, walks(2, count, length))
    with_dtaidistance = partial(dtw.distance_fast, use_pruning=False)
    with_tsdistances = partial(tsdistances.dtw_distance, par=False)
    return Contest(
        ours=Contender(
            lambda: list(
                map(partial(series.dtw, n_jobs=threads) if count == 1 else series.dtw, a, b)
            )
        ),
        peers={
            "aeon": Contender(lambda: list(map(dtw_distance, a, b)), np.sqrt),
            "wildboar": Contender(lambda: list(map(wildboar_distance, a, b))),
            "dtaidistance": Contender(lambda: list(map(with_dtaidistance, a, b))),
            "tsdistances": Contender(lambda: list(map(with_tsdistances, a, b)), np.sqrt),
        },
        tolerance=1e-9,
    )


def path(threads: int, *, length: int) -> Contest:
    a, b = walks(2, length)
    return Contest(
        ours=Contender(lambda: series.dtw_path(a, b, n_jobs=threads).path),
        peers={
            "aeon": Contender(lambda: dtw_alignment_path(a, b)[0]),
            "dtaidistance": Contender(lambda: dtw.warping_path_fast(a, b)),
        },
    )


def case(count: int, length: int, band: int | None) -> Case:
    return Case(
        f"dtw-{length}-{'full' if band is None else 'band'}",
        f"DTW, {count} x {count}, length {length}, {'no band' if band is None else f'band {band}'}",
        10,
        partial(matrix, count=count, length=length, band=band),
    )


# Fewer long series, so that every case takes the peers about as long.
CASES = [
    case(count, length, band)
    for count, length in [(500, 24), (100, 150), (30, 500)]
    for band in [length // 10, None]
]
CASES += [
    Case("pair-long", "DTW, one pair of 10,000 points", 4, partial(pairs, count=1, length=10_000)),
    Case(
        "pair-short",
        "DTW, 1,000 single calls, length 24",
        None,
        partial(pairs, count=1000, length=24),
    ),
    Case("path", "DTW path, one pair of 4,000 points", None, partial(path, length=4000)),
    *series_search.CASES,
    *series_elastic.CASES,
]
