"""The records of FASTA and FASTQ files."""

import os
import sys
from collections.abc import Iterator

import numpy as np

from .._data import as_integer
from .._native import SequenceReader
from .._sources import FilePath, Records
from ._text import strings_of


def read(path: FilePath, *, batch_size: int = 65_536) -> Iterator[Records]:
    r"""Read a FASTA or FASTQ file, plain or gzipped, in batches of records.

    The format is told from the content. A truncated or malformed file is a ``ValueError`` that
    names the record, and is raised in place of the batch that would hold it.

    Parameters
    ----------
    path : str or path
        The file to read.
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
