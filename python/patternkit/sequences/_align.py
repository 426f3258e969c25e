"""Alignments with affine gaps, pair by pair."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .._data import as_jobs, require_aligned, string_items
from .._metrics import ScoringOptions
from .._native import align_sequences
from .._runtime import drive
from .._sources import Sequences, is_one_sequence, without_names
from ..strings import Alignment
from ._scoring import as_collection, read_scored, scorer
from ._text import spelt, strings_of

# A script turns `a` into `b`, so it deletes what SAM calls an insertion.
_SCRIPT_LETTERS = {"=": "=", "X": "S", "I": "D", "D": "I"}


class ScoredAlignment(Alignment):
    """The aligned parts of one pair. Its `distance` counts the columns that do not match."""

    score: float

    def __repr__(self) -> str:
        return f"ScoredAlignment(score={self.score!r})"


@dataclass(frozen=True, eq=False, repr=False)
class Alignments:
    """One entry for each pair. Indexing gives an alignment that can be printed or plotted.

    Attributes
    ----------
    scores : ndarray
        int64 or, if any score or cost is fractional, float64.
    cigars : list of str
        The extended CIGAR of SAM, with the sequence of `A` as the read and that of `B` as the
        reference: ``I`` is a letter that only the read has, and ``S`` one outside the alignment.
    a_starts, a_ends, b_starts, b_ends : ndarray
        The half-open spans that are aligned, counted from 0.

    Examples
    --------
    >>> from patternkit import sequences
    >>> sequences.align(["ACGTACGT"], ["ACGAACGT"]).cigars
    ['3=1X4=']
    """

    scores: NDArray[Any]
    cigars: list[str]
    a_starts: NDArray[np.int64]
    a_ends: NDArray[np.int64]
    b_starts: NDArray[np.int64]
    b_ends: NDArray[np.int64]
    _details: tuple[list[Any], list[Any]]

    def __len__(self) -> int:
        return len(self.cigars)

    def __getitem__(self, pair: int) -> ScoredAlignment:
        pair = range(len(self))[operator.index(pair)]
        a, b = (spelt(side[min(pair, len(side) - 1)]) for side in self._details)
        runs = re.findall(r"(\d+)([=XID])", self.cigars[pair])
        script = "".join(_SCRIPT_LETTERS[step] * int(length) for length, step in runs)
        alignment = ScoredAlignment(
            a[self.a_starts[pair] : self.a_ends[pair]],
            b[self.b_starts[pair] : self.b_ends[pair]],
            len(script) - script.count("="),
            script,
        )
        alignment.score = self.scores[pair].item()
        return alignment

    def __iter__(self) -> Iterator[ScoredAlignment]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"Alignments(count={len(self)})"

    def __str__(self) -> str:
        return str(self[0]) if len(self) == 1 else repr(self)


def align(
    A: Sequences,
    B: Sequences,
    *,
    n_jobs: int | None = None,
    progress: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> Alignments:
    """A best alignment of each sequence of `A` with the one in the same place of `B`.

    A long pair takes time in proportion to its length times its differences. Where alignments tie,
    gaps lie as far to the left as they can.

    Parameters
    ----------
    A, B : collection of str or bytes, or Records
        They are equally long, unless one is a single str, which is aligned with each of the other.
    n_jobs, progress, **scoring
        As in `scores`.

    Returns
    -------
    Alignments
        The score, CIGAR and aligned spans of each pair.

    Examples
    --------
    >>> found = align(["GATTACAGATTACA"], ["ccGATTACAtttGATCACAcc"], mode="infix")
    >>> found.scores, found.cigars, found.b_starts
    (array([14]), ['7=3D3=1X3='], array([2]))
    >>> print(found[0])
    GATTACA---GATTACA
    |||||||   |||.|||
    GATTACAtttGATCACA
    """
    metric = scorer(scoring, "align")
    require_aligned(A=A, B=B)
    _require_same_order(A, B)
    left, right = (
        list(string_items(as_collection(X, name), name)) for X, name in ((A, "A"), (B, "B"))
    )
    count = len(right) if is_one_sequence(A) else len(left)
    if len(right) != count and not is_one_sequence(B):
        raise ValueError(
            f"A has {len(left)} sequences but B has {len(right)}; align takes them in pairs, or "
            "one str, such as batch.sequences[0], against many; scores compares all with all"
        )
    a, b = read_scored(metric, left, "A"), read_scored(metric, right, "B")
    solve = partial(align_sequences, metric.native, a, b, count)
    columns, cigars, scale = drive(solve, math.inf, as_jobs(n_jobs), progress)
    totals, a_starts, a_ends, b_starts, b_ends = columns
    return Alignments(
        totals if scale == 1 else totals / scale,
        strings_of(cigars, count),
        a_starts,
        a_ends,
        b_starts,
        b_ends,
        (left, right),
    )


def _require_same_order(A: Sequences, B: Sequences) -> None:
    """Refuse two sides that hold the same names in different orders, since pairs go by position."""
    first, second = without_names(A)[0], without_names(B)[0]
    if first and second and first != second and set(first) == set(second):
        raise ValueError(
            "A and B have the same names in different orders. To pair them by name, put them in "
            "one order; to pair them by position, pass lists"
        )
