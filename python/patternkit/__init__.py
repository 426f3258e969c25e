"""Exact, fast pattern recognition for vectors, strings and time series.

Each module is loaded when it is first used, so that only the estimators import scikit-learn.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ._native import NO_MATCH, VERSION, set_simd_level, simd_level, simd_levels
from ._results import Hits, Matches, Neighbors, Pairs

if TYPE_CHECKING:
    from . import (
        classifiers,
        distance,
        distributed,
        logic,
        preprocessing,
        projection,
        prototypes,
        series,
        spatial,
        strings,
    )

__version__ = VERSION
__all__ = [
    "NO_MATCH",
    "Hits",
    "Matches",
    "Neighbors",
    "Pairs",
    "classifiers",
    "distance",
    "distributed",
    "logic",
    "preprocessing",
    "projection",
    "prototypes",
    "series",
    "set_simd_level",
    "simd_level",
    "simd_levels",
    "spatial",
    "strings",
]


def __getattr__(name: str) -> ModuleType:
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
