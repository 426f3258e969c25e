"""Combines results: those of several shards for the same queries, or of several runs of queries.

Idea: each shard's result is already in order, and a stable sort merges such runs in about linear
time. Ties then stand in order of shard, which is the order of id unless the caller chose the ids.
Cost: m·log(s) for m matches from s shards.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import NO_MATCH
from .._results import Matches, Neighbors, Pairs
from .._runtime import allocate_neighbors


def across_shards(*results: Any, k: int = 0) -> Any:
    """The answer of one index, given the neighbours, matches or counts of each of its shards."""
    if isinstance(results[0], Neighbors):
        return _nearest(results, k)
    return merge_matches(*results) if isinstance(results[0], Matches) else sum(results)


def across_queries(*results: Any) -> Any:
    """The answer to all the queries, given those to consecutive runs of them."""
    if isinstance(results[0], Neighbors):
        return Neighbors(*_columns(results))
    if isinstance(results[0], Matches):
        counts = np.concatenate([[0], *(np.diff(each.indptr) for each in results)])
        return Matches(counts.cumsum(), *_columns([each[1:] for each in results]))
    return np.concatenate(results)


def _columns(results: Any, axis: int = 0) -> list[NDArray[Any]]:
    return [np.concatenate(column, axis) for column in zip(*results, strict=True)]


def _nearest(results: tuple[Neighbors, ...], k: int) -> Neighbors:
    is_single = results[0].indices.ndim == 1
    distances, ids = np.atleast_2d(*_columns(results, -1))
    order = np.argsort(distances, axis=1, kind="stable")
    distances, ids = np.take_along_axis(distances, order, 1), np.take_along_axis(ids, order, 1)
    is_misplaced = (distances[:, 1:] == distances[:, :-1]) & (ids[:, 1:] < ids[:, :-1])
    rows = np.flatnonzero(is_misplaced.any(axis=1))
    ids[rows] = np.take_along_axis(ids[rows], np.lexsort((ids[rows], distances[rows])), 1)
    kept = (0 if is_single else slice(None), slice(k))
    return Neighbors(distances[kept].copy(), ids[kept].copy())


def padded(found: Neighbors, k: int) -> Neighbors:
    """With unfilled places up to `k`. A shard never sends more places than it has patterns."""
    *queries, width = found.indices.shape
    if width == k:
        return found
    whole = allocate_neighbors((*queries, k))
    for out, values, filler in zip(whole, found, (np.inf, NO_MATCH), strict=True):
        out[..., :width], out[..., width:] = values, filler
    return whole


def rows_of(matches: Matches) -> NDArray[np.int64]:
    """The query of each match."""
    return np.repeat(np.arange(len(matches.indptr) - 1), np.diff(matches.indptr))


def merge_matches(*results: Matches) -> Matches:
    rows, ids, distances = _columns([(rows_of(each), *each[1:]) for each in results])
    order = merging_order(rows, distances, ids)
    indptr = np.sum([each.indptr for each in results], axis=0)
    return Matches(indptr, ids[order], distances[order])


def merge_pairs(*results: Pairs) -> Pairs:
    first, second, distances = _columns(results)
    order = merging_order(distances, first, second)
    return Pairs(first[order], second[order], distances[order])


def merging_order(first: NDArray[Any], second: NDArray[Any], third: NDArray[Any]) -> NDArray[Any]:
    """The order of three keys, of which the first two are exact as floats."""
    # NumPy orders complex numbers by both parts, and only then can it make use of sorted runs.
    keys = np.empty(len(first), np.complex128)
    keys.real, keys.imag = first, second
    order = np.argsort(keys, kind="stable")
    keys, last = keys[order], third[order]
    is_tied = keys[1:] == keys[:-1]
    # An id above 2**53 is rounded in a key, which only an exact sort puts right.
    if (is_tied & (last[1:] < last[:-1])).any() or second.max(initial=0) > 2**53:
        return np.lexsort((third, second, first))
    return order
