"""Assigns sequencing reads to the barcodes that they contain."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import as_flag, as_integer, as_jobs
from .._metrics.strings import StringMetric
from .._native import NO_MATCH, as_cutoff, call_barcodes
from .._runtime import drive


class BarcodeCalls(NamedTuple):
    """One entry for each read. With no barcode it holds ``NO_MATCH``, ``inf``, 0 or False."""

    #: The row of the barcode with the fewest edits; of several, the first.
    best: NDArray[np.int64]
    distances: NDArray[np.float64]
    #: The best of the other barcodes, even if it is past `max_distance`.
    runner_up: NDArray[np.int64]
    runner_up_distances: NDArray[np.float64]
    #: The half-open span of the best barcode's first best occurrence in the read.
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    #: 1, or -1 where the barcode's reverse complement occurs.
    strands: NDArray[np.int8]
    ambiguous: NDArray[np.bool_]

    @property
    def assigned(self) -> NDArray[np.bool_]:
        """Which reads have a barcode, and beyond doubt."""
        return np.not_equal(self.best, NO_MATCH) & ~self.ambiguous


def assign_barcodes(
    barcodes: Any,
    reads: Any,
    *,
    max_distance: float,
    margin: int = 1,
    both_strands: bool = True,
    n_jobs: int | None = None,
    progress: bool = False,
) -> BarcodeCalls:
    """Find, anywhere in each read, the barcode that occurs with the fewest edits.

    Parameters
    ----------
    barcodes, reads : collections of str or bytes
        IUPAC codes in either letter case, matched as by `find` with ``dna=True``. A missing read
        gets no barcode.
    max_distance : int
        A read whose best barcode needs more edits than this gets none.
    margin : int
        A call is ambiguous unless the runner-up needs at least this many more edits than the best.
    both_strands : bool
    n_jobs, progress
        As in `patternkit.distance.cdist`.

    Examples
    --------
    >>> calls = assign_barcodes(["ACGTAC", "TTGGCA"], ["ggTTGGCAgg", "ccGTACGTcc"], max_distance=1)
    >>> calls.best, calls.strands, calls.starts
    (array([1, 0]), array([ 1, -1], dtype=int8), array([2, 2]))
    """
    cutoff, n_jobs = as_cutoff(max_distance, "max_distance"), as_jobs(n_jobs)
    margin, metric = as_integer(margin, "margin", 0), StringMetric.checked()
    both_strands = as_flag(both_strands, "both_strands")
    patterns = metric.read(barcodes, "barcodes", "operand", n_jobs)
    search = partial(
        call_barcodes, patterns, metric.read(reads, "reads", "query", n_jobs), both_strands
    )
    best, edits, runner_up, rival_edits, starts, ends, strands = drive(
        search, cutoff, n_jobs, progress
    )
    distances = np.where(best == NO_MATCH, np.inf, edits)
    rival_distances = np.where(runner_up == NO_MATCH, np.inf, rival_edits)
    ambiguous = rival_distances < distances + margin
    return BarcodeCalls(
        best,
        distances,
        runner_up,
        rival_distances,
        starts,
        ends,
        strands.astype(np.int8),
        ambiguous,
    )
