"""A matrix of distances as a Dask array, with one task for each block."""

from functools import partial
from itertools import product
from typing import Any, Unpack
from uuid import uuid4

import dask.array
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from .._data import as_integer, as_jobs, pairs_from, rows_from
from .._metrics import (
    Metric,
    MetricLike,
    MetricOptions,
    RegisteredMetric,
    from_state,
    is_shared_name,
    resolve,
    to_state,
)
from .._native import as_cutoff
from .._runtime import matrix
from .._typing import PatternsLike
from ._parts import Lazy, Parts
from ._settling import settled
from ._tasks import later, run

# A square block of float64 is then 32 MiB.
_BLOCK_SIDE = 2048


def cdist(
    A: PatternsLike | Lazy,
    B: PatternsLike | Lazy,
    metric: MetricLike = "euclidean",
    *,
    max_distance: float | None = None,
    chunks: int | tuple[int, int] | None = None,
    n_jobs: int | None = None,
    **params: Unpack[MetricOptions],
) -> dask.array.Array:
    """`patternkit.distance.cdist` as a lazy Dask array, which need never be held whole.

    Parameters
    ----------
    A, B : collections
        Dask arrays, dataframes, series or bags, lists of delayed parts, or data in this process.
    metric, max_distance, **params
        As in `patternkit.distance.cdist`. If `VI` is needed, it is estimated at once, from all of
        `A` and `B`.
    chunks : int or (int, int), optional
        The most rows and columns of a block. By default, a block has at most 2048² entries.
    n_jobs : int, optional
        The number of threads of each task.

    Returns
    -------
    dask.array.Array of shape (len(A), len(B))
        Of the dtype that `patternkit.distance.cdist` gives.

    Examples
    --------
    >>> matrix = cdist([[0, 0], [6, 8]], [[3, 4], [6, 8], [0, 1]], chunks=2)
    >>> matrix.numblocks, matrix.min(axis=1).compute()
    ((1, 2), array([1., 0.]))
    """
    cutoff, n_jobs = as_cutoff(max_distance, "max_distance"), as_jobs(n_jobs)
    a, b = Parts.of(A, "A", None), Parts.of(B, "B", None)
    chosen = resolve(metric, params, _head(a) if is_shared_name(metric) else A)
    rows, columns = _block_shape(chunks, len(a), len(b))
    chosen = settled(chosen, {"A": a, "B": b}, None)
    dtype = _dtype(chosen, a, b, cutoff)
    a, b = a.at_most(rows), b.at_most(columns)

    # Each piece is one task, so that local data enters the graph once and not once for each block.
    sides: Any = [[later(_placed, piece, start) for start, piece in parts] for parts in (a, b)]
    name, fill = f"cdist-{uuid4().hex}", partial(_block, to_state(chosen), dtype, cutoff, n_jobs)
    layer: Any = {
        (name, i, j): (fill, first.key, second.key)
        for (i, first), (j, second) in product(*map(enumerate, sides))
    }
    graph = HighLevelGraph.from_collections(name, layer, dependencies=[*sides[0], *sides[1]])
    shape = tuple(tuple(np.diff(parts.bounds).tolist()) for parts in (a, b))
    return dask.array.Array(graph, name, shape, meta=np.empty((0, 0), dtype))


def _block_shape(chunks: Any, rows: int, columns: int) -> tuple[int, int]:
    if chunks is None:
        # Beside a short side the other may be long.
        area = _BLOCK_SIDE**2
        return area // min(columns or 1, _BLOCK_SIDE), area // min(rows or 1, _BLOCK_SIDE)
    sides = chunks if isinstance(chunks, tuple | list) else (chunks, chunks)
    if len(sides) != 2:
        raise ValueError(f"chunks must be one integer or two, not {chunks!r}")
    return as_integer(sides[0], "chunks", 1), as_integer(sides[1], "chunks", 1)


def _head(parts: Parts) -> Any:
    """The first rows, which show what kind of pattern they are."""
    head = parts.cut([0, min(len(parts), 256)]).pieces[0]
    return head if parts.is_local else run(None, [head])[0]


def _dtype(metric: Metric[Any], a: Parts, b: Parts, cutoff: float) -> type[Any]:
    """Whether whole distances fit int32 depends on the longest patterns, so those are found now."""
    if not (metric.is_integer and isinstance(metric, RegisteredMetric)):
        return np.float64
    longest, state = [], to_state(metric)
    for name, parts in (("A", a), ("B", b)):
        if parts.is_local:
            lengths = [_longest(state, parts.pieces[0], name, 0)]
        else:
            tasks = [later(_longest, state, piece, name, start) for start, piece in parts]
            lengths = run(None, tasks)
        longest.append(max(lengths))
    return metric.integer_dtype(longest[0], longest[1], cutoff)


def _longest(state: Any, piece: Any, name: str, start: int) -> int:
    metric: Any = from_state(*state)
    return int(metric.longest(_read(metric, (start, piece), name, 1)))


def _placed(piece: Any, start: int) -> tuple[int, Any]:
    return start, piece


def _read(metric: Metric[Any], placed: tuple[int, Any], name: str, n_jobs: int | None) -> Any:
    start, piece = placed
    with rows_from(start):
        patterns = metric.read(piece, name, "operand", n_jobs)
        metric.require_present(patterns, name)
    return patterns


def _block(
    state: Any, dtype: type[Any], cutoff: float, n_jobs: int | None, first: Any, second: Any
) -> NDArray[Any]:
    metric = from_state(*state)
    a, b = _read(metric, first, "A", n_jobs), _read(metric, second, "B", n_jobs)
    metric.require_comparable(a, b, ("A", "B"))
    with pairs_from(first[0], second[0]):
        return matrix(metric, a, b, dtype, cutoff, n_jobs, progress=False)
