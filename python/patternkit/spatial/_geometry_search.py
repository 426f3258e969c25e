"""The searches of a `GeometryIndex`.

Idea: an R-tree of bounding boxes finds candidates, and shapely settles them. No geometry is nearer
than its box, so neighbours are final once the next box lies beyond the k-th exact distance.
Source: Seidl and Kriegel (1998), multi-step nearest-neighbour search.
Cost: a search of the tree, and a call of GEOS for each box that may hide an answer.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from .._data import (
    ROW,
    Filter,
    Ids,
    RowValueError,
    import_shapely,
)
from .._index import (
    Found,
    Limits,
    Reals,
    merge_pairs,
    ranked,
)
from .._native import NO_MATCH, SpatialIndex
from .._results import Matches, Pairs
from .._runtime import Settings, allocate_neighbors
from . import _shapes

#: GEOS and the tree round differently, by far less than this share of the largest coordinate.
_ROUNDING = 1e-13
_CANDIDATES_PER_BATCH = 1 << 20


class Layer(NamedTuple):
    """Geometries with their boxes, and the rows of those that are neither missing nor empty."""

    shapes: _shapes.Shapes
    #: As points, if they all are: the tree searches those faster.
    boxes: Reals
    present: Ids
    #: The largest magnitude of a coordinate.
    scale: float
    #: The id of each row, ascending, unless it is the row's number.
    ids: Ids | None = None
    #: For each row, one that has the same geometry, if any are known to be copies.
    originals: Ids | None = None

    @classmethod
    def of(cls, shapes: _shapes.Shapes, name: str, n_jobs: int | None) -> Self:
        boxes = _shapes.bounds_of(shapes, n_jobs)
        lows, highs = boxes.view(np.complex128).T
        scale, present = max(boxes.max(initial=0), -boxes.min(initial=0)), np.arange(len(boxes))
        is_flat = lows == highs
        if not scale < np.inf:
            if (is_infinite := np.isinf(boxes)).any():
                row = int(is_infinite.any(axis=1).argmax())
                raise RowValueError(f"{name}[{ROW}] has an infinite coordinate; drop it", name, row)
            is_absent = np.isnan(lows) | np.isnan(highs)
            scale, present = np.fmax.reduce(np.abs(boxes), None, initial=0), present[~is_absent]
            is_flat |= is_absent
        if is_flat.all():
            boxes = lows.copy().view(np.float64).reshape(-1, 2)
        return cls(shapes, boxes, present, scale)

    def numbered(self, ids: Ids) -> Self:
        """The same geometries under some ids, in order of id."""
        order = ids.argsort()
        present = np.flatnonzero(np.isin(order, self.present))
        return type(self)(self.shapes[order], self.boxes[order], present, self.scale, ids[order])

    def ids_at(self, rows: Ids) -> Ids:
        return rows if self.ids is None else self.ids[rows]

    def rows_with(self, ids: Ids) -> Ids:
        return ids if self.ids is None else self.ids.searchsorted(ids)

    def boxes_of(self, rows: Ids) -> Reals:
        """`rows` ascend."""
        return self.boxes if len(rows) == len(self.boxes) else self.boxes.take(rows, axis=0)


class GeometrySearch(NamedTuple):
    tree: SpatialIndex
    items: Layer
    queries: Layer

    @property
    def n_queries(self) -> int:
        return len(self.queries.shapes)

    def _radii(self, limits: Limits, settings: Settings) -> Reals:
        radii = np.full(self.n_queries, settings[0])
        return radii if limits.radii is None else np.minimum(radii, limits.radii)

    def _widened(self, radii: Reals) -> Reals:
        return radii + _ROUNDING * max(self.items.scale, self.queries.scale)

    def _measure(self, rows: Ids, ids: Ids, n_jobs: int | None) -> Reals:
        queries, items, theirs = self.queries.shapes, self.items, self.items.rows_with(ids)
        if items.originals is None:
            return _shapes.distances(queries, rows, items.shapes, theirs, n_jobs)
        # Copies tie, so the tree lists them side by side, and one distance serves for them all.
        theirs, is_new = items.originals[theirs], np.ones(len(rows), bool)
        is_new[1:] = (rows[1:] != rows[:-1]) | (theirs[1:] != theirs[:-1])
        firsts = is_new.nonzero()[0]
        found = _shapes.distances(queries, rows[firsts], items.shapes, theirs[firsts], n_jobs)
        return found.repeat(np.append(firsts[1:], len(rows)) - firsts)

    def nearest(
        self, limits: Limits, k: int, distances: Reals, ids: Ids, settings: Settings
    ) -> None:
        _, n_jobs, report = settings
        radii, plain = self._radii(limits, settings), (np.inf, n_jobs, None)
        distances[...], ids[...] = np.inf, NO_MATCH
        # Each entry is some queries, how many boxes they have seen, and how many they will see.
        waiting, finished = [(self.queries.present, 0, min(k, max(len(self.tree), 1)))], 0
        while waiting:
            rows, seen, width = waiting.pop()
            if len(rows) * width > _CANDIDATES_PER_BATCH and len(rows) > 1:
                waiting += [(half, seen, width) for half in np.array_split(rows, 2)]
                continue
            bounds = np.minimum(radii[rows], distances[rows, -1])
            reach = self._widened(bounds)
            near, boxes = allocate_neighbors((len(rows), width + 1)), self.queries.boxes_of(rows)
            self.tree.nearest(boxes, Limits(reach, limits.allowed), width + 1, *near, plain)
            candidates = near.indices[:, seen:width]
            is_found, places = candidates != NO_MATCH, np.arange(len(rows))
            owners, candidates = places.repeat(is_found.sum(axis=1)), candidates[is_found]
            exact = self._measure(rows[owners], candidates, n_jobs)
            is_kept = exact <= bounds[owners]
            # Each query brings its k places so far, filled or not, and so is left with k.
            best = ranked(
                np.concatenate([places.repeat(k), owners[is_kept]]),
                np.concatenate([ids[rows].ravel(), candidates[is_kept]]),
                np.concatenate([distances[rows].ravel(), exact[is_kept]]),
                len(rows),
                k,
                n_jobs,
            )
            distances[rows], ids[rows] = best.distances.reshape(-1, k), best.indices.reshape(-1, k)
            goes_on = near.found[:, -1] & (
                near.distances[:, -1] <= self._widened(distances[rows, -1])
            )
            if goes_on.any():
                waiting.append((rows[goes_on], width, min(4 * width + 3, len(self.tree))))
            finished += int((~goes_on).sum())
            if report:
                report(finished / self.n_queries)

    def _close(self, limits: Limits, settings: Settings, is_once: bool = False) -> Any:
        """Batches of the rows, ids and distances of the matches. `is_once` keeps only later ids."""
        radii, plain = self._radii(limits, settings), (np.inf, settings[1], None)
        present, done, size = self.queries.present, 0, 256
        while done < len(present):
            batch = present[done : done + size]
            reach = Limits(self._widened(radii[batch]), limits.allowed)
            indptr, ids, _ = self.tree.select(self.queries.boxes_of(batch), reach, None, plain)
            rows = batch.repeat(indptr[1:] - indptr[:-1])
            if is_once:
                is_later = self.queries.ids_at(rows) < ids
                rows, ids = rows[is_later], ids[is_later]
            exact = self._measure(rows, ids, settings[1])
            is_kept = exact <= radii[rows]
            yield rows[is_kept], ids[is_kept], exact[is_kept]
            done += len(batch)
            size = max(min(8 * size, _CANDIDATES_PER_BATCH * size // (int(indptr[-1]) + 1)), 1)
            if settings[2]:
                settings[2](done / len(present))

    def within(self, limits: Limits, settings: Settings) -> Found:
        batches = zip(_NOTHING, *self._close(limits, settings), strict=True)
        rows, ids, distances = map(np.concatenate, batches)
        return ranked(rows, ids, distances, self.n_queries, None, settings[1])

    def tally(self, limits: Limits, settings: Settings) -> Ids:
        counts = np.zeros(self.n_queries, np.int64)
        for rows, _, _ in self._close(limits, settings):
            np.add.at(counts, rows, 1)
        return counts

    def pairs(self, allowed: Filter | None, settings: Settings) -> Found:
        batches = [_NOTHING, *self._close(Limits(None, allowed), settings, is_once=True)]
        parts = [Pairs(self.queries.ids_at(rows), *rest) for rows, *rest in batches]
        return merge_pairs(parts, settings[1])

    def related(self, predicate: str, allowed: Filter | None, settings: Settings) -> Matches:
        (of_boxes, converse), n_jobs = _shapes.PREDICATES[predicate], settings[1]
        queries, items = self.queries, self.items
        indptr, found, zeros = self.tree.select(
            queries.boxes_of(queries.present), Limits(None, allowed), of_boxes, (0, n_jobs, None)
        )
        if not len(found):
            return Matches(np.zeros(self.n_queries + 1, np.int64), found, zeros)
        rows, ids = queries.present.repeat(indptr[1:] - indptr[:-1]), items.rows_with(found)
        # The side that comes first is prepared. If either may, it is that which is more intricate.
        if converse == predicate and _mean_size(queries, rows) >= _mean_size(items, ids):
            converse = None
        if converse:
            holds = _shapes.holds(
                converse, items.shapes, ids, queries.shapes, rows, queries.boxes, n_jobs
            )
        else:
            holds = _shapes.holds(
                predicate, queries.shapes, rows, items.shapes, ids, items.boxes, n_jobs
            )
        indptr = np.bincount(rows[holds] + 1, minlength=self.n_queries + 1).cumsum()
        return Matches(indptr, found[holds], np.zeros(indptr[-1]))


_NOTHING = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)


def _mean_size(layer: Layer, rows: Ids) -> float:
    if layer.boxes.shape[1] == 2:
        return 1
    sample = layer.shapes[rows[:: len(rows) // 100 + 1]]
    return float(import_shapely().get_num_coordinates(sample).sum() / len(sample))
