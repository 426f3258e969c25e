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
    merge_neighbors,
    merge_pairs,
    ranked,
    rows_of,
)
from .._native import NO_MATCH
from .._results import Matches, Neighbors, Pairs
from .._runtime import Settings
from . import _shapes
from ._rtree import RTree

#: GEOS and the tree round differently, by far less than this share of the largest coordinate.
_ROUNDING = 1e-13
_CANDIDATES_PER_BATCH = 1 << 20


class Layer(NamedTuple):
    """Geometries with their boxes, and the rows of those that are neither missing nor empty."""

    shapes: _shapes.Shapes
    boxes: Reals
    present: Ids
    #: The largest magnitude of a coordinate.
    scale: float
    #: The id of each row, ascending, unless it is the row's number.
    ids: Ids | None = None

    @classmethod
    def of(cls, shapes: _shapes.Shapes, name: str, n_jobs: int | None) -> Self:
        boxes = _shapes.bounds_of(shapes, n_jobs)
        scale = max(np.fmax.reduce(boxes, None, initial=0), -np.fmin.reduce(boxes, None, initial=0))
        if scale == np.inf:
            row = int(np.isinf(boxes).any(axis=1).argmax())
            raise RowValueError(f"{name}[{ROW}] has an infinite coordinate; drop it", name, row)
        return cls(shapes, boxes, np.flatnonzero(~np.isnan(boxes[:, 0] + boxes[:, 1])), scale)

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
        """As points, if they all are: the tree searches those faster."""
        boxes = self.boxes.take(rows, axis=0)
        is_flat = np.array_equal(boxes[:, 0], boxes[:, 2]) and np.array_equal(
            boxes[:, 1], boxes[:, 3]
        )
        return boxes[:, :2] if is_flat else boxes


class GeometrySearch(NamedTuple):
    tree: RTree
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
        theirs = self.items.rows_with(ids)
        return _shapes.distances(self.queries.shapes, rows, self.items.shapes, theirs, n_jobs)

    def nearest(
        self, limits: Limits, k: int, distances: Reals, ids: Ids, settings: Settings
    ) -> None:
        _, n_jobs, report = settings
        radii, options = self._radii(limits, settings), _options(limits.allowed, n_jobs)
        distances[...], ids[...] = np.inf, NO_MATCH
        # Each entry is some queries, how many boxes they have seen, and how many they will see.
        waiting, finished = [(self.queries.present, 0, min(k, max(len(self.tree), 1)))], 0
        while waiting:
            rows, seen, width = waiting.pop()
            if len(rows) * width > _CANDIDATES_PER_BATCH and len(rows) > 1:
                waiting += [(half, seen, width) for half in np.array_split(rows, 2)]
                continue
            reach = self._widened(np.minimum(radii[rows], distances[rows, -1]))
            near = self.tree.query(
                self.queries.boxes_of(rows), width + 1, max_distance=reach, **options
            )
            candidates = near.indices[:, seen:width]
            exact, is_found = np.full(candidates.shape, np.inf), candidates != NO_MATCH
            exact[is_found] = self._measure(
                rows[is_found.nonzero()[0]], candidates[is_found], n_jobs
            )
            is_kept = exact <= radii[rows, None]
            new = Neighbors(
                np.where(is_kept, exact, np.inf), np.where(is_kept, candidates, NO_MATCH)
            )
            best = merge_neighbors([Neighbors(distances[rows], ids[rows]), new], k, n_jobs)
            distances[rows], ids[rows] = best
            goes_on = near.found[:, -1] & (
                near.distances[:, -1] <= self._widened(best.distances[:, -1])
            )
            if goes_on.any():
                waiting.append((rows[goes_on], width, min(4 * width + 3, len(self.tree))))
            finished += int((~goes_on).sum())
            if report:
                report(finished / self.n_queries)

    def _close(self, limits: Limits, settings: Settings, is_once: bool = False) -> Any:
        """Batches of the rows, ids and distances of the matches. `is_once` keeps only later ids."""
        radii, options = self._radii(limits, settings), _options(limits.allowed, settings[1])
        present, done, size = self.queries.present, 0, 256
        while done < len(present):
            batch = present[done : done + size]
            near = self.tree.query_radius(
                self.queries.boxes_of(batch), self._widened(radii[batch]), **options
            )
            rows, ids = batch[rows_of(near)], near.indices
            if is_once:
                is_later = self.queries.ids_at(rows) < ids
                rows, ids = rows[is_later], ids[is_later]
            exact = self._measure(rows, ids, settings[1])
            is_kept = exact <= radii[rows]
            yield rows[is_kept], ids[is_kept], exact[is_kept]
            done += len(batch)
            size = max(min(8 * size, _CANDIDATES_PER_BATCH * size // (len(near.indices) + 1)), 1)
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
        queries, items, options = self.queries, self.items, _options(allowed, n_jobs)
        near = self.tree.query_box(queries.boxes_of(queries.present), of_boxes, **options)  # type: ignore[arg-type]
        rows, ids = queries.present[rows_of(near)], items.rows_with(near.indices)
        if not len(rows):
            return Matches(np.zeros(self.n_queries + 1, np.int64), near.indices, near.distances)
        # The side that comes first is prepared. If either may, it is that which is more intricate.
        if converse == predicate and _mean_size(queries.shapes, rows) >= _mean_size(
            items.shapes, ids
        ):
            converse = None
        if converse:
            holds = _shapes.holds(
                converse, items.shapes, ids, queries.shapes, rows, queries.boxes, n_jobs
            )
        else:
            holds = _shapes.holds(
                predicate, queries.shapes, rows, items.shapes, ids, items.boxes, n_jobs
            )
        indptr = np.append(0, np.bincount(rows[holds], minlength=self.n_queries).cumsum())
        return Matches(indptr, near.indices[holds], np.zeros(indptr[-1]))


_NOTHING = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)


def _options(allowed: Filter | None, n_jobs: int | None) -> dict[str, Any]:
    is_mask = allowed is not None and allowed.dtype == np.uint8
    return {
        "allowed": allowed.view(bool) if allowed is not None and is_mask else allowed,
        "n_jobs": n_jobs,
    }


def _mean_size(shapes: _shapes.Shapes, rows: Ids) -> float:
    sample = shapes[rows[:: len(rows) // 100 + 1]]
    return float(import_shapely().get_num_coordinates(sample).sum() / max(len(sample), 1))
