"""Exact, fast pattern recognition for vectors, strings and time series.

Each module is loaded when it is first used, so that only the estimators import scikit-learn.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from . import _native, _threads
from ._native import NO_MATCH, VERSION, set_simd_level, simd_level, simd_levels
from ._results import Hits, Matches, Neighbors, Pairs

if TYPE_CHECKING:
    from . import (
        classifiers,
        cluster,
        distance,
        evaluation,
        feature_selection,
        logic,
        preprocessing,
        projection,
        prototypes,
        sequences,
        series,
        spatial,
        strings,
    )
    from . import distributed as distributed
    from . import plot as plot

if _cap := _threads.thread_cap():
    _native.cap_default_threads(_cap)

__version__ = VERSION
__all__ = [
    "NO_MATCH",
    "Hits",
    "Matches",
    "Neighbors",
    "Pairs",
    "classifiers",
    "cluster",
    "distance",
    "evaluation",
    "feature_selection",
    "logic",
    "preprocessing",
    "projection",
    "prototypes",
    "sequences",
    "series",
    "set_simd_level",
    "simd_level",
    "simd_levels",
    "spatial",
    "strings",
]
# These need an extra, so `import *` and `dir` leave them out.
_OPTIONAL = ("distributed", "plot")


def __getattr__(name: str) -> ModuleType:
    if name in __all__ or name in _OPTIONAL:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
