"""Any index, cut into shards that live on the workers of a cluster.

Idea: every shard answers every query exactly, so the best of their answers are the best of all.
Each shard is the result of a task, so Dask rebuilds one that is lost.
Cost: a query runs on all s shards, and its queries and answers cross the network s times. A pair
search also queries each shard with the rows of all those before it.
"""

from collections.abc import Callable, Iterator
from inspect import signature
from itertools import combinations, pairwise, product
from operator import length_hint
from typing import Any, NoReturn

import numpy as np
from dask.delayed import Delayed
from distributed import Client

from .._data import (
    as_filter,
    as_integer,
    as_items,
    as_jobs,
    as_radius,
    concatenate_rows,
    is_one_item,
    renumbered,
    require_same_column_order,
)
from .._index import MutableIndex, as_radii, padded, without_own
from .._metrics import MetricLike
from .._native import admit_ids
from .._results import Matches, Neighbors, Pairs
from .._runtime import allocate_neighbors
from ..spatial import RTree
from . import _merge, _shard
from ._parts import Parts, bundles, is_lazy
from ._tasks import as_client, combined, count_threads, keep, later, run
from ._whitening import settled_state

_COORDINATES = ("lat", "lon", "south", "west", "north", "east")


class ShardedIndex:
    """An index whose rows are spread over a Dask cluster, with exactly the answers of one index.

    It has the query methods of its `kind`, and they take the same arguments. Queries may also be
    a Dask collection; results are always gathered here. It cannot be changed, pickled or saved.

    Parameters
    ----------
    kind : class
        `ScanIndex`, `KDTree`, `RTree`, `RTree.from_boxes`, `GeoIndex`, `StringIndex` or
        `SeriesIndex`.
    X : collection
        A Dask array, dataframe, series or bag, a list of delayed parts, or data in this process.
        For a `GeoIndex`, pass ``lat=`` and ``lon=`` instead.
    metric : str or callable, optional
        For a kind that takes one. If `VI` is needed and not given, it is estimated from all of `X`.
    shards : int, optional
        By default, one for each part of a Dask collection, or else for each thread of the cluster.
    ids : collection of integers, optional
        For a kind that takes them. By default, an id is a row's position in the whole of `X`.
    client : dask.distributed.Client, optional
        By default, the current one.
    **params
        The other arguments of `kind`. Its `n_jobs` counts the threads of each task.

    Examples
    --------
    >>> from patternkit.strings import StringIndex
    >>> index = ShardedIndex(StringIndex, ["train", "brain", "crane", "grain"], shards=2)
    >>> index.query("drain", k=3)
    Neighbors(distances=array([1., 1., 1.]), indices=array([0, 1, 3]))
    """

    def __init__(
        self,
        kind: Callable[..., Any],
        X: Any = None,
        metric: MetricLike | None = None,
        *,
        shards: int | None = None,
        ids: Any = None,
        client: Client | None = None,
        **params: Any,
    ) -> None:
        self._class: Any = getattr(kind, "__self__", kind)
        if not (isinstance(self._class, type) and hasattr(self._class, "query_radius")):
            raise TypeError(f"kind must be a class of index, such as KDTree, not {kind!r}")
        if ids is not None and "ids" not in signature(kind).parameters:
            raise TypeError(f"a {self._class.__name__} takes no ids: they are its row numbers")
        count = None if shards is None else as_integer(shards, "shards", 1)
        columns = _take_columns(X, params)
        params |= {} if metric is None else {"metric": metric}
        self._client = client = as_client(client)

        name = next(iter(columns))
        parts = Parts.of(columns[name], name, client)
        state = settled_state(self._class, parts, params, client)
        parts = parts.spread(count_threads(client)) if count is None else parts.split(count)
        self._bounds, self._has_ids = parts.bounds, ids is not None
        #: The caller's id of each row.
        self._ids: Any = None
        self._rows = keep(
            client, bundles(parts, columns | ({} if ids is None else {"ids": ids}), client)
        )
        starts = zip(self._rows, self._bounds, strict=False)
        self._shards = keep(
            client, [later(_shard.build, *at, kind, params, state) for at in starts]
        )
        self._width = len(self)
        self._require_one_collection(kind, params, state)

    def _require_one_collection(self, kind: Any, params: dict[str, Any], state: Any) -> None:
        """Wait for the shards, and refuse what each would take but one index would not."""
        shards = zip(self._rows, self._shards, strict=True)
        samples = run(self._client, [later(_shard.sample, *each) for each in shards])
        rows, items = [], []
        for start, (row, item, columns) in zip(self._bounds, samples, strict=False):
            require_same_column_order(columns, samples[0][2], (f"row {start} of X", "row 0"))
            if item is not None:
                rows.append(start + row)
                items.append(item)
        if len(items) > 1:
            with renumbered(rows.__getitem__):
                _shard.build({"X": concatenate_rows(*items)}, 0, kind, params, state)
        if self._has_ids:
            ids = run(self._client, [later(_shard.ids_of, rows) for rows in self._rows])
            self._ids = np.concatenate(ids)
            self._width = admit_ids(self._ids, len(self), 0, None)

    def __len__(self) -> int:
        return self._bounds[-1]

    def __repr__(self) -> str:
        return f"<{self._class.__name__} of {len(self):,} items, in {self.n_shards} shards>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a ShardedIndex lives on its cluster, so it cannot be pickled or used within a task; "
            "pass it a Dask collection of queries, or keep its data and build it again"
        )

    @property
    def n_shards(self) -> int:
        """The number of shards. None of them is empty, unless the whole index is."""
        return len(self._shards)

    @property
    def dim(self) -> int:
        """For a `KDTree` or an `RTree`, the number of coordinates of a point."""
        self._require_method("dim")
        return int(run(self._client, [later(_shard.dim_of, self._shards[0])])[0])

    def query(
        self,
        X: Any = None,
        k: int = 1,
        *,
        max_distance: Any = None,
        allowed: Any = None,
        **options: Any,
    ) -> Neighbors:
        """The `k` nearest items of each query that lie within `max_distance`, inclusive."""
        k = as_integer(k, "k", 1)
        options |= {"max_distance": max_distance, "allowed": allowed}
        return padded(self._ask("query", X, options, k), k).with_own_ids(self._has_ids)

    def query_self(
        self, k: int = 1, *, max_distance: Any = None, progress: bool = False, **options: Any
    ) -> Neighbors:
        """The `k` nearest other items of each item, in order of id."""
        k = as_integer(k, "k", 1) + 1
        cutoff, radii = as_radii(max_distance, "max_distance", len(self))
        ids = self._ids if self._has_ids else np.arange(len(self), dtype=np.int64)
        order = ids.argsort(kind="stable")
        limits = np.full(len(self), cutoff) if radii is None else radii[order.argsort()]
        runs = [
            (later(_shard.without_ids, rows, max_distance=limits[start:stop]), start)
            for rows, (start, stop) in zip(self._rows, pairwise(self._bounds), strict=True)
        ]
        distances, found = padded(self._answer("query", runs, len(self), options, k, progress), k)
        nearest = Neighbors(distances[order], found[order])
        return without_own(nearest, ids[order]).with_own_ids(self._has_ids)

    def _filter(self, allowed: Any) -> Any:
        rows = None if issubclass(self._class, MutableIndex) else len(self)
        chosen: Any = as_filter(allowed, rows, has_own_ids=self._has_ids)
        return np.flatnonzero(chosen) if chosen.dtype == np.uint8 else np.unique(chosen)

    def _shares_of(self, allowed: Any) -> list[dict[str, Any]]:
        """The filter of each shard, in its own ids."""
        spans = list(pairwise(self._bounds))
        if allowed is None:
            return [{} for _ in spans]
        chosen = self._filter(allowed)
        if self._has_ids:
            return [{"allowed": np.intersect1d(chosen, self._ids[slice(*span)])} for span in spans]
        return [{"allowed": chosen[slice(*chosen.searchsorted(span))] - span[0]} for span in spans]

    def iter_nearest(self, x: Any = None, **coordinates: Any) -> Iterator[tuple[float, int]]:
        """Yield (distance, id) for every item, nearest to one query first, in growing batches."""
        self._require_method("iter_nearest")
        first = self.query(x, 64, **coordinates)
        if first.indices.ndim != 1:
            raise ValueError("iter_nearest takes one query, not a collection")

        def walk(found: Neighbors, done: int) -> Iterator[tuple[float, int]]:
            while True:
                yield from zip(*(each[done : len(self)].tolist() for each in found), strict=True)
                if (done := len(found.indices)) >= len(self):
                    return
                found = self.query(x, min(4 * done, len(self)), **coordinates)

        return walk(first, 0)

    def query_radius(self, X: Any = None, r: Any = None, **options: Any) -> Matches:
        """Every item within `r` of each query, inclusive. One query gives one row."""
        found: Matches = self._ask("query_radius", X, options | {"r": r})
        return found

    def count_radius(self, X: Any = None, r: Any = None, **options: Any) -> Any:
        """How many matches `query_radius` has for each query. One query gives an int."""
        return self._ask("count_radius", X, options | {"r": r})

    def query_box(self, boxes: Any = None, predicate: str | None = None, **options: Any) -> Matches:
        """The items that intersect each box, lie within it, or contain it, in order of id."""
        options |= {} if predicate is None else {"predicate": predicate}
        found: Matches = self._ask("query_box", boxes, options)
        return found

    def count_box(self, boxes: Any = None, predicate: str | None = None, **options: Any) -> Any:
        """How many matches `query_box` has for each box. One box gives an int."""
        options |= {} if predicate is None else {"predicate": predicate}
        return self._ask("count_box", boxes, options)

    def query_pairs(
        self, r: float, *, allowed: Any = None, n_jobs: int | None = None, progress: bool = False
    ) -> Pairs:
        """Every pair of indexed items within `r` of each other, inclusive, in any two shards."""
        options = {"r": as_radius(r), "n_jobs": as_jobs(n_jobs)}
        each = [options | share for share in self._shares_of(allowed)]
        tasks = [later(_shard.pairs_within, *own) for own in zip(self._shards, each, strict=True)]
        ids = self._ids if self._has_ids else np.arange(len(self))
        mask = None if allowed is None else np.isin(ids, self._filter(allowed))
        tasks += self._between(self, combinations(range(self.n_shards), 2), each, mask, True)
        return self._gather_pairs(tasks, progress)

    def join(
        self,
        other: "ShardedIndex",
        r: float = 0.0,
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Pairs:
        """As `RTree.join`, with another sharded R-tree on the same cluster."""
        self._require_method("join")
        if not (isinstance(other, ShardedIndex) and issubclass(other._class, RTree)):
            raise TypeError(f"other must be a ShardedIndex of an RTree, not {other!r}")
        if other.dim != self.dim:
            raise ValueError(f"other has {other.dim} dimensions, but this tree has {self.dim}")
        places = product(range(self.n_shards), range(other.n_shards))
        each = [{"r": as_radius(r), "n_jobs": as_jobs(n_jobs)}] * other.n_shards
        tasks = self._between(other, places, each, None, False)
        return self._gather_pairs(tasks, progress)

    def _between(
        self, other: "ShardedIndex", places: Any, each: list[Any], mask: Any, is_one_index: bool
    ) -> list[Delayed]:
        tasks = []
        for a, b in places:
            start, stop = self._bounds[a : a + 2]
            side = self._rows[a], start, None if mask is None else mask[start:stop]
            tasks.append(
                later(_shard.pairs_between, *side, other._shards[b], each[b], is_one_index)
            )
        return tasks

    def _gather_pairs(self, tasks: list[Delayed], progress: bool) -> Pairs:
        pairs: Pairs = run(self._client, [combined(_merge.across_shards, tasks)], progress)[0]
        return pairs

    def _require_method(self, method: str) -> None:
        if not hasattr(self._class, method):
            raise AttributeError(f"a {self._class.__name__} has no {method}, sharded or not")

    def _ask(self, method: str, X: Any, options: dict[str, Any], k: int = 0) -> Any:
        """Put the queries to every shard."""
        self._require_method(method)
        progress, queries = options.pop("progress", False), _take_columns(X, options)
        for name in {"r", "max_distance"} & options.keys():
            if is_lazy(options[name]) or np.ndim(options[name]):
                queries[name] = options.pop(name)
            else:
                as_radii(options[name], name, 0)
        runs: Any = [(queries, None)]
        if lead := next((name for name in queries if is_lazy(queries[name])), None):
            options |= {
                name: queries.pop(name) for name in [*queries] if np.isscalar(queries[name])
            }
            parts = Parts.of(queries[lead], lead, self._client).spread(1)
            pieces = bundles(parts, {lead: None} | queries, self._client)
            runs = zip(pieces, parts.bounds, strict=False)
            count = len(parts)
        else:
            first = next(iter(queries.values()))
            count = 1 if is_one_item(X) or not np.iterable(first) else length_hint(first)
        found = self._answer(method, runs, count, options, k, progress)
        return found.with_width(self._width) if isinstance(found, Matches) else found

    def _answer(
        self, method: str, runs: Any, count: int, options: dict[str, Any], k: int, progress: bool
    ) -> Any:
        """`runs` holds the queries in pieces, each with its first row."""
        each = self._shares_of(options.pop("allowed", None))
        if k:
            for own, (start, stop) in zip(each, pairwise(self._bounds), strict=True):
                own["k"] = min(k, max(stop - start, 1))
        # Neighbours that cannot fit here are refused before any worker tries to find them.
        allocate_neighbors((count, k))
        shards = list(zip(self._shards, each, strict=True))
        tasks = [
            combined(
                _merge.across_shards,
                [
                    later(_shard.answer, shard, *rows, method, options | own)
                    for shard, own in shards
                ],
                k=k,
            )
            for rows in runs
        ]
        return _merge.across_queries(*run(self._client, tasks, progress))


def _take_columns(X: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the arguments that have a row for each item or query."""
    columns = {name: arguments.pop(name) for name in _COORDINATES if name in arguments}
    if X is not None or not columns:
        columns = {"X": X} | columns
    # An iterator could be read by one shard alone.
    return {
        name: as_items(column, name) if isinstance(column, Iterator) else column
        for name, column in columns.items()
    }
