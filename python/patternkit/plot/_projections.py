"""Pictures of principal components and Fisher's directions."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._data import as_integer, as_matrix, require_aligned
from .._learning.arrays import Array, rows_by_class
from .._learning.codebook import read_labels
from .._text import percent
from .._typing import ColumnLike, PatternsLike, Projector
from ._canvas import PLAIN, canvas, colours, legend, scatter_classes


def projection(
    model: Projector,
    X: PatternsLike,
    y: ColumnLike | None = None,
    *,
    components: tuple[int, int] = (0, 1),
    ax: Axes | None = None,
) -> Axes:
    """Patterns on two components of a fitted `PCA`, `FisherLDA` or other transformer or pipeline.

    If it has only one component, as Fisher's does for two classes, each class is a histogram.

    Parameters
    ----------
    model : a fitted transformer
        Its `transform` gives the coordinates.
    X : patterns
        The patterns to show.
    y : array-like, optional
        The labels. More than ten classes are named amid their points, and not in a legend.
    components : (int, int)
        Counted from 0.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.projection import FisherLDA
    >>> X, y = load_wine(return_X_y=True)
    >>> ax = projection(FisherLDA().fit(X, y), X, y)
    """
    require_aligned(X=X, y=y)
    last, scores = _last_step(model), as_matrix(model.transform(X), "the projection of X")
    classes, labels = read_labels(np.zeros(len(scores)) if y is None else y, "y")
    if len(labels) != len(scores):
        raise ValueError(f"X has {len(scores)} patterns, but y has {len(labels)} labels")
    chosen = [as_integer(number, "each of components", 0) for number in components]
    if scores.shape[1] == 1 and chosen == [0, 1]:
        ax = canvas(ax)
        _histograms(ax, scores[:, 0], labels, classes)
    elif len(chosen) == 2 and max(chosen) < scores.shape[1]:
        ax = canvas(ax)
        scatter_classes(ax, scores[:, chosen], labels, classes)
        ax.set_ylabel(_component_name(last, chosen[1]), **PLAIN)
    else:
        raise ValueError(f"components must be two of 0 to {scores.shape[1] - 1}, not {components}")
    ax.set_xlabel(_component_name(last, chosen[0]), **PLAIN)
    if y is None and (key := ax.get_legend()):
        key.remove()
    return ax


def scree(model: Projector, *, ax: Axes | None = None) -> Axes:
    """The share of the variance in each component of a fitted projection, and the running total.

    Parameters
    ----------
    model : a fitted projection
        A `PCA` or `FisherLDA`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from patternkit.projection import PCA
    >>> ax = scree(PCA(20).fit(load_digits().data))
    """
    shares = _learnt(model, "explained_variance_ratio_")
    ax, numbers = canvas(ax), np.arange(1, len(shares) + 1)
    each = ax.stairs(shares, np.append(numbers, len(shares) + 1) - 0.5, fill=True)
    (total,) = ax.plot(numbers, shares.cumsum(), "o-" if len(shares) <= 40 else "-", ms=4, c="C1")
    ax.set(xlabel="Component", ylabel=f"Share of the {_whole(_last_step(model))}", ylim=(0, 1.03))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y", alpha=0.3)
    legend(ax, [total, each], ["Running total", "Each component"], loc="center right")
    return ax


def eigenfaces(
    model: Projector, shape: tuple[int, int], *, count: int = 11, ax: Axes | None = None
) -> Axes:
    """The mean and the first `count` components of a fitted projection, as grey images.

    In a component, middle grey is zero.

    Parameters
    ----------
    model : a fitted projection
        A `PCA` or `FisherLDA` of flattened images.
    shape : (int, int)
        An image's height and width.
    count : int
        How many components to show.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from patternkit.projection import PCA
    >>> ax = eigenfaces(PCA().fit(load_digits().data), (8, 8))
    """
    components = _learnt(model, "components_")[: as_integer(count, "count", 1)]
    sides = [as_integer(side, "each of shape", 1) for side in shape]
    if len(sides) != 2 or math.prod(sides) != components.shape[1]:
        raise ValueError(
            f"shape must be (height, width) of {components.shape[1]} pixels, not {shape}"
        )
    tiles = {
        str(number): 0.5 + 0.5 * component / (abs(component).max() or 1)
        for number, component in enumerate(components, 1)
    }
    mean = getattr(_last_step(model), "mean_", None)
    # Once an earlier step has centred the images, their mean is only rounding error.
    if mean is not None and not (isinstance(model, Pipeline) and abs(mean).max() < 1e-5):
        tiles = {"Mean": (mean - mean.min()) / (np.ptp(mean) or 1), **tiles}
    (height, width), ax = sides, canvas(ax)
    columns = min(math.ceil(math.sqrt(1.33 * len(tiles) * height / width) - 0.5) or 1, len(tiles))
    step_right, step_down = 1.08 * width, 1.25 * height
    for place, (name, tile) in enumerate(tiles.items()):
        left, top = place % columns * step_right, place // columns * step_down
        extent = (left, left + width, top + height, top)
        ax.imshow(tile.reshape(height, width), cmap="gray", vmin=0, vmax=1, extent=extent)
        ax.text(left + width / 2, top - 0.02 * height, name, ha="center", va="bottom", size="small")
    ax.set(xlim=(0, (columns - 1) * step_right + width), ylim=(top + height, height - step_down))
    ax.set_axis_off()
    return ax


def _last_step(model: Any) -> Any:
    check_is_fitted(model)
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def _learnt(model: Any, name: str) -> Array:
    last = _last_step(model)
    if not hasattr(last, name):
        raise TypeError(
            f"model must be a projection such as PCA, but {type(last).__name__} has no {name}"
        )
    return np.asarray(getattr(last, name))


def _whole(model: Any) -> str:
    """What the components of a projection have shares of."""
    return "separation" if hasattr(model, "classes_") else "variance"


def _component_name(model: Any, number: int) -> str:
    is_supervised = hasattr(model, "classes_")
    name = f"{'Discriminant' if is_supervised else 'Component'} {number + 1}"
    shares = getattr(model, "explained_variance_ratio_", ())
    whole = _whole(model)
    return f"{name} ({percent(shares[number])} of the {whole})" if number < len(shares) else name


def _histograms(ax: Axes, values: Array, labels: Array, classes: Array) -> None:
    low, high = float(values.min()), float(values.max())
    # Values that are equal but for rounding leave no room for bins.
    margin = (abs(high) or 1) / 2 if high - low <= 1e-12 * abs(high) else 0
    bins = int(np.clip(2 * len(values) ** 0.5, 10, 60))
    edges = np.linspace(low - margin, high + margin, bins + 1)
    handles = [
        ax.stairs(np.histogram(values[rows], edges)[0], edges, fill=True, color=colour, alpha=0.6)
        for rows, colour in zip(
            rows_by_class(labels, len(classes)), colours(len(classes)), strict=True
        )
    ]
    ax.set_ylabel("Patterns")
    legend(ax, handles, classes)
