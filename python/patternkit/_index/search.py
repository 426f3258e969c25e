"""Queries bound to what they search, and the limits on what they may find."""

import math
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data import ROW, Filter, Ids, RowValueError, as_floats, is_array_like
from .._native import as_cutoff
from .._runtime import Settings

#: One number, or one for each query.
Radius: TypeAlias = float | ArrayLike
Reals: TypeAlias = NDArray[np.float64]
#: The fields of `Matches` or of `Pairs`.
Found: TypeAlias = tuple[Ids, Ids, Reals]


class Limits(NamedTuple):
    """What limits a search, beside the one cutoff in its settings."""

    radii: Reals | None
    allowed: Filter | None


NO_LIMITS = Limits(None, None)


class Search(Protocol):
    """Some queries, bound to one state of an index."""

    @property
    def n_queries(self) -> int: ...

    def nearest(
        self, limits: Limits, k: int, distances: Reals, ids: Ids, settings: Settings
    ) -> None: ...

    def within(self, limits: Limits, settings: Settings) -> Found: ...

    def tally(self, limits: Limits, settings: Settings) -> Ids:
        """How many matches `within` has for each query."""


def aligned(value: Any) -> Any:
    """Arrays as Rust takes them. One that has crossed a network may start anywhere."""
    if isinstance(value, dict):
        return {name: aligned(each) for name, each in value.items()}
    return np.require(value, requirements=["C", "A"]) if isinstance(value, np.ndarray) else value


def as_radii(value: Any, name: str, queries: int) -> tuple[float, Reals | None]:
    """A cutoff that all the queries share, and any radius that each has of its own."""
    if value is None and name == "r":
        raise TypeError("r must be one real number or one for each query, not None")
    if isinstance(value, float | int | None) or not is_array_like(value):
        return as_cutoff(value, name), None
    radii = as_floats(value, name)
    if radii.shape != (queries,):
        raise ValueError(
            f"{name} must be one number, or one for each of the {queries} queries, but has shape "
            f"{radii.shape}"
        )
    if not (is_valid := radii >= 0).all():
        row = int(is_valid.argmin())
        raise RowValueError(f"{name}[{ROW}] must be 0 or more, not {radii[row]}", name, row)
    # Some searches compare bit patterns, in which -0.0 is not zero.
    return math.inf, np.abs(radii, dtype=np.float64)
