"""Indexes for nearest-neighbour, radius, pair and box search."""

from .._index import KDTree, ScanIndex, build_index
from ._geo import GeoIndex
from ._geometry import GeometryIndex
from ._rtree import RTree

__all__ = ["GeoIndex", "GeometryIndex", "KDTree", "RTree", "ScanIndex", "build_index"]

# Pickles name the public path, so that private modules are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
