"""Fuzzy joins between two columns of strings."""

import sys
from functools import partial
from typing import Literal, Unpack

from .._data import as_integer, as_jobs, number_blocks, row_labels
from .._metrics import MetricParams, StringMetric, resolve_matching
from .._native import join_blocks
from .._runtime import drive
from .._typing import ColumnLike, StringsLike
from ._joined import Joined, with_details
from ._records import read_keyed


def join(
    left: StringsLike,
    right: StringsLike,
    *,
    metric: str | StringMetric = "levenshtein",
    max_distance: float | None = None,
    min_similarity: float | None = None,
    keep: Literal["best", "all", "one_to_one"] = "best",
    k: int = 1,
    left_keys: ColumnLike | None = None,
    right_keys: ColumnLike | None = None,
    fold_case: bool = False,
    fold_accents: bool = False,
    fold_unicode: bool = True,
    fold_punctuation: bool = False,
    sort_words: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Unpack[MetricParams],
) -> Joined:
    """Match the strings of `left` with those of `right`. A row with no match is left out.

    Parameters
    ----------
    left, right : list, array, or pandas, polars or Arrow column
        A missing or blank string matches nothing. Rows are positions, whatever a pandas index says.
    metric : str
        "levenshtein", "damerau", "hamming", "jaro", "jaro_winkler", "token_set", "partial" or
        "tfidf", which suits names of several words and learns its weights from both sides.
    max_distance : float, optional
        An inclusive threshold on the distance.
    min_similarity : float, optional
        Instead, an inclusive threshold on `similarity`. Counts of edits are then normalised.
    keep : "best", "all" or "one_to_one"
        For each left row, its `k` nearest right rows, or all within the threshold; or pairs that
        use no row twice, taking the closest first. Ties go to the earlier row.
    k : int
        How many matches "best" keeps for each left row. With 2, ties and runners-up show.
    left_keys, right_keys : column or dataframe, optional
        Blocking keys: only rows with equal keys are compared. A missing key equals nothing.
    fold_case, fold_accents : bool
        Ignore letter case; ignore accents and strokes, so that "Łódź" is "Lodz".
    fold_unicode : bool
        Compare text in the form NFKC, so that it is equal however its letters are encoded.
    fold_punctuation, sort_words : bool
        Ignore punctuation and runs of space; ignore the order of words.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.
    progress : bool
        Show a progress bar.
    **params
        Those of the metric, such as the costs of `levenshtein`, which price turning left into
        right.

    Returns
    -------
    Joined
        The rows, distances and similarities of the matches. Its `to_frame` joins two tables.

    Examples
    --------
    >>> join(["Zurich", "Oslo", "Munchen"], ["München", "Zürich"], max_distance=1)
    Joined(left=array([0, 2]), right=array([1, 0]), distances=array([1., 1.]))
    >>> makers = ["Ciena Corporation", "BenQ Corp.", "Sony Corporation"]
    >>> join(["BENQ CORPORATION"], makers, metric="jaro_winkler", fold_case=True).right
    array([1])
    """
    folding = {
        "fold_case": fold_case,
        "fold_accents": fold_accents,
        "fold_unicode": fold_unicode,
        "fold_punctuation": fold_punctuation,
        "sort_words": sort_words,
    }
    rule, cutoff = resolve_matching(metric, folding | params, max_distance, min_similarity)
    n_jobs, k = as_jobs(n_jobs), min(as_integer(k, "k", 1), sys.maxsize)
    if keep not in ("best", "all", "one_to_one"):
        raise ValueError(f'keep must be "best", "all" or "one_to_one", not {keep!r}')
    if keep != "best" and k != 1:
        raise ValueError(f'k goes with keep="best", not with keep="{keep}"')
    if keep == "all" and max_distance is None and min_similarity is None:
        raise ValueError('keep="all" needs max_distance or min_similarity')
    if (left_keys is None) != (right_keys is None):
        raise ValueError("pass both left_keys and right_keys, or neither")

    lefts, left_keyed = read_keyed(rule, left, left_keys, ("left", "left_keys"), n_jobs)
    rights, right_keyed = read_keyed(rule, right, right_keys, ("right", "right_keys"), n_jobs)
    left_blocks, right_blocks = number_blocks(left_keyed, right_keyed)
    rule.require_comparable(lefts, rights, ("left", "right"))
    rule = rule.settle({"left": lefts, "right": rights}, n_jobs)
    nearest = {"best": k, "all": sys.maxsize, "one_to_one": None}[keep]
    matching = partial(join_blocks, rule.native, lefts, left_blocks, rights, right_blocks, nearest)
    rows, matches, distances, similarities = drive(matching, cutoff, n_jobs, progress)
    joined = Joined(rows, matches, distances)
    labels = row_labels(left), row_labels(right)
    return with_details(joined, similarities, (len(lefts), len(rights)), labels)
