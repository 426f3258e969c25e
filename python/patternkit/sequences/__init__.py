"""DNA and protein, from the file to the answer: reading, search and alignment."""

from ._read import Records, read
from ._search import Sites, search

__all__ = ["Records", "Sites", "read", "search"]
