"""Turn results into progress lines and the tables in docs/."""

import platform
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from benchmarks.environments import usable_cores
from benchmarks.results import Result

START = "<!-- benchmarks:start -->"
END = "<!-- benchmarks:end -->"
COLUMNS = (
    "Case",
    "Work",
    "patternkit",
    "Fastest peer",
    "Ratio",
    "Target",
    "Ratio, one thread",
    "Memory, ours / peer's",
)


def progress_line(result: Result, threads: int) -> str:
    """Show every peer's time; the table has room only for the fastest."""
    peers = ", ".join(
        f"{name} {duration(seconds)}" for name, seconds in result.peer_seconds.items()
    )
    ours = duration(result.our_seconds)
    return f"{result.name}, threads={threads}: {_ratio(result)} (ours {ours}; {peers})"


def table(all_cores: Sequence[Result], one_thread: Sequence[Result]) -> str:
    """Format the results as Markdown, between the hardware and versions that produced them."""
    versions = {name: number for result in all_cores for name, number in result.versions.items()}
    rows = [_row(*pair) for pair in zip(all_cores, one_thread, strict=True)]
    listed = ", ".join(f"{name} {number}" for name, number in versions.items())
    return (
        f"{machine(all_cores[0].simd_level)}\n\n{_extremes(all_cores)}\n\n### Every case\n\n"
        f"{markdown(COLUMNS, rows)}\n\nVersions: {listed}."
    )


def _extremes(results: Sequence[Result]) -> str:
    """One row for each area, which leads with its worst case."""
    rows = []
    for area, cases in groupby(results, lambda result: result.name.partition("/")[0]):
        ranked = sorted(cases, key=lambda result: result.ratio)
        worst, median, best = ranked[0], ranked[(len(ranked) - 1) // 2], ranked[-1]
        rows.append([area, _ratio(worst), f"`{worst.name}`", _ratio(median), _ratio(best)])
    return markdown(("Area", "Worst ratio", "Worst case", "Median", "Best"), rows)


def machine(simd_level: str) -> str:
    return (
        f"{_cpu_model()}, {usable_cores()} cores, SIMD level `{simd_level}`, "
        f"{platform.system()}, Python {platform.python_version()}."
    )


def markdown(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])


def write_table(page: Path, text: str) -> None:
    """Replace whatever lies between the page's markers."""
    before, _, rest = page.read_text(encoding="utf-8").partition(START)
    _, found, after = rest.partition(END)
    if not found:
        raise ValueError(f"{page} needs the lines {START} and {END}, in that order")
    page.write_text(f"{before}{START}\n{text}\n{END}{after}", encoding="utf-8")


def _row(result: Result, one_thread: Result) -> list[str]:
    return [
        f"`{result.name}`",
        result.work,
        duration(result.our_seconds),
        f"{result.fastest_peer}, {duration(result.peer_seconds[result.fastest_peer])}",
        _ratio(result),
        _verdict(result),
        _ratio(one_thread),
        f"{megabytes(result.our_bytes)} / {megabytes(result.peer_bytes)}",
    ]


def _verdict(result: Result) -> str:
    if result.target is None:
        return "none"
    return f"{result.target:g}x, {'met' if result.ratio >= result.target else '**missed**'}"


def _ratio(result: Result) -> str:
    return f"{result.ratio:.2f}x"


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.{0 if seconds >= 1e-5 else 1}f} µs"
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.1f} ms"


def megabytes(size: int | None) -> str:
    return "n/a" if size is None else f"{size / 1e6:.0f} MB"


def _cpu_model() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    match = re.search(r"^model name\s*: (.+)$", text, re.MULTILINE)
    return match[1] if match else platform.processor() or platform.machine()
