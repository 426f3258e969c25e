"""What workers do to find the neighbours of a sharded tree's own items, which stay with them.

An item is answered in its own cell first. It then visits only the cells that lie within the k-th
distance found there, and their replies are merged at home.
"""

from typing import Any, NamedTuple

import numpy as np

from .._data import Floats, Ids
from .._index import Limits, Reals, merge_neighbors, padded, without_own
from .._results import Neighbors
from ._cells import OUT_OF_REACH, answer, ids_of, items_of, ranks
from ._shard import Shard


class Visitors(NamedTuple):
    """Items that may have neighbours in another cell."""

    #: Their places among the items of their own cell, and their rows in the whole result.
    places: Ids
    rows: Ids
    queries: Floats
    radii: Reals


def at_home(
    shard: Shard, rows: Ids, limits: Limits, k: int, outlines: list[Any], settings: Any
) -> tuple[Any, ...]:
    """The neighbours within the cell, and then the visitors to each cell that has an outline."""
    queries = items_of(shard).rows
    found = padded(answer(shard, rows, queries, limits, k, settings), k)
    radii = np.minimum(found.distances[:, -1], np.inf if limits.radii is None else limits.radii)

    def visitors(outline: Any) -> Visitors:
        places = np.empty(0, np.int64)
        if outline is not None:
            near = ranks(shard.index, outline, queries, (settings[0], radii), None, settings[1])
            places = np.flatnonzero(near != OUT_OF_REACH)
        return Visitors(places, rows[places], queries[places], radii[places])

    return found, *map(visitors, outlines)


def for_visitors(
    shard: Shard, allowed: Any, k: int, settings: Any, *parties: Visitors
) -> list[tuple[Ids, Neighbors]]:
    return [
        (places, answer(shard, rows, queries, Limits(radii, allowed), k, settings))
        for places, rows, queries, radii in parties
    ]


def merged(
    shard: Shard, home: Neighbors, n_jobs: Any, *replies: tuple[Ids, Neighbors]
) -> Neighbors:
    # Dask may run this again on the same inputs.
    found, k = Neighbors(home.distances.copy(), home.indices.copy()), home.indices.shape[1]
    for places, reply in replies:
        if len(places):
            so_far = Neighbors(found.distances[places], found.indices[places])
            best = merge_neighbors([so_far, reply], k, n_jobs)
            found.distances[places], found.indices[places] = best
    return without_own(found, ids_of(shard))
