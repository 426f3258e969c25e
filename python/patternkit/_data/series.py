"""Time series of equal or unequal lengths, laid end to end."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import first_non_finite
from .collections import as_items
from .numbers import Floats, as_floats, non_finite_error

_AXES = ("time", "channel")
# Series of one step and this many channels are nearly always series with their axes exchanged.
_SUSPECT_CHANNELS = 8


@dataclass(slots=True)
class SeriesSet:
    """Series ``i`` is ``steps[offsets[i]:offsets[i + 1]]``, with one column for each channel."""

    steps: Floats
    offsets: NDArray[np.uintp]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Floats:
        return self.steps[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> NDArray[np.intp]:
        return np.diff(self.offsets).astype(np.intp)

    @property
    def arrays(self) -> tuple[Floats, NDArray[np.uintp]]:
        """The form that native calls take."""
        return self.steps, self.offsets


def as_one_series(series: Any, name: str) -> SeriesSet:
    steps = _as_steps(series, name)
    if position := first_non_finite(steps, None, 1):
        raise non_finite_error(steps, position, name, _AXES)
    return SeriesSet(steps, np.array((0, len(steps)), np.uintp))


def as_long_series(series: Any, name: str) -> NDArray[Any]:
    """A series of shape (time, channels) that may be empty, for `as_piece` to convert in parts."""
    if not isinstance(series, np.ndarray) or series.dtype == object:
        is_column = hasattr(series, "dtype") and np.asarray(series).dtype.kind in "biuf"
        series = np.asarray(series) if is_column else as_floats(series, name)
    elif not hasattr(series, "_mask"):
        # A memory map or a matrix becomes a plain view, which is read in place.
        series = np.asarray(series)
    _require_series_shape(series, name)
    steps: NDArray[Any] = series[:, None] if series.ndim == 1 else series
    return steps


def as_piece(steps: NDArray[Any], start: int, end: int, name: str) -> Floats:
    """Some steps of a long series, in which NaN marks a gap."""
    piece = as_floats(steps[start:end], f"{name}[{start}:]" if start else name)
    if first_non_finite(piece, None, 1) and (is_infinite := np.isinf(piece)).any():
        time, channel = np.argwhere(is_infinite)[0]
        raise ValueError(
            f"{name} has an infinite value at time {start + time}, channel {channel}; "
            "replace it, or mark a gap with NaN"
        )
    return piece


def as_series_set(collection: Any, name: str, *, copy: bool, n_jobs: int | None) -> SeriesSet:
    """Read an array of shape (series, time) or (series, time, channels), or a list of series."""
    is_rectangular = len(getattr(collection, "shape", ())) > 1
    found = _from_array(collection, name, copy) if is_rectangular else _from_list(collection, name)
    if position := first_non_finite(found.steps, None, n_jobs):
        row = int(np.searchsorted(found.offsets, position[0], side="right")) - 1
        start = int(found.offsets[row])
        within = position[0] - start, position[1]
        raise non_finite_error(found.steps[start:], within, f"{name}[{row}]", _AXES)
    return found


def _from_array(collection: Any, name: str, copy: bool) -> SeriesSet:
    array = as_floats(collection, name, copy=copy)
    if len(array) == 0:
        return _from_list([], name)
    length, channels = _as_steps(array[0], f"{name}[0]").shape
    if length == 1 and channels >= _SUSPECT_CHANNELS:
        raise ValueError(
            f"{name} has shape {array.shape}, which is read as (series, time, channels). If time "
            f"comes last, as in aeon, pass {name}.transpose(0, 2, 1); if each series really has "
            f"one step, pass list({name})"
        )
    offsets = np.arange(0, (len(array) + 1) * length, length, dtype=np.uintp)
    return SeriesSet(array.reshape(-1, channels), offsets)


def _from_list(collection: Any, name: str) -> SeriesSet:
    items = [
        _as_steps(item, f"{name}[{row}]") for row, item in enumerate(as_items(collection, name))
    ]
    for row, steps in enumerate(items):
        if steps.shape[1] != items[0].shape[1]:
            raise ValueError(
                f"{name}[{row}] has {steps.shape[1]} channels but {name}[0] has "
                f"{items[0].shape[1]}; a series has shape (time,) or (time, channels)"
            )
    offsets = np.array([0, *accumulate(map(len, items))], np.uintp)
    return SeriesSet(np.concatenate(items) if items else np.empty((0, 1)), offsets)


def _require_series_shape(steps: NDArray[Any], name: str) -> None:
    if steps.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be a series of shape (time,) or (time, channels), not {steps.shape}"
            + ("; a collection holds one series in each row" if steps.ndim == 0 else "")
        )


def _as_steps(series: Any, name: str) -> Floats:
    steps = as_floats(series, name)
    _require_series_shape(steps, name)
    if steps.size == 0:
        raise ValueError(f"{name} is an empty series, which has no distance to any other")
    return steps.reshape(len(steps), -1)
