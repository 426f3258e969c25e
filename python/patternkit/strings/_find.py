"""Approximate occurrences of a pattern in a long text."""

import os
from collections.abc import Collection, Hashable
from functools import partial
from mmap import mmap
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .._data import as_byte_array, as_flag, as_jobs, is_bytes, plain_string
from .._native import Strings, find_hits
from .._results import Hits
from .._runtime import drive
from .._sources import as_edits
from .._typing import StringLike

_BYTE_ORDER_MARK = 0xFEFF


class StrandHits(NamedTuple):
    """`Hits` in DNA, each with its strand.

    Attributes
    ----------
    starts, ends : ndarray
        A hit is ``text[start:end]``.
    distances : ndarray
        The edits of each hit.
    strands : ndarray
        1, or -1 where the pattern's reverse complement occurs.

    Examples
    --------
    >>> hits = find("GATT", "gattcaatc", max_distance=0, dna=True)
    >>> hits.starts.tolist(), hits.strands.tolist()
    ([0, 5], [1, -1])
    """

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    distances: NDArray[np.float64]
    strands: NDArray[np.int8]


@overload
def find(
    pattern: StringLike,
    text: StringLike | mmap,
    *,
    max_distance: float,
    dna: Literal[False] = False,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Hits: ...
@overload
def find(
    pattern: StringLike,
    text: StringLike | mmap,
    *,
    max_distance: float,
    dna: Literal[True],
    both_strands: bool | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> StrandHits: ...
def find(
    pattern: StringLike,
    text: StringLike | mmap,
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
    Hits may overlap. For many patterns, or a file of records, use `patternkit.sequences.search`.

    Parameters
    ----------
    pattern : str, bytes or sequence of tokens
        At most 16,000 symbols.
    text : str, bytes, mmap, 1-D uint8 array or sequence of tokens
        Bytes, mapped files and ASCII text are not copied. Positions in bytes count bytes.
    max_distance : int
        The most edits that a hit may have.
    dna : bool
        Read IUPAC codes in either letter case, skip blanks and FASTA headers, and refuse anything
        else. A letter of the text matches if each base that it stands for does.
    both_strands : bool
        With `dna`, whether to search the reverse strand too. It does by default.
    n_jobs, progress
        As in `patternkit.distance.cdist`.

    Returns
    -------
    Hits or StrandHits
        The half-open span and the edits of each hit and, with `dna`, its strand.

    Examples
    --------
    >>> hits = find("needle", "a noodle, a neddle and a needle", max_distance=1)
    >>> hits.starts, hits.ends, hits.distances
    (array([12, 25]), array([18, 31]), array([1., 0.]))
    >>> find("GATTNC", "ccgtaatcgg", max_distance=0, dna=True).strands
    array([-1], dtype=int8)
    """
    dna = as_flag(dna, "dna")
    if both_strands is not None and as_flag(both_strands, "both_strands") and not dna:
        raise ValueError("both_strands is for DNA; pass dna=True")
    cutoff, n_jobs = as_edits(max_distance), as_jobs(n_jobs)
    if isinstance(text, os.PathLike):
        raise TypeError(
            "text is a path; use sequences.search for FASTA or FASTQ, or pass an mmap of the file"
        )
    if (dna or isinstance(pattern, str | bytes)) and _holds_strings(text):
        raise TypeError(
            "text must be one string, not a collection; search each, or use sequences.search"
        )
    if (dna or isinstance(text, str) or is_bytes(text)) and _holds_strings(pattern):
        raise TypeError(
            "pattern must be one string, not a collection; search for each, or use sequences.search"
        )
    vocabulary: dict[Hashable, int] = {}
    if is_bytes(pattern):
        pattern = as_byte_array(pattern).tobytes()
    symbols = Strings([pattern], "pattern", vocabulary, True)
    if not dna and symbols.are_bytes is (not is_bytes(text)):
        holder, other = ("text", "pattern") if is_bytes(text) else ("pattern", "text")
        raise TypeError(f"{holder} is bytes but {other} is not; encode or decode one of them")
    strands = 0 if not dna else 2 if both_strands in (None, True) else 1
    search = partial(find_hits, symbols, _as_text(text, vocabulary, dna), strands)
    starts, ends, distances, sides = drive(search, cutoff, n_jobs, progress)
    hits = Hits(starts, ends, distances.view(np.float64))
    return StrandHits(*hits, sides.astype(np.int8)) if dna else hits


def _holds_strings(value: Any) -> bool:
    """Whether a value is a collection of anything but single letters."""
    if isinstance(value, str) or is_bytes(value) or not isinstance(value, Collection):
        return False
    tokens = plain_string(value)
    return any(not isinstance(token, str) or len(token) != 1 for token in tokens)


def _as_text(text: Any, vocabulary: dict[Hashable, int], dna: bool) -> str | NDArray[Any]:
    if is_bytes(text):
        return as_byte_array(text)
    if isinstance(text, str) and text.isascii():
        return text
    strings = Strings([text], "text", vocabulary, False)
    if strings.first_missing() is not None:
        raise ValueError("text is missing (None, NaN or NA), so there is nothing to search")
    symbols = strings.symbols()
    if not dna:
        return symbols
    # One byte for each character keeps the positions. Only a header may hold the wider ones.
    letters = np.where(symbols < 256, symbols, ord("?")).astype(np.uint8)
    letters[:1][symbols[:1] == _BYTE_ORDER_MARK] = ord(" ")
    return letters
