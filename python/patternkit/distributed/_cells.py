"""What a worker does for a tree that is sharded by space: cut it into cells, and search one."""

from typing import Any, NamedTuple

import numpy as np

from .._data import Floats, Ids, renumbered
from .._index import NO_LIMITS, Limits, TreeSearch, aligned, merge_pairs, rows_of
from .._native import SpatialIndex
from .._results import Matches, Pairs
from .._runtime import allocate_neighbors
from ._shard import Shard

OUT_OF_REACH = np.iinfo(np.int32).max


class Items(NamedTuple):
    ids: Ids
    rows: Floats

    def take(self, chosen: Any) -> "Items":
        return Items(self.ids[chosen], self.rows[chosen])


class Cut(NamedTuple):
    """Divides items by their centre on one axis. Ids break ties, so duplicates divide evenly."""

    axis: int
    value: float
    id: int
    before: "Cut | None"
    after: "Cut | None"


def items_of(shard: Shard) -> Items:
    ids, rows = shard.index._tree.items()
    return Items(ids + shard.offset, rows)


def ids_of(shard: Shard) -> Ids:
    return items_of(shard).ids


def sample(shard: Shard, stride: int) -> Items:
    """Items come leaf by leaf, so a stride spreads the sample evenly."""
    return items_of(shard).take(np.arange(0, len(shard.index), stride))


def joined(*parts: Items) -> Items:
    # Among boxes, a point is written twice.
    width = max(part.rows.shape[1] for part in parts)
    rows = [np.tile(part.rows, width // part.rows.shape[1]) for part in parts]
    return Items(np.concatenate([part.ids for part in parts]), np.concatenate(rows))


def _centres(rows: Floats, dim: int, axis: int) -> Any:
    return rows[:, axis] / 2 + rows[:, axis - dim] / 2


def plan_cuts(items: Items, dim: int, cells: int) -> Cut | None:
    """The cuts of a k-d tree that give each cell an equal share of a sample, and never none."""
    if cells == 1:
        return None
    ends = (np.quantile(_centres(items.rows, dim, axis) / 2, [0.1, 0.9]) for axis in range(dim))
    axis = int(np.argmax([high - low for low, high in ends]))
    centres = _centres(items.rows, dim, axis)
    order, half = np.lexsort((items.ids, centres)), cells // 2
    before, after = np.split(order, [len(order) * half // cells])
    sides = (
        plan_cuts(items.take(before), dim, half),
        plan_cuts(items.take(after), dim, cells - half),
    )
    return Cut(axis, centres[after[0]], items.ids[after[0]], *sides)


def divide(shard: Shard, cuts: Cut | None, dim: int) -> list[Items]:
    """The items of a run of rows that fall in each cell."""

    def pieces(items: Items, cut: Cut | None) -> list[Items]:
        if cut is None:
            return [items]
        centres = _centres(items.rows, dim, cut.axis)
        is_before = (centres < cut.value) | ((centres == cut.value) & (items.ids < cut.id))
        return pieces(items.take(is_before), cut.before) + pieces(items.take(~is_before), cut.after)

    ids, rows = items_of(shard)
    with np.errstate(over="ignore"):
        narrow = rows.astype(np.float32)
    return pieces(Items(ids, narrow if np.array_equal(narrow, rows) else rows), cuts)


def build_cell(model: Any, *pieces: Items) -> Shard:
    ids, rows = joined(*pieces)
    return as_shard(model._holding(rows, ids))


def load_cell(kind: Any, path: str, mmap: bool) -> Shard:
    return as_shard(kind.load(path, mmap=mmap))


def as_shard(tree: Any) -> Shard:
    return Shard(tree, 0, tree.nbytes)


def save_cell(shard: Shard, path: str) -> None:
    shard.index.save(path)


def outline_of(shard: Shard) -> Any:
    return shard.index._tree.outline()


def ranks(
    model: Any, outline: Any, queries: Floats, reach: Any, predicate: Any, n_jobs: Any
) -> Any:
    """For each query, a number that grows with its distance from a cell, or `OUT_OF_REACH`."""
    cutoff, radii = reach
    settings = cutoff, n_jobs, None
    return SpatialIndex.rank_queries(
        (model._space, outline), queries, (radii, None), predicate, settings
    )


def answer(
    shard: Shard, rows: Ids, queries: Floats, limits: Limits, question: Any, settings: Any
) -> Any:
    """`question` is a number of neighbours, or the name of a `Search` method and a predicate."""
    tree, queries, limits = shard.index._tree, aligned(queries), Limits(*map(aligned, limits))
    with renumbered(rows.item):
        if isinstance(question, int):
            found = allocate_neighbors((len(rows), min(question, max(len(tree), 1))))
            if len(rows):
                TreeSearch(tree, queries).nearest(limits, found.indices.shape[1], *found, settings)
            return found
        method, predicate = question
        return getattr(TreeSearch(tree, queries, predicate), method)(limits, settings)


def pairs_within(shard: Shard, allowed: Ids | None, settings: Any) -> Pairs:
    return Pairs(*shard.index._pairs(aligned(allowed), settings))


def borders(shard: Shard, model: Any, outlines: Any, allowed: Any, settings: Any) -> list[Items]:
    """For each of some other cells, the items that may have a partner there."""
    items = items_of(shard)
    items = items if allowed is None else items.take(np.isin(items.ids, allowed))
    reach, n_jobs = (settings[0], None), settings[1]
    near = (ranks(model, outline, items.rows, reach, None, n_jobs) for outline in outlines)
    return [items.take(each != OUT_OF_REACH) for each in near]


def pairs_across(
    shard: Shard, allowed: Any, settings: Any, is_one_index: bool, *near: Items
) -> Pairs:
    ids, rows = joined(*near)
    limits = NO_LIMITS._replace(allowed=allowed)
    found = Matches(*answer(shard, ids, rows, limits, ("within", None), settings))
    first, second = ids[rows_of(found)], found.indices
    if is_one_index:
        first, second = np.minimum(first, second), np.maximum(first, second)
    return merge_pairs([Pairs(first, second, found.distances)])
