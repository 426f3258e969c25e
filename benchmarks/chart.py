"""The chart of ratios that opens docs/performance.md."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

FASTER, SLOWER = "#0072b2", "#d55e00"


def draw(ratios: Mapping[str, Sequence[float]], path: Path) -> None:
    """A row for each title, and in it a dot for each ratio."""
    figure = Figure(figsize=(8, 1 + 0.3 * len(ratios)), layout="constrained")
    ax = figure.subplots()
    for row, cases in enumerate(ratios.values()):
        colours = [FASTER if ratio >= 1 else SLOWER for ratio in cases]
        ax.scatter(cases, [row] * len(cases), s=36, c=colours, alpha=0.6, linewidths=0, zorder=2)
    ax.axvline(1, color="0.2", linewidth=1)
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:,g}x")
    ax.set_xlabel("The fastest peer's time over patternkit's. Each dot is a case")
    ax.set_yticks(range(len(ratios)), list(ratios))
    ax.invert_yaxis()
    ax.grid(color="0.92")
    ax.tick_params(which="both", length=0)
    ax.spines[:].set_visible(False)
    # With fixed ids and no date, the same figures give the same file.
    with rc_context({"svg.hashsalt": "patternkit"}):
        figure.savefig(path, metadata={"Date": None})
