"""Lets a metric learn from all the parts of some collections.

Each task summarises one run of rows, and the summaries are merged here in order. The runs are those
that one process cuts, so the metric is the same to the last bit.
"""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from distributed import Client

from .._data import as_jobs, rows_from
from .._index import KDTree, ScanIndex
from .._metrics import LEARNING_ROWS, Metric, RegisteredMetric, resolve, to_state
from ._parts import Parts
from ._tasks import later, run

# The most summaries that are held at once.
_BATCH = 64


def settled(
    metric: Metric[Any], collections: Mapping[str, Parts], client: Client | None
) -> Metric[Any]:
    """`Metric.settle`, for collections that are as `Parts.of` gave them."""
    if metric.is_settled or not isinstance(metric, RegisteredMetric):
        return metric
    summaries = (_summaries(metric, parts, name, client) for name, parts in collections.items())
    return metric.learn(chain.from_iterable(summaries), " and ".join(collections))


def settled_state(kind: type, parts: Parts, params: Mapping[str, Any], client: Client) -> Any:
    """For an index with these arguments, the state of a metric that had to learn; else None."""
    if "metric" not in params or not issubclass(kind, ScanIndex | KDTree):
        return None
    as_jobs(params.get("n_jobs"))
    own = {
        name: value for name, value in params.items() if name not in ("metric", "n_jobs", "boxsize")
    }
    metric = resolve(params["metric"], own)
    return None if metric.is_settled else to_state(settled(metric, {"X": parts}, client))


def _summaries(
    metric: RegisteredMetric[Any], parts: Parts, name: str, client: Client | None
) -> Iterator[Any]:
    if parts.is_local:
        yield from _summarise(metric, parts.pieces[0], name, 0)
        return
    runs = parts.cut([*range(0, len(parts), LEARNING_ROWS), len(parts)])
    tasks = [later(_summarise, metric, piece, name, start) for start, piece in runs]
    for first in range(0, len(tasks), _BATCH):
        yield from chain.from_iterable(run(client, tasks[first : first + _BATCH]))


def _summarise(metric: RegisteredMetric[Any], piece: Any, name: str, start: int) -> list[Any]:
    with rows_from(start):
        return list(metric.summaries(metric.read(piece, name, "operand", None), None))
