"""What the three trees share, once their arguments have become rows of numbers."""

import mmap
import os
import sys
from abc import abstractmethod
from copy import copy
from functools import partial
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from .._data import Filter, Floats, Ids, Numbering, RowOrder, as_ids, as_integer, as_jobs, as_matrix
from .._native import Metric, SpatialIndex, note_fork
from .._results import Matches
from .._runtime import Settings, drive
from .._typing import ColumnLike, PatternsLike
from .._versions import State
from .base import Index, MutableIndex
from .search import Found, Limits, Reals, Search, aligned

if sys.platform != "win32":
    os.register_at_fork(after_in_child=note_fork)

#: The dimension, the metric and any periods. Without a metric, rows are (latitude, longitude).
Space: TypeAlias = tuple[int, Metric | None, list[float] | None]

#: The arrangement of a tree's arrays in memory, which files copy. To change it, raise this number:
#: files of an earlier layout are then rebuilt from the items that `_items_of_layout_1` reads.
LAYOUT = 1


class Rows(NamedTuple):
    """Checked points or boxes, and whether the caller gave one rather than a collection."""

    matrix: Floats
    is_single: bool


class TreeSearch(NamedTuple):
    tree: SpatialIndex
    queries: Floats
    #: How matches relate to the queries' boxes. Without one, they lie within a radius.
    predicate: str | None = None

    @property
    def n_queries(self) -> int:
        return len(self.queries)

    def nearest(
        self, limits: Limits, k: int, distances: Reals, ids: Ids, settings: Settings
    ) -> None:
        self.tree.nearest(self.queries, limits, k, distances, ids, settings)

    def within(self, limits: Limits, settings: Settings) -> Found:
        return self.tree.select(self.queries, limits, self.predicate, settings)

    def tally(self, limits: Limits, settings: Settings) -> Ids:
        return self.tree.count(self.queries, limits, self.predicate, settings)


class TreeIndex(Index):
    __slots__ = ("_space", "_tree")
    _tree: SpatialIndex
    _space: Space

    @abstractmethod
    def _read(self, X: Any, name: str) -> Rows:
        """Points or boxes as wide as the tree takes. `Rows` stay as they are."""

    @abstractmethod
    def _read_named(self, arguments: dict[str, Any], are_boxes: bool) -> Rows:
        """The queries of any method, from its arguments by name. That without a name is "X"."""

    def _plant(
        self,
        rows: Floats,
        space: Space,
        ids: Any,
        n_jobs: int | None,
        order: RowOrder | None = None,
        next_id: int = 0,
    ) -> None:
        given = None if ids is None else as_ids(ids)
        self._space, self._n_jobs = space, as_jobs(n_jobs)
        self._numbering = Numbering.of(given, order)
        self._tree = SpatialIndex(rows, space, given, next_id, self._n_jobs)

    def _holding(self, rows: Floats, ids: Ids) -> Self:
        """A tree like this small one, with other items under any ids."""
        tree = copy(self)
        tree._tree = SpatialIndex(rows, self._space, ids, 0, self._n_jobs)
        return tree

    def __len__(self) -> int:
        return len(self._tree)

    @property
    def ids(self) -> Ids:
        """The ids of all the items, ascending."""
        return np.sort(self._tree.items()[0])

    @property
    def nbytes(self) -> int:
        """The memory that the index uses, its copy of the data included."""
        return self._tree.bytes()

    def _next_id(self) -> int:
        return self._tree.next_id()

    def _items(self) -> tuple[Ids, Reals]:
        """The ids and their rows, in order of id."""
        ids, rows = self._tree.items()
        order = ids.argsort()
        return ids[order], rows.take(order, axis=0)

    def _search(self, X: Any, n_jobs: int | None) -> tuple[Search, bool]:
        matrix, is_single = self._read(X, "X")
        return TreeSearch(self._tree, matrix), is_single

    def _search_self(self, n_jobs: int | None) -> tuple[Search, Ids]:
        ids, rows = self._items()
        return TreeSearch(self._tree, rows), ids

    def _pairs(self, allowed: Filter | None, settings: Settings) -> Found:
        return self._tree.pairs(Limits(None, allowed), settings)

    def _in_boxes(
        self, boxes: Rows, predicate: str, allowed: Any, n_jobs: int | None, progress: bool
    ) -> Matches:
        search = TreeSearch(self._tree, boxes.matrix, str(predicate))
        driver = partial(search.within, Limits(None, self._filter(allowed)))
        return Matches(*drive(driver, 0, self._jobs(n_jobs), progress)).with_width(self._next_id())

    def _count_in_boxes(
        self, boxes: Rows, predicate: str, allowed: Any, n_jobs: int | None, progress: bool
    ) -> Any:
        search = TreeSearch(self._tree, boxes.matrix, str(predicate))
        driver = partial(search.tally, Limits(None, self._filter(allowed)))
        counts = drive(driver, 0, self._jobs(n_jobs), progress)
        return int(counts[0]) if boxes.is_single else counts

    def _export(self) -> State:
        tree = {"layout": LAYOUT, **self._tree.arrays()}
        return {"tree": tree, "n_jobs": self._n_jobs} | self._numbering.export()

    def _reopen(self, state: State, space: Space, extra_axes: int = 0) -> None:
        """Take the tree of a state as it is or, if it has none in today's layout, rebuild it.

        The tree puts `extra_axes` coordinates of its own before the caller's.
        """
        tree = state.get("tree")
        if tree is not None and tree["layout"] == LAYOUT:
            self._space, self._n_jobs = space, as_jobs(state["n_jobs"])
            as_integer(tree["next_id"], "next_id", 0)
            self._tree = SpatialIndex.open(
                space, aligned(tree), _mapping_of(tree["leaves"]["links"])
            )
        else:
            items = state if tree is None else _items_of_layout_1(tree, space[0], extra_axes)
            rows, next_id = as_matrix(items["rows"], "rows"), items["next_id"]
            rows = rows if len(rows) else np.empty((0, space[0]))
            self._plant(
                rows, space, items["ids"], state["n_jobs"], None, as_integer(next_id, "next_id", 0)
            )
        self._numbering = Numbering.restored(state)


