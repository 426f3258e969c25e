"""Approximate occurrences of a pattern in a long text."""

import mmap
import os
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .._data import as_flag, as_jobs
from .._native import Strings, as_cutoff, find_hits
from .._results import Hits
from .._runtime import drive


class StrandHits(NamedTuple):
    """`Hits` in DNA. A strand is 1, or -1 where the pattern's reverse complement occurs."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    distances: NDArray[np.float64]
    strands: NDArray[np.int8]


@overload
def find(
    pattern: Any,
    text: Any,
    *,
    max_distance: float,
    dna: Literal[False] = False,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Hits: ...
@overload
def find(
    pattern: Any,
    text: Any,
    *,
    max_distance: float,
    dna: Literal[True],
    both_strands: bool | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> StrandHits: ...
def find(
    pattern: Any,
    text: Any,
    *,
    max_distance: float,
    dna: bool = False,
    both_strands: bool | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Hits | StrandHits:
    """Every locally best occurrence of `pattern` within `max_distance` edits, in order of position.

    Each end position has a score: the fewest edits of any span that ends there. A hit is an end
    that scores 0, or the last end of a stretch that scores less than the ends on either side.
    Hits may overlap.

    Parameters
    ----------
    pattern : str, bytes or sequence of tokens
        At most 16,000 symbols.
    text : str, bytes, mmap, 1-D uint8 array or sequence of tokens
        Bytes, mapped files and ASCII text are not copied. Positions in bytes count bytes.
    max_distance : int
    dna : bool
        Read IUPAC codes in either letter case, skip blanks and FASTA headers, and return
        `StrandHits`. A letter of the text matches if each base that it stands for does.
    both_strands : bool
        With `dna`, whether to search for the reverse complement too. It does by default.
    n_jobs, progress
        As in `patternkit.distance.cdist`.

    Examples
    --------
    >>> hits = find("needle", "a noodle, a neddle and a needle", max_distance=1)
    >>> hits.starts, hits.ends, hits.distances
    (array([12, 25]), array([18, 31]), array([1., 0.]))
    >>> find("GATTNC", "ccgtaatcgg", max_distance=0, dna=True).strands
    array([-1], dtype=int8)
    """
    if max_distance is None:
        raise TypeError("max_distance must be a number of edits, not None")
    dna = as_flag(dna, "dna")
    if both_strands is not None and as_flag(both_strands, "both_strands") and not dna:
        raise ValueError("both_strands is for DNA; pass dna=True")
    cutoff, n_jobs = as_cutoff(max_distance, "max_distance"), as_jobs(n_jobs)
    _require_one_text(text, wants_letters=dna or isinstance(pattern, str | bytes))
    vocabulary: dict[Hashable, int] = {}
    if _is_bytes(pattern):
        pattern = _as_bytes(pattern).tobytes()
    symbols = Strings([pattern], "pattern", vocabulary, True)
    if not dna and symbols.are_bytes is (not _is_bytes(text)):
        holder, other = ("text", "pattern") if _is_bytes(text) else ("pattern", "text")
        raise TypeError(f"{holder} is bytes but {other} is not; encode or decode one of them")
    strands = 0 if not dna else 2 if both_strands in (None, True) else 1
    search = partial(find_hits, symbols, _as_text(text, vocabulary), strands)
    starts, ends, distances, sides = drive(search, cutoff, n_jobs, progress)
    hits = Hits(starts, ends, distances.astype(np.float64))
    return StrandHits(*hits, sides.astype(np.int8)) if dna else hits


def _require_one_text(text: Any, *, wants_letters: bool) -> None:
    if isinstance(text, os.PathLike):
        raise TypeError("text is a path; map the file with mmap or numpy.memmap, and pass that")
    if (
        not wants_letters
        or isinstance(text, str)
        or _is_bytes(text)
        or not isinstance(text, Iterable)
    ):
        return
    if any(not isinstance(token, str) or len(token) != 1 for token in text):
        raise TypeError(
            "text must be one string, not a collection; search each in turn, or use assign_barcodes"
        )


def _is_bytes(text: Any) -> bool:
    if isinstance(text, np.ndarray):
        return text.ndim == 1 and text.dtype in (np.dtype(np.uint8), np.dtype("S1"))
    if isinstance(text, memoryview):
        return text.ndim == text.itemsize == 1
    return isinstance(text, bytes | bytearray | mmap.mmap)


def _as_bytes(text: Any) -> NDArray[np.uint8]:
    return np.ascontiguousarray(memoryview(text)).view(np.uint8)


def _as_text(text: Any, vocabulary: dict[Hashable, int]) -> str | NDArray[Any]:
    if _is_bytes(text):
        return _as_bytes(text)
    if isinstance(text, str) and text.isascii():
        return text
    strings = Strings([text], "text", vocabulary, False)
    if strings.first_missing() is not None:
        raise ValueError("text is missing (None, NaN or NA), so there is nothing to search")
    return strings.symbols()
