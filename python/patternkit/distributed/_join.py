"""A fuzzy join between two collections of strings, as a grid of ordinary joins.

Idea: each run of left rows is joined with each shard of the right, and the matches are merged. The
right is cut no more than memory asks, because a row whose match is in another shard is slow to
answer.
Cost: each right shard is sent to, and indexed by, every task of its column of the grid.
"""

from typing import Any, Literal

import numpy as np
from distributed import Client

from .. import strings
from .._data import as_integer, rows_from
from .._index import ranked, rows_of
from ..strings import Joined
from ._parts import Parts
from ._tasks import as_client, combined, count_threads, later, run

# The most strings of one side that a task holds.
_MOST_ROWS = 2_000_000


def join(
    left: Any,
    right: Any,
    *,
    keep: Literal["best", "all"] = "best",
    left_keys: Any = None,
    right_keys: Any = None,
    shards: int | None = None,
    client: Client | None = None,
    progress: bool = False,
    **options: Any,
) -> Joined:
    """`patternkit.strings.join` on a cluster, with exactly its answer.

    Parameters
    ----------
    left, right, left_keys, right_keys : collections
        Dask series, bags or arrays (for keys, dataframes too), lists of delayed parts, or data in
        this process. A row is a position in the whole, whatever a dataframe's index says.
    shards : int, optional
        How many pieces to cut `right` into. By default, the fewest of at most 2,000,000 rows.
    client : dask.distributed.Client, optional
        By default, the current one.
    keep, progress, **options
        As in `patternkit.strings.join`. Its `n_jobs` counts the threads of each task.

    Examples
    --------
    >>> import dask.bag
    >>> towns = dask.bag.from_sequence(["Zurich", "Oslo", "Munchen"], npartitions=2)
    >>> join(towns, ["München", "Zürich"], max_distance=1)
    Joined(left=array([0, 2]), right=array([1, 0]), distances=array([1., 1.]))
    """
    # A join of nothing checks the options, before any data moves.
    empty_keys: Any = [None if keys is None else [] for keys in (left_keys, right_keys)]
    strings.join([], [], keep=keep, left_keys=empty_keys[0], right_keys=empty_keys[1], **options)
    count = None if shards is None else as_integer(shards, "shards", 1)
    client = as_client(client)

    lefts, rights = Parts.of(left, "left", client), Parts.of(right, "right", client)
    rights = rights.split(count or -(-len(rights) // _MOST_ROWS))
    # Equal tasks in whole rounds leave no thread idle at the end.
    per_round = -(-count_threads(client) // len(rights.pieces))
    lefts = lefts.split(per_round * -(-len(lefts) // (per_round * _MOST_ROWS)))
    columns = _sides(rights, right_keys, "right", client)
    tasks = [
        combined(
            _merge, [later(_join, *row, *column, keep, options) for column in columns], keep=keep
        )
        for row in _sides(lefts, left_keys, "left", client)
    ]
    return _stacked(run(client, tasks, progress))


def _sides(parts: Parts, keys: Any, name: str, client: Client) -> list[tuple[int, Any, Any]]:
    """The first row, the strings and the keys of each piece."""
    if keys is None:
        return [(start, piece, None) for start, piece in parts]
    if isinstance(keys, str):
        raise TypeError(f"{name}_keys must hold a key for each row, such as frame[{keys!r}]")
    cut = parts.beside(keys, (name, f"{name}_keys"), client)
    return list(zip(parts.bounds, parts.pieces, cut.pieces, strict=False))


def _join(
    left_start: int,
    left: Any,
    left_keys: Any,
    right_start: int,
    right: Any,
    right_keys: Any,
    keep: Literal["best", "all"],
    options: dict[str, Any],
) -> Joined:
    with rows_from(left_start, "left"), rows_from(right_start, "right"):
        found = strings.join(
            left, right, keep=keep, left_keys=left_keys, right_keys=right_keys, **options
        )
    return Joined(found.left + left_start, found.right + right_start, found.distances)


def _stacked(results: Any) -> Joined:
    return Joined(*map(np.concatenate, zip(*results, strict=True)))


def _merge(*results: Joined, keep: str) -> Joined:
    left, right, distances = _stacked(results)
    first, stop = (left.min(), left.max() + 1) if len(left) else (0, 0)
    found = ranked(left - first, right, distances, stop - first, 1 if keep == "best" else None)
    return Joined(rows_of(found) + first, found.indices, found.distances)
