"""A Python callable as a metric, on vectors or on patterns of any other kind."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .._data import Floats, Ids, as_floats, as_items, is_one_item, is_sparse
from .._native import Scan
from .base import Metric, Purpose, Role

Items: TypeAlias = Floats | list[Any]


@dataclass(frozen=True)
class FunctionMetric(Metric[Items]):
    kind = "objects"
    name = "a callable"

    function: Callable[..., float]
    params: dict[str, Any]

    def read(self, X: Any, name: str, role: Role, n_jobs: int | None) -> Items:
        """A rectangular collection of numbers becomes a float array. Anything else stays itself."""
        try:
            array = as_floats(X, name, copy=role == "stored")
        except (TypeError, ValueError):
            if is_sparse(X):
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
        function = partial(self.function, **self.params) if self.params else self.function
        return lambda queries: Scan.callable(function, _in_blocks(queries), _in_blocks(targets))

    def take(self, patterns: Items, rows: Ids) -> Items:
        return [patterns[row] for row in rows] if isinstance(patterns, list) else patterns[rows]

    def concatenate(self, parts: Sequence[Items]) -> Items:
        return [item for part in parts for item in part]

    def export(self, patterns: Items) -> dict[str, Any]:
        return {"items": patterns}

    def restore(self, stored: Mapping[str, Any]) -> Items:
        items: Items = stored["items"]
        return items


def _in_blocks(items: Items) -> tuple[int, Callable[[int, int], list[Any]]]:
    if isinstance(items, list):
        return len(items), lambda start, stop: items[start:stop]
    # As float64 copies, rows cannot wrap round, and the function cannot change the originals.
    return len(items), lambda start, stop: list(items[start:stop].astype(np.float64))
