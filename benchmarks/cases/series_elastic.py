"""MSM, TWE, ERP and penalised DTW, as matrices and in 1-NN; and a match at any speed."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import tsdistances
from aeon.distances import pairwise_distance as aeon_matrix
from dtaidistance.subsequence.dtw import subsequence_alignment
from wildboar.distance import argmin_distance
from wildboar.distance import pairwise_distance as wildboar_matrix

from benchmarks.case import Case, Contender, Contest
from benchmarks.cases.series_search import drawn, split
from benchmarks.cases.series_support import Array, aeon_window, tsdistances_band, walks
from patternkit.distance import cdist
from patternkit.series import SeriesIndex, find


class Distance(NamedTuple):
    """One distance, with the same costs in each library's spelling."""

    ours: dict[str, Any]
    aeon: dict[str, Any]
    tsdistances: dict[str, Any]
    #: None where its values are not aeon's.
    wildboar: dict[str, Any] | None


DISTANCES = {
    "msm": Distance({"metric": "msm"}, {}, {}, {"c": 1.0}),
    "twe": Distance({"metric": "twe"}, {}, {}, {"stiffness": 0.001, "penalty": 1.0}),
    "erp": Distance({"metric": "erp"}, {}, {"gap_penalty": 0.0}, {"g": 0.0}),
    "adtw": Distance({"metric": "dtw", "penalty": 1.0}, {"warp_penalty": 1.0}, {}, None),
}


def peer_matrices(
    name: str, a: Array, b: Array, band: int | None, threads: int
) -> dict[str, Callable[[], Any]]:
    spelling, length = DISTANCES[name], a.shape[1]
    window, share = aeon_window(band, length), tsdistances_band(band, length)
    by_tsdistances = getattr(tsdistances, f"{name}_distance")
    peers = {
        "aeon": lambda: aeon_matrix(a, b, name, window=window, n_jobs=threads, **spelling.aeon),
        "tsdistances": lambda: by_tsdistances(a, b, share, par=threads > 1, **spelling.tsdistances),
    }
    # With a band, wildboar's values are not those of the other three.
    if spelling.wildboar and band is None:
        options = {"metric": name, "metric_params": spelling.wildboar, "n_jobs": threads}
        peers["wildboar"] = lambda: wildboar_matrix(a, b, **options)
    return peers


def matrix(threads: int, *, name: str, count: int, length: int, band: int | None) -> Contest:
    a, b = walks(2, count, length)
    answer = np.sqrt if name == "adtw" else np.asarray
    peers = peer_matrices(name, a, b, band, threads)
    ours = partial(cdist, a, b, band=band, n_jobs=threads, **DISTANCES[name].ours)

    def without_strays(found: Array) -> Array:
        """Under ERP, tsdistances differs from aeon and from us in a few pairs in ten thousand."""
        expected = ours()
        is_stray = ~np.isclose(found, expected, rtol=1e-6, atol=0)
        return np.where(is_stray, expected, found) if is_stray.mean() < 0.005 else found

    answers = {"tsdistances": without_strays} if name == "erp" else {}
    return Contest(
        Contender(ours),
        {peer: Contender(call, answers.get(peer, answer)) for peer, call in peers.items()},
        # wildboar's MSM rounds some terms to float32.
        tolerance=1e-6,
    )


def nearest(threads: int, *, name: str, data: Callable[[], tuple[Array, Array]]) -> Contest:
    (queries, stored), spelling = data(), DISTANCES[name]
    peers = {
        peer: Contender(call, partial(np.argmin, axis=1))
        for peer, call in peer_matrices(name, queries, stored, None, threads).items()
    }
    if spelling.wildboar:
        options = {"metric": name, "metric_params": spelling.wildboar, "n_jobs": threads}
        peers["wildboar"] = Contender(lambda: argmin_distance(queries, stored, **options), np.ravel)
    return Contest(
        Contender(
            lambda: SeriesIndex(stored, n_jobs=threads, **spelling.ours).query(queries),
            lambda found: found.indices[:, 0],
        ),
        peers,
    )


def any_speed(threads: int) -> Contest:
    query, signal = walks(250, seed=1), walks(500_000)

    def with_dtaidistance() -> list[float]:
        match = subsequence_alignment(query, signal, penalty=0, use_c=True).best_match()
        return [match.distance, match.segment[0], match.segment[1] + 1]

    return Contest(
        Contender(
            lambda: find(query, signal, any_length=True, n_jobs=threads),
            lambda hits: [hits.distances[0], hits.starts[0], hits.ends[0]],
        ),
        {"dtaidistance": Contender(with_dtaidistance)},
        tolerance=1e-9,
    )


NEAREST = [
    ("150", "30 in 300 walks of length 150", partial(drawn, walks, 30, 300, 150)),
    ("osuleaf", "OSULeaf, 6 in 200, length 427", partial(split, "OSULeaf", 6)),
]

CASES = [
    *(
        Case(
            f"{name}-{length}-{'band' if band else 'full'}",
            f"{name.upper()}, {count} x {count}, length {length}, "
            + (f"band {band}" if band else "no band"),
            10,
            partial(matrix, name=name, count=count, length=length, band=band),
        )
        for name in DISTANCES
        for count, length in [(400, 24), (64, 150), (24, 500)]
        for band in [length // 10, None]
    ),
    *(
        Case(
            f"{name}-nearest-{key}",
            f"{name.upper()} 1-NN, no band, {work}",
            20,
            partial(nearest, name=name, data=data),
        )
        for name in DISTANCES
        for key, work, data in NEAREST
    ),
    Case("find-any-length", "Best match of 250 at any speed in a walk of 500,000", 10, any_speed),
]
