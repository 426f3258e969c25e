"""An exact edit-distance index that can be changed."""

import os
import threading
from typing import Any, NamedTuple

import numpy as np

from .._data import Ids, as_ids, as_integer, as_jobs
from .._index import MetricIndex
from .._metrics import from_state, resolve, to_state
from .._metrics.strings import StringMetric
from .._native import NO_MATCH, IndexedStrings, Scan, Strings
from .._runtime import Settings

_NO_IDS: Ids = np.empty(0, np.int64)
_NO_STRINGS = Strings([], "", {}, False)


class _State(NamedTuple):
    """Replaced whole by each change, so that a reader sees all of the change or none."""

    core: IndexedStrings
    are_bytes: bool | None
    next_id: int


class StringIndex(MetricIndex):
    """Exact nearest, radius and pair search under edit distance, with insertion and deletion.

    Close matches are looked up by hash, and farther ones found by a filtered SIMD scan; the index
    chooses for each query. Results are ordered by (distance, id). It owns a copy of its strings,
    can be pickled or saved, and can be queried from many threads while another changes it.

    Parameters
    ----------
    strings : collection of str, bytes or sequences of tokens
        A missing string (None, NaN or NA) keeps its id and is never matched.
    ids : integers, optional
        Unique, and in [0, ``NO_MATCH``). By default, the row numbers.
    n_jobs : int, optional
        The number of threads, for changes and for any query that names none.
    **costs
        ``weights``, ``substitutions``, ``transpose`` and ``normalize``, as in `levenshtein`. They
        price turning a query into a stored string.

    Examples
    --------
    >>> index = StringIndex(["Zürich", "Munich"])
    >>> index.insert("Zurich")
    2
    >>> index.query("Zurch", k=2).indices
    array([2, 0])
    """

    _metric: StringMetric

    def __init__(
        self, strings: Any = (), *, ids: Any = None, n_jobs: int | None = None, **costs: Any
    ) -> None:
        self._start(resolve("levenshtein", costs), n_jobs, 0)
        self._add(self._metric.read(strings, "strings", "stored", self._n_jobs), ids)

    def _start(self, metric: Any, n_jobs: int | None, next_id: int) -> None:
        self._metric, self._n_jobs = metric, as_jobs(n_jobs)
        self._locks: dict[int, threading.Lock] = {}
        self._state = _State(IndexedStrings(self._metric.costs), None, next_id)

    @property
    def _writing(self) -> threading.Lock:
        """Each process has its own: a fork may leave behind the thread that held the parent's."""
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def __len__(self) -> int:
        return len(self._state.core)

    def insert(self, items: Any, ids: Any = None) -> Any:
        """Add one string or many, and return the id or ids.

        By default ids continue from the largest that the index has ever held.
        """
        strings, is_single = self._read_items(items)
        added = self._add(strings, ids)
        return int(added[0]) if is_single else added

    def delete(self, ids: Any) -> None:
        """Remove one id or many. An unknown id raises KeyError, and then nothing is removed."""
        known = _unique(as_ids(ids, too_large=KeyError))
        with self._writing:
            self._change(known, _NO_STRINGS, _NO_IDS)

    def update(self, ids: Any, items: Any) -> None:
        """Replace the string of each id. An unknown id raises KeyError, and nothing changes."""
        known = _unique(as_ids(ids, too_large=KeyError))
        strings, _ = self._read_items(items)
        with self._writing:
            self._change(known, strings, known)

    def _read_items(self, items: Any) -> tuple[Strings, bool]:
        is_single = self._metric.is_one_item(items)
        return self._metric.read([items] if is_single else items, "items", "stored", 1), is_single

    def _add(self, strings: Strings, ids: Any) -> Ids:
        given = None if ids is None else _unique(as_ids(ids))
        if given is not None and len(given) and not 0 <= given.min() <= given.max() < NO_MATCH:
            found = given.min() if given.min() < 0 else given.max()
            raise ValueError(f"ids must be 0 or more and less than NO_MATCH, not {found}")
        with self._writing:
            core, _, next_id = self._state
            if given is None:
                if next_id + len(strings) > NO_MATCH:
                    raise ValueError("no ids are left after the largest one used; pass ids")
                given = np.arange(len(strings), dtype=np.int64) + next_id
            elif (taken := core.first(given.view(np.uintp), is_present=True)) is not None:
                raise ValueError(f"the id {taken} is already in the index; use update")
            self._change(_NO_IDS, strings, given)
        return given

    def _change(self, removed: Ids, strings: Strings, ids: Ids) -> None:
        core, are_bytes, next_id = self._state
        if (unknown := core.first(removed.view(np.uintp), is_present=False)) is not None:
            signed = unknown if unknown <= NO_MATCH else unknown - 2**64
            raise KeyError(f"the id {signed} is not in the index")
        self._metric.require_comparable(strings, self._state, ("items", "the index"))
        core = core.changed(removed.view(np.uintp), strings, ids.view(np.uintp), self._n_jobs)
        are_bytes = strings.are_bytes if are_bytes is None else are_bytes
        self._state = _State(core, are_bytes, max(next_id, int(ids.max(initial=-1)) + 1))

    def _scan_patterns(self, queries: Strings) -> Scan:
        state = self._state
        self._metric.require_comparable(queries, state, ("X", "the index"))
        return Scan.indexed(queries, state.core)

    def _pairs(self, settings: Settings) -> tuple[Any, Any, Any]:
        return self._state.core.pairs(settings)

    def _export(self) -> dict[str, Any]:
        core, are_bytes, next_id = self._state
        strings, ids = core.content(are_bytes)
        return {
            "metric": to_state(self._metric),
            "patterns": self._metric.export(strings),
            "ids": ids.view(np.int64),
            "next_id": next_id,
            "n_jobs": self._n_jobs,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        next_id = as_integer(state["next_id"], "next_id", 0)
        self._start(from_state(*state["metric"]), state["n_jobs"], next_id)
        self._add(self._metric.restore(state["patterns"]), state["ids"])


def _unique(ids: Ids) -> Ids:
    if len(ids) > 1:
        ordered = np.sort(ids)
        repeats = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(repeats):
            raise ValueError(f"ids must be unique, but {repeats[0]} is there twice")
    return ids
