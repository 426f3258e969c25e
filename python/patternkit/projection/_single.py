"""The scatter of float32 patterns, multiplied out in float32, which is twice as fast.

Idea: only the products within a block of rows are summed in float32, and the blocks in float64. The
error is then a few roundings of the largest variance, however many rows there are.
"""

import numpy as np

from .._learning.arrays import Array, blocks
from .._learning.statistics import ClassStatistics

#: A variance this far below the largest keeps three digits or more.
TRUSTED = 1e-4

_ROWS_PER_BLOCK = 8192
# Smaller problems take only milliseconds in float64.
_LEAST_PRODUCTS = 1e9
# A squared mean up to this many times the total variance can be subtracted after multiplying.
_HARMLESS_OFFSET = 2


def summarise_in_float32(X: Array) -> ClassStatistics | None:
    """None if the data is small or wide, or if its squares would leave the range of float32."""
    rows, features = X.shape
    if rows < features or rows * features**2 < _LEAST_PRODUCTS:
        return None
    sample = X[:: rows // 256 + 1].astype(np.float64)
    center, spreads = sample.mean(axis=0), sample.var(axis=0)
    if not 1e-20 < spreads.max() < 1e20:
        return None
    is_near = center @ center <= _HARMLESS_OFFSET * spreads.sum() and not center[spreads == 0].any()
    origin = (0 * center if is_near else center).astype(np.float32)
    sums, scatter = np.zeros(features), np.zeros((features, features))
    with np.errstate(over="ignore", invalid="ignore"):
        for block in blocks(rows, features, _ROWS_PER_BLOCK):
            own = X[block] if is_near else X[block] - origin
            scatter += own.T @ own
            sums += np.ones(len(own), np.float32) @ own
        scatter -= np.outer(sums / rows, sums)
    if not np.isfinite(scatter).all():
        return None
    counts, squares = np.array([rows]), scatter.diagonal().clip(0)
    fields = np.array([[np.full(features, rows)], [origin], [sums / rows], [squares]])
    return ClassStatistics(counts, fields[0], fields[1], fields[2], fields[3], [scatter], counts)
