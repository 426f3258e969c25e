"""Where in the plane a classifier gives each class."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from .._data import (
    Table,
    as_floats,
    as_integer,
    as_table,
    build_frame,
    column_names,
    require_aligned,
)
from .._learning.arrays import Array
from .._learning.codebook import Codebook, read_labels
from .._typing import ColumnLike, Predictor, TableLike
from ._canvas import PLAIN, canvas, colours, scatter_classes, shown

_EDGE = (0.35, 0.35, 0.35, 1.0)


def decision_regions(
    classifier: Predictor,
    X: TableLike,
    y: ColumnLike,
    *,
    resolution: int = 400,
    ax: Axes | None = None,
) -> Axes:
    """The regions of a classifier that was fitted to two features, under the patterns `X`.

    Parameters
    ----------
    classifier : a fitted classifier
        It needs only `predict`.
    X : array-like of shape (patterns, 2)
        The patterns to show. They set the extent of the picture.
    y : array-like
        Their labels.
    resolution : int
        The classifier is asked about this many points each way.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from patternkit.classifiers import GaussianBayes
    >>> X, y = [[0, 0], [1, 0], [0, 1], [3, 3], [4, 2], [5, 5]], list("aaabbb")
    >>> ax = decision_regions(GaussianBayes().fit(X, y), X, y)
    """
    check_is_fitted(classifier)
    require_aligned(X=X, y=y)
    resolution, points = as_integer(resolution, "resolution", 2), as_floats(X, "X")
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(
            f"X must have two features, but has shape {points.shape}; choose or project onto two, "
            "and fit the classifier to those"
        )
    classes, labels = read_labels(y, "y")
    if len(labels) != len(points):
        raise ValueError(f"X has {len(points)} patterns, but y has {len(labels)} labels")
    is_whole = np.isfinite(points).all(axis=1)
    if not is_whole.any():
        raise ValueError("X has no pattern with both of its values")
    across, up = (_span(values, resolution) for values in points[is_whole].T)
    # A flag or a category has no values but its own, so each fills the band that is nearest to it.
    sides = zip((across, up), points[is_whole].T, Table(as_table(X)).kinds(), strict=True)
    asked = [span if kind == "number" else _nearest(span, own) for span, own, kind in sides]
    grid: Any = np.column_stack([np.tile(asked[0], resolution), np.repeat(asked[1], resolution)])
    if columns := column_names(X):
        named = dict(zip(columns, grid.T, strict=True))
        grid = build_frame(named, like=(X,))
    book = Codebook(classes)
    regions = book.encode(np.asarray(classifier.predict(grid)), "the output of predict")
    regions = regions.reshape(resolution, resolution)

    ax, tints = canvas(ax), 1 - 0.25 * (1 - colours(len(book.classes)))
    image = tints[regions]
    image[1:][regions[1:] != regions[:-1]] = image[:, 1:][regions[:, 1:] != regions[:, :-1]] = _EDGE
    ax.imshow(image, origin="lower", extent=(*_edges(across), *_edges(up)), aspect="auto")
    scatter_classes(ax, points, labels, book.classes)
    first, second = columns or ["Feature 0", "Feature 1"]
    ax.set_xlabel(shown(first), **PLAIN)
    ax.set_ylabel(shown(second), **PLAIN)
    return ax


def _span(values: Array, count: int) -> Array:
    low, high = float(values.min()), float(values.max())
    margin = 0.07 * (high - low or abs(high) or 1)
    return np.linspace(low - margin, high + margin, count)


def _nearest(span: Array, values: Array) -> Array:
    known = np.unique(values)
    nearest: Array = known[np.searchsorted(known[:-1] / 2 + known[1:] / 2, span)]
    return nearest


def _edges(centers: Array) -> tuple[float, float]:
    half = (centers[1] - centers[0]) / 2
    return centers[0] - half, centers[-1] + half
