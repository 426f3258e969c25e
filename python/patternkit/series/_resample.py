"""Stretching or shrinking a series to a given length."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data import Layout, as_floats, as_integer, as_layout, as_one_series, laid_out
from .._resampling import resample_each


def resample(
    series: ArrayLike, length: int, *, layout: Layout | None = None
) -> NDArray[np.float64]:
    """One series at `length` evenly spaced times, by linear interpolation. Both ends are kept.

    Nothing is smoothed, so shrinking a series can skip its narrow peaks. For a collection, use
    `patternkit.preprocessing.LengthNormalizer`.

    Parameters
    ----------
    series : array-like of shape (time,) or (time, channels)
        The values to interpolate.
    length : int
        The number of steps in the result.
    layout : "channels_last" or "channels_first", optional
        As for `dtw`.

    Returns
    -------
    ndarray
        With the axes of `series`.

    Examples
    --------
    >>> resample([0, 2, 8], 5)
    array([0., 1., 2., 5., 8.])
    """
    values, layout = as_floats(series, "series"), as_layout(layout)
    one = as_one_series(values, "series", layout)
    steps: NDArray[np.float64] = resample_each(one, as_integer(length, "length", 1))[0]
    return steps[:, 0] if values.ndim == 1 else laid_out(steps, layout)
