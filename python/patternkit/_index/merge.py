"""Combines the results of separate searches. The order itself is Rust's: see `search::order`."""

from collections.abc import Sequence

import numpy as np

from .._data import Ids
from .._native import NO_MATCH, drop_own, order_pairs, rank_matches
from .._results import Matches, Neighbors, Pairs
from .._runtime import allocate_neighbors
from .search import Found, Reals, aligned


def ranked(
    rows: Ids,
    ids: Ids,
    distances: Reals,
    n_rows: int,
    k: int | None = None,
    n_jobs: int | None = None,
) -> Matches:
    """Matches in any order, as rows in the order of (distance, id), with at most `k` in each."""
    return Matches(*rank_matches(_as_native(rows, ids, distances), n_rows, k, n_jobs))


def _as_native(first: Ids, second: Ids, distances: Reals) -> Found:
    first, second = np.asarray(first, np.int64), np.asarray(second, np.int64)
    return aligned(first), aligned(second), aligned(np.asarray(distances, np.float64))


def rows_of(matches: Matches) -> Ids:
    """The query of each match."""
    return np.repeat(np.arange(len(matches.indptr) - 1, dtype=np.int64), np.diff(matches.indptr))


def merge_matches(parts: Sequence[Matches], n_jobs: int | None = None) -> Matches:
    """The matches of the same queries among disjoint sets of items."""
    triples = ((rows_of(part), part.indices, part.distances) for part in parts)
    rows, ids, distances = map(np.concatenate, zip(*triples, strict=True))
    return ranked(rows, ids, distances, len(parts[0].indptr) - 1, None, n_jobs)


def merge_neighbors(parts: Sequence[Neighbors], k: int, n_jobs: int | None = None) -> Neighbors:
    """The first `k` places, or all if they are fewer, of such neighbours."""
    distances, ids = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
    *queries, width = ids.shape
    count, k = ids.size // width, min(k, width)
    # Unfilled places sort last, like any other match.
    rows = np.arange(count, dtype=np.int64).repeat(width)
    best = ranked(rows, ids.ravel(), distances.ravel(), count, k, n_jobs)
    return Neighbors(best.distances.reshape(*queries, k), best.indices.reshape(*queries, k))


def merge_pairs(parts: Sequence[Pairs], n_jobs: int | None = None) -> Pairs:
    """Pairs in any order, in the order of (distance, first, second)."""
    return Pairs(*order_pairs([_as_native(*part) for part in parts], n_jobs))


def padded(found: Neighbors, k: int) -> Neighbors:
    """With unfilled places up to `k`."""
    *queries, width = found.indices.shape
    if width == k:
        return found
    whole = allocate_neighbors((*queries, k))
    for out, values, filler in zip(whole, found, (np.inf, NO_MATCH), strict=True):
        out[..., :width], out[..., width:] = values, filler
    return whole


def without_own(found: Neighbors, own: Ids) -> Neighbors:
    """One place fewer in each row: that of its `own` id, or else the last. It uses up `found`."""
    count, k = len(own), found.indices.shape[1] - 1
    distances, ids = found.distances.ravel(), found.indices.ravel()
    if count:
        drop_own(own, k, distances, ids)
    return Neighbors(distances[: count * k].reshape(count, k), ids[: count * k].reshape(count, k))
