"""Pictures of what each threshold on a classifier's held-out scores would give."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .._learning.codebook import as_list
from .._text import figure
from ..evaluation import Comparison, Report
from ._canvas import PLAIN, canvas, colours, legend, legend_in_rows, require, shown


def roc_curve(
    result: Report | Comparison, *, label: Hashable = None, ax: Axes | None = None
) -> Axes:
    """Sensitivity against false positives, from the held-out scores of all splits together.

    Parameters
    ----------
    result : Report or Comparison
        Made with a `scoring` that reads scores, such as "roc_auc".
    label : optional
        The positive class. Of two, by default the result's `pos_label`. A report of more
        has by default a curve for each class against the rest.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from patternkit.classifiers import NaiveBayes
    >>> from patternkit.evaluation import evaluate
    >>> report = evaluate(NaiveBayes(), *load_breast_cancer(return_X_y=True), scoring="roc_auc")
    >>> ax = roc_curve(report)
    """
    curves = [(name, report.roc_curve(own)) for name, report, own in _subjects(result, label)]
    ax, lines = canvas(ax, (6.4, 5.6)), {}
    for (name, (across, up)), colour in zip(curves, colours(len(curves)), strict=True):
        area = figure(float(np.trapezoid(up, across)), "roc_auc")
        (lines[f"{name} (area {area})"],) = ax.plot(across, up, color=colour)
    (lines["Chance"],) = ax.plot([0, 1], [0, 1], color="0.45", ls="--", lw=1)
    _label_axes(ax, "False positive rate", _naming("Sensitivity", result, label))
    style = {"fontsize": _font_size(lines), "ncols": 1 + len(lines) // 13}
    legend(ax, list(lines.values()), lines, loc="lower right", **style)
    return ax


def precision_recall_curve(
    result: Report | Comparison, *, label: Hashable = None, ax: Axes | None = None
) -> Axes:
    """Precision against recall, from the held-out scores of all splits together.

    Parameters
    ----------
    result : Report or Comparison
        Made with a `scoring` that reads scores, such as "roc_auc".
    label : optional
        The positive class. Of two, by default the result's `pos_label`. A report of more
        has by default a curve for each class against the rest.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from patternkit.classifiers import NaiveBayes
    >>> from patternkit.evaluation import evaluate
    >>> report = evaluate(NaiveBayes(), *load_breast_cancer(return_X_y=True), scoring="roc_auc")
    >>> ax = precision_recall_curve(report)
    """
    subjects = _subjects(result, label)
    curves = [(name, report.precision_recall_curve(own)) for name, report, own in subjects]
    ax, lines = canvas(ax, (6.4, 5.6)), {}
    for (name, (up, across)), colour in zip(curves, colours(len(curves)), strict=True):
        area = figure(float(np.diff(across, prepend=0) @ up), "average_precision")
        # A straight line between two points would promise a precision that no threshold gives.
        steps = ax.step(np.append(0, across), np.append(up[0], up), where="pre", color=colour)
        (lines[f"{name} (average {area})"],) = steps
    if np.ptp([precisions[-1] for _, (precisions, _) in curves]) < 1e-9:
        lines["Chance"] = ax.axhline(up[-1], color="0.45", ls="--", lw=1)
    _label_axes(ax, _naming("Recall", result, label), _naming("Precision", result, label))
    # These curves can pass through any corner, so the legend gets a band of its own above 100%.
    band = legend_in_rows(ax, lines, loc="upper center", fontsize=_font_size(lines))
    ax.set(yticks=np.linspace(0, 1, 6), ylim=(-0.02, 1.02 / max(0.96 - 1.1 * band, 0.4)))
    return ax


def _subjects(result: Any, label: Any) -> list[tuple[str, Report, Any]]:
    """The name, report and positive class of each curve."""
    require(result, Report | Comparison, "result", "the result of evaluate or compare")
    if isinstance(result, Comparison):
        subjects = [(name, report, label) for name, report in result.reports.items()]
    elif label is None and result.pos_label is None:
        subjects = [(c, result, c) for c in as_list(result.classes[result.support > 0])]
    else:
        label = result.pos_label if label is None else label
        subjects = [(label, result, label)]
    names = [shown(name, 22) for name, _, _ in subjects]
    if len(set(names)) < len(names):
        names = [f"{number}. {shown(name, 18)}" for number, name in enumerate(names, 1)]
    return [(name, report, own) for name, (_, report, own) in zip(names, subjects, strict=True)]


def _naming(measure: str, result: Report | Comparison, label: Any) -> str:
    """The name of an axis, with the positive class if all the curves share one."""
    report = result.reports[result.best] if isinstance(result, Comparison) else result
    label = report.pos_label if label is None else label
    return measure if label is None else f"{measure} of {shown(label, 22)}"


def _font_size(lines: dict[str, Any]) -> str:
    return "medium" if len(lines) <= 6 else "x-small"


def _label_axes(ax: Axes, across: str, up: str) -> None:
    ax.set_xlabel(across, **PLAIN)
    ax.set_ylabel(up, **PLAIN)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.grid(alpha=0.3)
