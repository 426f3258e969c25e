"""Turn results into progress lines, and the tables and chart in docs/.

`python -m benchmarks.report` rewrites the pages from the figures in benchmarks/measured.
"""

import platform
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import measured
from benchmarks.environments import ROOT, usable_cores
from benchmarks.measured import Record
from benchmarks.results import Result

START = "<!-- benchmarks:start -->"
END = "<!-- benchmarks:end -->"
# The areas, in the order of the pages. Any other follows, under its own name.
TITLES = {
    "strings": "Edit distance",
    "matching": "String search",
    "records": "Matching records",
    "sequences": "DNA and protein",
    "series": "Time series",
    "vectors": "Vector distances",
    "spatial": "Spatial indexes",
    "clustering": "Clustering",
    "estimators": "Classifiers and PCA",
    "selection": "Feature selection",
    "evaluation": "Evaluation",
    "columns": "Reading dataframes",
    "small": "Tiny calls",
}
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
    return f"{result.name}, threads={threads}: {_ratio(result.ratio)} (ours {ours}; {peers})"


def publish(records: Mapping[str, Sequence[Record]], docs: Path = ROOT / "docs") -> None:
    """Write the chart and the row for each area, and on a page of their own, all the cases."""
    from benchmarks import chart  # Only this needs Matplotlib, which the peers may lack.

    titles = TITLES | {area: area for area in records if area not in TITLES}
    areas = {title: records[area] for area, title in titles.items() if area in records}
    ratios = {title: [each.all_cores.ratio for each in cases] for title, cases in areas.items()}
    chart.draw(ratios, docs / "pictures" / "ratios.svg")

    everything = [each for cases in areas.values() for each in cases]
    machines = " ".join(dict.fromkeys(each.machine for each in everything))
    versions = {" ".join(pair) for each in everything for pair in each.all_cores.versions.items()}
    summary = markdown(
        ("Area", "Median", "Best", "Worst", "The worst case"),
        [_summary_row(title, cases) for title, cases in areas.items()],
    )
    tables = "".join(
        f"## {title}\n\n{markdown(COLUMNS, [_row(each) for each in cases])}\n\n"
        for title, cases in areas.items()
    )
    write_table(docs / "performance.md", f"{summary}\n\nMeasured on {machines}")
    write_table(
        docs / "benchmarks.md",
        f"Measured on {machines}\n\n{tables}## Versions\n\n{', '.join(sorted(versions))}.",
    )


def _summary_row(title: str, cases: Sequence[Record]) -> list[str]:
    ranked = sorted((each.all_cores for each in cases), key=lambda result: result.ratio)
    worst, median, best = ranked[0], ranked[(len(ranked) - 1) // 2], ranked[-1]
    return [
        f"[{title}](benchmarks.md#{title.lower().replace(' ', '-')})",
        *(_ratio(result.ratio) for result in (median, best, worst)),
        f"`{worst.name}`, against {worst.fastest_peer}",
    ]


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


def _row(record: Record) -> list[str]:
    result = record.all_cores
    return [
        f"`{result.name}`",
        result.work,
        duration(result.our_seconds),
        f"{result.fastest_peer}, {duration(result.peer_seconds[result.fastest_peer])}",
        _ratio(result.ratio),
        _verdict(result),
        _ratio(record.one_thread_ratio),
        f"{megabytes(result.our_bytes)} / {megabytes(result.peer_bytes)}",
    ]


def _verdict(result: Result) -> str:
    if result.target is None:
        return "none"
    return f"{result.target:g}x, {'met' if result.ratio >= result.target else '**missed**'}"


def _ratio(ratio: float | None) -> str:
    return "not run" if ratio is None else f"{ratio:.2f}x"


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


if __name__ == "__main__":
    publish(measured.load())
