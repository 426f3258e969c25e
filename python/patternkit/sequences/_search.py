"""Many patterns in many records."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import (
    as_flag,
    as_integer,
    as_jobs,
    build_frame,
    library_of,
    string_items,
)
from .._native import search_sites, site_cigars
from .._runtime import drive
from .._sources import (
    FilePath,
    Sequences,
    as_edits,
    as_sequences,
    as_source,
    is_file_name,
    without_names,
)
from ._read import read
from ._text import spelt, strings_of


class _Details(NamedTuple):
    """What `Sites` needs to make its strings, which it does only when they are asked for."""

    patterns: list[Any]
    pattern_names: list[str] | None
    is_protein: bool
    indels: bool
    #: The letters cut from the start of each site's pattern or, if negative, from its end.
    clips: NDArray[np.int64]
    #: A line for each site.
    texts: NDArray[np.uint8]
    #: A line for each record that has a site, or the name of every record, or None for numbers.
    record_names: NDArray[np.uint8] | list[str] | None
    library: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Sites:
    """Where patterns occur, with one entry for each site, in order of record, start and end.

    Attributes
    ----------
    patterns : ndarray
        The position of the pattern among those given.
    records : ndarray
        The position of the record in the file or collection.
    starts, ends : ndarray
        The half-open span, counted from 0 in the record's own letters on its forward strand.
    strands : ndarray
        1, or -1 where the pattern lies on the reverse strand.
    distances : ndarray
        The number of edits.

    Examples
    --------
    >>> sites = search("GATTACA", ["CCGATTACA", "TGTAATC"], max_distance=0)
    >>> sites.records.tolist(), sites.starts.tolist(), sites.strands.tolist()
    ([0, 1], [2, 0], [1, -1])
    """

    patterns: NDArray[np.int64]
    records: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    strands: NDArray[np.int8]
    distances: NDArray[np.float64]
    _details: _Details

    def __len__(self) -> int:
        return len(self.starts)

    def __repr__(self) -> str:
        return f"Sites(count={len(self)})"

    @cached_property
    def names(self) -> NDArray[np.object_]:
        """The name of each site's record: its header's first word, its key, or else its number."""
        firsts = np.flatnonzero(np.diff(self.records, prepend=-1))
        stored, records = self._details.record_names, self.records[firsts]
        if isinstance(stored, np.ndarray):
            names = strings_of(stored, len(records))
        else:
            names = [str(row) if stored is None else stored[row] for row in records.tolist()]
        return np.repeat(np.array(names, object), np.diff(firsts, append=len(self)))

    @cached_property
    def texts(self) -> list[str]:
        """The letters of each site, read along the pattern: on strand -1, reverse-complemented."""
        return strings_of(self._details.texts, len(self))

    @cached_property
    def cigars(self) -> list[str]:
        """The extended CIGAR of each pattern, as the read, against its site's entry in `texts`.

        ``S`` counts the letters that the end of the record cut off.
        """
        own = self._details
        patterns = as_sequences(own.patterns, "patterns")
        lines = site_cigars(
            patterns, self.patterns, own.clips, own.texts, own.is_protein, own.indels
        )
        return strings_of(lines, len(self))

    def to_frame(
        self,
        *,
        details: bool = False,
        library: Literal["pandas", "polars", "pyarrow"] | None = None,
    ) -> Any:
        """The sites as a dataframe with the six columns of BED.

        Parameters
        ----------
        details : bool
            Whether to add the columns ``text`` and ``cigar``.
        library : {"pandas", "polars", "pyarrow"}
            By default, that of the searched column, or else the first that is installed.

        Returns
        -------
        dataframe
            ``chrom``, ``start``, ``end``, ``name`` (the pattern's name, or else its letters),
            ``score`` (the distance) and ``strand`` (``+`` or ``-``, or ``.`` for protein).

        Examples
        --------
        >>> sites = search({"EcoRV": "GATATC"}, {"p1": "ttGATATCa"}, max_distance=0)
        >>> print(sites.to_frame(library="pandas").to_csv(sep=" ", header=False, index=False))
        p1 2 8 EcoRV 0 +
        p1 2 8 EcoRV 0 -
        <BLANKLINE>
        """
        own = self._details
        labels = own.pattern_names or [spelt(pattern) for pattern in own.patterns]
        signs = np.array([".", "."] if own.is_protein else ["+", "-"], object)
        columns: dict[str, Any] = {
            "chrom": self.names,
            "start": self.starts,
            "end": self.ends,
            "name": np.array(labels, object)[self.patterns],
            "score": self.distances.astype(np.int64),
            "strand": signs[(self.strands < 0).astype(np.intp)],
        }
        if as_flag(details, "details"):
            columns |= {"text": self.texts, "cigar": self.cigars}
        if not len(self):
            # With no value to go by, a library would not know that these columns hold text.
            texts = columns.keys() - {"start", "end", "score"}
            columns |= dict.fromkeys(texts, np.array([], str))
        return build_frame(columns, library=library or own.library)


def search(
    patterns: Sequences | Mapping[str, str] | FilePath,
    source: Sequences | Mapping[str, str] | FilePath,
    *,
    max_distance: float,
    indels: bool = True,
    alphabet: Literal["dna", "protein"] = "dna",
    both_strands: bool | None = None,
    min_overlap: int | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Sites:
    """Find every site at which a pattern occurs in a record, within `max_distance` edits.

    With indels, the sites on a strand are the hits of `patternkit.strings.find` along it, so the
    many alignments of one occurrence give one site. Without, every position that is near enough is
    a site.

    Parameters
    ----------
    patterns : str, collection of str, dict of str by name, Records, or the path of a file
        Each has at most 16,000 letters.
    source : path, collection of str, dict of str by name, or Records
        A FASTA or FASTQ file, which may be gzipped, is streamed. A missing sequence has no sites.
    max_distance : int
        The most edits that a site may have.
    indels : bool
        If False, only mismatches are allowed.
    alphabet : {"dna", "protein"}
        IUPAC codes in either letter case; any other letter is refused. A letter of a record matches
        if everything that it stands for does, so N in a record matches only N in a pattern.
    both_strands : bool
        Whether to search the reverse strand of DNA too. It does by default.
    min_overlap : int
        Also find a pattern that an end of the record cuts off, as it does an adapter, if at least
        this many of its letters remain. Its share of `max_distance` is that of its letters.
    n_jobs, progress
        As in `patternkit.distance.cdist`.

    Returns
    -------
    Sites
        The pattern, record, span, strand and distance of each site.

    Examples
    --------
    >>> sites = search(["GATTACA", "CCNGG"], {"a": "ttGATACAtt", "b": "aTGTAATC"}, max_distance=1)
    >>> sites.names, sites.starts, sites.ends, sites.strands
    (array(['a', 'b'], dtype=object), array([2, 1]), array([8, 8]), array([ 1, -1], dtype=int8))
    >>> sites.texts, sites.cigars
    (['GATACA', 'GATTACA'], ['2=1I4=', '7='])
    >>> search("AGATCGGAAG", ["ccccccccAGATCG"], max_distance=1, min_overlap=5).cigars
    ['6=4S']
    """
    cutoff, n_jobs, indels = as_edits(max_distance), as_jobs(n_jobs), as_flag(indels, "indels")
    if not isinstance(alphabet, str) or alphabet not in ("dna", "protein"):
        raise ValueError(f'alphabet must be "dna" or "protein", not {alphabet!r}')
    is_protein = alphabet == "protein"
    both_strands = not is_protein if both_strands is None else as_flag(both_strands, "both_strands")
    if both_strands and is_protein:
        raise ValueError("both_strands is for DNA, since a protein has one strand")
    if min_overlap is not None:
        min_overlap = min(as_integer(min_overlap, "min_overlap", 1), sys.maxsize)
    pattern_names, letters = _read_patterns(patterns)
    record_names, records = without_names(source)
    options = (is_protein, both_strands, indels, min_overlap)
    sought, searched = as_sequences(letters, "patterns"), as_source(records, "source")
    columns, texts, names = drive(
        partial(search_sites, sought, searched, options), cutoff, n_jobs, progress
    )
    rows, numbers, starts, ends, distances, strands, clips = columns
    details = _Details(
        letters,
        pattern_names,
        is_protein,
        indels,
        clips,
        texts,
        names if isinstance(searched, str) else record_names,
        library_of(source, patterns),
    )
    sides = strands.astype(np.int8)
    return Sites(rows, numbers, starts, ends, sides, distances.view(np.float64), details)


def _read_patterns(patterns: Any) -> tuple[list[str] | None, list[Any]]:
    if is_file_name(patterns):
        patterns = [record for batch in read(patterns) for record in batch]
    names, patterns = without_names([patterns] if isinstance(patterns, str | bytes) else patterns)
    return names, list(string_items(patterns, "patterns"))
