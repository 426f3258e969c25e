"""Time series of equal or unequal lengths, laid end to end."""

from dataclasses import dataclass
from itertools import accumulate
from operator import length_hint
from typing import Any, Literal, TypeAlias, cast, get_args

import numpy as np
from numpy.typing import NDArray

from .._native import first_non_finite
from .alignment import require_same_column_order
from .collections import as_items, is_one_item
from .containers import column_names, is_column, is_masked, shape_of
from .errors import ROW, RowTypeError, RowValueError
from .floats import Floats
from .frames import read_cells, read_nested
from .numbers import as_floats, fault_of

Layout: TypeAlias = Literal["channels_last", "channels_first"]

_SAY_LAYOUT = (
    'pass layout="channels_first" if time is on the last axis, as in aeon, or '
    'layout="channels_last" if it is not (to an estimator, among metric_params)'
)


@dataclass(slots=True)
class SeriesSet:
    """Series ``i`` is ``steps[offsets[i]:offsets[i + 1]]``, with one column for each channel."""

    steps: Floats
    offsets: NDArray[np.uintp]
    #: The columns of the dataframes that were read, if they were channels.
    channel_names: list[Any] | None = None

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


def as_layout(layout: Any) -> Layout | None:
    if layout is None or (isinstance(layout, str) and layout in get_args(Layout)):
        return cast("Layout | None", layout)
    raise ValueError(f'layout must be "channels_last" or "channels_first", not {layout!r}')


def laid_out(steps: NDArray[Any], layout: Layout | None) -> NDArray[Any]:
    """An array whose last two axes are time and channels, in the user's layout."""
    return np.ascontiguousarray(steps.swapaxes(-1, -2)) if layout == "channels_first" else steps


def channel_names(series: Any, layout: Layout | None) -> list[Any] | None:
    return None if layout == "channels_first" else column_names(series)


def is_one_series(X: Any, channels: int, layout: Layout | None = None) -> bool:
    """Whether a query is one series, where stored ones have this many channels."""
    shape = _leading_shape(X)
    if len(shape) != 2:
        return is_one_item(X)
    # `[x]` is how a collection of one is written, however short `x` is.
    if isinstance(X, list | tuple) and (
        shape == (1, 1) or any(length_hint(row, -1) != shape[1] for row in X)
    ):
        return False
    # A 2-D collection has one channel, so it could not be compared with series of more.
    own = shape[0 if layout == "channels_first" else 1]
    return own == channels if channels == 1 else channels in shape


def require_many_series(X: Any, series: SeriesSet, name: str) -> None:
    """Refuse one series of shape (time, 1), which has been read as many series of one step."""
    is_listed_apart = isinstance(X, np.ndarray) and X.dtype == object
    if series.steps.size == len(series) > 1 and not is_listed_apart and is_one_series(X, 1):
        raise ValueError(
            f"{name} has shape ({len(series)}, 1), which is one series where a collection is "
            f"expected; pass [{name}] or, if each row really is a series, {name}[:, :, None]"
        )


def as_one_series(series: Any, name: str, layout: Layout | None) -> SeriesSet:
    steps = _as_steps(series, name, layout)
    _require_clear_layout(len(steps), steps.shape[1], name, layout)
    found = SeriesSet(steps, np.array((0, len(steps)), np.uintp), channel_names(series, layout))
    if first_non_finite(steps, None, 1):
        found = _without_padding(found)
        if position := first_non_finite(found.steps, None, 1):
            raise ValueError(_describe_gap(found.steps[position], name, *position))
    return found


def as_long_series(series: Any, name: str, layout: Layout | None) -> NDArray[Any]:
    """A series of shape (time, channels) that may be empty, for `as_piece` to convert in parts."""
    if is_column(series) and (values := read_cells(series).values).dtype.kind in "biuf":
        series = values
    elif not isinstance(series, np.ndarray) or series.dtype == object:
        series = as_floats(series, name)
    elif not is_masked(series):
        # A memory map or a matrix becomes a plain view, which is read in place.
        series = np.asarray(series)
    steps = _time_first(series, name, layout)
    if len(steps):
        _require_clear_layout(len(steps), steps.shape[1], name, layout)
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


def as_series_set(
    collection: Any,
    name: str,
    *,
    copy: bool,
    n_jobs: int | None,
    layout: Layout | None,
) -> SeriesSet:
    """Read an array of shape (series, time), a 3-D array, or a list or column of series."""
    if is_column(collection) and (nested := read_nested(collection)) is not None:
        collection = nested
    if len(shape_of(collection)) > 1:
        found = _from_array(as_floats(collection, name, copy=copy, n_jobs=n_jobs), name, layout)
    else:
        found = _from_list(as_items(collection, name), name, layout)
    if first_non_finite(found.steps, None, n_jobs):
        found = _without_padding(found)
        if position := first_non_finite(found.steps, None, n_jobs):
            row = int(np.searchsorted(found.offsets, position[0], side="right")) - 1
            time, channel = position[0] - int(found.offsets[row]), position[1]
            message = _describe_gap(found.steps[position], f"{name}[{ROW}]", time, channel)
            if len(shape_of(collection)) == 2 and np.isnan(found[row]).all():
                message += f". If {name} is one padded series, pass [{name}]"
            raise RowValueError(message, name, row)
    return found


