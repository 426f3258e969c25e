"""Finds a metric by its name, or from its stored state."""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import fields
from typing import Any

from .. import _native
from .._data import as_floats, column_names, require_label_order, slice_rows, string_items
from .base import Metric, MetricLike
from .function import FunctionMetric
from .migration import from_format_1
from .registered import RegisteredMetric
from .series import SeriesMetric
from .strings import StringMetric
from .tables import TableMetric
from .vectors import VectorMetric

_READERS: dict[str, type[RegisteredMetric[Any]]] = {
    reader.kind: reader for reader in (VectorMetric, TableMetric, StringMetric, SeriesMetric)
}
_PEEKED_ROWS = 256
_REGISTRY = _native.list_metrics()
# For each spelling, the kinds of pattern that have a metric of that name, the default first.
_KINDS = {
    spelling: [kind for kind, others in _REGISTRY if spelling in others]
    for _, spellings in _REGISTRY
    for spelling in spellings
}


def resolve(
    metric: MetricLike, params: Mapping[str, Any], X: Any = None, *, kind: str | None = None
) -> Metric[Any]:
    """The metric for a name or a callable.

    Where vectors and strings share a name, a look at `X` chooses. `kind` refuses the metrics of
    any other kind of pattern.
    """
    if callable(metric) and kind is None:
        return FunctionMetric(metric, dict(params))
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name{' or a callable' * (not kind)}, not {metric!r}")
    kinds = [own for own in _KINDS.get(metric.lower(), []) if kind in (None, own)]
    if not kinds:
        names = dict.fromkeys(names[0] for own, names in _REGISTRY if kind in (None, own))
        scope = f" for {kind}; use" if kind else "; use a callable or"
        if kind is None and metric.lower() in ("haversine", "great_circle"):
            scope = "; for places on the Earth, use spatial.GeoIndex. Otherwise use a callable or"
        raise ValueError(f"unknown metric {metric!r}{scope} {', '.join(names)}")
    for name, value in params.items():
        require_label_order(value, name, column_names(X), "columns")
    is_text = len(kinds) > 1 and "strings" in kinds and _holds_text(X)
    return _READERS["strings" if is_text else kinds[0]].named(metric.lower(), params)


def is_shared_name(metric: MetricLike) -> bool:
    """Whether `resolve` needs a look at the data."""
    return isinstance(metric, str) and len(_KINDS.get(metric.lower(), [])) > 1


def _holds_text(X: Any) -> bool:
    """Whether there is a string among the first items. An iterator is left unread."""
    with suppress(TypeError, ValueError, IndexError, KeyError):
        head = slice_rows(X, 0, _PEEKED_ROWS)
        try:
            as_floats(head, "X")
        except TypeError:
            return any(isinstance(item, str | bytes) for item in string_items(head, "X"))
    return False


def to_state(metric: Any) -> tuple[str, dict[str, Any]]:
    """A metric as plain data, which names no private class. Files and pickles hold this."""
    # Copied, because another thread may add to a vocabulary while the state is written out.
    own = {f.name: copy(getattr(metric, f.name)) for f in fields(metric) if f.name != "native"}
    if isinstance(metric, FunctionMetric):
        return "function", own
    return metric.kind, {"name": metric.name, "params": metric.native.params(), **own}


def from_state(kind: str, state: Mapping[str, Any]) -> Metric[Any]:
    """The inverse of `to_state`. It checks the parameters again, since a file may be damaged."""
    if kind == "function":
        return FunctionMetric(**state)
    own = dict(state) if "name" in state else from_format_1(kind, state)
    native = _native.Metric(kind, own.pop("name"), own.pop("params"), True)
    # Copied, since reading may add to a vocabulary, and tasks share one state.
    return _READERS[kind](native, **{name: copy(value) for name, value in own.items()})
