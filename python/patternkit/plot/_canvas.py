"""What the pictures share: axes, colours, and text that stays text."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba_array

from .._learning.arrays import Array, rows_by_class
from .._text import inert

#: For any text that a user chose. Matplotlib would read dollar signs as mathematics.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}

#: Beyond the first number, colours are hard to tell apart, so names are written among the points.
_MOST_CLASSES_IN_LEGEND, _MOST_CLASSES_NAMED = 10, 100
_MARKERS = "o^sDvP"
_LONGEST_LABEL, _MOST_LEGEND_ENTRIES, _MOST_TICKS = 40, 30, 50
_MOST_LEGEND_COLUMNS = 4


def canvas(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    return pyplot.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def points_across(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes in points, by which text is made to fit."""
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def require(value: Any, kind: Any, name: str, source: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {source}, not {type(value).__name__}")


def shown(label: Any, longest: int = _LONGEST_LABEL) -> str:
    """A long label loses its middle, since similar ones tend to differ at the end."""
    text, tail = inert(label), longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def colours(count: int) -> Array:
    """A different RGBA row for each of `count` things."""
    if count <= 10:
        return to_rgba_array(colormaps["tab10"](np.arange(count)))
    return to_rgba_array(colormaps["turbo"](np.linspace(0.03, 0.97, count)))


def legend(ax: Axes, handles: Sequence[Artist], labels: Iterable[Any], **style: Any) -> None:
    if 0 < len(handles) <= _MOST_LEGEND_ENTRIES:
        # Set afterwards, because a legend drops labels that start with an underscore.
        texts = ax.legend(handles, ["-"] * len(handles), **style).get_texts()
        for text, label in zip(texts, labels, strict=True):
            text.set(text=shown(label), **PLAIN)


def legend_in_rows(ax: Axes, entries: dict[str, Any], **style: Any) -> float:
    """A legend of as many columns as fit the axes. Returns its height, as a share of theirs."""
    for columns in range(min(len(entries), _MOST_LEGEND_COLUMNS), 0, -1):
        legend(ax, list(entries.values()), entries, ncols=columns, **style)
        if (drawn := ax.get_legend()) is None:
            return 0.0
        box = drawn.get_window_extent()
        if box.width <= ax.bbox.width:
            break
    return float(box.height / ax.bbox.height)


def name_ticks(axis: Axis, labels: Sequence[Any], **style: Any) -> None:
    """Label the positions 0, 1, 2 and so on, or as many of them as can be read."""
    places = range(0, len(labels), -(-len(labels) // _MOST_TICKS) or 1)
    axis.set_ticks(places, [shown(labels[place]) for place in places], **PLAIN, **style)


def scatter_classes(ax: Axes, points: Array, labels: Array, classes: Array) -> None:
    """Points in the colour of their class, with a legend or with each name amid its points.

    The legend lists even a class without points, whose colour may be that of a region.
    """
    handles, palette = [], colours(len(classes))
    size = float(np.clip(12_000 / max(len(points), 1), 3, 30))
    style: dict[str, Any] = {"s": size, "lw": size / 60, "edgecolors": "white"}
    for c, rows in enumerate(rows_by_class(labels, len(classes))):
        style |= {"marker": _MARKERS[c % len(_MARKERS)], "color": palette[c]}
        handles.append(ax.scatter(points[rows, 0], points[rows, 1], **style))
        whole = points[rows][np.isfinite(points[rows]).all(axis=1)]
        if len(whole) and _MOST_CLASSES_IN_LEGEND < len(classes) <= _MOST_CLASSES_NAMED:
            box = {"fc": "white", "ec": palette[c], "alpha": 0.85, "boxstyle": "round,pad=0.2"}
            across, up = np.median(whole, axis=0)
            text = shown(classes[c], 20)
            ax.text(across, up, text, ha="center", va="center", size="small", bbox=box, **PLAIN)
    if len(classes) > _MOST_CLASSES_IN_LEGEND:
        return
    # Looking for the emptiest corner is slow among many points.
    corner = "best" if len(points) <= 20_000 else "upper right"
    columns = 1 + (len(handles) > 6)
    legend(ax, handles, classes, loc=corner, ncols=columns, markerscale=(30 / size) ** 0.5)
