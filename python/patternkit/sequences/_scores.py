"""The alignment scores of all pairs."""

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .._data import as_jobs
from .._metrics import ScoringOptions, StringMetric
from .._runtime import matrix
from .._sources import Sequences
from ._scoring import read_scored, scorer


def scores(
    A: Sequences,
    B: Sequences,
    *,
    n_jobs: int | None = None,
    progress: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> NDArray[Any]:
    """The best alignment score of each sequence of `A` with each of `B`, under affine gaps.

    Parameters
    ----------
    A, B : collection of str or bytes, or Records
        Letter case does not matter. One str is a collection of one.
    n_jobs, progress
        As in `patternkit.distance.cdist`.
    **scoring
        `mode`, `matrix`, `match`, `mismatch`, `gap_open` and `gap_extend`, as in the notes.

    Returns
    -------
    ndarray of shape (len(A), len(B))
        The type is int32 or, if any score or cost is fractional, float64.

    Notes
    -----
    The scoring options are:

    mode : {"global", "local", "semiglobal", "infix"}
        Global, the default, aligns all of both sequences, and local their best parts. Semiglobal
        charges nothing for a gap at either end of either, and infix only for those that leave out
        the ends of the sequence of `B`.
    matrix : str or table
        BLOSUM45, 50, 62, 80 or 90, PAM30, 70 or 250, or NUC.4.4, by a name such as ``"BLOSUM62"``.
        ``"IUPAC"`` gives `match` to nucleotide codes that share a base. A table is a dict by pair
        of letters, a dict of dicts, a dataframe, a Biopython matrix or ``(letters, array)``.
    match, mismatch : float
        The signed scores of equal and of unequal letters, if not from a table. By default, 2
        and -3.
    gap_open, gap_extend : float
        A gap of n letters costs ``gap_open + (n - 1) * gap_extend``. By default they are 5 and 2
        or, with a table of scores, 11 and 1.

    Examples
    --------
    >>> scores(["HEAGAWGHEE"], ["PAWHEAE", "heagawghee"], matrix="BLOSUM62", mode="local")
    array([[17, 62]], dtype=int32)
    """
    return _all_pairs(scorer(scoring, "scores", gives_scores=True), A, B, n_jobs, progress)


def kernel(
    A: Sequences,
    B: Sequences,
    *,
    n_jobs: int | None = None,
    progress: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> NDArray[np.float64]:
    """Alignment scores, each over the geometric mean of its two sequences' scores with themselves.

    It is 1 minus the metric ``"alignment"`` with ``normalize=True``, and serves as the `kernel` of
    `patternkit.classifiers.SVC`. It need not be positive definite.

    Parameters
    ----------
    A, B, n_jobs, progress, **scoring
        As in `scores`.

    Returns
    -------
    ndarray of shape (len(A), len(B))
        1 for equal sequences, and never more.

    Examples
    --------
    >>> from functools import partial
    >>> from patternkit.classifiers import SVC
    >>> model = SVC(kernel=partial(kernel, matrix="BLOSUM62", mode="local"))
    >>> model.fit(["MKWVTF", "MKWITF", "GGSHHH", "GSSHHH"], [0, 0, 1, 1]).predict(["AKWVSF"])
    array([0])
    """
    distances = _all_pairs(scorer(scoring, "kernel", normalize=True), A, B, n_jobs, progress)
    np.subtract(1, distances, out=distances)
    return distances


def _all_pairs(
    metric: StringMetric, A: Sequences, B: Sequences, n_jobs: int | None, progress: bool
) -> NDArray[Any]:
    a = read_scored(metric, A, "A")
    b = a if B is A else read_scored(metric, B, "B")
    dtype = np.int32 if metric.is_integer else np.float64
    return matrix(metric, a, b, dtype, math.inf, as_jobs(n_jobs), progress)
