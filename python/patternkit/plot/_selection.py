"""The picture of a search among features."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from ..feature_selection import (
    BranchAndBoundSelector,
    ExhaustiveSelector,
    GeneticSelector,
    SequentialSelector,
)
from ._canvas import PLAIN, SLANTED, canvas, legend, shown

_MOST_SIZES_NAMED = 40


def selection_path(
    selector: ExhaustiveSelector | BranchAndBoundSelector | SequentialSelector | GeneticSelector,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A fitted selector's best score at each size, its choice, and any path that it walked.

    Each size is labelled with the features that its best subset adds, and drops, from the last.
    Only a sequential search passes through other sizes. Give another selector a range of them.

    Parameters
    ----------
    selector : a fitted selector of `feature_selection`
        Its `best_per_size_` is drawn.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.feature_selection import SequentialSelector
    >>> ax = selection_path(SequentialSelector(6, floating=True).fit(*load_wine(return_X_y=True)))
    """
    check_is_fitted(selector)
    if not hasattr(selector, "best_per_size_"):
        raise TypeError(f"selector must be from feature_selection, not {type(selector).__name__}")
    sizes, entries = sorted(selector.best_per_size_), {}
    ax = canvas(ax, (float(np.clip(2 + 0.5 * len(sizes), 6.4, 16)), 5.4))
    if path := getattr(selector, "path_", None):
        visited = [len(subset.features) for subset in path], [subset.score for subset in path]
        (entries["Path"],) = ax.plot(*visited, ".-", color="0.6", lw=1)
    scores = [selector.best_per_size_[size].score for size in sizes]
    (entries["Best of each size"],) = ax.plot(sizes, scores, "o" if path else "o-")
    chosen = np.count_nonzero(selector.get_support()), selector.score_
    (entries["Chosen"],) = ax.plot(*chosen, "o", ms=13, mfc="none", mew=1.5, color="C3")
    ax.set(xlabel="Number of features", ylabel="Criterion")
    if len(sizes) <= _MOST_SIZES_NAMED:
        ax.set_xticks(sizes, _changes(selector, sizes), size="small", **SLANTED, **PLAIN)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.grid(alpha=0.3)
    legend(ax, list(entries.values()), entries)
    return ax


def _changes(selector: Any, sizes: list[int]) -> list[str]:
    names, before, labels = getattr(selector, "feature_names_in_", None), set[int](), []
    for size in sizes:
        now = set(selector.best_per_size_[size].features)
        moves = [("+", sorted(now - before)), ("-", sorted(before - now))]
        steps = [
            f"{sign} {f'x{at}' if names is None else names[at]}"
            for sign, at_all in moves
            for at in at_all
        ]
        text = " ".join(shown(step, 30 if len(steps) == 1 else 14) for step in steps)
        labels.append(f"{size} ({shown(text, 44)})")
        before = now
    return labels