def _from_array(array: Floats, name: str, layout: Layout | None) -> SeriesSet:
    if len(array) == 0:
        return _from_list([], name, layout)
    length, channels = _each_as_steps([array[0]], name, layout)[0].shape
    _require_clear_layout(length, channels, name, layout)
    if layout == "channels_first" and array.ndim == 3:
        array = np.ascontiguousarray(array.transpose(0, 2, 1))
    offsets = np.arange(0, (len(array) + 1) * length, length, dtype=np.uintp)
    return SeriesSet(array.reshape(-1, channels), offsets)


def _from_list(given: list[Any], name: str, layout: Layout | None) -> SeriesSet:
    if not given:
        return SeriesSet(np.empty((0, 1)), np.zeros(1, np.uintp))
    items = _each_as_steps(given, name, layout)
    channels = items[0].shape[1]
    for row, steps in enumerate(items):
        if steps.shape[1] != channels:
            raise RowValueError(
                f"{name}[{ROW}] has {steps.shape[1]} channels but the first series has {channels}; "
                + (_SAY_LAYOUT if layout is None else "all must have the same"),
                name,
                row,
            )
    if first := channel_names(given[0], layout):
        for item in given:
            require_same_column_order(
                column_names(item), first, (f"a series of {name}", "the first")
            )
    lengths = list(map(len, items))
    _require_clear_layout(max(lengths), channels, name, layout)
    return SeriesSet(np.concatenate(items), np.array([0, *accumulate(lengths)], np.uintp), first)


def _each_as_steps(given: list[Any], name: str, layout: Layout | None) -> list[Floats]:
    items: list[Floats] = []
    one = f"{name}[i]"
    try:
        items.extend(_as_steps(series, one, layout) for series in given)
    except (TypeError, ValueError) as error:
        kind = RowTypeError if isinstance(error, TypeError) else RowValueError
        raise kind(str(error).replace(one, f"{name}[{ROW}]"), name, len(items)) from None
    return items


def _as_steps(series: Any, name: str, layout: Layout | None) -> Floats:
    if series is None:
        raise ValueError(f"{name} is missing, so it has no distance to any other; drop it")
    steps = _time_first(as_floats(series, name), name, layout)
    if steps.size == 0:
        raise ValueError(f"{name} is an empty series, which has no distance to any other")
    return np.ascontiguousarray(steps)


def _time_first(series: NDArray[Any], name: str, layout: Layout | None) -> NDArray[Any]:
    if series.ndim == 1:
        return series.reshape(-1, 1)
    if series.ndim != 2:
        axes = "(channels, time)" if layout == "channels_first" else "(time, channels)"
        raise ValueError(
            f"{name} must be a series of shape (time,) or {axes}, not {series.shape}"
            + ("; a collection holds one series in each row" if series.ndim == 0 else "")
        )
    return series.T if layout == "channels_first" else series


def _require_clear_layout(longest: int, channels: int, name: str, layout: Layout | None) -> None:
    if layout is None and longest < channels:
        raise ValueError(
            f"read as (time, channels), {name} has {channels} channels but at most {longest} "
            f"step(s) in a series; {_SAY_LAYOUT}"
        )


def _without_padding(series: SeriesSet) -> SeriesSet:
    """Drop the steps at the end of each series that are NaN in every channel, but not its first."""
    starts, rows = series.offsets[:-1].astype(np.intp), np.arange(len(series.steps))
    is_present = ~np.isnan(series.steps).all(axis=1)
    lasts = np.maximum(np.maximum.reduceat(rows * is_present, starts), starts)
    offsets = np.append(0, np.cumsum(lasts - starts + 1)).astype(np.uintp)
    return SeriesSet(
        series.steps[rows <= lasts.repeat(series.lengths)], offsets, series.channel_names
    )


def _describe_gap(value: Any, name: str, time: int, channel: int) -> str:
    advice = "only the end of a series may be padded, so fill it in" if np.isnan(value) else ""
    return (
        f"{name} has {fault_of(value)} at time {time}, channel {channel}; "
        f"{advice or 'drop or replace it'}"
    )


def _leading_shape(X: Any) -> tuple[int, ...]:
    """The shape of `X`, if all its rows are like the first."""
    shape = shape_of(X)
    if is_column(X) and (nested := read_nested(X)) is not None:
        return nested.shape
    if len(shape) > 1 or not (shape or isinstance(X, list | tuple)):
        return shape
    return (len(X), *_leading_shape(next(iter(X)))) if len(X) else (0,)
