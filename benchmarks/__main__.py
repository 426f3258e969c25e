"""Time a patternkit wheel against its peers. Each run updates the published figures."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks import environments, measured, report
from benchmarks.environments import ROOT, usable_cores
from benchmarks.results import Result

# Each module in cases/, and the file in requirements/ that it runs under.
AREAS = {
    "strings": "general",
    "matching": "general",
    "sequences": "general",
    "records": "general",
    "vectors": "general",
    "series": "series",
    "clustering": "series",
    "estimators": "estimators",
    "evaluation": "estimators",
    "spatial": "spatial",
    "selection": "estimators",
    "columns": "general",
    "small": "general",
}
THREAD_VARIABLES = (
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "PARLAY_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def run_area(python: Path, area: str, prefix: str, threads: int, *flags: str) -> list[Result]:
    """Run the cases in a new process, since thread pools read their sizes as they load."""
    command = [str(python), "-m", "benchmarks.worker", area, prefix, str(threads), *flags]
    variables = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    results = []
    with subprocess.Popen(command, cwd=ROOT, env=variables, stdout=subprocess.PIPE) as worker:
        for line in worker.stdout or ():
            results.append(Result(**json.loads(line)))
            print(report.progress_line(results[-1], threads), flush=True)
    if worker.returncode:
        sys.exit(f"The {area} benchmarks failed.")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--wheel", type=Path, required=True, help="a release build")
    parser.add_argument(
        "only",
        nargs="?",
        default="",
        metavar="AREA[/PREFIX]",
        help="run only these cases, e.g. series or strings/pair",
    )
    parser.add_argument("--quick", action="store_true", help="leave out the run on one thread")
    arguments = parser.parse_args()
    chosen, _, prefix = arguments.only.partition("/")
    if arguments.only and chosen not in AREAS:
        parser.error(f"unknown area {chosen!r}; choose from {', '.join(AREAS)}")
    if not arguments.wheel.is_file():
        parser.error(f"no wheel at {arguments.wheel}")

    areas = [chosen] if chosen else list(AREAS)
    needed = sorted({AREAS[area] for area in areas})
    pythons = {name: environments.prepare(name, arguments.wheel) for name in needed}
    cores = usable_cores()
    for area in areas:
        python = pythons[AREAS[area]]
        all_cores = run_area(python, area, prefix, cores, "--memory")
        if not all_cores:
            parser.error(f"no case starts with {arguments.only!r}")
        one_thread = [] if arguments.quick else run_area(python, area, prefix, 1)
        ratios = {result.name: result.ratio for result in one_thread}
        machine = report.machine(all_cores[0].simd_level)
        records = [measured.Record(each, ratios.get(each.name), machine) for each in all_cores]
        # After each area, so that a later failure loses nothing.
        measured.save(area, prefix, records)
        report.publish(measured.load())


if __name__ == "__main__":
    main()
