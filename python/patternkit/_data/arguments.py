"""Scalar arguments."""

import sys
from numbers import Integral

import numpy as np

from .._native import as_cutoff


def as_integer(value: object, name: str, minimum: int) -> int:
    """An integer of at least `minimum`. A float is refused even if whole: it may mean a share."""
    if isinstance(value, bool) or not isinstance(value, int | Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}")
    return int(value)


def as_flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def as_jobs(n_jobs: object) -> int | None:
    if n_jobs is None:
        return None
    jobs = as_integer(n_jobs, "n_jobs", -sys.maxsize)
    if jobs == 0:
        raise ValueError("n_jobs cannot be 0; pass a number of threads, or None or -1 for all")
    return min(jobs, sys.maxsize)


def as_radius(r: float) -> float:
    if r is None:
        raise TypeError("r must be one real number, not None")
    return as_cutoff(r, "r")
