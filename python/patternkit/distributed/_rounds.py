"""Finds the nearest strings in rounds of growing radius.

Idea: a shard that lacks a query's match would scan all its strings with no useful bound. So every
shard first looks only as far as it can look cheaply, and a query whose places are then filled takes
no part in later rounds.
Cost: up to four rounds of tasks in place of one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed
from distributed import Client

from .._data import as_items, is_missing
from .._results import Neighbors
from . import _merge, _shard
from ._tasks import combined, keep, later, run

#: Fewer queries than this do not repay a further round of tasks.
_QUERIES_FOR_ROUNDS = 256
#: With this many, it also pays to stop at one edit before looking within two.
_QUERIES_FOR_ONE_EDIT = 30_000
#: A scan's q-gram filter holds up to about one edit in this many symbols.
_SYMBOLS_PER_EDIT = 6
_LENGTHS_SAMPLED = 255


class Reach(NamedTuple):
    """A radius, and how many queries repay a round that stops there."""

    radius: float
    least_queries: int


def typical_length(rows: _shard.Rows) -> float:
    items = as_items(rows["X"], "X")
    sample = items[:: len(items) // _LENGTHS_SAMPLED + 1]
    lengths = [len(item) for item in sample if not is_missing(item) and hasattr(item, "__len__")]
    return float(np.median(lengths or [0]))


def cheap_reaches(metric: Any, length: float) -> tuple[Reach, ...]:
    """Under edit distance: what the hash tables find, and then what a filter does, rising."""
    if metric.params.get("normalize"):
        return (Reach(0.2, _QUERIES_FOR_ROUNDS),)
    weights = metric.params.get("weights")
    edit = 1.0 if weights is None else float(min(weights))
    reaches = [Reach(edit, _QUERIES_FOR_ONE_EDIT), Reach(2 * edit, _QUERIES_FOR_ROUNDS)]
    if (filtered := length // _SYMBOLS_PER_EDIT) > 3:
        reaches.append(Reach(filtered * edit, _QUERIES_FOR_ROUNDS))
    return tuple(reaches) if edit else ()


def nearest_in_rounds(
    client: Client,
    shards: Sequence[Any],
    runs: Sequence[Any],
    radii: Sequence[float],
    k: int,
    progress: bool,
) -> list[Neighbors]:
    """The neighbours of each run of queries. Each shard comes with its options."""
    if runs and isinstance(runs[0][0], Delayed):
        # Every round must see the same queries, and computing them may be slow.
        pieces, starts = zip(*runs, strict=True)
        runs = list(zip(keep(client, pieces), starts, strict=True))

    def ask(unfilled: dict[int, Any], radius: float) -> list[Neighbors]:
        tasks = []
        for number, rows in unfilled.items():
            answers = [
                later(_shard.answer_within, shard, *runs[number], own, rows, radius)
                for shard, own in shards
            ]
            tasks.append(combined(_merge.across_shards, answers, k=k))
        return run(client, tasks, progress)

    first, *others = [*radii, np.inf]
    # What has crossed a network may be read-only.
    nearest = ask(dict.fromkeys(range(len(runs))), first)
    found = [Neighbors(each.distances.copy(), each.indices.copy()) for each in nearest]
    for radius in others:
        open_rows = (np.flatnonzero(~each.found[:, -1]) for each in found)
        unfilled = {number: rows for number, rows in enumerate(open_rows) if len(rows)}
        if not unfilled:
            break
        for (number, rows), farther in zip(unfilled.items(), ask(unfilled, radius), strict=True):
            found[number].distances[rows], found[number].indices[rows] = farther
    return found
