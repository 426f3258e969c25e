"""Estimates a Mahalanobis metric from all the parts of some collections.

Idea: the rows stream through this process, a part at a time, into the estimate that one index
makes. Merged partial sums would round differently, and so change distances and the order of ties.
Cost: the data crosses the network twice, and one part is held.
"""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from distributed import Client

from .._data import Floats, as_jobs, as_matrix, rows_from
from .._metrics import Metric, resolve, to_state
from .._metrics.vectors import VectorSet
from ..spatial import KDTree, ScanIndex
from ._parts import Parts
from ._tasks import later, run


def settled(
    metric: Metric[Any], collections: Mapping[str, Parts], client: Client | None
) -> Metric[Any]:
    """`Metric.settle`, for collections that are as `Parts.of` gave them."""
    sets = {
        name: metric.read(parts.pieces[0], name, "operand", None)
        if parts.is_local
        else VectorSet(cast(Floats, _StreamedMatrix(parts.cut(parts.bounds), name, client)), None)
        for name, parts in collections.items()
    }
    if len(sets) == 2:
        first, second = sets
        metric.require_comparable(sets[first], sets[second], (first, second))
    return metric.settle(sets)


def settled_state(kind: type, parts: Parts, params: Mapping[str, Any], client: Client) -> Any:
    """For an index with these arguments, the state of a metric that had to learn; else None."""
    if "metric" not in params or not issubclass(kind, ScanIndex | KDTree):
        return None
    as_jobs(params.get("n_jobs"))
    own = {name: value for name, value in params.items() if name not in ("metric", "n_jobs")}
    metric = resolve(params["metric"], own)
    return None if metric.is_settled else to_state(settled(metric, {"X": parts}, client))


class _StreamedMatrix:
    """As much of a matrix as the estimate uses: its shape, its extremes and runs of its rows."""

    def __init__(self, parts: Parts, name: str, client: Client | None) -> None:
        self._parts, self._name, self._client = parts, name, client
        self._held: tuple[int, Floats] = -1, np.empty((0, 0))
        extremes = run(client, [later(_extremes, piece, name, start) for start, piece in parts])
        if len(widths := sorted({each.shape[1] for each in extremes})) > 1:
            raise ValueError(f"{name} is not rectangular: its parts have {widths} features")
        self._extremes, self.shape = np.vstack(extremes), (len(parts), widths[0])

    def __len__(self) -> int:
        return len(self._parts)

    def min(self, axis: int) -> Any:
        return self._extremes.min(axis)

    def max(self, axis: int) -> Any:
        return self._extremes.max(axis)

    def __getitem__(self, rows: slice) -> Floats:
        (start, stop, _), bounds, runs = rows.indices(len(self)), self._parts.bounds, []
        while start < stop:
            place = bisect_right(bounds, start) - 1
            if self._held[0] != place:
                fetch = later(as_matrix, self._parts.pieces[place], self._name)
                self._held = place, run(self._client, [fetch])[0]
            runs.append(self._held[1][start - bounds[place] : stop - bounds[place]])
            start = bounds[place + 1]
        return np.vstack(runs)


def _extremes(piece: Any, name: str, start: int) -> Floats:
    with rows_from(start):
        matrix = as_matrix(piece, name)
    return np.array([matrix.min(axis=0), matrix.max(axis=0)]) if len(matrix) else matrix
