"""Groups near-duplicate strings."""

from functools import partial
from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .._data import (
    as_counts,
    as_jobs,
    number_blocks,
    require_aligned,
    row_labels,
    string_column,
    take_rows,
)
from .._metrics import MetricParams, StringMetric, resolve_matching
from .._native import cluster_blocks
from .._runtime import drive
from .._typing import ColumnLike, StringsLike
from ._clusters import Clusters, with_spellings
from ._records import read_keyed


def deduplicate(
    strings: StringsLike,
    *,
    metric: str | StringMetric = "levenshtein",
    max_distance: float | None = None,
    min_similarity: float | None = None,
    method: Literal["representative", "connected", "directional"] = "representative",
    counts: ArrayLike | None = None,
    keys: ColumnLike | None = None,
    fold_case: bool = False,
    fold_accents: bool = False,
    fold_unicode: bool = True,
    fold_punctuation: bool = False,
    sort_words: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Unpack[MetricParams],
) -> Clusters:
    """Cluster near-duplicates, each around the first row that has its leading spelling.

    Commoner spellings lead, and then earlier ones.

    Parameters
    ----------
    strings : list, array, or pandas, polars or Arrow column
        A row whose string is missing or blank, or whose key is missing, is a cluster of its own.
    metric : str
        As in `join`. It must be symmetric.
    max_distance, min_similarity : float
        Which strings are close: one of the two thresholds of `join`.
    method : "representative", "connected" or "directional"
        With "representative", a spelling leads unless an earlier leader is close, and the rest
        join the nearest leader, so clusters cannot chain. "connected" merges all that a chain of
        close pairs links. "directional", for UMIs, follows such a link only from a spelling seen
        n times to one seen at most (n + 1) / 2 times.
    counts : array of numbers, optional
        How many observations each row stands for. By default, 1.
    keys : column or dataframe, optional
        Blocking keys: only rows with equal keys are compared.
    fold_case, fold_accents, fold_unicode, fold_punctuation, sort_words, n_jobs, progress, **params
        As in `join`.

    Returns
    -------
    Clusters
        Each row's representative and its distance from it. `to_frame` adds canonical spellings.

    Examples
    --------
    >>> deduplicate(["Jon", "John", "John", "Joan", "Jean"], max_distance=1).representatives
    array([1, 1, 1, 1, 4])
    >>> umis, reads = ["ACGT", "ACGA", "TCGA", "ACCT"], [400, 30, 2, 350]
    >>> deduplicate(umis, max_distance=1, method="directional", counts=reads).labels
    array([0, 0, 0, 1])
    """
    if max_distance is None and min_similarity is None:
        raise TypeError("deduplicate needs max_distance or min_similarity")
    folding = {
        "fold_case": fold_case,
        "fold_accents": fold_accents,
        "fold_unicode": fold_unicode,
        "fold_punctuation": fold_punctuation,
        "sort_words": sort_words,
    }
    rule, cutoff = resolve_matching(metric, folding | params, max_distance, min_similarity)
    rule.require_symmetric("deduplicate")
    if method not in ("representative", "connected", "directional"):
        raise ValueError(
            f'method must be "representative", "connected" or "directional", not {method!r}'
        )
    n_jobs, column = as_jobs(n_jobs), string_column(strings, "strings")
    require_aligned(strings=column, counts=counts)
    folded, keyed = read_keyed(rule, column, keys, ("strings", "keys"), n_jobs)
    (blocks,) = number_blocks(keyed)
    weights = None if counts is None else as_counts(counts, "counts", len(blocks))
    rule = rule.settle({"strings": folded}, n_jobs)
    clustering = partial(cluster_blocks, rule.native, folded, blocks, weights, method)
    clusters = Clusters(*drive(clustering, cutoff, n_jobs, progress))
    spellings = take_rows(column, np.flatnonzero(clusters.is_representative))
    return with_spellings(clusters, spellings, row_labels(column))
