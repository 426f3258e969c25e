"""Stretching or shrinking series to a given length."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data import SeriesSet, as_floats, as_integer, as_one_series
from .._runtime import allocate

_STEPS_PER_BLOCK = 1 << 13


def resample(series: ArrayLike, length: int) -> NDArray[np.float64]:
    """One series at `length` evenly spaced times, by linear interpolation. Both ends are kept.

    `series` has shape (time,) or (time, channels). Nothing is smoothed, so shrinking a series can
    skip its narrow peaks. For a collection, use `patternkit.preprocessing.LengthNormalizer`.

    Examples
    --------
    >>> resample([0, 2, 8], 5)
    array([0., 1., 2., 5., 8.])
    """
    values = as_floats(series, "series")
    steps: NDArray[np.float64] = resample_each(
        as_one_series(values, "series"), as_integer(length, "length", 1)
    )[0]
    return steps[:, 0] if values.ndim == 1 else steps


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
