"""Linear interpolation of whole collections of series, for `series` and `preprocessing`."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._data import SeriesSet
from ._runtime import allocate

_STEPS_PER_BLOCK = 1 << 13


def resample_each(series: SeriesSet, length: int) -> NDArray[Any]:
    """An array of shape (series, length, channels)."""
    out = allocate((len(series), length, series.steps.shape[1]), np.float64)
    firsts, spans = series.offsets[:-1, None].astype(np.intp), series.lengths[:, None] - 1.0
    width = min(length, _STEPS_PER_BLOCK)
    height = _STEPS_PER_BLOCK // width
    for row, time in product(range(0, len(series), height), range(0, length, width)):
        rows, times = slice(row, row + height), np.arange(time, min(time + width, length))
        # Multiplied first, so that a time that falls on a step is exactly whole.
        places = spans[rows] * times / max(length - 1, 1)
        whole = places.astype(np.intp)
        shares, at = (places - whole)[..., None], firsts[rows] + whole
        before = series.steps.take(at, axis=0).astype(np.float64, copy=False)
        after = series.steps.take(at + (places > whole), axis=0)
        # This form cannot overflow, and keeps a flat stretch exactly flat.
        between = before * (1 - shares) + after * shares
        out[rows, time : time + width] = np.where(before == after, before, between)
    return out
