"""How a StringIndex grows from 100,000 names to a million. Run it in the general environment."""

import random
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.cases.matching import LETTERS, mutated, place_names
from patternkit.strings import StringIndex


def megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1000


def measure(kind: str, count: int) -> None:
    rng, real = random.Random(0), place_names()
    if kind == "names":
        names = (real + [mutated(rng, name, 3, LETTERS) for name in real * 4])[:count]
    else:
        names = ["".join(rng.choices(LETTERS, k=11)) for _ in range(count)]
    queries = [mutated(rng, name, rng.choice([1, 2]), LETTERS) for name in rng.sample(names, 2_000)]
    Path("/proc/self/clear_refs").write_text("5")
    before, start = megabytes("VmRSS"), time.perf_counter()
    index = StringIndex(names)
    cells = [f"{time.perf_counter() - start:.2f} s", f"{megabytes('VmHWM') - before:.0f} MB"]
    for k in (1, 5):
        start = time.perf_counter()
        index.query(queries, k)
        cells.append(f"{1000 * (time.perf_counter() - start):.0f} ms")
    print(f"| {count:,} {kind} | {' | '.join(cells)} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1], int(sys.argv[2]))
    else:
        print(
            "| Strings | Build | Peak memory | 2,000 best matches | 2,000 top-5 |\n"
            + "| --- " * 5
            + "|",
            flush=True,
        )
        # A process each, so that one size cannot reuse the memory of another.
        for case in (
            ["names", "100000"],
            ["names", "1000000"],
            ["random 11-letter strings", "1000000"],
        ):
            subprocess.run([sys.executable, "-m", "benchmarks.growth", *case], check=True)
