"""Series of unequal lengths as patterns of one length."""

from typing import Any, Literal, Self

import numpy as np

from .._data import SeriesSet, as_flag, as_integer, as_series_set
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import Array
from .._learning.estimator import Transformer, atomic
from .._runtime import allocate
from ..series._resample import resample_each


class LengthNormalizer(Transformer):
    """Bring series of any lengths to one, so that estimators for vectors can take them.

    Parameters
    ----------
    length : int, optional
        By default, the longest length in training.
    method : "resample" or "pad"
        Stretch or shrink each series by linear interpolation, as `patternkit.series.resample`
        does; or keep its time scale, and cut it or pad it at the end.
    fill_value : float, optional
        What to pad with. By default, the last step of each series.
    flatten : bool
        Give a series of several channels as one row, step after step. Otherwise the result has
        shape (series, length, channels), as DTW needs. One channel always gives a row.

    Attributes
    ----------
    length_, n_channels_ : int

    Examples
    --------
    >>> LengthNormalizer().fit_transform([[0, 4], [1, 2, 6]])
    array([[0., 2., 4.],
           [1., 2., 6.]])
    >>> LengthNormalizer(3, "pad", fill_value=0).fit_transform([[5], [1, 2, 6, 7]])
    array([[5., 0., 0.],
           [1., 2., 6.]])
    """

    def __init__(
        self,
        length: int | None = None,
        method: Literal["resample", "pad"] = "resample",
        *,
        fill_value: float | None = None,
        flatten: bool = False,
    ) -> None:
        self.length = length
        self.method = method
        self.fill_value = fill_value
        self.flatten = flatten

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the length."""
        self._settings()
        series = as_series_set(X, "X", copy=False, n_jobs=1)
        self._begin(X, (len(series),))
        longest = int(series.lengths.max())
        self.length_ = longest if self.length is None else as_integer(self.length, "length", 1)
        self.n_channels_ = series.steps.shape[1]
        self._n_features_out = self.length_ * self.n_channels_
        return self

    def transform(self, X: Any) -> Array:
        """Each series at the fitted length."""
        self._require_same_names(X)
        method, fill, flatten = self._settings()
        series = as_series_set(X, "X", copy=False, n_jobs=1)
        if series and series.steps.shape[1] != self.n_channels_:
            raise ValueError(
                f"X has {series.steps.shape[1]} channels, but {type(self).__name__} is expecting "
                f"{self.n_channels_}; a series has shape (time,) or (time, channels)"
            )
        is_padded = method == "pad"
        out = (
            _padded(series, self.length_, fill)
            if is_padded
            else resample_each(series, self.length_)
        )
        if flatten or self.n_channels_ == 1:
            return out.reshape(len(series), self._n_features_out)
        return out.reshape(len(series), self.length_, self.n_channels_)

    def _settings(self) -> tuple[str, float | None, bool]:
        fill = self.fill_value
        return (
            as_choice(self.method, "method", ["resample", "pad"]),
            None if fill is None else as_real(fill, "fill_value", "(-inf, inf)"),
            as_flag(self.flatten, "flatten"),
        )


def _padded(series: SeriesSet, length: int, fill: float | None) -> Array:
    out = allocate((len(series), length, series.steps.shape[1]), np.float64)
    times, lengths = np.arange(length), series.lengths[:, None]
    out[:] = series.steps[series.offsets[:-1, None].astype(np.intp) + times.clip(max=lengths - 1)]
    if fill is not None:
        out[times >= lengths] = fill
    return out
