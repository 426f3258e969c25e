"""Turns ``metric=`` and its parameters into an object that reads patterns and scans them."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import fields
from typing import Any, TypeAlias

from numpy.typing import NDArray

from .._native import small_string_matrix, small_vector_matrix
from .base import Metric
from .function import FunctionMetric
from .series import SeriesMetric
from .strings import StringMetric
from .vectors import VectorMetric

__all__ = ["Metric", "MetricLike", "from_state", "resolve", "small_matrix", "to_state"]

MetricLike: TypeAlias = str | Callable[..., float]

# Each name, with its parameters and its other spellings (SciPy's and scikit-learn's).
_METRICS = {
    "euclidean": (["w"], ["euclid", "eu", "e", "l2"]),
    "sqeuclidean": (["w"], ["sqeuclid", "sqe"]),
    "manhattan": (["w"], ["cityblock", "cblock", "cb", "c", "l1"]),
    "chebyshev": (["w"], ["chebychev", "cheby", "cheb", "ch"]),
    "minkowski": (["p", "w"], ["mi", "m", "pnorm"]),
    "mahalanobis": (["VI"], ["mahal", "mah"]),
    "cosine": (["w"], ["cos"]),
    "hamming": (["w"], ["matching", "hamm", "ha", "h"]),
    "kmedian": (["k"], []),
    "levenshtein": (["weights", "substitutions", "transpose", "normalize"], []),
    "dtw": (["band", "band_fraction", "cost"], []),
}
_NAMES = {spelling: name for name, (_, others) in _METRICS.items() for spelling in [name, *others]}

# Made once, because making one takes as long as a small matrix does.
_PLAIN = {
    name: VectorMetric.checked(name) for name, (params, _) in _METRICS.items() if "w" in params
}

# For each spelling of those, what the core calls it.
_NATIVE = {
    spelling: (_PLAIN[name].kind, _PLAIN[name].order)
    for spelling, name in _NAMES.items()
    if name in _PLAIN
}

# Pickles hold these keys and the fields of these classes, so both are a stored format.
_FAMILIES: dict[str, Any] = {
    "vectors": VectorMetric,
    "strings": StringMetric,
    "series": SeriesMetric,
    "function": FunctionMetric,
}


def resolve(metric: MetricLike, params: Mapping[str, Any]) -> Metric[Any]:
    if callable(metric):
        return FunctionMetric(metric, dict(params))
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name or a callable, not {metric!r}")
    name = _NAMES.get(metric.lower())
    if name is None:
        raise ValueError(f"unknown metric {metric!r}; use a callable or {', '.join(_METRICS)}")
    if not params and name in _PLAIN:
        return _PLAIN[name]
    allowed = _METRICS[name][0]
    for param in params:
        if param not in allowed:
            raise TypeError(
                f"metric {metric!r} has no parameter {param!r}; it takes {', '.join(allowed)}"
            )
    if name == "levenshtein":
        return StringMetric.checked(**params)
    if name == "dtw":
        return SeriesMetric.checked(**params)
    return VectorMetric.checked(name, **params)


def small_matrix(A: Any, B: Any, metric: str) -> NDArray[Any] | None:
    """`cdist` with no options in one native call, or None unless the input is small and clean."""
    if metric in _NATIVE:
        return small_vector_matrix(A, B, _NATIVE[metric])
    return small_string_matrix(A, B) if metric == "levenshtein" else None


def to_state(metric: Any) -> tuple[str, dict[str, Any]]:
    """A metric as plain data, which names no private class."""
    family = next(key for key, kind in _FAMILIES.items() if type(metric) is kind)
    # Copied, because another thread may add to a vocabulary while the state is written out.
    return family, {field.name: copy(getattr(metric, field.name)) for field in fields(metric)}


def from_state(family: str, values: Mapping[str, Any]) -> Metric[Any]:
    metric: Metric[Any] = _FAMILIES[family](**values)
    return metric
