"""Single values: whether they are missing, what type they are, and when times are equal."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from numbers import Number
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: Values of two different types are never equal, unless one type is "object" or "missing".
ColumnType: TypeAlias = Literal[
    "number",
    "text",
    "bytes",
    "datetime",
    "zoned datetime",
    "duration",
    "time of day",
    "object",
    "missing",
]
TIME_TYPES = ("datetime", "zoned datetime", "duration", "time of day")
TIME_CLASSES = (date, timedelta, np.datetime64, np.timedelta64)

# NumPy counts a duration as an integer, so numbers come last.
_TYPES: list[tuple[Any, ColumnType]] = [
    (str, "text"),
    (bytes, "bytes"),
    (date | np.datetime64, "datetime"),
    (timedelta | np.timedelta64, "duration"),
    (time, "time of day"),
    (Number | np.bool_, "number"),
]


@dataclass(frozen=True, order=True)
class FineTime:
    """A time of day that Python's own class would round."""

    nanoseconds: int


def is_missing(value: Any) -> bool:
    """None, NaN, NaT, or the NA of pandas, which is recognised without importing it."""
    if value is None or type(value).__name__ == "NAType":
        return True
    differs = value != value
    return isinstance(differs, bool | np.bool_) and bool(differs)


def type_of(value: Any) -> ColumnType:
    if isinstance(value, FineTime):
        return "time of day"
    if isinstance(value, datetime) and value.tzinfo is not None:
        return "zoned datetime"
    return next((name for kind, name in _TYPES if isinstance(value, kind)), "object")


def as_python(values: NDArray[Any], is_zoned: bool = False) -> list[Any]:
    """Python's own values. A time too fine for those becomes its count of nanoseconds."""
    if values.dtype.kind in "Mm" and np.datetime_data(values.dtype)[0] == "ns":
        coarse = values.astype(f"{values.dtype.kind}8[us]")
        values = np.where(coarse == values, coarse.astype(object), values.astype(object))
    items: list[Any] = values.tolist()
    if is_zoned:
        return [item.replace(tzinfo=UTC) if isinstance(item, datetime) else item for item in items]
    return items


def time_of_day(nanoseconds: int) -> time | FineTime:
    microseconds, rest = divmod(nanoseconds, 1000)
    if rest:
        return FineTime(nanoseconds)
    return (datetime.min + timedelta(microseconds=microseconds)).time()


def exact_time(value: Any) -> Any:
    """A time of any library in the form of `as_python`. Anything else is unchanged."""
    if not isinstance(value, TIME_CLASSES) or is_missing(value):
        return value
    if isinstance(value, np.generic):
        return as_python(np.array([value]))[0]
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        return value.value  # type: ignore[union-attr]
    # Within one zone, Python takes the two passes through a repeated hour for equal.
    return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value


def comparable(value: Any) -> Any:
    """`exact_time`, under which a date also equals its own midnight."""
    value = exact_time(value)
    return datetime.combine(value, time()) if type(value) is date else value
