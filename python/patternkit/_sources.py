"""The arguments that the searches of text, records and reads share."""

import os
from collections.abc import Iterable
from typing import Any, TypeAlias

from ._data import string_source
from ._native import Strings, as_cutoff

FilePath: TypeAlias = str | os.PathLike[str]
#: A list, array, column or other collection of `str` or `bytes`.
Sequences: TypeAlias = Iterable[Any]


def as_edits(max_distance: float) -> float:
    if max_distance is None:
        raise TypeError("max_distance must be a number of edits, not None")
    return as_cutoff(max_distance, "max_distance")


def as_sequences(sequences: Sequences, name: str) -> Strings:
    return Strings(string_source(sequences, name), name, {}, False)


def as_source(source: Sequences | FilePath, name: str) -> Strings | str:
    """A collection of sequences, or the path of a file of them."""
    if not isinstance(source, str | os.PathLike):
        return as_sequences(source, name)
    may_be_letters = isinstance(source, str) and (source.isalpha() or "\n" in source)
    if may_be_letters and not os.path.exists(source):
        raise TypeError(
            f"{name} must be a path or a collection of sequences, but is a str that names no "
            "file; put one sequence in a list"
        )
    return os.fsdecode(source)
