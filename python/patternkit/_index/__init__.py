"""Every index: the protocol that they share, and those that estimators may choose among.

::

    Index ─┬─ ScanIndex ───────────────┐
           ├─ MutableIndex ─┬─ MutableScanIndex ── StringIndex, SeriesIndex
           │                └─ MutableTree ─────── spatial.RTree, spatial.GeoIndex
           └─ TreeIndex ── CartesianTree ───────── KDTree, spatial.RTree

`Index` checks arguments and shapes results. A subclass only binds queries into a `Search`.
"""

from . import files
from .base import Index, MutableIndex
from .cartesian import CartesianTree, Predicate
from .choose import build_index
from .dataset import Dataset
from .kdtree import KDTree
from .merge import merge_matches, merge_neighbors, merge_pairs, padded, ranked, rows_of, without_own
from .scan import MutableScanIndex, ScanIndex
from .search import NO_LIMITS, Found, Limits, Radius, Reals, Search, aligned, as_radii
from .series import SeriesIndex
from .strings import StringIndex
from .tree import MutableTree, Rows, Space, TreeIndex, TreeSearch

__all__ = [
    "NO_LIMITS",
    "CartesianTree",
    "Dataset",
    "Found",
    "Index",
    "KDTree",
    "Limits",
    "MutableIndex",
    "MutableScanIndex",
    "MutableTree",
    "Predicate",
    "Radius",
    "Reals",
    "Rows",
    "ScanIndex",
    "Search",
    "SeriesIndex",
    "Space",
    "StringIndex",
    "TreeIndex",
    "TreeSearch",
    "aligned",
    "as_radii",
    "build_index",
    "files",
    "merge_matches",
    "merge_neighbors",
    "merge_pairs",
    "padded",
    "ranked",
    "rows_of",
    "without_own",
]
