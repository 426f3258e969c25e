"""Which parts of two series, or of two strings, are matched."""

from typing import Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from .. import series
from .._data import as_integer, as_long_series
from .._metrics import WarpingOptions
from ..strings import Alignment
from ._canvas import PLAIN, canvas, legend, points_across, require, shown

_MOST_LINKS, _MOST_COLUMNS, _LETTERS_PER_LINE = 200, 2000, 50
_STEPS = {
    "=": ("Keep", "0.93"),
    "S": ("Substitute", "#ffc98b"),
    "I": ("Insert", "#a8dba8"),
    "D": ("Delete", "#f4a6a6"),
    "T": ("Transpose", "#b9cdf0"),
}


def dtw_alignment(
    a: ArrayLike,
    b: ArrayLike,
    *,
    channel: int = 0,
    ax: Axes | None = None,
    **options: Unpack[WarpingOptions],
) -> Axes:
    """One series above the other, with a line between the samples that DTW matches.

    A long path is thinned to 200 lines.

    Parameters
    ----------
    a, b : series
        The upper and the lower series.
    channel : int
        The one that is drawn. All decide the path.
    **options
        Those of `series.dtw_path`, such as `band` and `layout`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = dtw_alignment([0, 0, 1, 3, 1, 0], [0, 1, 3, 3, 1, 0, 0])
    """
    channel = as_integer(channel, "channel", 0)
    path, distance = series.dtw_path(a, b, **options)
    named = ("a", a), ("b", b)
    sides = [as_long_series(side, name, options.get("layout")) for name, side in named]
    # A series that is padded with NaN is as long as its path says.
    sides = [side[: end + 1].astype(np.float64) for side, end in zip(sides, path[-1], strict=True)]
    if channel >= sides[0].shape[1]:
        raise ValueError(f"channel must be below {sides[0].shape[1]}, not {channel}")
    upper, lower = (side[:, channel] for side in sides)
    upper = upper + (lower.max() - upper.min() + 0.3 * (max(np.ptp(upper), np.ptp(lower)) or 1))
    i, j = path[np.linspace(0, len(path) - 1, min(len(path), _MOST_LINKS)).round().astype(int)].T
    links = np.column_stack([i, upper[i], j, lower[j]]).reshape(-1, 2, 2)
    ax = canvas(ax)
    ax.add_collection(LineCollection(list(links), color="0.7", lw=0.6, zorder=1))
    lines = [ax.plot(side, marker="." if len(side) <= 50 else "")[0] for side in (upper, lower)]
    ax.set(xlabel="Time", yticks=[], title=f"DTW distance {distance:.4g}")
    legend(ax, lines, ["a, raised", "b"])
    return ax


def string_alignment(alignment: Alignment, *, ax: Axes | None = None) -> Axes:
    """The result of `strings.align`, or one of `sequences.align`, with each edit in its colour.

    Parameters
    ----------
    alignment : Alignment
        The alignment to draw.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from patternkit.strings import align
    >>> ax = string_alignment(align("kitten", "sitting"))
    """
    require(
        alignment,
        Alignment,
        "alignment",
        "the result of strings.align, or an item of sequences.align's",
    )
    steps = alignment.script.replace("T", "TT")
    if len(steps) > _MOST_COLUMNS:
        raise ValueError(f"{len(steps):,} columns are too many to read; align a part, or print it")
    columns = [(shown(above), shown(below)) for above, _, below in alignment._columns()]
    widths = [1 + 0.55 * (max(map(len, column)) - 1) for column in columns]
    corners, left, top = [], 0.0, 0.0
    for width in widths:
        left, top = (0.0, top + 3.2) if left + width > _LETTERS_PER_LINE else (left, top)
        corners.append((left, top))
        left += width
    right = max(_LETTERS_PER_LINE if top else left, 1)
    inches = min(0.4, 10 / right)
    ax = canvas(ax, (max(right * inches, 5) + 0.3, (top + 2.6) * inches + 1))
    ax.set(xlim=(0, right), ylim=(top + 2.6, 0), aspect="equal")
    ax.set_axis_off()
    # The letters must fit the axes that were given, whatever their size.
    cell = np.divide(points_across(ax), [right, top + 2.6]).min()
    font = {"family": "monospace", "size": min(0.85 * cell, 18), "ha": "center", "va": "center"}
    boxes = []
    for (left, top), width, column in zip(corners, widths, columns, strict=True):
        boxes.append(
            [(left, top), (left + width, top), (left + width, top + 2.6), (left, top + 2.6)]
        )
        for symbol, drop in zip(column, (0.7, 1.9), strict=True):
            ax.text(left + width / 2, top + drop, symbol, **font, **PLAIN)
    ax.add_collection(PolyCollection(boxes, fc=[_STEPS[step][1] for step in steps], ec="white"))
    score = getattr(alignment, "score", None)
    ax.set_title(f"Edit distance {alignment.distance:g}" if score is None else f"Score {score:g}")
    used = [entry for step, entry in _STEPS.items() if step in steps and step != "="]
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": 4, "frameon": False}
    legend(ax, [Patch(color=colour) for _, colour in used], [name for name, _ in used], **below)
    return ax
