"""Matching strings and records. For matrices of distances, see `patternkit.distance`."""

from .._index import StringIndex

# Exported directly: a Python wrapper would take longer than a short pair does.
from .._native import align, levenshtein, similarity
from ._align import Alignment, Edit
from ._barcodes import BarcodeCalls, assign_barcodes
from ._clusters import Clusters
from ._clusters import with_spellings as with_spellings
from ._deduplicate import deduplicate
from ._find import StrandHits, find
from ._join import join
from ._joined import Joined
from ._joined import with_details as with_details

__all__ = [
    "Alignment",
    "BarcodeCalls",
    "Clusters",
    "Edit",
    "Joined",
    "StrandHits",
    "StringIndex",
    "align",
    "assign_barcodes",
    "deduplicate",
    "find",
    "join",
    "levenshtein",
    "similarity",
]

# Pickles name the public path, so that private modules are free to move.
for _class in (Alignment, BarcodeCalls, Clusters, Edit, Joined, StrandHits, StringIndex):
    _class.__module__ = __name__
