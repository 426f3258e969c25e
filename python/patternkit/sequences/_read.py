"""The records of FASTA and FASTQ files."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import as_integer
from .._native import SequenceReader
from .._sources import FilePath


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
        yield Records(*map(split_lines, fields))


def split_lines(text: NDArray[np.uint8]) -> list[str]:
    return str(text.data, "utf-8", "replace").split("\n")
