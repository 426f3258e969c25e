"""The parameters that estimators take, checked."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from .._data import as_floats, as_integer, as_weights
from .arrays import Array


def as_choice(value: object, name: str, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def as_real(value: object, name: str, interval: str = "(0, inf)") -> float:
    """A number in an interval, which is written as in mathematics."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for float64") from None
    low, high = map(float, interval[1:-1].split(","))
    is_closed_end = (number, interval[0]) == (low, "[") or (number, interval[-1]) == (high, "]")
    if not (low < number < high or is_closed_end):
        raise ValueError(f"{name} must lie in {interval}, not {value}")
    return number


def as_cap(value: object, name: str) -> int:
    """A limit on iterations that fits a native integer."""
    return min(as_integer(value, name, 1), 2**62)


def as_shaped(values: Any, name: str, *shapes: tuple[int, ...]) -> Array:
    """A float64 copy of finite numbers, in one of some shapes."""
    array = as_floats(values, name).astype(np.float64)
    if array.shape not in shapes:
        wanted = " or ".join(map(str, dict.fromkeys(shapes)))
        raise ValueError(f"{name} must have shape {wanted}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array


def as_priors(priors: Any, counts: Array) -> Array:
    """The given class probabilities, or else the frequencies."""
    if priors is None:
        frequencies: Array = counts / counts.sum()
        return frequencies
    given = as_weights(priors, "priors", len(counts))
    if not math.isclose(given.sum(), 1, rel_tol=1e-5):
        raise ValueError(f"priors must sum to 1, not {given.sum()}")
    return given
