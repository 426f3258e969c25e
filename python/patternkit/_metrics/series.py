"""Dynamic time warping: its band, and the series that it accepts."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._input import SeriesSet, as_integer, as_matrix, as_series_set
from .._native import Scan
from .base import Metric, Purpose, Role


@dataclass(frozen=True)
class SeriesMetric(Metric[SeriesSet]):
    band: int | None

    @classmethod
    def checked(cls, band: Any = None) -> Self:
        return cls(None if band is None else min(as_integer(band, "band", 0), sys.maxsize))

    def read(self, X: Any, name: str, role: Role, n_jobs: int | None) -> SeriesSet:
        return as_series_set(X, name, copy=role == "stored", n_jobs=n_jobs)

    def require_comparable(
        self, first: SeriesSet, second: SeriesSet, names: tuple[str, str]
    ) -> None:
        channels = first.steps.shape[1], second.steps.shape[1]
        if channels[0] != channels[1] and first and second:
            raise ValueError(
                f"{names[0]} has {channels[0]} channels, but {names[1]} has {channels[1]}; "
                "a series has shape (time,) or (time, channels)"
            )

    def bind(
        self, targets: SeriesSet, purpose: Purpose, n_jobs: int | None
    ) -> Callable[[SeriesSet], Scan]:
        bound = targets.steps, targets.offsets
        return lambda queries: Scan.series((queries.steps, queries.offsets), bound, self.band)

    def export(self, patterns: SeriesSet) -> dict[str, Any]:
        return {"steps": patterns.steps, "offsets": patterns.offsets}

    def restore(self, stored: Mapping[str, Any]) -> SeriesSet:
        steps, offsets = as_matrix(stored["steps"], "X"), stored["offsets"].astype(np.uintp)
        if (offsets[0], offsets[-1]) != (0, len(steps)) or (offsets[1:] <= offsets[:-1]).any():
            raise ValueError("the stored series overlap or are empty")
        return SeriesSet(steps, offsets)
