"""Finds the matches within each block of rows: large blocks by an index, small ones together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._index import ScanIndex, StringIndex
from .._native import NO_MATCH
from ..distance import paired

Rows: TypeAlias = NDArray[np.int64]
Found: TypeAlias = tuple[Rows, Rows, NDArray[Any]]

# A block with no more pairs than this costs less than building anything for it.
_SMALL_BLOCK_PAIRS = 1000
_PAIRS_PER_BATCH = 1 << 18
# With fewer queries than this, scanning costs less than building the hash table.
_QUERIES_TO_INDEX = 1000


@dataclass(frozen=True)
class Side:
    strings: list[Any]
    #: The block of each row, or -1 for a row that matches nothing.
    blocks: Rows

    def sorted_rows(self, count: int) -> tuple[Rows, Rows]:
        """The rows in order of block, and where each of `count` blocks starts, and one more."""
        rows = np.argsort(self.blocks, kind="stable")
        return rows, np.searchsorted(self.blocks[rows], np.arange(count + 1))

    def take(self, rows: Rows) -> list[Any]:
        return list(map(self.strings.__getitem__, rows.tolist()))


@dataclass(frozen=True)
class Matcher:
    cutoff: float
    costs: Mapping[str, Any]
    n_jobs: int | None
    progress: bool

    def join(self, left: Side, right: Side, *, only_best: bool) -> Found:
        """Rows and distances of the matches, ordered by (left, distance, right)."""
        rows, matches, distances = self.match(left, right, only_best=only_best)
        # Each row's matches come together and in order, so sorting by row is enough.
        order = np.argsort(rows, kind="stable")
        if only_best:
            order = order[np.diff(rows[order], prepend=-1) != 0]
        return rows[order], matches[order], distances[order]

    def match(self, left: Side, right: Side | None, *, only_best: bool = False) -> Found:
        """Rows and distances of the matches. With no `right`, each pair within `left`.

        With `only_best`, they include the best match of each row, and perhaps others.
        """
        other = right or left
        count = int(max(left.blocks.max(initial=-1), other.blocks.max(initial=-1))) + 1
        (rows, starts), (other_rows, other_starts) = (
            left.sorted_rows(count),
            other.sorted_rows(count),
        )
        pairs = np.diff(starts) * np.diff(other_starts)
        found: list[Found] = [(rows[:0], rows[:0], np.empty(0))]
        for block in np.flatnonzero(pairs > _SMALL_BLOCK_PAIRS).tolist():
            own = rows[starts[block] : starts[block + 1]]
            theirs = other_rows[other_starts[block] : other_starts[block + 1]]
            first, second, distances = self._search(
                left.take(own),
                None if right is None else right.take(theirs),
                only_best,
                self.progress and count == 1,
            )
            found.append((own[first], theirs[second], distances))
        for first, second in _small_pairs(starts, other_starts, pairs):
            is_wanted = (first < second) | (right is not None)
            own, theirs = rows[first[is_wanted]], other_rows[second[is_wanted]]
            options = {"max_distance": self.cutoff, "n_jobs": self.n_jobs, **self.costs}
            distances = paired(left.take(own), other.take(theirs), "levenshtein", **options)
            close = np.flatnonzero(distances <= self.cutoff)
            close = close[np.lexsort((distances[close], own[close]))]
            found.append((own[close], theirs[close], distances[close]))
        first, second, distances = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return first, second, distances

    def _search(
        self, queries: list[Any], targets: list[Any] | None, only_best: bool, progress: bool
    ) -> Found:
        stored = queries if targets is None else targets
        index: StringIndex | ScanIndex
        if len(queries) >= _QUERIES_TO_INDEX:
            index = StringIndex(stored, n_jobs=self.n_jobs, **self.costs)
        else:
            index = ScanIndex(stored, "levenshtein", n_jobs=self.n_jobs, **self.costs)
        if targets is None:
            return index.query_pairs(self.cutoff, progress=progress)
        if only_best:
            distances, ids = index.query(queries, max_distance=self.cutoff, progress=progress)
            rows = np.flatnonzero(ids[:, 0] != NO_MATCH)
            return rows, ids[rows, 0], distances[rows, 0]
        indptr, ids, distances = index.query_radius(queries, self.cutoff, progress=progress)
        return np.repeat(np.arange(len(queries)), np.diff(indptr)), ids, distances


def _small_pairs(starts: Rows, other_starts: Rows, pairs: Rows) -> Iterator[tuple[Rows, Rows]]:
    """Every pair of every small block, in batches, as positions among the sorted rows."""
    small = np.flatnonzero((pairs > 0) & (pairs <= _SMALL_BLOCK_PAIRS))
    batch_numbers = np.cumsum(pairs[small]) // _PAIRS_PER_BATCH
    for batch in np.split(small, np.flatnonzero(np.diff(batch_numbers)) + 1):
        blocks = np.repeat(batch, pairs[batch])
        within = np.arange(len(blocks)) - np.repeat(
            np.cumsum(pairs[batch]) - pairs[batch], pairs[batch]
        )
        widths = other_starts[blocks + 1] - other_starts[blocks]
        yield starts[blocks] + within // widths, other_starts[blocks] + within % widths
