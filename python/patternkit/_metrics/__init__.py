"""Turns ``metric=`` and its parameters into an object that reads patterns and scans them.

The metrics themselves are in Rust's registry. This package knows only how to read each kind of
pattern.
"""

from .base import Metric, MetricLike
from .function import FunctionMetric
from .lookup import from_state, is_shared_name, resolve, to_state
from .matching import resolve_matching
from .options import (
    Cost,
    ElasticOptions,
    FoldOptions,
    MetricOptions,
    MetricParams,
    ScoringOptions,
    SeriesOptions,
    StringOptions,
    VectorOptions,
    WarpingOptions,
)
from .registered import LEARNING_ROWS, RegisteredMetric
from .series import SeriesMetric, require_same_channels
from .strings import StringMetric
from .vectors import VectorMetric, VectorSet

__all__ = [
    "LEARNING_ROWS",
    "Cost",
    "ElasticOptions",
    "FoldOptions",
    "FunctionMetric",
    "Metric",
    "MetricLike",
    "MetricOptions",
    "MetricParams",
    "RegisteredMetric",
    "ScoringOptions",
    "SeriesMetric",
    "SeriesOptions",
    "StringMetric",
    "StringOptions",
    "VectorMetric",
    "VectorOptions",
    "VectorSet",
    "WarpingOptions",
    "from_state",
    "is_shared_name",
    "require_same_channels",
    "resolve",
    "resolve_matching",
    "to_state",
]
