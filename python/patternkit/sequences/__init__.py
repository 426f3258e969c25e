"""DNA and protein, from the file to the answer: reading, search and alignment."""

from .._sources import Records
from ._align import Alignments, align
from ._read import read
from ._scores import kernel, scores
from ._search import Sites, search

__all__ = ["Alignments", "Records", "Sites", "align", "kernel", "read", "scores", "search"]
