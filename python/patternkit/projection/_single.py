"""The scatter of float32 patterns, multiplied out in float32, which is twice as fast.

Idea: only the products within a block of rows are summed in float32, and the blocks in float64. The
error is then a few roundings of the largest variance, however many rows there are.
"""

from .._learning.arrays import Array
from .._learning.statistics import ClassStatistics, summarise

#: A variance this far below the largest keeps three digits or more.
TRUSTED = 1e-4

# Smaller problems take only milliseconds in float64.
_LEAST_PRODUCTS = 1e9


def summarise_in_float32(X: Array) -> ClassStatistics | None:
    """None if the data is small or wide, or if its squares leave the range of float32."""
    rows, features = X.shape
    if rows < features or rows * features**2 < _LEAST_PRODUCTS:
        return None
    try:
        statistics = summarise(X, None, 1, "pooled", is_rough=True)
    except ValueError:
        return None
    return statistics if statistics.squares.max() > 1e-20 * rows else None
