"""Indexes for nearest-neighbour, radius, pair and box search."""

from ._geo import GeoIndex
from ._kdtree import KDTree
from ._rtree import RTree
from ._scan import ScanIndex

__all__ = ["GeoIndex", "KDTree", "RTree", "ScanIndex"]

# Pickles name the public path, so that private modules are free to move.
GeoIndex.__module__ = KDTree.__module__ = RTree.__module__ = ScanIndex.__module__ = __name__
