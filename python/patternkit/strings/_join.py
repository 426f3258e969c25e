"""Fuzzy joins between two columns of strings."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import BlockNumbers, as_jobs
from ._blocked import Matcher, Side
from ._records import folded_costs, read_column, threshold


class Joined(NamedTuple):
    """Matching rows, by position, ordered by (left, distance, right)."""

    left: NDArray[np.int64]
    right: NDArray[np.int64]
    distances: NDArray[np.float64]


def join(
    left: Any,
    right: Any,
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    keep: Literal["best", "all"] = "best",
    left_keys: Any = None,
    right_keys: Any = None,
    fold_case: bool = False,
    fold_accents: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
    **costs: Any,
) -> Joined:
    """Match the strings of `left` with those of `right`. A row with no match is left out.

    Parameters
    ----------
    left, right : lists, arrays, or pandas or polars columns
        A missing string matches nothing. Rows are positions, whatever a pandas index says.
    max_distance : float, optional
        An inclusive threshold on the edit distance.
    min_similarity : float, optional
        Instead, an inclusive threshold on `similarity`. Distances are then normalised.
    keep : "best" or "all"
        For each left row, its nearest right row (the first, of several) or all within the
        threshold.
    left_keys, right_keys : a column or a dataframe each, optional
        Blocking keys: only rows with equal keys are compared. A missing key equals nothing.
    fold_case, fold_accents : bool
        Ignore letter case; ignore accents and strokes, so that "Łódź" is "Lodz".
    n_jobs, progress
        As in `patternkit.distance.cdist`.
    **costs
        ``weights``, ``substitutions`` and ``transpose``, which price turning left into right.

    Examples
    --------
    >>> join(["Zurich", "Oslo", "Munchen"], ["München", "Zürich"], max_distance=1)
    Joined(left=array([0, 2]), right=array([1, 0]), distances=array([1., 1.]))
    """
    cutoff, scaling = threshold(max_distance, min_similarity)
    costs = folded_costs(costs, fold_case, fold_accents) | scaling
    if keep not in ("best", "all"):
        raise ValueError(f'keep must be "best" or "all", not {keep!r}')
    if keep == "all" and max_distance is None and min_similarity is None:
        raise ValueError('keep="all" needs max_distance or min_similarity')
    if (left_keys is None) != (right_keys is None):
        raise ValueError("pass both left_keys and right_keys, or neither")
    numbers, sides = BlockNumbers(), []
    for name, column, keys in (("left", left, left_keys), ("right", right, right_keys)):
        strings = read_column(column, name, fold_case, fold_accents)
        sides.append(Side(strings, numbers.of(keys, f"{name}_keys", strings)))
    firsts = [
        next((string for string in side.strings if string is not None), None) for side in sides
    ]
    if None not in firsts and isinstance(firsts[0], bytes) != isinstance(firsts[1], bytes):
        raise TypeError("only one of left and right holds bytes; decode them")
    matcher = Matcher(cutoff, costs, as_jobs(n_jobs), progress)
    return Joined(*matcher.join(sides[0], sides[1], only_best=keep == "best"))
