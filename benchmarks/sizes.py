"""Time every feature at three sizes, and at AVX2. A full run rewrites docs/scaling.md."""

import sys
import time
import warnings

import patternkit
from benchmarks import report
from benchmarks.environments import ROOT
from benchmarks.features import FEATURES, Call, Feature
from benchmarks.measure import PAUSE_SECONDS, TURN_SECONDS, extra_memory

COLUMNS = ("Work", "Tiny n", "Time", "Usual n", "Time", "At AVX2", "Time at 10n", "Memory at 10n")


def least_seconds(call: Call) -> float:
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    deadline = time.perf_counter() + TURN_SECONDS
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def row(feature: Feature) -> list[str]:
    def timed(call: Call) -> str:
        return report.duration(least_seconds(call))

    levels, usual = patternkit.simd_levels(), feature.prepare(feature.usual)
    cells = [feature.work, f"{feature.tiny:,}", timed(feature.prepare(feature.tiny))]
    cells += [f"{feature.usual:,}", timed(usual), "n/a"]
    if "avx2" in levels:
        patternkit.set_simd_level("avx2")
        cells[-1] = timed(usual)
        patternkit.set_simd_level(levels[0])
    large = feature.prepare(10 * feature.usual)
    cells += [timed(large), report.megabytes(extra_memory(large))]
    print(" | ".join(cells), flush=True)
    return cells


def main(only: str = "") -> None:
    warnings.filterwarnings("ignore", ".* stopped before it converged")
    rows = [row(feature) for feature in FEATURES if only in feature.work]
    if not only:
        text = f"{report.machine(patternkit.simd_level())}\n\n{report.markdown(COLUMNS, rows)}"
        report.write_table(ROOT / "docs" / "scaling.md", text)


if __name__ == "__main__":
    main(*sys.argv[1:])
