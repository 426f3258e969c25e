"""Time series under dynamic time warping. For matrices, see `patternkit.distance`."""

from ._barycenter import barycenter
from ._find import find
from ._index import SeriesIndex
from ._pair import WarpingPath, dtw, dtw_path
from ._resample import resample
from ._tune import BandErrors, tune_band

__all__ = [
    "BandErrors",
    "SeriesIndex",
    "WarpingPath",
    "barycenter",
    "dtw",
    "dtw_path",
    "find",
    "resample",
    "tune_band",
]

# Pickles name the public path, so that private modules are free to move.
BandErrors.__module__ = SeriesIndex.__module__ = WarpingPath.__module__ = __name__
