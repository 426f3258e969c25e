"""Time series under DTW and other elastic distances. For matrices, see `patternkit.distance`."""

from .._index import SeriesIndex
from ._barycenter import barycenter
from ._edits import erp, lcss, msm, twe
from ._find import find
from ._pair import WarpingPath, dtw, dtw_path, elastic_path
from ._resample import resample
from ._tune import BandErrors, tune_band

__all__ = [
    "BandErrors",
    "SeriesIndex",
    "WarpingPath",
    "barycenter",
    "dtw",
    "dtw_path",
    "elastic_path",
    "erp",
    "find",
    "lcss",
    "msm",
    "resample",
    "tune_band",
    "twe",
]

# Pickles name the public path, so that private modules are free to move.
BandErrors.__module__ = SeriesIndex.__module__ = WarpingPath.__module__ = __name__
