"""The arguments that the searches of text, records and reads share."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

from ._data import is_bytes, is_spelt_by_bytes, named_strings, string_source
from ._native import Strings, as_cutoff

FilePath: TypeAlias = str | os.PathLike[str]
#: A list, array, column or other collection of `str` or `bytes`, a dict of them, or `Records`.
Sequences: TypeAlias = Iterable[Any]


class Record(NamedTuple):
    """One record of `Records`."""

    name: str
    sequence: str
    description: str
    quality: str | None


@dataclass(frozen=True, repr=False)
class Records:
    """Consecutive records of a file, as a list for each field. Iterating gives each `Record`.

    Attributes
    ----------
    names : list of str
        The first word of each header.
    sequences : list of str
        The letters of each record.
    descriptions : list of str
        The rest of each header.
    qualities : list of str or None
        The quality lines of FASTQ, as they are written. None for FASTA.

    Examples
    --------
    >>> records = Records(["r1", "r2"], ["ACGT", "GG"], ["", ""])
    >>> [(record.name, record.sequence) for record in records]
    [('r1', 'ACGT'), ('r2', 'GG')]
    """

    names: list[str]
    sequences: list[str]
    descriptions: list[str]
    qualities: list[str] | None = None

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Record]:
        qualities = self.qualities or repeat(None)
        return map(Record, self.names, self.sequences, self.descriptions, qualities)

    def __repr__(self) -> str:
        return f"Records(count={len(self)})"


def is_one_sequence(value: Any) -> bool:
    """Whether a value is a str, a `Record`, or spelt by `bytes`, as Biopython's `Seq` is."""
    return is_spelt_by_bytes(value) or isinstance(value, str | Record)


def without_names(sequences: Any) -> tuple[list[str] | None, Any]:
    """The names of some sequences, if they have any, and the sequences alone."""
    if isinstance(sequences, Records):
        return sequences.names, sequences.sequences
    if (named := named_strings(sequences)) is not None:
        return named
    records = [sequences] if isinstance(sequences, Record) else sequences
    if isinstance(records, list) and records and all(isinstance(r, Record) for r in records):
        return [record.name for record in records], [record.sequence for record in records]
    if is_one_sequence(sequences) and not isinstance(sequences, str | bytes):
        # Iterating it would make a record of each letter.
        return None, [bytes(sequences)]
    return None, sequences


def as_edits(max_distance: float) -> float:
    if max_distance is None:
        raise TypeError("max_distance must be a number of edits, not None")
    return as_cutoff(max_distance, "max_distance")


def is_file_name(value: Any) -> bool:
    """Whether a value is a path, or a str that names a file and cannot be a sequence."""
    if isinstance(value, str):
        return ("." in value or os.sep in value) and os.path.isfile(value)
    return isinstance(value, os.PathLike)


def sequence_source(sequences: Sequences, name: str) -> Any:
    """The sequences in a form that `Strings` reads. Files and batches are not taken for them."""
    source = string_source(without_names(sequences)[1], name)
    first = source[0] if isinstance(source, list) and source else None
    if is_file_name(first):
        raise TypeError(
            f"{name} must hold sequences, but names the file {first}; take one file at a time, or "
            "pass a batch that sequences.read gives"
        )
    if isinstance(first, Records):
        raise TypeError(f"{name} must hold sequences, but holds batches; pass one at a time")
    return source


def as_sequences(sequences: Sequences, name: str) -> Strings:
    return Strings(sequence_source(sequences, name), name, {}, False)


def as_source(source: Sequences | FilePath, name: str) -> Strings | str:
    """A collection of sequences, or the path of a file of them."""
    if is_bytes(source):
        raise TypeError(
            f"{name} must be a path or a collection of sequences, but is one run of bytes; pass "
            f"the file's path, or [bytes({name})]"
        )
    if not isinstance(source, str | os.PathLike):
        return as_sequences(source, name)
    may_be_letters = isinstance(source, str) and (source.isalpha() or "\n" in source)
    if may_be_letters and not os.path.exists(source):
        raise TypeError(
            f"{name} must be a path or a collection of sequences, but is a str that names no "
            "file; put one sequence in a list"
        )
    return os.fsdecode(source)
