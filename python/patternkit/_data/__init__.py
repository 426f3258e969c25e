"""The one place where users' data and arguments are checked and converted."""

from .arguments import as_flag, as_integer, as_jobs, as_radius
from .collections import as_items, column_names, decoded, is_missing, is_one_item
from .ids import Ids, as_ids
from .numbers import Floats, as_floats, as_matrix
from .series import SeriesSet, as_one_series, as_series_set

__all__ = [
    "Floats",
    "Ids",
    "SeriesSet",
    "as_flag",
    "as_floats",
    "as_ids",
    "as_integer",
    "as_items",
    "as_jobs",
    "as_matrix",
    "as_one_series",
    "as_radius",
    "as_series_set",
    "column_names",
    "decoded",
    "is_missing",
    "is_one_item",
]
