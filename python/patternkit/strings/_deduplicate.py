"""Groups near-duplicate strings around representatives.

Idea: take the spellings from the commonest down. One becomes a representative unless an earlier
representative is within the threshold; the rest join the nearest. Every string is then close to its
own representative, so clusters cannot chain as connected components do.
Cost: two nearest-neighbour queries for each distinct spelling. Close pairs are held only within a
batch, since their number can be quadratic.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import BlockNumbers, as_jobs
from .._index import StringIndex
from .._metrics import resolve
from ._blocked import Matcher, Rows, Side
from ._records import folded_costs, read_column, threshold

_SMALL_BLOCK = 100
_BATCH = 1000


class Clusters(NamedTuple):
    """For each row, the row that represents its cluster, and the distance between the two."""

    representatives: NDArray[np.int64]
    distances: NDArray[np.float64]

    @property
    def is_representative(self) -> NDArray[np.bool_]:
        """The rows to keep: one for each cluster."""
        return np.equal(self.representatives, np.arange(len(self.representatives)))

    @property
    def labels(self) -> NDArray[np.intp]:
        """The cluster of each row, numbered from 0 in the order of the representatives."""
        return np.unique(self.representatives, return_inverse=True)[1]


def deduplicate(
    strings: Any,
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    keys: Any = None,
    fold_case: bool = False,
    fold_accents: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
    **costs: Any,
) -> Clusters:
    """Cluster near-duplicates, so that each string is within the threshold of its representative.

    A representative is the first row with its cluster's leading spelling, where commoner spellings
    lead and then earlier ones. No two representatives in a block are within the threshold. A row
    whose string or key is missing is a cluster of its own.

    The arguments are those of `join`. One threshold is needed, and costs must be symmetric.

    Examples
    --------
    >>> deduplicate(["Jon", "John", "John", "Joan", "Jean"], max_distance=1).representatives
    array([1, 1, 1, 1, 4])
    """
    if max_distance is None and min_similarity is None:
        raise TypeError("deduplicate needs max_distance or min_similarity")
    cutoff, scaling = threshold(max_distance, min_similarity)
    costs = folded_costs(costs, fold_case, fold_accents) | scaling
    resolve("levenshtein", costs).require_symmetric("deduplicate")
    column = read_column(strings, "strings", fold_case, fold_accents)
    blocks = BlockNumbers().of(keys, "keys", column)

    first_rows: dict[Hashable, int] = {}
    spellings = enumerate(zip(blocks.tolist(), column, strict=True))
    firsts = [row if key[0] < 0 else first_rows.setdefault(key, row) for row, key in spellings]
    rows, spelling_of, counts = np.unique(
        np.array(firsts, np.int64), return_inverse=True, return_counts=True
    )
    order = np.argsort(-counts, kind="stable")
    rows, ranks = rows[order], np.argsort(order)[spelling_of]

    side = Side([column[row] for row in rows.tolist()], blocks[rows])
    matcher = Matcher(cutoff, costs, as_jobs(n_jobs), progress)
    leads = _leaders(side, matcher)
    members, heads, distances = matcher.join(
        _only(side, ~leads), _only(side, leads), only_best=True
    )
    leader, gaps = np.arange(len(rows)), np.zeros(len(rows))
    leader[members], gaps[members] = heads, distances
    return Clusters(rows[leader[ranks]], gaps[ranks])


def _only(side: Side, is_kept: NDArray[np.bool_]) -> Side:
    return Side(side.strings, np.where(is_kept, side.blocks, -1))


def _leaders(side: Side, matcher: Matcher) -> NDArray[np.bool_]:
    """Which spellings have no close leader before them in their block."""
    rows, starts = side.sorted_rows(int(side.blocks.max(initial=-1)) + 1)
    large = np.flatnonzero(np.diff(starts) > _SMALL_BLOCK)
    quiet = replace(matcher, progress=False)
    earlier, later, _ = quiet.match(_only(side, ~np.isin(side.blocks, large)), None)
    leads = _choose_leaders(earlier, later, len(side.strings))
    for block in large.tolist():
        leaders = StringIndex(n_jobs=matcher.n_jobs, **matcher.costs)
        for start in range(starts[block], starts[block + 1], _BATCH):
            batch = rows[start : min(start + _BATCH, starts[block + 1])]
            leads[batch] = False
            batch = batch[~leaders.query(side.take(batch), max_distance=matcher.cutoff).found[:, 0]]
            earlier, later, _ = quiet.match(Side(side.take(batch), np.zeros_like(batch)), None)
            batch = batch[_choose_leaders(earlier, later, len(batch))]
            leads[batch] = True
            leaders.insert(side.take(batch))
    return leads


def _choose_leaders(earlier: Rows, later: Rows, count: int) -> NDArray[np.bool_]:
    """The leaders among some spellings, given all their close pairs."""
    order = np.argsort(earlier, kind="stable")
    owners, starts = np.unique(earlier[order], return_index=True)
    followers, leads = later[order], np.ones(count, bool)
    bounds = [*starts.tolist(), len(order)]
    for number, owner in enumerate(owners.tolist()):
        if leads[owner]:
            leads[followers[bounds[number] : bounds[number + 1]]] = False
    return leads
