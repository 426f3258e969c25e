"""How the spatial indexes divide the plane."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from .._learning.arrays import Array
from ..spatial import KDTree, RTree
from ._canvas import canvas, colours, legend, require

# Beyond this many, points and rectangles only fill the picture with ink.
_MOST_POINTS, _MOST_RECTANGLES = 50_000, 10_000
_MOST_ELONGATION = 5


def rtree(tree: RTree, *, ax: Axes | None = None) -> Axes:
    """The items of a two-dimensional `RTree`, and the rectangles of each level.

    Of a large tree, it shows the levels of at most 10,000 rectangles and a sample of the items.

    Parameters
    ----------
    tree : RTree
        The index to draw.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from patternkit.spatial import RTree
    >>> ax = rtree(RTree(np.random.default_rng(0).normal(size=(500, 2))))
    """
    require(tree, RTree, "tree", "an RTree")
    ax, levels, handles, names = _plane(tree.dim, ax), tree.levels(), [], []
    _draw_items(ax, tree._tree.items()[1])
    for depth, (boxes, colour) in enumerate(zip(levels, colours(len(levels)), strict=True)):
        if len(boxes) <= _MOST_RECTANGLES:
            # Higher levels are wider and lie beneath, so that shared edges show every level.
            style = {"lw": 3.5 / len(boxes) ** 0.35, "zorder": 2 + depth / 100}
            handles.append(ax.add_collection(_rectangles(boxes, fc="none", ec=colour, **style)))
            name = "Root" if depth == 0 else "Leaves" if boxes is levels[-1] else f"Level {depth}"
            names.append(f"{name} ({len(boxes):,})" if depth else name)
    _fit_view(ax)
    legend(ax, handles, names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    return ax


def kd_cells(tree: KDTree, *, ax: Axes | None = None) -> Axes:
    """The points of a two-dimensional `KDTree`, and the cuts between its leaves of 16.

    Earlier cuts are thicker. Of a large tree, it shows the first 10,000 or so.

    Parameters
    ----------
    tree : KDTree
        The index to draw.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from patternkit.spatial import KDTree
    >>> ax = kd_cells(KDTree(np.random.default_rng(0).normal(size=(500, 2))))
    """
    require(tree, KDTree, "tree", "a KDTree")
    if tree._metric.whitens:
        raise ValueError("a Mahalanobis tree cuts whitened axes, not those of X; whiten X instead")
    ax = _plane(tree.dim, ax)
    if len(tree):
        root, *_, leaves = (boxes.reshape(-1, 4) for boxes in tree._tree.levels() * 2)
        cuts = list(_cuts(leaves, root[0], 0))
        widths = [max(2.6 * 0.75**depth, 0.3) for _, depth in cuts]
        _draw_items(ax, tree._tree.items()[1])
        ax.add_collection(LineCollection([cut for cut, _ in cuts], linewidths=widths, color="C0"))
        ax.add_collection(_rectangles(root, fc="none", ec="C0", lw=1))
        _fit_view(ax)
    return ax


def _cuts(leaves: Array, cell: Array, depth: int) -> Iterator[tuple[Array, int]]:
    """The tree keeps boxes and not cuts, so each cut is found in the gap between two halves."""
    if len(leaves) < 2 or 2**depth > _MOST_RECTANGLES:
        return
    # As in packing, the halves are whole numbers of the largest subtrees that there can be two of.
    subtree = 16 ** (((len(leaves) - 1).bit_length() - 1) // 4)
    first, second = np.split(leaves, [-(-len(leaves) // subtree) // 2 * subtree])
    ends, starts = first[:, 2:].max(axis=0), second[:, :2].min(axis=0)
    axis = int((starts - ends).argmax())
    below, above = cell.copy(), cell.copy()
    below[2 + axis] = above[axis] = ends[axis] / 2 + starts[axis] / 2
    yield np.array([above[:2], below[2:]]), depth
    yield from _cuts(first, below, depth + 1)
    yield from _cuts(second, above, depth + 1)


def _plane(dim: int, ax: Axes | None) -> Axes:
    if dim != 2:
        raise ValueError(f"only a tree of two dimensions can be drawn, but this one has {dim}")
    return canvas(ax)


def _fit_view(ax: Axes) -> None:
    """To one scale, unless that would leave only a sliver."""
    shorter, longer = sorted(ax.dataLim.size)
    if longer <= _MOST_ELONGATION * shorter:
        ax.set_aspect("equal", adjustable="datalim")
    ax.autoscale_view()


def _draw_items(ax: Axes, rows: Array) -> None:
    """Rows of two numbers are points, and so are boxes whose corners coincide."""
    rows = rows[:: len(rows) // _MOST_POINTS + 1]
    is_point = (rows[:, :2] == rows[:, -2:]).all(axis=1)
    size = float(np.clip(3000 / max(len(rows), 1), 0.3, 12))
    ax.scatter(rows[is_point, 0], rows[is_point, 1], s=size, color="0.25", lw=0)
    if not is_point.all():
        ax.add_collection(_rectangles(rows[~is_point], fc=(0, 0, 0, 0.2), ec="0.4", lw=0.3))


def _rectangles(boxes: Array, **style: Any) -> PolyCollection:
    return PolyCollection(list(boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]), **style)
