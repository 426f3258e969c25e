"""The picture of a confusion matrix."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm

from .._learning.codebook import as_list
from .._text import amount, percent
from ..evaluation import Confusion
from ._canvas import PLAIN, SLANTED, canvas, name_ticks, points_across, require

_MOST_CLASSES, _MOST_CLASSES_WITH_NUMBERS = 2000, 40
#: With more classes, zeros are left out and numbers are rounded, so that the rest can be read.
_FEW_CLASSES = 10
_SMALLEST_POINTS = 4


def confusion_matrix(report: Confusion, *, normalize: bool = False, ax: Axes | None = None) -> Axes:
    """The matrix of `evaluate` or `confusion`.

    A cell's shade is its share of its true class, on a logarithmic scale, so that rare errors show.

    Parameters
    ----------
    report : Report or Confusion
        The result to draw.
    normalize : bool
        Make the numbers shares too, and not counts.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from patternkit.evaluation import confusion
    >>> ax = confusion_matrix(confusion(["cat", "dog", "dog"], ["cat", "cat", "dog"]))
    """
    require(report, Confusion, "report", "the result of evaluate or confusion")
    if (classes := len(report.classes)) > _MOST_CLASSES:
        raise ValueError(f"{classes:,} classes are too many to see; use report.confusions")
    names, matrix, is_few = as_list(report.classes), report.matrix, classes <= _FEW_CLASSES
    longest = min(max(len(str(name)) for name in names), 40)
    side = float(np.clip(1.5 + 0.3 * classes, 4.8, 11)) + 0.05 * longest
    ax = canvas(ax, (side + 1.2, side))
    shares = matrix / np.where(report.support > 0, report.support, np.nan)[:, None]
    # The scale is linear only below the rarest cell, which therefore never looks empty.
    least = float(np.clip(shares.min(initial=1, where=shares > 0), 1e-4, 0.1))
    scale = SymLogNorm(least, 0.5, vmin=0, vmax=1)
    image = ax.imshow(shares, cmap="Blues", norm=scale, interpolation="nearest")
    marks = [0, *(mark for mark in (1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1) if mark >= least)]
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)))
    bar.set_ticks(marks, labels=[f"{100 * mark:g}%" for mark in marks], **PLAIN)
    bar.minorticks_off()
    bar.set_label("Share of the true class")

    is_long = classes * longest > 40
    if classes <= _MOST_CLASSES_WITH_NUMBERS:
        values = shares if normalize else matrix
        cells = [cell for cell in np.ndindex(matrix.shape) if is_few or matrix[cell] > 0]
        texts = [_number(values.item(cell), normalize, is_few) for cell in cells]
        # Slanted names take their room from the matrix.
        room = min(points_across(ax)) / classes * (0.85 if is_long else 1)
        size = min(1.4 * room / max(map(len, texts)), 0.7 * room, 11)
        for cell, text in zip(cells, texts, strict=True) if size >= _SMALLEST_POINTS else ():
            colour = (
                "0.6" if not matrix[cell] else "white" if scale(shares[cell]) > 0.6 else "black"
            )
            ax.text(
                cell[1], cell[0], text, ha="center", va="center", color=colour, size=size, **PLAIN
            )
    small = {} if is_few else {"size": "small"}
    name_ticks(ax.xaxis, names, **(SLANTED if is_long and longest > 2 else {}), **small)
    name_ticks(ax.yaxis, names, **small)
    ax.set(xlabel="Predicted class", ylabel="True class")
    shown = map(percent, (report.accuracy, report.balanced_accuracy, report.baseline))
    ax.set_title("Accuracy {}, balanced {}, baseline {}".format(*shown), size="medium", **PLAIN)
    return ax


def _number(value: float, is_share: bool, is_precise: bool) -> str:
    if is_precise:
        return percent(value) if is_share else amount(value)
    value = 100 * value if is_share else value
    if is_share and 99 < value < 100:
        return ">99%"
    return (f"{value:.0f}" if value >= 1 else "<1") + "%" * is_share
