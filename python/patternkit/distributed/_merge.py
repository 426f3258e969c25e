"""Combines results: those of several shards for the same queries, or of several runs of queries."""

from typing import Any

import numpy as np

from .._index import merge_matches, merge_neighbors, merge_pairs
from .._results import Matches, Neighbors, Pairs


def across_shards(*results: Any, k: int = 0) -> Any:
    """The answer of one index, given the neighbours, matches, pairs or counts of its shards."""
    if isinstance(results[0], Neighbors):
        return merge_neighbors(results, k)
    if isinstance(results[0], Pairs):
        return merge_pairs(results)
    return merge_matches(results) if isinstance(results[0], Matches) else sum(results)


def across_queries(*results: Any) -> Any:
    """The answer to all the queries, given those to consecutive runs of them."""
    if len(results) == 1:
        return results[0]
    if isinstance(results[0], Neighbors):
        return Neighbors(*map(np.concatenate, zip(*results, strict=True)))
    if isinstance(results[0], Matches):
        indptrs, *columns = zip(*results, strict=True)
        counts = np.concatenate([[0], *map(np.diff, indptrs)])
        return Matches(counts.cumsum(), *map(np.concatenate, columns))
    return np.concatenate(results)
