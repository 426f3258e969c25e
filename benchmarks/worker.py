"""Run one area's cases inside its environment, printing a line of JSON for each.

Usage: python -m benchmarks.worker AREA PREFIX THREADS [--memory]
"""

import json
import sys
from dataclasses import asdict
from importlib import import_module
from importlib.metadata import version

import patternkit
from benchmarks.case import Case, Contender
from benchmarks.measure import OURS, best_times, extra_memory
from benchmarks.results import Result


def run_case(area: str, case: Case, threads: int, distributions: list[str], weigh: bool) -> Result:
    contest = case.prepare(threads)
    seconds = best_times(contest)
    our_seconds = seconds.pop(OURS)
    fastest = min(seconds, key=seconds.__getitem__)

    def memory(contender: Contender) -> int | None:
        contest.reset()
        return extra_memory(contender.call) if weigh else None

    return Result(
        name=f"{area}/{case.name}",
        work=case.work,
        target=case.target,
        our_seconds=our_seconds,
        peer_seconds={peer: time / contest.peer_share for peer, time in seconds.items()},
        our_bytes=memory(contest.ours),
        peer_bytes=memory(contest.peers[fastest]),
        simd_level=patternkit.simd_level(),
        versions={OURS: patternkit.__version__} | {name: version(name) for name in distributions},
    )


def main(area: str, prefix: str, threads: str, *flags: str) -> None:
    module = import_module(f"benchmarks.cases.{area}")
    for case in module.CASES:
        if case.name.startswith(prefix):
            result = run_case(area, case, int(threads), module.PEERS, "--memory" in flags)
            print(json.dumps(asdict(result)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
