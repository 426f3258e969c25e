"""A tree whose shards are the cells of a k-d partition, so that a query meets few of them.

Idea: this process keeps the top page of each cell's tree, and sends a query only to the cells that
a search would enter. For neighbours it asks the nearest cell first, and then only those that lie
within the k-th distance found there.
Source: Patwary and others, PANDA (2016).
Cost: building crosses the network once. A query costs this process one page for each shard.
"""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from operator import getitem
from pathlib import Path
from typing import Any, Self

import numpy as np
from dask.delayed import Delayed
from distributed import Client

from .._data import Floats, Ids, as_flag
from .._index import (
    KDTree,
    Limits,
    as_radii,
    files,
    merge_neighbors,
    padded,
    ranked,
    rows_of,
)
from .._results import Matches, Neighbors
from .._runtime import allocate_neighbors
from .._versions import Format
from ..spatial import GeoIndex, RTree
from . import _cells, _graph
from ._cells import OUT_OF_REACH
from ._tasks import keep, later, run, spread

TREES: dict[str, Any] = {kind.__name__: kind for kind in (KDTree, RTree, GeoIndex)}

_SAMPLED_PER_CELL = 1000
_MANIFEST = "manifest"
_SHARD_FILE = re.compile(r"shard-([0-9a-f]{16})-(\d+|model)")
#: A manifest is a saved file, whose layout is that of format 2.
_FORMAT = Format(dict)


