"""The one place where users' data and arguments are checked and converted."""

from .arguments import as_integer, as_jobs
from .collections import as_items, is_one_item
from .numbers import Floats, as_floats, as_matrix
from .series import SeriesSet, as_one_series, as_series_set

__all__ = [
    "Floats",
    "SeriesSet",
    "as_floats",
    "as_integer",
    "as_items",
    "as_jobs",
    "as_matrix",
    "as_one_series",
    "as_series_set",
    "is_one_item",
]
