"""Deduplicates strings on a cluster: each block of rows that share a key goes whole to one task."""

from typing import Any, Unpack

import numpy as np
from distributed import Client

from .. import strings as local
from .._data import (
    as_counts,
    as_integer,
    concatenate_rows,
    number_blocks,
    pairs_renumbered,
    renumbered,
    require_aligned,
    row_labels,
    take_rows,
)
from .._metrics import StringOptions, resolve_matching
from .._typing import ColumnLike, StringsLike
from ..strings import Clusters, with_spellings
from ._blocks import MOST_ROWS, Rows, as_keys, deal, gathered, keyed
from ._parts import Lazy, Parts
from ._settling import settled
from ._tasks import as_client, count_threads, later, run


def deduplicate(
    strings: StringsLike | Lazy,
    *,
    metric: str = "levenshtein",
    max_distance: float | None = None,
    min_similarity: float | None = None,
    method: str = "representative",
    counts: ColumnLike | Lazy | None = None,
    keys: ColumnLike | Lazy | None = None,
    shards: int | None = None,
    client: Client | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Unpack[StringOptions],
) -> Clusters:
    """`patternkit.strings.deduplicate` on a cluster, with exactly its answer.

    Parameters
    ----------
    strings, counts, keys : collections
        Dask series, bags or arrays (for keys, dataframes too), lists of delayed parts, or data in
        this process. Each block goes to one task, so without keys there is only one.
    shards : int, optional
        How many tasks share the blocks. By default, one for each thread, or enough to keep each
        to about 2,000,000 rows.
    client : dask.distributed.Client, optional
        By default, the current one.
    metric, max_distance, min_similarity, method, n_jobs, progress, **params
        As in `patternkit.strings.deduplicate`. `n_jobs` counts the threads of each task.

    Returns
    -------
    Clusters
        Each row's representative and its distance from it.

    Examples
    --------
    >>> import dask.bag
    >>> names = dask.bag.from_sequence(["Jon", "John", "John", "Joan"], npartitions=2)
    >>> deduplicate(names, max_distance=1, keys=["UK", "UK", "UK", "US"]).representatives
    array([1, 1, 1, 3])
    """
    options: dict[str, Any] = {"method": method, "n_jobs": n_jobs}
    checked: dict[str, Any] = options | params
    # Deduplicating nothing checks the options, before any data moves.
    local.deduplicate(
        [],
        metric=metric,
        max_distance=max_distance,
        min_similarity=min_similarity,
        **checked,
    )
    count = None if shards is None else as_integer(shards, "shards", 1)
    if keys is not None and counts is not None:
        require_aligned(keys=keys, counts=counts)
    client = as_client(client)

    parts = Parts.of(strings, "strings", client)
    rule, options["max_distance"] = resolve_matching(metric, params, max_distance, min_similarity)
    options["metric"] = settled(rule, {"strings": parts}, client)
    (blocks,) = number_blocks(keyed(parts, keys, ("strings", "keys"), client))
    if counts is not None:
        counts = gathered(parts, counts, ("strings", "counts"), client)
        counts = as_counts(counts, "counts", len(parts))
    count = count or max(count_threads(client), -(-len(parts) // MOST_ROWS))
    buckets = [bucket for (bucket,) in deal([(parts, blocks)], count)]
    tasks = [
        later(_deduplicate, *bucket, None if counts is None else counts[bucket.rows], options)
        for bucket in buckets
    ]
    results: list[Clusters] = run(client, tasks, progress)

    clusters, leaders = Clusters(np.empty(len(parts), np.int64), np.empty(len(parts))), []
    for (rows, _, _), found in zip(buckets, results, strict=True):
        clusters.representatives[rows] = rows[found.representatives]
        clusters.distances[rows] = found.distances
        leaders.append(rows[found.is_representative])
    spellings = concatenate_rows(*(found.spellings for found in results))
    spellings = take_rows(spellings, np.argsort(np.concatenate(leaders)))
    return with_spellings(clusters, spellings, row_labels(strings))


def _deduplicate(
    rows: Rows, blocks: Rows, strings: Any, counts: Any, options: dict[str, Any]
) -> Clusters:
    with renumbered(rows.item, "strings"), pairs_renumbered(rows.item, rows.item):
        return local.deduplicate(strings, keys=as_keys(blocks), counts=counts, **options)
