"""Dynamic time warping: its band and cost, and the series that it accepts."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._data import SeriesSet, as_integer, as_matrix, as_series_set
from .._native import SUMMARY_FEATURES, Scan, summarize_series
from .base import Metric, Purpose, Role

Cost: TypeAlias = Literal["squared", "absolute"]
COSTS = ("squared", "absolute")


@dataclass(frozen=True)
class SeriesMetric(Metric[SeriesSet]):
    band: int | None
    band_fraction: float | None = None
    cost: Cost = "squared"

    @classmethod
    def checked(cls, band: Any = None, band_fraction: Any = None, cost: Any = "squared") -> Self:
        if cost not in COSTS:
            raise ValueError(f'cost must be "squared" or "absolute", not {cost!r}')
        if band_fraction is not None:
            if band is not None:
                raise ValueError("pass band or band_fraction, not both")
            return cls(None, _as_fraction(band_fraction), cost)
        if isinstance(band, float) and 0 < band < 1:
            raise TypeError(f"band must be an integer; for a share, pass band_fraction={band}")
        steps = None if band is None else min(as_integer(band, "band", 0), sys.maxsize)
        return cls(steps, None, cost)

    @property
    def warping(self) -> tuple[int | None, float | None, bool]:
        """The form that native calls take."""
        return self.band, self.band_fraction, self.cost == "absolute"

    def read(self, X: Any, name: str, role: Role, n_jobs: int | None) -> SeriesSet:
        return as_series_set(X, name, copy=role == "stored", n_jobs=n_jobs)

    def require_comparable(
        self, first: SeriesSet, second: SeriesSet, names: tuple[str, str]
    ) -> None:
        if first and second:
            require_same_channels(first.steps, second.steps, names)

    def bind(
        self, targets: SeriesSet, purpose: Purpose, n_jobs: int | None
    ) -> Callable[[SeriesSet], Scan]:
        # A summary of shorter series would be larger than they are.
        is_long = len(targets.steps) > SUMMARY_FEATURES * len(targets)
        summaries = summaries_of(targets, n_jobs) if purpose == "search" and is_long else None
        bound, warping = targets.arrays, self.warping
        return lambda queries: Scan.series(queries.arrays, bound, summaries, warping)

    def export(self, patterns: SeriesSet) -> dict[str, Any]:
        return {"steps": patterns.steps, "offsets": patterns.offsets}

    def restore(self, stored: Mapping[str, Any]) -> SeriesSet:
        # The fields were stored beside the series, so they have not been checked either.
        if self.checked(self.band, self.band_fraction, self.cost) != self:
            raise ValueError("the stored band is out of range")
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


def _as_fraction(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"band_fraction must be a number, not {value!r}")
    if not 0 <= float(value) <= 1:
        raise ValueError(f"band_fraction must lie in [0, 1], not {value}")
    return float(value)
