"""Dynamic time warping matrices."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import warnings
from functools import partial

import numpy as np
from aeon.distances import dtw_pairwise_distance
from dtaidistance import dtw
from wildboar.distance import pairwise_distance

from benchmarks.case import Case, Contender, Contest
from patternkit.distance import cdist

PEERS = ["aeon", "numba", "wildboar", "dtaidistance"]

# The peers' own noise: wildboar's comes on every call, aeon's as it compiles.
warnings.filterwarnings("ignore", "'force_all_finite' was renamed")
warnings.filterwarnings("ignore", ".*unsafe cast from uint64")


def matrix(threads: int, *, count: int, length: int, band: int | None) -> Contest:
    walks = np.random.default_rng(0).normal(size=(2 * count, length)).cumsum(axis=1)
    a, b = walks[:count], walks[count:]

    # Each peer spells the band differently. The 0.5 survives rounding a fraction down.
    aeon_window = None if band is None else (band + 0.5) / length
    wildboar_r = 1.0 if band is None else (band + 1.5) / length
    dtai_window = None if band is None else band + 1

    return Contest(
        ours=Contender(lambda: cdist(a, b, metric="dtw", band=band, n_jobs=threads)),
        peers={
            "aeon": Contender(
                lambda: dtw_pairwise_distance(a, b, window=aeon_window, n_jobs=threads), np.sqrt
            ),
            "wildboar": Contender(
                lambda: pairwise_distance(
                    a, b, metric="dtw", metric_params={"r": wildboar_r}, n_jobs=threads
                )
            ),
            "dtaidistance": Contender(
                lambda: dtw.distance_matrix_fast(
                    walks,
                    block=((0, count), (count, 2 * count)),
                    compact=True,
                    parallel=threads > 1,
                    window=dtai_window,
                    use_pruning=False,  # Its pruning returns inf for some pairs.
                ),
                lambda flat: np.reshape(flat, (count, count)),
            ),
        },
        tolerance=1e-9,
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
    for count, length in [(700, 24), (150, 150), (50, 500)]
    for band in [length // 10, None]
]
