"""Reads time series."""

import sys
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._data import SeriesSet, as_matrix, as_series_set
from .._native import SUMMARY_FEATURES, summarize_series
from .base import Role
from .registered import RegisteredMetric

Cost: TypeAlias = Literal["squared", "absolute"]
COSTS = ("squared", "absolute")


class SeriesMetric(RegisteredMetric[SeriesSet]):
    kind = "series"

    @classmethod
    def checked(cls, band: Any = None, band_fraction: Any = None, cost: Any = "squared") -> Self:
        return cls.named("dtw", {"band": band, "band_fraction": band_fraction, "cost": cost})

    @property
    def warping(self) -> tuple[int | None, float | None, bool]:
        """The form that native calls take."""
        band, fraction, cost = map(self.params.get, ("band", "band_fraction", "cost"))
        return None if band is None else min(band, sys.maxsize), fraction, cost == "absolute"

    def convert(self, X: Any, name: str, role: Role, n_jobs: int | None) -> SeriesSet:
        layout = self.params.get("layout")
        return as_series_set(X, name, copy=role == "stored", n_jobs=n_jobs, layout=layout)

    def to_native(self, patterns: SeriesSet) -> Any:
        return patterns.arrays

    def require_comparable(
        self, first: SeriesSet, second: SeriesSet, names: tuple[str, str]
    ) -> None:
        if first and second:
            require_same_channels(first.steps, second.steps, names)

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


def summaries_of(series: SeriesSet, n_jobs: int | None) -> NDArray[np.float64]:
    """The few numbers for each series by which a search rules most of them out."""
    summaries = np.empty(len(series) * series.steps.shape[1] * SUMMARY_FEATURES)
    summarize_series(series.arrays, summaries, n_jobs)
    return summaries


def require_same_channels(
    first: NDArray[Any], second: NDArray[Any], names: tuple[str, str]
) -> None:
    if first.shape[1] != second.shape[1]:
        raise ValueError(
            f"{names[0]} has {first.shape[1]} channels, but {names[1]} has {second.shape[1]}; "
            "a series has shape (time,) or (time, channels)"
        )
