"""Check, time and weigh the contenders of one contest."""

import ctypes
import gc
import platform
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.case import Contender, Contest

OURS = "patternkit"
ROUNDS = 3
# A quick call repeats within its turn, so that it's timed with warm caches and woken threads.
TURN_SECONDS = 0.1
# A contender that has been called twice and has used this much sits out the remaining rounds.
BUDGET_SECONDS = 1.5
# Idle BLAS and OpenMP threads spin for about 0.1 s, on cores that the next contender needs.
PAUSE_SECONDS = 0.15


def best_times(contest: Contest) -> dict[str, float]:
    """Return each contender's least time, ours under `OURS`. Raise if the answers differ."""
    contenders = {OURS: contest.ours, **contest.peers}
    times = {name: [seconds] for name, seconds in _warm_up_and_check(contest).items()}
    # Taking turns spreads a burst of outside load over all the contenders.
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            if len(times[name]) < 2 or sum(times[name][1:]) < BUDGET_SECONDS:
                times[name] += _take_turn(contest, contender)
    return {name: min(seconds) for name, seconds in times.items()}


def extra_memory(call: Callable[[], object]) -> int | None:
    """Return how many bytes one call adds to peak resident memory; None without glibc."""
    if platform.libc_ver()[0] != "glibc":
        return None
    gc.collect()
    # Otherwise the call could reuse freed pages that are still resident, and look free.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present size.
    before = _peak_resident_bytes()
    call()
    return max(0, _peak_resident_bytes() - before)


def _warm_up_and_check(contest: Contest) -> dict[str, float]:
    seconds, result = _timed(contest, contest.ours)
    times = {OURS: seconds}
    ours = np.asarray(contest.ours.answer(result))
    for name, peer in contest.peers.items():
        times[name], result = _timed(contest, peer)
        np.testing.assert_allclose(
            ours, peer.answer(result), rtol=contest.tolerance, err_msg=f"{name} disagrees"
        )
    return times


def _take_turn(contest: Contest, contender: Contender) -> list[float]:
    time.sleep(PAUSE_SECONDS)
    deadline = time.perf_counter() + TURN_SECONDS
    times = []
    while time.perf_counter() < deadline:
        times.append(_timed(contest, contender)[0])
    return times


def _timed(contest: Contest, contender: Contender) -> tuple[float, object]:
    contest.reset()
    start = time.perf_counter()
    result = contender.call()
    return time.perf_counter() - start, result


def _peak_resident_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024
