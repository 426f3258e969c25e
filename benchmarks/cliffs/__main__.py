"""Flag each cell that is over twice as slow as a rival, as its next size, or as its growth allows.

Usage: python -m benchmarks.cliffs [AREA[/PREFIX]]
"""

import pkgutil
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise

from benchmarks.cliffs import areas
from benchmarks.cliffs.cell import Call, Cell
from benchmarks.report import duration

TOLERATED_RATIO = 2.0
REPEAT_SECONDS = 0.02
# A call that takes this long is timed only once.
LONG_SECONDS = 0.2


def least_seconds(call: Call) -> float:
    times: list[float] = []
    while sum(times) < (LONG_SECONDS if len(times) < 3 else REPEAT_SECONDS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def cliffs_of(name: str, cell: Cell) -> Iterator[str]:
    """Time a cell at each size, print the times, and describe each cliff."""
    timings = []
    for size in cell.sizes:
        race = cell.prepare(size)
        ours = least_seconds(race.ours)
        timings.append((size, ours))
        speedups = {rival: least_seconds(call) / ours for rival, call in race.rivals.items()}
        ratios = "".join(f", {ratio:.2f}x {rival}" for rival, ratio in speedups.items())
        print(f"{name} at {size:,}: {duration(ours)}{ratios}", flush=True)
        for rival, ratio in speedups.items():
            if ratio < 1 / TOLERATED_RATIO:
                yield f"{name} at {size:,} takes {1 / ratio:.1f} times as long as {rival}"
    for (small, before), (large, after) in pairwise(timings):
        if before > TOLERATED_RATIO * after:
            yield f"{name} takes {before / after:.1f} times as long at {small:,} as at {large:,}"
        if after > TOLERATED_RATIO * before * (large / small) ** cell.growth:
            yield f"{name} takes {after / before:.1f} times as long at {large:,} as at {small:,}"


def main(only: str = "") -> None:
    chosen, _, prefix = only.partition("/")
    cells = {
        f"{area.name}/{cell.name}": cell
        for area in pkgutil.iter_modules(areas.__path__)
        if chosen in ("", area.name)
        for cell in import_module(f"{areas.__name__}.{area.name}").CELLS
        if cell.name.startswith(prefix)
    }
    if not cells:
        sys.exit(f"No cell starts with {only!r}.")
    cliffs = [cliff for name, cell in cells.items() for cliff in cliffs_of(name, cell)]
    print(f"\n{len(cliffs)} cliffs in {len(cells)} cells", *cliffs, sep="\n")
    sys.exit(bool(cliffs))


if __name__ == "__main__":
    main(*sys.argv[1:])
