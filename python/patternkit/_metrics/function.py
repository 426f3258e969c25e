"""A Python callable as a metric, on vectors or on patterns of any other kind."""

import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from .._input import Floats, as_floats, as_items, is_one_item
from .._native import Scan
from .base import Metric, Purpose, Role

Items: TypeAlias = Floats | list[Any]


@dataclass(frozen=True)
class FunctionMetric(Metric[Items]):
    # A function may be asymmetric, so its arguments are never exchanged.
    lanes: ClassVar[int] = 0

    function: Callable[..., float]
    params: dict[str, Any]

    def read(self, X: Any, name: str, role: Role) -> Items:
        """A rectangular collection of numbers becomes a float array. Anything else stays itself."""
        try:
            array = as_floats(X, name, copy=role == "stored")
        except (TypeError, ValueError):
            if hasattr(X, "toarray"):
                raise
        else:
            if array.ndim > 1:
                return array
            if is_one_item(array):
                raise ValueError(f"{name} must be a collection, with one pattern in each row")
        items = as_items(X, name)
        return deepcopy(items) if role == "stored" else items

    def shape(self, patterns: Items) -> tuple[int, ...]:
        return (len(patterns),) if isinstance(patterns, list) else patterns.shape

    def bind(self, targets: Items, purpose: Purpose, n_jobs: int | None) -> Callable[[Items], Scan]:
        def scan(queries: Items) -> Scan:
            def measure(query: int, target: int) -> float:
                result = self.function(_item(queries, query), _item(targets, target), **self.params)
                return _as_distance(result, query, target)

            return Scan.callable(measure, (len(queries), len(targets)))

        return scan

    def export(self, patterns: Items) -> dict[str, Any]:
        return {"items": patterns}

    def restore(self, stored: Mapping[str, Any]) -> Items:
        items: Items = stored["items"]
        return items


def _item(items: Items, row: int) -> Any:
    """A row of numbers is a float64 copy: the function can neither wrap it round nor change it."""
    return items[row] if isinstance(items, list) else items[row].astype(np.float64)


def _as_distance(result: Any, query: int, target: int) -> float:
    try:
        if not math.isnan(result) and result != -math.inf:
            return float(result)
    except TypeError:
        fault: type[Exception] = TypeError
    else:
        fault = ValueError
    raise fault(f"metric returned {result!r} for rows {query} and {target}, which is no distance")
