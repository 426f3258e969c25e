"""Indexes for nearest-neighbour, radius and pair search."""

from ._scan import ScanIndex

__all__ = ["ScanIndex"]

# Pickles name the public path, so that private modules are free to move.
ScanIndex.__module__ = __name__
