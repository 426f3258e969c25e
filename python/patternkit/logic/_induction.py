"""Groups of rows of one class, whose descriptions match no row of another.

Idea: a class whose least general description already excludes the others is one group. The rest
are cut apart, by the test on one column that leaves the least Gini impurity, until each part is
pure. Source: Breiman, Friedman, Olshen and Stone (1984) for the cuts.
Cost: d·n·log n for each level of cuts.
"""

from collections.abc import Iterator

import numpy as np

from .._data import Column
from .._learning.arrays import Array


def partition(
    columns: list[Column], labels: Array, weights: Array, max_depth: int
) -> Iterator[Array]:
    """The rows of each part. One is impure only at `max_depth`, or if no column can cut it."""
    encoded = [
        (column.numbers(), True) if column.kind == "number" else (column.factorize()[1], False)
        for column in columns
    ]
    pending = [(np.arange(len(labels)), 0)]
    while pending:
        rows, depth = pending.pop()
        classes, own = np.unique(labels[rows], return_inverse=True)
        best, goes_left = -np.inf, None
        for values, is_ordered in encoded if len(classes) > 1 and depth < max_depth else ():
            purity, side = _best_cut(values[rows], is_ordered, own, weights[rows], len(classes))
            if purity > best:
                best, goes_left = purity, side
        if goes_left is None:
            yield rows
        else:
            pending += [(rows[~goes_left], depth + 1), (rows[goes_left], depth + 1)]


def _best_cut(
    values: Array, is_ordered: bool, labels: Array, weights: Array, classes: int
) -> tuple[float, Array | None]:
    """The purity of the best cut, and who passes it. Missing numbers count as the largest."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return -np.inf, None
    tally = np.bincount(codes * classes + labels, weights, len(distinct) * classes)
    tally = tally.reshape(-1, classes)
    # Both sides are sums, never differences, so that rounding cannot leave one without weight.
    up_to, from_on = tally.cumsum(axis=0), tally[::-1].cumsum(axis=0)[::-1]
    others = np.pad(up_to[:-1], ((1, 0), (0, 0))) + np.pad(from_on[1:], ((0, 1), (0, 0)))
    sides = (up_to[:-1], from_on[1:]) if is_ordered else (tally, others)
    purities = np.sum([(side**2).sum(axis=1) / side.sum(axis=1) for side in sides], axis=0)
    best = purities.argmax()
    return purities[best], codes <= best if is_ordered else codes == best
