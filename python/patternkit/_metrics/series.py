"""Reads time series, and averages them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._data import (
    Floats,
    Ids,
    Layout,
    RowError,
    SeriesSet,
    as_layout,
    as_matrix,
    as_one_series,
    as_series_set,
    is_one_series,
    laid_out,
    require_many_series,
    require_same_column_order,
    shape_of,
)
from .base import Role
from .registered import RegisteredMetric

_NAMES = [names[0] for kind, names in _native.list_metrics() if kind == "series"]
#: The first average is the most central of at most this many series, evenly spaced.
_MAX_CONTENDERS = 32


class SeriesMetric(RegisteredMetric[SeriesSet]):
    kind = "series"

    def __post_init__(self) -> None:
        super().__post_init__()
        as_layout(self.params.get("layout"))

    @classmethod
    def checked(cls, metric: object, params: Mapping[str, Any]) -> Self:
        """The metric that a user names, in a call that takes only series."""
        if not isinstance(metric, str):
            raise TypeError(f"metric must be a name, not {metric!r}")
        if metric.lower() not in _NAMES:
            raise ValueError(f"unknown metric {metric!r} for series; use {', '.join(_NAMES)}")
        return cls.named(metric.lower(), params)

    @property
    def layout(self) -> Layout | None:
        return self.params.get("layout")

    def convert(self, X: Any, name: str, role: Role, n_jobs: int | None) -> SeriesSet:
        series = as_series_set(X, name, copy=role == "stored", n_jobs=n_jobs, layout=self.layout)
        # A list of one-step series is spelt out on purpose, unless it is a query.
        if role == "query" or shape_of(X):
            require_many_series(X, series, name)
        return series

    def is_one_query(self, X: Any, stored: SeriesSet) -> bool:
        return is_one_series(X, stored.steps.shape[1] if stored else 1, self.layout)

    def read_one(self, series: ArrayLike, name: str, role: Role = "operand") -> SeriesSet:
        """Like `read`, for an argument that is one series."""
        one = as_one_series(series, name, self.layout)
        try:
            self.native.check(one.arrays, name)
        except RowError as error:
            raise ValueError(str(error).removeprefix("row 0 of ")) from None
        return SeriesSet(one.steps.copy(), one.offsets) if role == "stored" else one

    def written(self, steps: Floats) -> Floats:
        """One series in the form that this metric reads. One last channel needs no axis."""
        is_flat = steps.shape[1] == 1 and self.layout != "channels_first"
        return steps[:, 0] if is_flat else laid_out(steps, self.layout)

    def settle(self, collections: Mapping[str, SeriesSet], n_jobs: int | None = None) -> Self:
        """Once data has been read in the default layout, later series cannot put it in doubt."""
        if self.layout or not any(collections.values()):
            return self
        return self.named(self.name, self.params | {"layout": "channels_last"})

    def to_native(self, patterns: SeriesSet) -> Any:
        return patterns.arrays

    def as_plain(self, patterns: SeriesSet) -> object | None:
        return patterns.arrays

    def require_comparable(
        self, first: SeriesSet, second: SeriesSet, names: tuple[str, str]
    ) -> None:
        if first and second:
            require_same_channels(first.steps, second.steps, names, self.layout)
            require_same_column_order(first.channel_names, second.channel_names, names)

    def take(self, patterns: SeriesSet, rows: Ids) -> SeriesSet:
        starts = patterns.offsets[rows].astype(np.int64)
        lengths = patterns.offsets[rows + 1].astype(np.int64) - starts
        offsets = np.append(0, lengths.cumsum())
        steps = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)
        return SeriesSet(patterns.steps.take(steps, axis=0), offsets.astype(np.uintp))

    def concatenate(self, parts: Sequence[SeriesSet]) -> SeriesSet:
        offsets = np.concatenate([[0], *(part.lengths for part in parts)]).cumsum()
        return SeriesSet(np.concatenate([part.steps for part in parts]), offsets.astype(np.uintp))

    def export(self, patterns: SeriesSet) -> dict[str, Any]:
        return {"steps": patterns.steps, "offsets": patterns.offsets}

    def restore(self, stored: Mapping[str, Any]) -> SeriesSet:
        steps, offsets = as_matrix(stored["steps"], "X"), stored["offsets"].astype(np.uintp)
        if (
            offsets.ndim != 1
            or (offsets[0], offsets[-1]) != (0, len(steps))
            or (offsets[1:] <= offsets[:-1]).any()
        ):
            raise ValueError("the stored series overlap or are empty")
        return SeriesSet(steps, offsets)

    def averaged(
        self, series: SeriesSet, owners: NDArray[np.intp], centers: SeriesSet, n_jobs: int | None
    ) -> tuple[SeriesSet, NDArray[np.float64]]:
        """One round of DBA: the next centres, and each series' distance from its present one."""
        means, distances = _native.aligned_means(
            self.native, series.arrays, owners.astype(np.uintp), centers.arrays, n_jobs
        )
        if not np.isfinite(means).all():
            raise ValueError("the series lie too far apart for float64; scale the data down")
        return SeriesSet(means.reshape(centers.steps.shape), centers.offsets), distances

    def barycenter(
        self,
        series: SeriesSet,
        start: Floats,
        rounds: int = 30,
        tol: float = 1e-5,
        n_jobs: int | None = None,
    ) -> Floats:
        """Rounds of DBA, until one lowers the sum of squares by no more than the share `tol`."""
        center = SeriesSet(start, np.array([0, len(start)], np.uintp))
        before, owners = math.inf, np.zeros(len(series), np.intp)
        for _ in range(rounds):
            center, distances = self.averaged(series, owners, center, n_jobs)
            spread = math.hypot(*distances.tolist())
            if spread == math.inf:
                raise ValueError("the series lie too far apart for float64; scale the data down")
            if spread == 0 or 1 - (spread / before) ** 2 <= tol:
                break
            before = spread
        return center.steps

    def most_central(self, series: SeriesSet, n_jobs: int | None) -> Floats:
        """A series to start averaging from."""
        count = min(len(series), _MAX_CONTENDERS)
        contenders = [series[place * len(series) // count] for place in range(count)]
        sample = as_series_set(contenders, "series", copy=False, n_jobs=1, layout="channels_last")
        upper, square = np.empty(count * (count - 1) // 2), np.zeros((count, count))
        scan = self.bind(sample, "condensed", n_jobs)(sample)
        scan.fill("condensed", upper, (math.inf, n_jobs, None))
        square[np.triu_indices(count, 1)] = upper
        return contenders[int(np.hypot.reduce(square + square.T).argmin())]


def require_same_channels(
    first: NDArray[Any], second: NDArray[Any], names: tuple[str, str], layout: Layout | None
) -> None:
    if first.shape[1] != second.shape[1]:
        advice = (
            "a series is (time,) or (channels, time), and a collection of one is [series]"
            if layout == "channels_first"
            else 'a series is (time,) or (time, channels), unless layout="channels_first"'
        )
        raise ValueError(
            f"{names[0]} has {first.shape[1]} channels, but {names[1]} has {second.shape[1]}; "
            + advice
        )
