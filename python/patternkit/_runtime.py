"""Runs a scan: allocates its output, and shows its progress."""

import math
from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._metrics import Metric
from ._native import require_memory
from ._results import Neighbors

Settings: TypeAlias = tuple[float, int | None, Callable[[float], object] | None]
T = TypeVar("T")


class Search(Protocol):
    """Queries bound to what they search: a scan, or a tree."""

    def nearest(
        self, k: int, distances: NDArray[np.float64], ids: NDArray[np.int64], settings: Settings
    ) -> None: ...


def drive(driver: Callable[[Settings], T], cutoff: float, n_jobs: int | None, progress: bool) -> T:
    """Call a driver of a scan, under a progress bar if one is wanted."""
    if not progress:
        return driver((cutoff, n_jobs, None))
    from tqdm import tqdm

    with tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def show(done: float) -> None:
            bar.update(done - bar.n)

        result = driver((cutoff, n_jobs, show))
        bar.n = 1.0
        return result


def allocate(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An uninitialised output, or a MemoryError that says what was asked for."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    try:
        require_memory(size)
        return np.empty(shape, dtype)
    except (MemoryError, OverflowError, ValueError):  # The last two: past the address space.
        raise MemoryError(
            f"a result of shape {shape} needs {size >> 30:,} GiB, more than is available; "
            "work in batches or, for distances, keep only the nearest with spatial.ScanIndex"
        ) from None


def as_output(out: object, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """The caller's `out` if it can hold distances of this dtype, or else a new array for None."""
    if out is None:
        return allocate(shape, dtype)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}, not {out.shape}")
    if out.dtype not in (dtypes := {np.dtype(dtype), np.dtype(np.float64)}):
        raise ValueError(f"out must be {' or '.join(sorted(map(str, dtypes)))}, not {out.dtype}")
    if not out.flags.carray:
        raise ValueError("out must be C-contiguous, aligned and writeable")
    return out


def allocate_neighbors(shape: tuple[int, ...]) -> Neighbors:
    """Uninitialised, and in one allocation, so that the check for room covers both arrays."""
    both = allocate((2, *shape), np.float64)
    # Unpacking an array ends by raising an error, which takes a tenth of a single query.
    return Neighbors(both[0], both[1].view(np.int64))


def matrix(
    metric: Metric[Any],
    a: Any,
    b: Any,
    dtype: DTypeLike,
    cutoff: float,
    n_jobs: int | None,
    progress: bool,
    given: object = None,
) -> NDArray[Any]:
    """Every distance between two collections that `metric` has read."""
    out = as_output(given, (len(a), len(b)), dtype)
    layout: Literal["rows", "transposed"] = "rows"
    if len(b) < min(len(a), metric.lanes) and (mirrored := metric.mirrored()):
        metric, a, b, layout = mirrored, b, a, "transposed"
    scan = metric.bind(b, "matrix", n_jobs)(a)
    drive(lambda settings: scan.fill(layout, out, settings), cutoff, n_jobs, progress)
    return out


def nearest(
    scan: Search, queries: int, k: int, cutoff: float, n_jobs: int | None, progress: bool
) -> Neighbors:
    """The `k` nearest targets of each query of a scan."""
    found = allocate_neighbors((queries, k))
    if queries:
        drive(lambda settings: scan.nearest(k, *found, settings), cutoff, n_jobs, progress)
    return found
