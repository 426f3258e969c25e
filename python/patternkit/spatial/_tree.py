"""What the three trees share, once their arguments have become rows of numbers."""

import os
import sys
from collections.abc import Set
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import Filter, Floats, Ids, as_ids, as_integer, as_jobs, as_radius
from .._native import SpatialIndex, as_cutoff, note_fork
from .._results import Matches, Neighbors, Pairs
from .._runtime import Settings, drive, nearest
from .._storage import Stored

if sys.platform != "win32":
    os.register_at_fork(after_in_child=note_fork)


class Rows(NamedTuple):
    """Checked points or boxes, and whether the caller gave one rather than a collection."""

    matrix: Floats
    is_single: bool


class Rule(NamedTuple):
    """Which items of a tree a query selects: by a relation to its box, or else by a radius."""

    tree: SpatialIndex
    predicate: str | None
    radius: float = 0.0


class TreeSearch(NamedTuple):
    """Queries bound to a tree, as a scan binds them to its targets."""

    tree: SpatialIndex
    queries: Floats
    allowed: Filter | None = None

    def nearest(self, k: int, distances: NDArray[np.float64], ids: Ids, settings: Settings) -> None:
        self.tree.nearest(self.queries, self.allowed, k, distances, ids, settings)


class TreeIndex(Stored):
    _tree: SpatialIndex
    _n_jobs: int | None

    def __len__(self) -> int:
        return len(self._tree)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} items>"

    @property
    def nbytes(self) -> int:
        """The memory that the index uses, its copy of the data included."""
        return self._tree.bytes()

    def query_pairs(self, r: float, *, n_jobs: int | None = None, progress: bool = False) -> Pairs:
        """Every pair of indexed items within `r` of each other, inclusive."""
        return self._pairs(None, r, n_jobs, progress)

    def _jobs(self, n_jobs: int | None) -> int | None:
        return self._n_jobs if n_jobs is None else as_jobs(n_jobs)

    def _nearest(
        self,
        rows: Rows,
        k: int,
        max_distance: float | None,
        allowed: Filter | None,
        n_jobs: int | None,
        progress: bool,
    ) -> Neighbors:
        k, cutoff = as_integer(k, "k", 1), as_cutoff(max_distance, "max_distance")
        search = TreeSearch(self._tree, rows.matrix, allowed)
        found = nearest(search, len(rows.matrix), k, cutoff, self._jobs(n_jobs), progress)
        return Neighbors(found.distances[0], found.indices[0]) if rows.is_single else found

    def _select(self, rows: Rows, rule: Rule, n_jobs: int | None, progress: bool) -> Matches:
        driver = partial(rule.tree.select, rows.matrix, rule.predicate)
        return Matches(*drive(driver, rule.radius, self._jobs(n_jobs), progress))

    def _count(self, rows: Rows, rule: Rule, n_jobs: int | None, progress: bool) -> Any:
        driver = partial(rule.tree.count, rows.matrix, rule.predicate)
        counts = drive(driver, rule.radius, self._jobs(n_jobs), progress)
        return int(counts[0]) if rows.is_single else counts

    def _near(self, r: float) -> Rule:
        return Rule(self._tree, None, as_radius(r))

    def _pairs(
        self, other: SpatialIndex | None, r: float, n_jobs: int | None, progress: bool
    ) -> Pairs:
        driver = partial(self._tree.pairs, other)
        return Pairs(*drive(driver, as_radius(r), self._jobs(n_jobs), progress))


class ChangeableTree(TreeIndex):
    def delete(self, ids: Any) -> None:
        """Remove one id or many. An unknown id raises KeyError, and then nothing is removed."""
        if self._tree.delete_one(ids) is None:
            listed = list(ids) if isinstance(ids, Set) else ids
            self._tree.delete(as_ids(listed, too_large=KeyError), self._n_jobs)

    def _insert(self, rows: Rows, ids: Any) -> Any:
        given = None if ids is None else as_ids(ids)
        first = self._tree.insert(rows.matrix, given, self._n_jobs)
        chosen = np.arange(len(rows.matrix), dtype=np.int64) + first if given is None else given
        return int(chosen[0]) if rows.is_single else chosen

    def _update(self, ids: Any, rows: Rows) -> None:
        self._tree.update(as_ids(ids, too_large=KeyError), rows.matrix, self._n_jobs)

    def _export(self) -> dict[str, Any]:
        ids, rows, next_id = self._tree.items()
        return {"ids": ids, "rows": rows, "next_id": next_id, "n_jobs": self._n_jobs}
