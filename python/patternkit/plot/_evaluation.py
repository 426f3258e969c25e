"""Pictures of measured scores."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from .._learning.arrays import Array
from .._text import figure
from ..evaluation import Comparison, Curve, DistanceCurve
from ._canvas import PLAIN, canvas, legend, legend_in_rows, name_ticks, require

# The legend's words, the colour and the fill.
_CONTENDER = "Not significantly worse", "C0", "C0"
_LOSER = "Significantly worse", "0.45", "white"
_BASELINE: dict[str, Any] = {"color": "0.45", "ls": "--", "lw": 1}


def comparison(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each classifier's score and interval, and the baseline. Those worse than the best are hollow.

    Parameters
    ----------
    result : Comparison
        What `evaluation.compare` returned.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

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
        ax.hlines(place, *report.score_interval, color=colour)
        (handles[kind],) = ax.plot(report.score, place, "o", color=colour, mfc=fill)
    name_ticks(ax.yaxis, list(result.reports))
    ax.set_ylim(len(result.reports) - 0.5, -0.5)
    best = result.reports[result.best]
    if not np.isnan(least := best.baseline_score):
        handles[f"Baseline {figure(least, best.scoring)}"] = ax.axvline(least, **_BASELINE)
    ax.set_xlabel(f"{best.score_name}, with its {100 * best.confidence:g}% interval", **PLAIN)
    _format_scores(ax.xaxis, best.scoring)
    ax.grid(axis="x", alpha=0.3)
    above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False}
    legend_in_rows(ax, handles, **above)
    return ax


def curve(result: Curve, *, label: Hashable = None, ax: Axes | None = None) -> Axes:
    """A `learning_curve` or a `feature_curve`, with its interval and the training score.

    Parameters
    ----------
    result : Curve
        The curve to draw.
    label : optional
        Its name in the legend, if several share one `ax`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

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
    (line,) = ax.plot(result.sizes, result.score, "o-", label=str(held_out), gid="curve")
    colour = line.get_color()
    ax.fill_between(result.sizes, result.low, result.high, color=colour, alpha=0.15, lw=0)
    ax.plot(result.sizes, result.training_score, ":", color=colour, label=training, gid="curve")
    _count_along_x(ax, result.sizes, result.unit.capitalize())
    ax.set_ylabel(result.score_name, **PLAIN)
    _format_scores(ax.yaxis, result.scoring)
    lines = [each for each in ax.lines if each.get_gid() == "curve"]
    legend(ax, lines, [each.get_label() for each in lines])
    return ax


def distance_ratio(result: DistanceCurve, *, ax: Axes | None = None) -> Axes:
    """The nearest distance as a share of the farthest, as dimensions grow.

    Parameters
    ----------
    result : DistanceCurve
        What `evaluation.distance_curve` returned.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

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


def _format_scores(axis: Axis, scoring: str) -> None:
    if figure(0.5, scoring).endswith("%"):
        axis.set_major_formatter(PercentFormatter(1))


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
