"""Assigns sequencing reads to the barcodes that they contain."""

import sys
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import as_flag, as_integer, as_jobs
from .._native import NO_MATCH, as_cutoff, call_barcodes
from .._runtime import drive
from .._sources import FilePath, Sequences, as_sequences, as_source


class BarcodeCalls(NamedTuple):
    """One entry for each read. With no barcode it holds ``NO_MATCH``, ``inf``, 0 or False.

    Attributes
    ----------
    best, distances : ndarray
        The row of the barcode with the fewest edits (of several, the first), and those edits.
    runner_up, runner_up_distances : ndarray
        The same for the best of the other barcodes, even if it is past `max_distance`.
    starts, ends : ndarray
        The half-open span of the best barcode's first best occurrence along its strand of the read.
    strands : ndarray
        1, or -1 where the barcode's reverse complement occurs.
    ambiguous : ndarray
        Whether the runner-up needs fewer than `margin` more edits than the best.

    Examples
    --------
    >>> calls = assign_barcodes(["ACGTAC", "TTGGCA"], ["TTGGCAgg"], max_distance=1, where="start")
    >>> calls.best.tolist(), calls.assigned.tolist()
    ([1], [True])
    """

    best: NDArray[np.int64]
    distances: NDArray[np.float64]
    runner_up: NDArray[np.int64]
    runner_up_distances: NDArray[np.float64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    strands: NDArray[np.int8]
    ambiguous: NDArray[np.bool_]

    @property
    def assigned(self) -> NDArray[np.bool_]:
        """Which reads have a barcode, and beyond doubt."""
        return np.not_equal(self.best, NO_MATCH) & ~self.ambiguous


def assign_barcodes(
    barcodes: Sequences,
    reads: Sequences | FilePath,
    *,
    max_distance: float,
    where: Literal["start", "end", "anywhere"] | slice | None = None,
    margin: int = 1,
    both_strands: bool | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> BarcodeCalls:
    """Find the barcode that occurs in each read with the fewest edits.

    Parameters
    ----------
    barcodes : collection of str or bytes
        IUPAC codes in either letter case, matched as by `find` with ``dna=True``.
    reads : path, or collection of str or bytes
        A FASTQ or FASTA file, which may be gzipped, is streamed. A missing read gets no barcode.
    max_distance : int
        A read whose best barcode needs more edits than this gets none.
    where : {"start", "end", "anywhere"} or slice
        Where the barcode lies. At the start or the end, any letters outside it count as edits.
        Within a slice it may lie anywhere. Left out, it is anywhere, but the call is refused if
        reads are likely to match barcodes by chance.
    margin : int
        A call is ambiguous unless the runner-up needs at least this many more edits than the best.
    both_strands : bool
        Whether to search each read's reverse complement too, to which `where` then applies as well.
        By default it does only if the barcode may be anywhere.
    n_jobs, progress
        As in `patternkit.distance.cdist`.

    Returns
    -------
    BarcodeCalls
        One entry for each read, in order.

    Examples
    --------
    >>> calls = assign_barcodes(["ACGTAC", "TTGGCA"], ["ggTTGGCAgg", "ccGTACGTcc"], max_distance=1)
    >>> calls.best, calls.strands, calls.starts
    (array([1, 0]), array([ 1, -1], dtype=int8), array([2, 2]))
    >>> assign_barcodes(["ACGTAC", "TTGGCA"], ["TTGCCAacgtac"], max_distance=1, where="start").best
    array([1])
    """
    cutoff, n_jobs = as_cutoff(max_distance, "max_distance"), as_jobs(n_jobs)
    margin, place = as_integer(margin, "margin", 0), _as_place(where)
    if both_strands is None:
        both_strands = where in (None, "anywhere")
    search = partial(
        call_barcodes,
        as_sequences(barcodes, "barcodes"),
        as_source(reads, "reads"),
        place,
        as_flag(both_strands, "both_strands"),
    )
    best, edits, runner_up, rival_edits, starts, ends, strands = drive(
        search, cutoff, n_jobs, progress
    )
    distances, rival_distances = edits.view(np.float64), rival_edits.view(np.float64)
    ambiguous = rival_distances < distances + margin
    sides = strands.astype(np.int8)
    return BarcodeCalls(best, distances, runner_up, rival_distances, starts, ends, sides, ambiguous)


def _as_place(where: object) -> str | tuple[int, int]:
    if where is None:
        return "unknown"
    if isinstance(where, str) and where in ("start", "end", "anywhere"):
        return (0, sys.maxsize) if where == "anywhere" else where
    if not isinstance(where, slice) or where.step not in (None, 1):
        raise ValueError(
            f'where must be "start", "end", "anywhere" or a slice with no step, not {where!r}'
        )
    start, stop = (
        default if bound is None else min(as_integer(bound, "where", -sys.maxsize), sys.maxsize)
        for bound, default in ((where.start, 0), (where.stop, sys.maxsize))
    )
    if stop == 0 or (stop <= start and (start < 0) == (stop < 0)):
        raise ValueError(f"where is {where}, which holds no letters")
    return start, stop