def _mapping_of(array: object) -> mmap.mmap | None:
    """The mapped file that an array lies in, if it does."""
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return array if isinstance(array, mmap.mmap) else None


def _items_of_layout_1(tree: State, dim: int, extra_axes: int) -> State:
    """A leaf has 16 lanes, of which the first `lens` are used, and a row for each coordinate."""
    if tree["layout"] != 1:
        raise ValueError("its tree was laid out by a later release; upgrade patternkit")
    leaves, depth = tree["leaves"], 2 * dim if tree["holds_boxes"] else extra_axes + dim
    is_used = np.arange(16) < leaves["lens"][:, None]
    ids = leaves["links"].astype(np.int64)
    if len(leaves["upper_links"]):
        ids |= leaves["upper_links"].astype(np.int64) << 31
    rows = leaves["coordinates"].reshape(-1, depth, 16).transpose(0, 2, 1)[is_used]
    return {"ids": ids[is_used.ravel()], "rows": rows[:, extra_axes:], "next_id": tree["next_id"]}


class MutableTree(TreeIndex, MutableIndex):
    """A single item, in its commonest forms, goes straight to Rust."""

    __slots__ = ()

    def insert(self, items: PatternsLike, ids: ColumnLike | None = None) -> Any:
        chosen = self._tree.insert_one(items, ids)
        if chosen is None:
            return super().insert(items, ids)
        if ids is not None:
            self._numbering = self._numbering.with_own_ids()
        return chosen

    def update(self, ids: ColumnLike, items: PatternsLike) -> None:
        if self._tree.update_one(ids, items) is None:
            super().update(ids, items)

    def delete(self, ids: ColumnLike) -> None:
        if self._tree.delete_one(ids) is None:
            super().delete(ids)

    def _insert(self, items: Any, ids: Ids | None) -> tuple[Ids, bool]:
        matrix, is_single = self._read(items, "items")
        first = self._tree.insert(matrix, ids, self._n_jobs)
        return np.arange(len(matrix), dtype=np.int64) + first if ids is None else ids, is_single

    def _update(self, ids: Ids, items: Any) -> None:
        self._tree.update(ids, self._read(items, "items").matrix, self._n_jobs)

    def _delete(self, ids: Ids) -> None:
        self._tree.delete(ids, self._n_jobs)
