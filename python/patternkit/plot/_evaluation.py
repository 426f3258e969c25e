"""Pictures of measured accuracy."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter
from sklearn.utils.validation import check_is_fitted

from .._learning.arrays import Array
from .._learning.codebook import as_list
from .._text import amount, percent
from ..evaluation import Comparison, Confusion, Curve, DistanceCurve
from ._canvas import PLAIN, canvas, legend, name_ticks, points_across, require

_MOST_CLASSES, _MOST_CLASSES_WITH_NUMBERS = 2000, 20
# The legend's words, the colour and the fill.
_CONTENDER = "Not significantly worse than the best", "C0", "C0"
_LOSER = "Significantly worse", "0.45", "white"


def confusion_matrix(report: Confusion, *, normalize: bool = False, ax: Axes | None = None) -> Axes:
    """The matrix of `evaluate` or `confusion`. A cell's shade is its share of its true class.

    With `normalize`, the numbers are those shares too.

    Examples
    --------
    >>> from patternkit.evaluation import confusion
    >>> ax = confusion_matrix(confusion(["cat", "dog", "dog"], ["cat", "cat", "dog"]))
    """
    require(report, Confusion, "report", "the result of evaluate or confusion")
    if (classes := len(report.classes)) > _MOST_CLASSES:
        raise ValueError(f"{classes:,} classes are too many to see; use report.to_frame()")
    ax, matrix = canvas(ax), report.matrix
    shares = matrix / np.where(report.support > 0, report.support, np.nan)[:, None]
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names = as_list(report.classes)
    is_long = classes * max(len(str(name)) for name in names) > 40
    if classes <= _MOST_CLASSES_WITH_NUMBERS:
        texts = list(map(percent if normalize else amount, (shares if normalize else matrix).flat))
        # Slanted names take their room from the matrix.
        cell = min(points_across(ax)) / classes * (0.8 if is_long else 1)
        size = min(1.3 * cell / max(map(len, texts)), 0.7 * cell, 11)
        for ((row, column), share), text in zip(np.ndenumerate(shares), texts, strict=True):
            colour = "white" if share > 0.55 else "black" if share > 0 else "0.7"
            ax.text(column, row, text, ha="center", va="center", color=colour, size=size, **PLAIN)
    small = {"size": "x-small"} if classes > 10 else {}
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_long else {}
    name_ticks(ax.xaxis, names, **slant, **small)
    name_ticks(ax.yaxis, names, **small)
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.set_title(f"Accuracy {percent(report.accuracy)}", **PLAIN)
    return ax


def comparison(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each classifier's accuracy and interval. Those that are worse than the best are hollow.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.classifiers import GaussianBayes, KNeighborsClassifier
    >>> from patternkit.evaluation import compare
    >>> models = {"5-NN": KNeighborsClassifier(), "Bayes": GaussianBayes()}
    >>> ax = comparison(compare(models, *load_wine(return_X_y=True)))
    """
    require(result, Comparison, "result", "the result of compare")
    ax, handles = canvas(ax, (6.4, 1.6 + 0.4 * min(len(result.reports), 40))), {}
    contenders = result.contenders
    for place, (name, report) in enumerate(result.reports.items()):
        kind, colour, fill = _CONTENDER if name in contenders else _LOSER
        ax.hlines(place, *report.interval, color=colour)
        (handles[kind],) = ax.plot(report.accuracy, place, "o", color=colour, mfc=fill)
    name_ticks(ax.yaxis, list(result.reports))
    ax.set_ylim(len(result.reports) - 0.5, -0.5)
    level = result.reports[result.best].confidence
    ax.set_xlabel(f"Accuracy, with its {100 * level:g}% interval", **PLAIN)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="x", alpha=0.3)
    above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2, "frameon": False}
    legend(ax, list(handles.values()), handles, **above)
    return ax


