"""A fuzzy join between two collections of strings, as many ordinary joins.

Idea: with keys, each block goes whole to one task. Without, each run of left rows is joined with
each shard of the right, and the matches are merged. The right is cut no more than memory asks,
because a row whose match is in another shard is slow to answer.
Cost: with keys, every string travels once. Without, each right shard is sent to, and indexed by,
every task of its column of the grid.
"""

from collections.abc import Callable
from functools import partial
from operator import add
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from distributed import Client
from numpy.typing import NDArray

from .. import strings
from .._data import (
    as_integer,
    number_blocks,
    pairs_renumbered,
    renumbered,
    row_labels,
)
from .._index import ranked
from .._metrics import StringOptions, resolve_matching
from .._typing import ColumnLike, StringsLike
from ..strings import Joined, with_details
from ._blocks import MOST_ROWS, as_keys, deal, keyed
from ._parts import Lazy, Parts
from ._settling import settled
from ._tasks import as_client, combined, count_threads, later, run

#: The left rows, right rows, distances and similarities of some matches.
Links: TypeAlias = tuple[NDArray[Any], ...]


def join(
    left: StringsLike | Lazy,
    right: StringsLike | Lazy,
    *,
    metric: str = "levenshtein",
    max_distance: float | None = None,
    min_similarity: float | None = None,
    keep: Literal["best", "all", "one_to_one"] = "best",
    k: int = 1,
    left_keys: ColumnLike | Lazy | None = None,
    right_keys: ColumnLike | Lazy | None = None,
    shards: int | None = None,
    client: Client | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Unpack[StringOptions],
) -> Joined:
    """`patternkit.strings.join` on a cluster, with exactly its answer.

    Parameters
    ----------
    left, right, left_keys, right_keys : collections
        Dask series, bags or arrays (for keys, dataframes too), lists of delayed parts, or data in
        this process. A row is a position in the whole, whatever a dataframe's index says.
    shards : int, optional
        With keys, how many tasks share the blocks; by default, one for each thread. Without, how
        many pieces to cut `right` into. Either default keeps a task to about 2,000,000 rows.
    client : dask.distributed.Client, optional
        By default, the current one.
    metric, max_distance, min_similarity, keep, k, n_jobs, progress, **params
        As in `patternkit.strings.join`. `n_jobs` counts the threads of each task. Without keys,
        ``keep="one_to_one"`` is one task.

    Returns
    -------
    Joined
        The rows, distances and similarities of the matches.

    Examples
    --------
    >>> import dask.bag
    >>> towns = dask.bag.from_sequence(["Zurich", "Oslo", "Munchen"], npartitions=2)
    >>> join(towns, ["München", "Zürich"], max_distance=1)
    Joined(left=array([0, 2]), right=array([1, 0]), distances=array([1., 1.]))
    """
    options: dict[str, Any] = {"keep": keep, "k": k, "n_jobs": n_jobs}
    # A join of nothing checks the options, before any data moves.
    checked: dict[str, Any] = {"max_distance": max_distance, "min_similarity": min_similarity}
    checked["left_keys"], checked["right_keys"] = (
        None if keys is None else [] for keys in (left_keys, right_keys)
    )
    checked |= params
    strings.join([], [], metric=metric, **checked, **options)
    count = None if shards is None else as_integer(shards, "shards", 1)
    client = as_client(client)

    lefts, rights = Parts.of(left, "left", client), Parts.of(right, "right", client)
    rule, options["max_distance"] = resolve_matching(metric, params, max_distance, min_similarity)
    options["metric"] = settled(rule, {"left": lefts, "right": rights}, client)
    threads = count_threads(client)
    if left_keys is None and keep != "one_to_one":
        tasks = _grid(lefts, rights.split(count or -(-len(rights) // MOST_ROWS)), threads, options)
    else:
        blocks = number_blocks(
            keyed(lefts, left_keys, ("left", "left_keys"), client),
            keyed(rights, right_keys, ("right", "right_keys"), client),
        )
        sides = list(zip((lefts, rights), blocks, strict=True))
        count = count or max(threads, -(-max(len(lefts), len(rights)) // MOST_ROWS))
        tasks = [later(_join, *first, *second, options) for first, second in deal(sides, count)]
    links = _stacked(run(client, tasks, progress))
    # The matches of each left row stand together, and in order.
    order = np.argsort(links[0], kind="stable")
    *found, similarities = (column[order] for column in links)
    labels = row_labels(left), row_labels(right)
    return with_details(Joined(*found), similarities, (len(lefts), len(rights)), labels)


def _grid(lefts: Parts, rights: Parts, threads: int, options: dict[str, Any]) -> list[Any]:
    """A task for each run of left rows, which merges its matches in every shard."""
    # Equal tasks in whole rounds leave no thread idle at the end.
    per_round = -(-threads // len(rights.pieces))
    lefts = lefts.split(per_round * -(-len(lefts) // (per_round * MOST_ROWS)))
    k = None if options["keep"] == "all" else options["k"]
    return [
        combined(
            _merge,
            [
                later(_join, row, None, piece, start, None, shard, options)
                for start, shard in rights
            ],
            k=k,
        )
        for row, piece in lefts
    ]


def _join(
    left_rows: Any,
    left_keys: Any,
    left: Any,
    right_rows: Any,
    right_keys: Any,
    right: Any,
    options: dict[str, Any],
) -> Links:
    """The rows of a side are their positions in the whole, or the first of a run."""
    place_left, place_right = _placing(left_rows), _placing(right_rows)
    with (
        renumbered(place_left, "left"),
        renumbered(place_right, "right"),
        pairs_renumbered(place_left, place_right),
    ):
        found = strings.join(
            left, right, left_keys=as_keys(left_keys), right_keys=as_keys(right_keys), **options
        )
    return place_left(found.left), place_right(found.right), found.distances, found.similarities


def _placing(rows: Any) -> Callable[[Any], Any]:
    return partial(add, rows) if isinstance(rows, int) else partial(np.take, rows)


def _stacked(results: Any) -> Links:
    return tuple(map(np.concatenate, zip(*results, strict=True)))


def _merge(*results: Links, k: int | None) -> Links:
    left, _, distances, _ = links = _stacked(results)
    # Shards come in order, so a match's place in the stack breaks ties as its right row would.
    rows = left - (left.min() if len(left) else 0)
    order = ranked(rows, np.arange(len(rows)), distances, int(rows.max(initial=-1)) + 1, k).indices
    return tuple(column[order] for column in links)
