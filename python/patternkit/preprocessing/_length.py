"""Series of unequal lengths as patterns of one length."""

from typing import Literal, Self

import numpy as np

from .._data import (
    Layout,
    SeriesSet,
    as_flag,
    as_integer,
    as_layout,
    as_series_set,
    laid_out,
    require_many_series,
)
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import Array
from .._learning.estimator import Transformer, atomic
from .._resampling import resample_each
from .._runtime import allocate
from .._typing import PatternsLike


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
    layout : "channels_last" or "channels_first", optional
        As for `patternkit.series.dtw`. A result with three axes has the same layout.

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

    # A model that was stored without these read only the default layout.
    layout: Layout | None = None
    _layout: Layout = "channels_last"

    def __init__(
        self,
        length: int | None = None,
        method: Literal["resample", "pad"] = "resample",
        *,
        fill_value: float | None = None,
        flatten: bool = False,
        layout: Layout | None = None,
    ) -> None:
        self.length = length
        self.method = method
        self.fill_value = fill_value
        self.flatten = flatten
        self.layout = layout

    @atomic
    def fit(self, X: PatternsLike, y: object = None) -> Self:
        """Settle the length.

        Parameters
        ----------
        X : collection of series
            The training series.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            This estimator, now fitted.

        Examples
        --------
        >>> LengthNormalizer().fit([[0, 4], [1, 2, 6]]).length_
        3
        """
        self._settings()
        layout = as_layout(self.layout)
        series = as_series_set(X, "X", copy=False, n_jobs=1, layout=layout)
        self._begin(X, (len(series),))
        self._layout = layout or "channels_last"
        longest = int(series.lengths.max())
        self.length_ = longest if self.length is None else as_integer(self.length, "length", 1)
        self.n_channels_ = series.steps.shape[1]
        self._n_features_out = self.length_ * self.n_channels_
        return self

    def transform(self, X: PatternsLike) -> Array:
        """Each series at the fitted length.

        Parameters
        ----------
        X : collection of series
            The series to stretch or shrink.

        Returns
        -------
        ndarray
            One series in each row.

        Examples
        --------
        >>> LengthNormalizer(3).fit([[0, 4]]).transform([[2, 6]])
        array([[2., 4., 6.]])
        """
        self._require_same_names(X)
        method, fill, flatten = self._settings()
        series = as_series_set(X, "X", copy=False, n_jobs=1, layout=self._layout)
        require_many_series(X, series, "X")
        if series and series.steps.shape[1] != self.n_channels_:
            raise ValueError(
                f"X has {series.steps.shape[1]} channels, but {type(self).__name__} is expecting "
                f'{self.n_channels_}, in the layout "{self._layout}"'
            )
        is_padded = method == "pad"
        out = (
            _padded(series, self.length_, fill)
            if is_padded
            else resample_each(series, self.length_)
        )
        if flatten or self.n_channels_ == 1:
            return out.reshape(len(series), self._n_features_out)
        return laid_out(out.reshape(len(series), self.length_, self.n_channels_), self._layout)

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
