"""The data of the spatial cases, and the heat that picks their fastest peer."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from benchmarks.case import Contender, Contest

Points = NDArray[np.float64]
T = TypeVar("T")

CLUSTERS = 100
# A peer within this factor of the best is timed again, and then goes on to the contest.
SECOND_CHANCE, FINALIST = 2.0, 1.1


def cloud(spread: str, count: int, dim: int, seed: int) -> Points:
    """Points about the unit cube, in random order. Every seed draws from the same distribution."""
    rng = np.random.default_rng(seed)
    if spread == "uniform":
        return rng.random((count, dim))
    layout = np.random.default_rng(dim)
    centres, widths = layout.random((CLUSTERS, dim)), 10 ** layout.uniform(-2.5, -1.5, CLUSTERS)
    members = rng.choice(CLUSTERS, count, p=layout.dirichlet(np.ones(CLUSTERS)))
    return np.asarray(centres[members] + widths[members, None] * rng.normal(size=(count, dim)))


def in_threads(work: Callable[[slice], T], rows: int, threads: int) -> list[T]:
    """Share rows out among threads, for peers that release the GIL but start no threads."""
    if threads == 1:
        return [work(slice(None))]
    size = -(-rows // threads)
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, [slice(start, start + size) for start in range(0, rows, size)]))


def against_fastest(ours: Contender, peers: Mapping[str, Contender], tolerance: float) -> Contest:
    """Check and time every peer, and keep the fastest: full rounds for all would take too long."""
    expected = ours.answer(ours.call())

    def seconds(name: str, checks: bool) -> float:
        start = time.perf_counter()
        result = peers[name].call()
        elapsed = time.perf_counter() - start
        if checks:
            answer = peers[name].answer(result)
            np.testing.assert_allclose(expected, answer, tolerance, err_msg=f"{name} disagrees")
        return elapsed

    times = {name: seconds(name, checks=True) for name in peers}
    close = [name for name in peers if times[name] < SECOND_CHANCE * min(times.values())]
    if len(close) > 1:
        times |= {name: min(times[name], seconds(name, checks=False)) for name in close}
    best = min(times.values())
    finalists = {name: peers[name] for name in peers if times[name] <= FINALIST * best}
    return Contest(ours, finalists, tolerance)