def curve(result: Curve, *, label: Any = None, ax: Axes | None = None) -> Axes:
    """A `learning_curve` or a `feature_curve`, with its interval and the training accuracy.

    Several can share one `ax`, each with a `label`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.classifiers import NaiveBayes
    >>> from patternkit.evaluation import learning_curve
    >>> ax = curve(learning_curve(NaiveBayes(), *load_wine(return_X_y=True)))
    """
    require(result, Curve, "result", "the result of learning_curve or feature_curve")
    ax = canvas(ax)
    held_out, training = (
        ["Held out", "Training"] if label is None else [label, f"{label}, training"]
    )
    (line,) = ax.plot(result.sizes, result.accuracy, "o-", label=str(held_out), gid="curve")
    colour = line.get_color()
    ax.fill_between(result.sizes, result.low, result.high, color=colour, alpha=0.15, lw=0)
    ax.plot(result.sizes, result.training_accuracy, ":", color=colour, label=training, gid="curve")
    _count_along_x(ax, result.sizes, result.unit.capitalize())
    ax.set_ylabel("Accuracy")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    lines = [each for each in ax.lines if each.get_gid() == "curve"]
    legend(ax, lines, [each.get_label() for each in lines])
    return ax


def distance_ratio(result: DistanceCurve, *, ax: Axes | None = None) -> Axes:
    """The nearest distance as a share of the farthest, as dimensions grow.

    Examples
    --------
    >>> from patternkit import evaluation
    >>> ax = distance_ratio(evaluation.distance_curve())
    """
    require(result, DistanceCurve, "result", "the result of evaluation.distance_curve")
    ax = canvas(ax)
    farthest = ax.axhline(1, color="0.45", ls="--")
    (nearest,) = ax.plot(result.dimensions, result.ratio, "o-")
    ax.fill_between(result.dimensions, result.ratio, 1, color=nearest.get_color(), alpha=0.1, lw=0)
    _count_along_x(ax, result.dimensions, "Dimensions")
    ax.set(ylabel="Distance, as a share of the farthest", ylim=(-0.03, 1.05))
    legend(ax, [farthest, nearest], ["Farthest pattern", "Nearest pattern"], loc="lower right")
    return ax


def selection_path(selector: Any, *, ax: Axes | None = None) -> Axes:
    """A fitted selector's best score at each size, its choice, and any path that it walked.

    Only a sequential search passes through other sizes. Give another selector a range of them.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.feature_selection import SequentialSelector
    >>> ax = selection_path(SequentialSelector(6, floating=True).fit(*load_wine(return_X_y=True)))
    """
    check_is_fitted(selector)
    if not hasattr(selector, "best_per_size_"):
        raise TypeError(f"selector must be from feature_selection, not {type(selector).__name__}")
    ax, entries = canvas(ax), {}
    if path := getattr(selector, "path_", None):
        visited = [len(subset.features) for subset in path], [subset.score for subset in path]
        (entries["Path"],) = ax.plot(*visited, ".-", color="0.6", lw=1)
    sizes = sorted(selector.best_per_size_)
    scores = [selector.best_per_size_[size].score for size in sizes]
    (entries["Best of each size"],) = ax.plot(sizes, scores, "o" if path else "o-")
    chosen = np.count_nonzero(selector.get_support()), selector.score_
    (entries["Chosen"],) = ax.plot(*chosen, "o", ms=13, mfc="none", mew=1.5, color="C3")
    ax.set(xlabel="Features", ylabel="Criterion")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.grid(alpha=0.3)
    legend(ax, list(entries.values()), entries)
    return ax


def _count_along_x(ax: Axes, counts: Array, name: str) -> None:
    if counts[-1] > 15 * counts[0] and counts[-1] > 3 * np.median(counts):
        ax.set_xscale("log", subs=[2, 5])
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        is_narrow = counts[-1] <= 200 * counts[0]
        ax.xaxis.set_minor_formatter(StrMethodFormatter("{x:,g}") if is_narrow else NullFormatter())
    elif ax.get_xscale() == "linear":
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlabel(name)
    ax.grid(alpha=0.3)
