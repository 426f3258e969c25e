"""Exact search under any metric, by scanning the patterns."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from .._data import Filter, Ids, Numbering, as_ids, as_integer, as_jobs
from .._metrics import Metric, MetricLike, MetricOptions, from_state, to_state
from .._native import admit_ids, require_held_ids
from .._runtime import Settings
from .._typing import PatternsLike
from .._versions import State
from .base import Index, MutableIndex
from .dataset import Dataset
from .files import reporting_damage
from .search import Found, Limits, Reals, Search
from .stores import NO_IDS, HashedStrings, Segments, Store

#: With fewer removals than this, a metric's memory of deleted patterns is not worth a rebuild.
_REMOVALS_BEFORE_TRIMMING = 1024


class Snapshot(NamedTuple):
    """Replaced whole by each change, so that a reader sees all of the change or none."""

    store: Store
    next_id: int
    #: How many items have been removed since the metric last forgot their tokens.
    removals: int = 0


class FilteredSearch(NamedTuple):
    """Passes over the ids that are not allowed or, where that is faster, stores the others anew."""

    store: Any
    queries: Any
    n_queries: int

    def _narrowed(self, limits: Limits, settings: Settings) -> tuple[Search, Limits]:
        store, allowed = self.store, limits.allowed
        if allowed is not None:
            count = np.count_nonzero(allowed) if allowed.dtype == np.uint8 else len(allowed)
            cost = count * (self.n_queries + store.build_cost)
            if 2 * count <= len(store) and cost <= len(store) * self.n_queries:
                store, limits = _only(store, allowed, settings[1]), Limits(limits.radii, None)
        return store.search(self.queries), limits

    def nearest(
        self, limits: Limits, k: int, distances: Reals, ids: Ids, settings: Settings
    ) -> None:
        search, limits = self._narrowed(limits, settings)
        search.nearest(limits, k, distances, ids, settings)

    def within(self, limits: Limits, settings: Settings) -> Found:
        search, limits = self._narrowed(limits, settings)
        return search.within(limits, settings)

    def tally(self, limits: Limits, settings: Settings) -> Ids:
        search, limits = self._narrowed(limits, settings)
        return search.tally(limits, settings)


def _only(store: Any, allowed: Filter, n_jobs: int | None) -> Any:
    if allowed.dtype == np.uint8:
        ids = np.flatnonzero(allowed.view(bool))
    else:
        # `np.unique` hashes, which takes many times as long.
        ids = np.sort(allowed.astype(np.int64, copy=False))
        ids = np.delete(ids, np.flatnonzero(ids[1:] == ids[:-1]))
    return store.of(store.metric, *store.content(ids[store.holds(ids)]), n_jobs)


class ScanIndex(Index):
    """Exact top-k, radius and pair search over vectors, strings or series.

    It compares each query with every pattern, a block at a time, and never holds the matrix of
    distances. Results are ordered by (distance, id), where an id is a row number of `X`. The index
    owns a copy of `X`, can be pickled or saved, and can be queried from many threads at once.

    Parameters
    ----------
    X : collection of vectors, strings or series
        A missing string (None, NaN or NA) keeps its row and is never matched.
    metric : str or callable
        Any metric of `patternkit.distance`.
    n_jobs : int, optional
        How many cores to use, for building and for any query that names none. By default, all that
        the process may use.
    **params
        The parameters of the metric. If `VI` is needed and not given, it is estimated from `X`.

    Examples
    --------
    >>> words = ["train", "brain", "crane"]
    >>> found = ScanIndex(words, "levenshtein").query("drain", k=2)
    >>> found.distances, found.take(words)
    (array([1., 1.]), array(['train', 'brain'], dtype=object))
    """

    __slots__ = ("_snapshot",)
    _noun = "patterns"
    #: Gives the current state. That of a mapped file is read when it is first needed.
    _snapshot: Callable[[], Snapshot]

    def __init__(
        self,
        X: PatternsLike,
        metric: MetricLike = "euclidean",
        *,
        n_jobs: int | None = None,
        **params: Unpack[MetricOptions],
    ) -> None:
        self._start(Dataset.read(X, metric, params, n_jobs), None, n_jobs)

    def _start(self, data: Dataset, ids: Any, n_jobs: int | None) -> None:
        given = None if ids is None else as_ids(ids)
        self._n_jobs, self._numbering = as_jobs(n_jobs), Numbering.of(given, data.order)
        self._publish(self._snapshot_of(data, given, 0))

    def _snapshot_of(self, data: Dataset, ids: Any, next_id: int) -> Snapshot:
        given = None if ids is None else as_ids(ids)
        next_id = admit_ids(given, len(data.patterns), next_id, None)
        is_hashed = isinstance(self, MutableIndex) and data.metric.has_hash_filter
        kind = HashedStrings if is_hashed else Segments
        return Snapshot(kind.of(data.metric, data.patterns, given, self._n_jobs), next_id)

    def _publish(self, snapshot: Snapshot) -> None:
        self._snapshot = lambda: snapshot

    def __len__(self) -> int:
        return len(self._snapshot().store)

    @property
    def ids(self) -> Ids:
        """The ids of all the items, ascending."""
        return self._snapshot().store.ids()

    @property
    def metric(self) -> Metric[Any]:
        """The metric, with what it learnt from the data. Only the package itself needs it."""
        return self._snapshot().store.metric

    def _next_id(self) -> int:
        return self._snapshot().next_id

    def _nearest_of_few(
        self, X: object, k: int, max_distance: object, allowed: object, n_jobs: int | None
    ) -> tuple[Reals, Ids] | None:
        search = self._snapshot().store.few_id_search
        return search and search.nearest(X, k, max_distance, allowed, n_jobs)

    def _search(self, X: Any, n_jobs: int | None) -> tuple[Search, bool]:
        # The state is taken first, so that every token in it already has its number.
        store = self._snapshot().store
        queries, is_single = _read(store, X, "X", "query", n_jobs)
        return FilteredSearch(store, queries, len(queries)), is_single

    def _search_self(self, n_jobs: int | None) -> tuple[Search, Ids]:
        store = self._snapshot().store
        patterns, ids = store.content()
        return FilteredSearch(store, patterns, len(ids)), ids

    def _pairs(self, allowed: Filter | None, settings: Settings) -> Found:
        store = self._snapshot().store
        store.metric.require_symmetric("query_pairs")
        return (store if allowed is None else _only(store, allowed, settings[1])).pairs(settings)

    def _export(self) -> State:
        store, next_id, _ = self._snapshot()
        patterns, ids = store.content()
        metric, patterns = store.metric.trimmed(patterns)
        state: State = {"metric": to_state(metric), "patterns": metric.export(patterns)}
        if isinstance(self, MutableIndex):
            state |= {"ids": ids, "next_id": next_id}
        return state | {"n_jobs": self._n_jobs} | self._numbering.export()

    def _restore(self, state: State, is_mapped: bool) -> None:
        self._n_jobs, self._numbering = as_jobs(state["n_jobs"]), Numbering.restored(state)
        metric = from_state(*state["metric"])
        if not metric.is_settled:
            raise ValueError("its metric lacks what it should have learnt")
        if is_mapped:
            self._snapshot = cache(partial(self._read_mapped, metric, state))
        else:
            self._publish(self._restored(metric, state))

    def _restored(self, metric: Metric[Any], state: State) -> Snapshot:
        data = Dataset(metric, metric.restore(state["patterns"]))
        next_id = as_integer(state.get("next_id", 0), "next_id", 0)
        return self._snapshot_of(data, state.get("ids"), next_id)

    def _read_mapped(self, metric: Metric[Any], state: State) -> Snapshot:
        with reporting_damage("the mapped file"):
            return self._restored(metric, state)


def _read(store: Store, X: Any, name: str, role: Any, n_jobs: int | None) -> tuple[Any, bool]:
    """Patterns like those of the store, and whether they were one item."""
    metric, samples = store.metric, store.samples()
    if isinstance(X, Dataset):
        patterns, is_single = X.patterns, False
    else:
        is_single = metric.is_one_query(X, samples[0])
        patterns = (
            metric.read_one(X, name, role) if is_single else metric.read(X, name, role, n_jobs)
        )
    for sample in samples:
        metric.require_comparable(patterns, sample, (name, "the index"))
    return patterns, is_single


class MutableScanIndex(ScanIndex, MutableIndex):
    """A scan that takes changes, under any metric. A subclass's constructor calls `_start`."""

    __slots__ = ("_locks",)
    _can_map = False
    #: For each process, a lock and whether a change is under way.
    _locks: dict[int, tuple[Any, list[bool]]]

    def _snapshot_of(self, data: Dataset, ids: Any, next_id: int) -> Snapshot:
        self._locks = {}
        return super()._snapshot_of(data, ids, next_id)

    @contextmanager
    def _changing(self) -> Iterator[Snapshot]:
        """Hold the right to change the index. If no new state is published, forget new tokens."""
        # Each process has its own lock: a fork may leave behind the thread that held the parent's.
        lock, is_busy = self._locks.setdefault(os.getpid(), (threading.RLock(), [False]))
        with lock:
            if is_busy[0]:
                raise RuntimeError("a signal handler cannot change the index that it interrupts")
            before = self._snapshot()
            forget = before.store.metric.undoer()
            try:
                is_busy[0] = True
                yield before
            finally:
                if self._snapshot() is before:
                    forget()
                is_busy[0] = False

    def _insert(self, items: Any, ids: Ids | None) -> tuple[Ids, bool]:
        with self._changing() as (store, first, removals):
            patterns, is_single = _read(store, items, "items", "stored", self._n_jobs)
            taken = None if ids is None else _first(ids, store.holds(ids))
            next_id = admit_ids(ids, len(patterns), first, taken)
            added = np.arange(first, next_id, dtype=np.int64) if ids is None else ids
            store = store.changed(NO_IDS, patterns, added, self._n_jobs)
            self._publish(Snapshot(store, next_id, removals))
        return added.copy(), is_single

    def _update(self, ids: Ids, items: Any) -> None:
        with self._changing() as before:
            patterns, _ = _read(before.store, items, "items", "stored", self._n_jobs)
            require_held_ids(ids, len(patterns), _first(ids, ~before.store.holds(ids)))
            self._replace(before, ids, patterns, ids)

    def _delete(self, ids: Ids) -> None:
        with self._changing() as before:
            require_held_ids(ids, len(ids), _first(ids, ~before.store.holds(ids)))
            self._replace(before, ids, *before.store.content(NO_IDS))

    def _replace(self, before: Snapshot, removed: Ids, patterns: Any, ids: Ids) -> None:
        store: Any = before.store.changed(removed, patterns, ids, self._n_jobs)
        removals = before.removals + len(removed)
        if removals > len(store) + _REMOVALS_BEFORE_TRIMMING:
            patterns, ids = store.content()
            metric, patterns = store.metric.trimmed(patterns)
            store = (
                store if metric is store.metric else store.of(metric, patterns, ids, self._n_jobs)
            )
            removals = 0
        self._publish(Snapshot(store, before.next_id, removals))


def _first(ids: Ids, is_chosen: Any) -> int | None:
    return int(ids[is_chosen.argmax()]) if is_chosen.any() else None
