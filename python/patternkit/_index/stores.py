"""One unchanging state of the patterns of a scanning index. A change makes another.

Idea: the patterns lie in a few segments of falling size. An insertion adds a segment and merges it
with those not much larger; a deletion clears a flag. States share segments, so readers need no
lock. Where the metric has a hash filter, Rust keeps such segments, with hash tables.
Source: the logarithmic method of Bentley and Saxe (1980).
Cost: each pattern is copied O(log n) times, and a query visits O(log n) segments.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._data import Filter, Ids
from .._metrics import Metric
from .._native import (
    NO_MATCH,
    FewIdSearch,
    IndexedStrings,
    Scan,
    scan_count,
    scan_nearest,
    scan_within,
)
from .._results import Matches, Neighbors
from .._runtime import Settings, allocate_neighbors
from .merge import merge_matches, merge_neighbors
from .search import Found, Limits, Reals, Search

#: A segment is merged into a new one unless it is more than this many times as large.
_GROWTH = 4
#: Searching among this many ids is quick, however few the others are.
_FEW_IDS = 256
NO_IDS: Ids = np.empty(0, np.int64)


class Store(ABC):
    metric: Metric[Any]

    @property
    @abstractmethod
    def build_cost(self) -> int:
        """Building a store takes about as long as this many filtered queries scan it."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def ids(self) -> Ids:
        """Ascending."""

    @abstractmethod
    def holds(self, ids: Ids) -> NDArray[np.bool_]: ...

    @abstractmethod
    def content(self, ids: Ids | None = None) -> tuple[Any, Ids]:
        """The patterns and ids, in order of id: of all the items, or of some that it holds."""

    @abstractmethod
    def changed(self, removed: Ids, patterns: Any, ids: Ids, n_jobs: int | None) -> Self:
        """The store without `removed`, and then with `patterns` under `ids`, which are then new."""

    @abstractmethod
    def samples(self) -> Sequence[Any]:
        """Collections that new patterns must be comparable with."""

    @abstractmethod
    def search(self, queries: Any) -> Search: ...

    @abstractmethod
    def pairs(self, settings: Settings) -> Found: ...

    @cached_property
    def few_id_search(self) -> FewIdSearch | None:
        """Rust's short cut for one query among a few ids, unless it cannot read this store."""
        if (holder := self._native_holder()) is None:
            return None
        return FewIdSearch(self.metric.native, holder, max(_FEW_IDS, len(self) // self.build_cost))

    @abstractmethod
    def _native_holder(self) -> object | None: ...


class ScanSearch(NamedTuple):
    """A scan whose targets are ids."""

    scan: Scan
    n_queries: int

    def nearest(
        self, limits: Limits, k: int, distances: Reals, ids: Ids, settings: Settings
    ) -> None:
        scan_nearest(self.scan, limits, k, distances, ids, settings)

    def within(self, limits: Limits, settings: Settings) -> Found:
        return scan_within(self.scan, limits, settings)

    def tally(self, limits: Limits, settings: Settings) -> Ids:
        return scan_count(self.scan, limits, settings)


class Segment(NamedTuple):
    patterns: Any
    bind: Callable[[Any], Scan]
    #: Ascending, so that ties between rows fall as between ids. None if they are the row numbers.
    ids: Ids | None
    #: None until a row is deleted.
    is_live: NDArray[np.bool_] | None
    size: int

    def ids_of(self, rows: Ids) -> Ids:
        if self.ids is None:
            return rows
        return np.where(rows == NO_MATCH, rows, self.ids.take(rows, mode="clip"))

    def locate(self, ids: Ids) -> tuple[Ids, NDArray[np.bool_]]:
        """The row of each id, and whether it is there."""
        rows = ids if self.ids is None else self.ids.searchsorted(ids)
        rows = rows.clip(0, len(self.patterns) - 1)
        is_held = (self.ids_of(rows) == ids) & (self.size > 0)
        return rows, is_held if self.is_live is None else is_held & self.is_live[rows]

    def live_rows(self) -> Ids:
        return np.arange(self.size) if self.is_live is None else np.flatnonzero(self.is_live)

    def in_rows(self, allowed: Filter | None) -> Filter | None:
        """The rows that are live and allowed."""
        if allowed is None:
            return None if self.is_live is None else self.is_live.view(np.uint8)
        if self.ids is None and self.is_live is None:
            return allowed
        if allowed.dtype != np.uint8:
            rows, is_held = self.locate(np.asarray(allowed, np.int64))
            return rows[is_held]
        ids = np.arange(len(self.patterns)) if self.ids is None else self.ids
        mask: Any = np.append(allowed, np.uint8(0)).take(ids, mode="clip")
        return np.asarray(mask if self.is_live is None else mask & self.is_live, np.uint8)


class SegmentSearch(NamedTuple):
    segments: Sequence[Segment]
    queries: Any
    n_queries: int

    def nearest(
        self, limits: Limits, k: int, distances: Reals, ids: Ids, settings: Settings
    ) -> None:
        best, radii = Neighbors(distances, ids), limits.radii
        for number, segment in enumerate(self.segments):
            found = allocate_neighbors((self.n_queries, min(k, segment.size))) if number else best
            own = radii, segment.in_rows(limits.allowed)
            scan_nearest(segment.bind(self.queries), own, found.indices.shape[1], *found, settings)
            found.indices[...] = segment.ids_of(found.indices)
            if number:
                distances[...], ids[...] = merge_neighbors([best, found], k, settings[1])
            # The smaller segments need look no farther than what has been found.
            radii = np.minimum(distances[:, -1], np.inf if radii is None else radii)

    def within(self, limits: Limits, settings: Settings) -> Found:
        parts = []
        for segment in self.segments:
            own = limits.radii, segment.in_rows(limits.allowed)
            indptr, rows, distances = scan_within(segment.bind(self.queries), own, settings)
            parts.append(Matches(indptr, segment.ids_of(rows), distances))
        return parts[0] if len(parts) == 1 else merge_matches(parts, settings[1])

    def tally(self, limits: Limits, settings: Settings) -> Ids:
        counts = np.zeros(self.n_queries, np.int64)
        for segment in self.segments:
            own = limits.radii, segment.in_rows(limits.allowed)
            counts += scan_count(segment.bind(self.queries), own, settings)
        return counts


@dataclass(frozen=True)
class Segments(Store):
    """Plain scans, under any metric. There is always a segment, though it may be empty."""

    metric: Metric[Any]
    segments: Sequence[Segment]

    @property
    def build_cost(self) -> int:
        return self.metric.binding_cost(self.segments[0].patterns)

    @classmethod
    def of(cls, metric: Metric[Any], patterns: Any, ids: Ids | None, n_jobs: int | None) -> Self:
        if ids is not None and (ids[1:] < ids[:-1]).any():
            order = ids.argsort(kind="stable")
            patterns, ids = metric.take(patterns, order), ids[order]
        if ids is not None and (len(ids) == 0 or ids[-1] == len(ids) - 1):
            ids = None
        bind = metric.bind(patterns, "search", n_jobs)
        return cls(metric, [Segment(patterns, bind, ids, None, len(patterns))])

    def __len__(self) -> int:
        return sum(segment.size for segment in self.segments)

    def ids(self) -> Ids:
        ids = np.concatenate([segment.ids_of(segment.live_rows()) for segment in self.segments])
        return np.sort(ids, kind="stable")

    def holds(self, ids: Ids) -> NDArray[np.bool_]:
        return reduce(np.logical_or, (segment.locate(ids)[1] for segment in self.segments))

    def content(self, ids: Ids | None = None) -> tuple[Any, Ids]:
        parts = []
        for segment in self.segments:
            if ids is None:
                rows = segment.live_rows()
            else:
                rows, is_held = segment.locate(ids)
                rows = rows[is_held]
            is_whole = len(rows) == len(segment.patterns)
            patterns = segment.patterns if is_whole else self.metric.take(segment.patterns, rows)
            parts.append((patterns, segment.ids_of(rows)))
        return self._joined(parts)

    def _joined(self, parts: list[tuple[Any, Ids]]) -> tuple[Any, Ids]:
        parts = [part for part in parts if len(part[1])] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        patterns = self.metric.concatenate([patterns for patterns, _ in parts])
        ids = np.concatenate([ids for _, ids in parts])
        if (ids[1:] > ids[:-1]).all():
            return patterns, ids
        order = ids.argsort(kind="stable")
        return self.metric.take(patterns, order), ids[order]

    def changed(self, removed: Ids, patterns: Any, ids: Ids, n_jobs: int | None) -> Self:
        segments = [_without(each, removed) if len(removed) else each for each in self.segments]
        # A segment that is mostly deleted is rebuilt, along with the smaller ones after it.
        is_sparse = [2 * each.size <= len(each.patterns) for each in segments]
        kept = [*is_sparse, True].index(True)
        size = len(ids) + sum(each.size for each in segments[kept:])
        while kept and segments[kept - 1].size <= _GROWTH * size:
            kept -= 1
            size += segments[kept].size
        if kept and not size:
            return replace(self, segments=segments[:kept])
        parts = [replace(self, segments=segments[kept:]).content()] if segments[kept:] else []
        last = self.of(self.metric, *self._joined([*parts, (patterns, ids)]), n_jobs)
        return replace(self, segments=[*segments[:kept], *last.segments])

    def samples(self) -> Sequence[Any]:
        return [segment.patterns for segment in self.segments]

    def search(self, queries: Any) -> Search:
        first, *others = self.segments
        if not others and first.ids is None and first.is_live is None:
            return ScanSearch(first.bind(queries), len(queries))
        return SegmentSearch(self.segments, queries, len(queries))

    def _native_holder(self) -> object | None:
        whole, *others = self.segments
        if others or whole.is_live is not None:
            return None
        patterns = self.metric.as_plain(whole.patterns)
        return None if patterns is None else (patterns, whole.ids)

    def pairs(self, settings: Settings) -> Found:
        whole, *others = self.segments
        if others or whole.is_live is not None:
            (whole,) = self.of(self.metric, *self.content(), settings[1]).segments
        first, second, distances = whole.bind(whole.patterns).pairs(settings)
        return whole.ids_of(first), whole.ids_of(second), distances


def _without(segment: Segment, ids: Ids) -> Segment:
    rows, is_held = segment.locate(ids)
    if not is_held.any():
        return segment
    is_live = np.ones(segment.size, bool) if segment.is_live is None else segment.is_live.copy()
    is_live[rows[is_held]] = False
    return segment._replace(is_live=is_live, size=segment.size - int(is_held.sum()))


@dataclass(frozen=True)
class HashedStrings(Store):
    """Strings under edit distance, whose close matches are looked up by hash."""

    build_cost = 2000

    metric: Any
    core: IndexedStrings
    are_bytes: bool | None

    @classmethod
    def of(cls, metric: Any, patterns: Any, ids: Ids | None, n_jobs: int | None) -> Self:
        ids = np.arange(len(patterns), dtype=np.int64) if ids is None else ids
        return cls(metric, IndexedStrings(metric.costs), None).changed(
            NO_IDS, patterns, ids, n_jobs
        )

    def __len__(self) -> int:
        return len(self.core)

    def ids(self) -> Ids:
        return self.content()[1]

    def holds(self, ids: Ids) -> NDArray[np.bool_]:
        return self.core.holds(ids)

    def content(self, ids: Ids | None = None) -> tuple[Any, Ids]:
        return self.core.content(ids, self.are_bytes)

    def changed(self, removed: Ids, patterns: Any, ids: Ids, n_jobs: int | None) -> Self:
        are_bytes = patterns.are_bytes if self.are_bytes is None else self.are_bytes
        return type(self)(self.metric, self.core.changed(removed, patterns, ids, n_jobs), are_bytes)

    def samples(self) -> Sequence[Any]:
        return [self]

    def search(self, queries: Any) -> Search:
        return ScanSearch(Scan.indexed(queries, self.core), len(queries))

    def _native_holder(self) -> object | None:
        return None if self.are_bytes else self.core

    def pairs(self, settings: Settings) -> Found:
        return self.core.pairs(settings)
