"""The records of FASTA and FASTQ files."""

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from .._data import as_integer
from .._native import SequenceReader
from .._sources import FilePath
from ._text import strings_of


class Record(NamedTuple):
    """One record of `Records`."""

    name: str
    sequence: str
    description: str
    quality: str | None


@dataclass(frozen=True, repr=False)
class Records:
    """Consecutive records of a file, as a list for each field. Iterating gives each `Record`."""

    #: The first word of each header.
    names: list[str]
    sequences: list[str]
    #: The rest of each header.
    descriptions: list[str]
    #: The quality lines of FASTQ, as they are written. None for FASTA.
    qualities: list[str] | None = None

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Record]:
        qualities = self.qualities or repeat(None)
        return map(Record, self.names, self.sequences, self.descriptions, qualities)

    def __repr__(self) -> str:
        return f"Records(count={len(self)})"


def read(path: FilePath, *, batch_size: int = 65_536) -> Iterator[Records]:
    r"""Read a FASTA or FASTQ file, plain or gzipped, in batches of records.

    The format is told from the content. A truncated or malformed file is a ``ValueError`` that
    names the record, and is raised in place of the batch that would hold it.

    Parameters
    ----------
    path : str or path
    batch_size : int
        The most records in a batch. A batch also ends with the record that takes it past about 16
        million letters.

    Returns
    -------
    iterator of Records
        Sequences keep their letter case, and lose their line ends and blanks.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "genes.fa")
    ...     _ = path.write_text(">lacZ partial\nATGACC\natgatt\n>trpA\nATGGAA\n")
    ...     [batch] = read(path)
    >>> batch.names, batch.sequences
    (['lacZ', 'trpA'], ['ATGACCatgatt', 'ATGGAA'])
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a str or a path, not {type(path).__name__}")
    count = min(as_integer(batch_size, "batch_size", 1), sys.maxsize)
    return _batches(SequenceReader(os.fsdecode(path)), count)


def _batches(reader: SequenceReader, count: int) -> Iterator[Records]:
    while fields := reader.read(count):
        size = np.count_nonzero(fields[0] == ord("\n")) + 1
        yield Records(*(strings_of(lines, int(size)) for lines in fields))


def without_names(sequences: Any) -> tuple[list[str] | None, Any]:
    """The names of some sequences, if they have any, and the sequences alone."""
    if isinstance(sequences, Records):
        return sequences.names, sequences.sequences
    if isinstance(sequences, Mapping):
        return [str(name) for name in sequences], list(sequences.values())
    return None, sequences
