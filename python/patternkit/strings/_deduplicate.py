"""Groups near-duplicate strings around representatives.

Idea: take the spellings from the commonest down. One becomes a representative unless an earlier
representative is within the threshold; the rest join the nearest. Every string is then close to its
own representative, so clusters cannot chain as connected components do.
Cost: one search for all close pairs among the distinct spellings.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._input import as_jobs
from .._metrics import resolve
from ._blocked import Matcher, Rows, Side
from ._records import number_blocks, read_column, threshold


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
    cutoff, costs = threshold(max_distance, min_similarity, costs)
    resolve("levenshtein", costs).require_symmetric("deduplicate")
    column = read_column(strings, "strings", fold_case, fold_accents)
    blocks = number_blocks(keys, "keys", column, {})

    first_rows: dict[Hashable, int] = {}
    spellings = enumerate(zip(blocks.tolist(), column, strict=True))
    firsts = [row if key[0] < 0 else first_rows.setdefault(key, row) for row, key in spellings]
    rows, spelling_of, counts = np.unique(
        np.array(firsts, np.int64), return_inverse=True, return_counts=True
    )
    order = np.argsort(-counts, kind="stable")
    rows, ranks = rows[order], np.argsort(order)[spelling_of]

    side = Side([column[row] for row in rows.tolist()], blocks[rows])
    earlier, later, distances = Matcher(cutoff, costs, as_jobs(n_jobs), progress).match(side, None)
    leads = _choose_leaders(earlier, later, len(rows))
    leader, gaps = np.arange(len(rows)), np.zeros(len(rows))
    is_link = leads[earlier] | leads[later]
    earlier, later, distances = earlier[is_link], later[is_link], distances[is_link]
    heads, members = np.where(leads[earlier], (earlier, later), (later, earlier))
    order = np.lexsort((heads, distances, members))
    best = order[np.diff(members[order], prepend=-1) != 0]
    leader[members[best]], gaps[members[best]] = heads[best], distances[best]
    return Clusters(rows[leader[ranks]], gaps[ranks])


def _choose_leaders(earlier: Rows, later: Rows, count: int) -> NDArray[np.bool_]:
    """Which spellings have no close leader before them."""
    order = np.argsort(earlier, kind="stable")
    owners, starts = np.unique(earlier[order], return_index=True)
    followers, leads = later[order], np.ones(count, bool)
    bounds = [*starts.tolist(), len(order)]
    for number, owner in enumerate(owners.tolist()):
        if leads[owner]:
            leads[followers[bounds[number] : bounds[number + 1]]] = False
    return leads