@dataclass(frozen=True)
class SpaceShards:
    client: Client
    #: A tree of the same kind and metric with at most one item. It reads and checks the queries.
    model: Any
    shards: list[Delayed]
    outlines: list[Any]

    @classmethod
    def of(cls, client: Client, model: Any, runs: list[Delayed], size: int) -> Self:
        """Share out the items of trees that each hold a run of rows, among as many cells."""
        count, dim = len(runs), model._space[0]
        stride = max(size // (_SAMPLED_PER_CELL * count), 1)
        samples = run(client, [later(_cells.sample, each, stride) for each in runs])
        cuts = _cells.plan_cuts(_cells.joined(*samples), dim, count)
        pieces = [later(_cells.divide, each, cuts, dim) for each in runs]
        calls = [(model, *(later(getitem, each, cell) for each in pieces)) for cell in range(count)]
        return cls._started(client, model, spread(client, _cells.build_cell, calls))

    @classmethod
    def _started(cls, client: Client, model: Any, cells: list[Delayed]) -> Self:
        shards = keep(client, cells)
        return cls(
            client, model, shards, run(client, [later(_cells.outline_of, s) for s in shards])
        )

    @property
    def ids(self) -> Ids:
        """Those of all the items, in any order."""
        return np.concatenate(self._ids_by_shard())

    def _ids_by_shard(self) -> list[Ids]:
        return run(self.client, [later(_cells.ids_of, shard) for shard in self.shards])

    def nearest_others(
        self, k: int, max_distance: Any, allowed: Any, n_jobs: Any, progress: bool
    ) -> Neighbors:
        """Each shard answers for its own items, and sends the others only those near its edge."""
        by_shard = self._ids_by_shard()
        ids = np.sort(np.concatenate(by_shard))
        cutoff, radii = as_radii(max_distance, "max_distance", len(ids))
        whole, settings = allocate_neighbors((len(ids), k)), (cutoff, n_jobs, None)
        places = [ids.searchsorted(own) for own in by_shard]
        homes, visits = [], []
        for cell, (shard, rows) in enumerate(zip(self.shards, places, strict=True)):
            limits = Limits(None if radii is None else radii[rows], allowed)
            outlines = [None if other == cell else o for other, o in enumerate(self.outlines)]
            both = later(_graph.at_home, shard, rows, limits, k + 1, outlines, settings)
            homes.append(later(getitem, both, 0))
            visits.append([later(getitem, both, 1 + other) for other in range(len(outlines))])
        replies = [
            later(_graph.for_visitors, shard, allowed, k + 1, settings, *visitors)
            for shard, *visitors in zip(self.shards, *visits, strict=True)
        ]
        tasks = [
            later(_graph.merged, shard, home, n_jobs, *(later(getitem, r, cell) for r in replies))
            for cell, (shard, home) in enumerate(zip(self.shards, homes, strict=True))
        ]
        for rows, part in zip(places, run(self.client, tasks, progress), strict=True):
            whole.distances[rows], whole.indices[rows] = part
        return whole

    def nearest(
        self, queries: Floats, reach: Any, k: int, allowed: Any, n_jobs: Any, progress: bool
    ) -> Neighbors:
        homes, best = np.zeros(len(queries), np.intp), np.full(len(queries), OUT_OF_REACH)
        for cell, outline in enumerate(self.outlines):
            ranks = _cells.ranks(self.model, outline, queries, reach, None, n_jobs)
            homes[ranks < best] = cell
            best = np.minimum(best, ranks)
        homes[best == OUT_OF_REACH] = -1
        found = padded(
            Neighbors(np.empty((len(queries), 0)), np.empty((len(queries), 0), np.int64)), k
        )
        chosen = [np.flatnonzero(homes == cell) for cell in range(len(self.shards))]
        for rows, part in self._ask(chosen, queries, reach, allowed, k, n_jobs, progress):
            found.distances[rows], found.indices[rows] = padded(part, k)

        cutoff, radii = reach
        reach = cutoff, np.minimum(found.distances[:, -1], np.inf if radii is None else radii)
        chosen = self._reached(queries, reach, None, n_jobs)
        chosen = [rows[homes[rows] != cell] for cell, rows in enumerate(chosen)]
        for rows, part in self._ask(chosen, queries, reach, allowed, k, n_jobs, progress):
            so_far = Neighbors(found.distances[rows], found.indices[rows])
            found.distances[rows], found.indices[rows] = merge_neighbors([so_far, part], k, n_jobs)
        return found

    def select(
        self,
        queries: Floats,
        reach: Any,
        question: tuple[str, str | None],
        allowed: Any,
        n_jobs: Any,
        progress: bool,
    ) -> Any:
        """The matches or the counts that a method of `Search` gives, under any predicate."""
        chosen = self._reached(queries, reach, question[1], n_jobs)
        parts = self._ask(chosen, queries, reach, allowed, question, n_jobs, progress)
        if question[0] == "tally":
            counts = np.zeros(len(queries), np.int64)
            for rows, part in parts:
                counts[rows] += part
            return counts
        triples = [(rows[rows_of(Matches(*part))], *part[1:]) for rows, part in parts]
        nothing = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        rows, ids, distances = map(np.concatenate, zip(nothing, *triples, strict=True))
        return ranked(rows, ids, distances, len(queries), None, n_jobs)

    def _reached(self, queries: Floats, reach: Any, predicate: Any, n_jobs: Any) -> list[Ids]:
        ranks = (
            _cells.ranks(self.model, o, queries, reach, predicate, n_jobs) for o in self.outlines
        )
        return [np.flatnonzero(each != OUT_OF_REACH) for each in ranks]

    def _ask(
        self,
        chosen: Sequence[Ids],
        queries: Floats,
        reach: Any,
        allowed: Any,
        question: Any,
        n_jobs: Any,
        progress: bool,
    ) -> list[tuple[Ids, Any]]:
        """Put the `chosen` rows to each shard that has any, and pair them with its answer."""
        (cutoff, radii), tasks = reach, []
        asked = [
            (shard, rows) for shard, rows in zip(self.shards, chosen, strict=True) if len(rows)
        ]
        for shard, rows in asked:
            limits = Limits(None if radii is None else radii[rows], allowed)
            own = rows, queries.take(rows, axis=0), limits, question, (cutoff, n_jobs, None)
            tasks.append(later(_cells.answer, shard, *own))
        answers = run(self.client, tasks, progress) if tasks else []
        return [(rows, answer) for (_, rows), answer in zip(asked, answers, strict=True)]

    def pairs(self, other: "SpaceShards | None", allowed: Any, settings: Any) -> list[Delayed]:
        """Tasks that find the pairs within these shards, or between them and those of `other`."""
        theirs, is_one_index = other or self, other is None
        tasks = [
            later(_cells.pairs_within, s, allowed, settings) for s in self.shards if is_one_index
        ]
        incoming: list[list[Delayed]] = [[] for _ in theirs.shards]
        for number, shard in enumerate(self.shards):
            first = number + 1 if is_one_index else 0
            outlines = theirs.outlines[first:]
            borders = later(_cells.borders, shard, theirs.model, outlines, allowed, settings)
            for place, pieces in enumerate(incoming[first:]):
                pieces.append(later(getitem, borders, place))
        return tasks + [
            later(_cells.pairs_across, shard, allowed, settings, is_one_index, *pieces)
            for shard, pieces in zip(theirs.shards, incoming, strict=True)
            if pieces
        ]

    def save(self, folder: Path, totals: dict[str, Any]) -> None:
        """New files come first and the manifest last, so a failure leaves the old index whole."""
        folder.mkdir(exist_ok=True)
        token = secrets.token_hex(8)
        paths = [folder / f"shard-{token}-{number}" for number in range(len(self.shards))]
        try:
            self.model.save(folder / f"shard-{token}-model")
            shards = zip(self.shards, paths, strict=True)
            run(self.client, [later(_cells.save_cell, shard, str(path)) for shard, path in shards])
            if not all(path.exists() for path in paths):
                raise FileNotFoundError(f"'{folder}' must be a folder that all the workers share")
            state = {"tree": self.model._kind(), "token": token, "shards": len(paths), **totals}
            files.write(folder / _MANIFEST, _FORMAT.version, "ShardedIndex", state)
        finally:
            # Ctrl-C may come just after the manifest is replaced, so only the manifest can tell.
            is_saved = _saved_token(folder) == token
            for path in folder.iterdir():
                match = _SHARD_FILE.fullmatch(path.name)
                if match and (match[1] != token if is_saved else match[1] == token):
                    path.unlink()

    @classmethod
    def load(cls, client: Client, folder: Path, mmap: bool) -> tuple[Self, dict[str, Any]]:
        name, mmap = f"'{folder / _MANIFEST}'", as_flag(mmap, "mmap")
        with files.reporting_damage(name):
            _, state, _ = files.read(folder / _MANIFEST, name, _FORMAT, False)
            kind, stem = TREES[state["tree"]], f"shard-{state['token']}"
            if not _SHARD_FILE.fullmatch(f"{stem}-0"):
                raise ValueError("it names no shard")
            paths = [str(folder / f"{stem}-{number}") for number in range(state["shards"])]
        cells = spread(client, _cells.load_cell, [(kind, path, mmap) for path in paths])
        return cls._started(client, kind.load(folder / f"{stem}-model"), cells), state


def _saved_token(folder: Path) -> str | None:
    """That in the names of the shards that the folder's manifest lists, if it has a sound one."""
    try:
        with files.reporting_damage(_MANIFEST):
            return str(files.read(folder / _MANIFEST, _MANIFEST, _FORMAT, False)[1]["token"])
    except (FileNotFoundError, ValueError):
        return None
