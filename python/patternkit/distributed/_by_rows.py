"""An index whose shards are runs of rows.

Idea: every shard answers every query exactly, so the best of their answers are the best of all.
Cost: a query runs on all s shards, and its queries and answers cross the network s times. A pair
search also queries each shard with the rows of all those before it.
"""

from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from operator import length_hint
from typing import Any, Self

import numpy as np
from dask.delayed import Delayed
from distributed import Client

from .._data import Ids, concatenate_rows, is_one_item, renumbered, require_same_column_order
from .._index import as_radii, padded, without_own
from .._results import Neighbors
from .._runtime import allocate_neighbors
from ..strings import StringIndex
from . import _merge, _shard
from ._parts import Parts, bundles, is_lazy
from ._rounds import Reach, cheap_reaches, nearest_in_rounds, typical_length
from ._tasks import combined, keep, later, run


@dataclass(frozen=True)
class RowShards:
    client: Client
    bounds: list[int]
    rows: list[Delayed]
    shards: list[Delayed]
    #: The caller's id of each row, if there are any.
    ids: Ids | None = None
    #: The radii within which a shard finds matches far faster than by its plain scan.
    reaches: tuple[Reach, ...] = ()

    @classmethod
    def of(cls, client: Client, parts: Parts, columns: dict[str, Any], *recipe: Any) -> Self:
        """Build the shards, and refuse what each would take but one index would not."""
        rows = keep(client, bundles(parts, columns, client))
        starts = zip(rows, parts.bounds, strict=False)
        shards = keep(client, [later(_shard.build, *at, *recipe) for at in starts])
        samples = run(
            client, [later(_shard.sample, *each) for each in zip(rows, shards, strict=True)]
        )
        positions, items = [], []
        for start, (row, item, names) in zip(parts.bounds, samples, strict=False):
            require_same_column_order(names, samples[0][2], (f"row {start} of X", "row 0"))
            if item is not None:
                positions.append(start + row)
                items.append(item)
        built = cls(client, parts.bounds, rows, shards)
        if len(items) > 1:
            with renumbered(positions.__getitem__):
                whole = _shard.build({"X": concatenate_rows(*items)}, 0, *recipe)
            if isinstance(whole.index, StringIndex) and whole.index.metric.has_hash_filter:
                (length,) = run(client, [later(typical_length, rows[len(rows) // 2])])
                built = replace(built, reaches=cheap_reaches(whole.index.metric, length))
        if "ids" not in columns:
            return built
        return replace(
            built, ids=np.concatenate(run(client, [later(_shard.ids_of, r) for r in rows]))
        )

    def all_ids(self) -> Ids:
        return np.arange(self.bounds[-1], dtype=np.int64) if self.ids is None else self.ids

    def nearest_others(
        self, k: int, max_distance: Any, allowed: Any, n_jobs: Any, progress: bool
    ) -> Neighbors:
        ids = self.all_ids()
        cutoff, radii = as_radii(max_distance, "max_distance", len(ids))
        order = ids.argsort(kind="stable")
        limits = np.full(len(ids), cutoff) if radii is None else radii[order.argsort()]
        runs = [
            (later(_shard.without_ids, rows, max_distance=limits[start:stop]), start)
            for rows, (start, stop) in zip(self.rows, pairwise(self.bounds), strict=True)
        ]
        found = self._answer("query", runs, len(ids), {"n_jobs": n_jobs}, k + 1, allowed, progress)
        return without_own(Neighbors(found.distances[order], found.indices[order]), ids[order])

    def ask(self, method: str, queries: dict[str, Any], options: dict[str, Any], *more: Any) -> Any:
        """Put the queries to every shard. `more` is k or else 0, the allowed ids and `progress`."""
        for name in {"r", "max_distance"} & options.keys():
            if is_lazy(options[name]) or np.ndim(options[name]):
                queries[name] = options.pop(name)
            else:
                as_radii(options[name], name, 0)
        if lead := next((name for name in queries if is_lazy(queries[name])), None):
            parts = Parts.of(queries[lead], lead, self.client).spread(1)
            pieces = bundles(parts, {lead: None} | queries, self.client)
            return self._answer(
                method, zip(pieces, parts.bounds, strict=False), len(parts), options, *more
            )
        X = queries["X"]
        count = 1 if is_one_item(X) or not np.iterable(X) else length_hint(X)
        return self._answer(method, [(_shard.sealed(queries), None)], count, options, *more)

    def _answer(
        self, method: str, runs: Any, count: int, options: Any, k: int, allowed: Any, progress: bool
    ) -> Any:
        """`runs` holds the queries in pieces, each with its first row."""
        # Neighbours that cannot fit here are refused before any worker tries to find them.
        allocate_neighbors((count, k))
        shards = []
        for shard, share, span in zip(
            self.shards, self._shares_of(allowed), pairwise(self.bounds), strict=True
        ):
            shards.append(
                (shard, options | share | ({"k": min(k, max(span[1] - span[0], 1))} if k else {}))
            )
        cutoff, _ = as_radii(options.get("max_distance"), "max_distance", 0)
        radii = [radius for radius, least in self.reaches if radius < cutoff and count >= least]
        if radii and 0 < k <= self.bounds[-1]:
            results = nearest_in_rounds(self.client, shards, list(runs), radii, k, progress)
        else:
            tasks = []
            for rows in runs:
                answers = [later(_shard.answer, shard, *rows, method, own) for shard, own in shards]
                tasks.append(combined(_merge.across_shards, answers, k=k))
            results = run(self.client, tasks, progress)
        found = _merge.across_queries(*results)
        return padded(found, k) if k else found

    def _shares_of(self, allowed: Ids | None) -> list[dict[str, Any]]:
        """The filter of each shard, in its own ids."""
        spans = list(pairwise(self.bounds))
        if allowed is None:
            return [{} for _ in spans]
        if self.ids is not None:
            return [{"allowed": np.intersect1d(allowed, self.ids[slice(*span)])} for span in spans]
        return [
            {"allowed": allowed[slice(*allowed.searchsorted(span))] - span[0]} for span in spans
        ]

    def pairs(self, other: None, allowed: Ids | None, settings: Any) -> list[Delayed]:
        """Tasks that find the pairs within each shard, and between any two."""
        each = [
            {"r": settings[0], "n_jobs": settings[1]} | share for share in self._shares_of(allowed)
        ]
        tasks = [later(_shard.pairs_within, *own) for own in zip(self.shards, each, strict=True)]
        mask = None if allowed is None else np.isin(self.all_ids(), allowed)
        for a, b in combinations(range(len(self.shards)), 2):
            start, stop = self.bounds[a : a + 2]
            side = self.rows[a], start, None if mask is None else mask[start:stop]
            tasks.append(later(_shard.pairs_between, *side, self.shards[b], each[b]))
        return tasks
