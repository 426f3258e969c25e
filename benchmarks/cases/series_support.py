"""The series cases' data, and each peer's spelling of a band."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import warnings
from typing import Any, TypeAlias

import numpy as np
from aeon.datasets import load_gunpoint, load_osuleaf
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

warnings.filterwarnings("ignore", ".*load_osuleaf")


def walks(*shape: int, seed: int = 0) -> Array:
    return noise(*shape, seed=seed).cumsum(axis=-1)


def noise(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).normal(size=shape)


def recorded(name: str, split: str) -> tuple[Array, Array]:
    """A data set of the UCR archive that aeon ships, and its labels."""
    X, y = {"GunPoint": load_gunpoint, "OSULeaf": load_osuleaf}[name](split)
    return np.ascontiguousarray(X[:, 0]), y


# Each 0.5 survives rounding a fraction down.
def aeon_window(band: int | None, length: int) -> float | None:
    return None if band is None else (band + 0.5) / length


def tsdistances_band(band: int | None, length: int) -> float:
    # It rounds up.
    return 1.0 if band is None else (band - 0.5) / length


def wildboar_params(band: int | None, length: int) -> dict[str, float]:
    return {"r": 1.0 if band is None else min((band + 1.5) / length, 1.0)}


def dtaidistance_options(band: int | None) -> dict[str, Any]:
    # Its pruning returns inf for some pairs.
    return {"window": None if band is None else band + 1, "use_pruning": False}
