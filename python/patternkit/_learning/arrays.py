"""Small pieces of array work that several estimators need."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._data import ROW, RowValueError, as_floats
from .._native import affine_map, first_non_finite
from .._runtime import allocate

#: Float64 unless it says otherwise. NumPy's stubs lose the dtype in most arithmetic.
Array: TypeAlias = NDArray[Any]

EPSILON = float(np.finfo(np.float64).eps)

# A block and its temporaries stay in the CPU's cache.
_BLOCK_VALUES = 1 << 16


def blocks(rows: int, width: int, least: int = 16) -> Iterator[slice]:
    """Cut `rows` rows of `width` values into runs of at least `least`."""
    step = max(_BLOCK_VALUES // max(width, 1), least)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def map_rows(
    function: Callable[[Array], Array],
    X: Array,
    width: int,
    least: int = 64,
    dtype: DTypeLike = np.float64,
) -> Array:
    """Apply a function that gives `width` finite numbers for each row, a block at a time."""
    out = allocate((len(X), width), dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        for block in blocks(len(X), max(X.shape[1], width), least):
            out[block] = function(X[block])
    return require_in_range(out)


def map_affine(
    X: Array, origin: Array, weights: Array, offsets: Array | float = 0, dtype: DTypeLike = float
) -> Array:
    """``(X - origin) @ weights.T + offsets``, in `dtype`. A row that is not finite is refused."""
    out = allocate((len(X), len(weights)), dtype)
    offsets = offsets * np.ones(len(weights))
    if X.size and out.size:
        origin, weights = (np.require(each, float, ["C", "A"]) for each in (origin, weights))
        affine_map(as_floats(X, "X"), origin, weights, offsets, out)
    else:
        out[:] = offsets
    if out.dtype == np.float32:
        with suppress(RowValueError):
            return require_in_range(out)
        # The weights that whiten tiny values overflow float32, though their results do not.
        with np.errstate(over="ignore"):
            out[:] = map_affine(X, origin, weights, offsets)
    return require_in_range(out)


def require_in_range(results: Array, first_row: int = 0) -> Array:
    """Refuse results, one row for each pattern, that have overflowed."""
    is_finite = np.isfinite(results)
    if not is_finite.all():
        raise RowValueError(
            f"row {ROW} of X is too large: its result overflows {results.dtype}; "
            "scale the data down",
            "X",
            first_row + np.argwhere(~is_finite)[0, 0],
        )
    return results


def has_missing(X: Array) -> bool:
    """Whether a C-ordered matrix that holds no infinity holds a NaN."""
    return X.size > 0 and first_non_finite(X, None, None) is not None


def row_squares(rows: Array) -> Array:
    squares: Array = np.einsum("ij,ij->i", rows, rows)
    return squares


def or_one(counts: Array) -> Array:
    """Counts or total weights to divide by, with 1 in place of 0."""
    return np.where(counts > 0, counts, 1)


def rows_by_class(labels: Array, classes: int, weights: Array | None = None) -> list[Array]:
    """The row numbers of each class, in order, without those whose weight is 0."""
    if weights is not None and not weights.all():
        return rows_by_class(np.where(weights > 0, labels, classes), classes + 1)[:-1]
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(labels.astype(np.min_scalar_type(classes)), kind="stable")
    return np.split(order, np.bincount(labels, minlength=classes).cumsum()[:-1])


def upper_triangle(rows: Array) -> Array:
    """The R of a QR decomposition, whose columns have the same dot products."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def folded(*parts: Array) -> Array:
    """Few rows, whose columns have the same dot products as those of all the parts, stacked."""
    return upper_triangle(np.vstack(parts))


def singular_axes(parts: Iterable[Array], width: int) -> tuple[Array, Array]:
    """The singular values and right singular vectors (as rows) of blocks of rows, stacked.

    QR folds each block into a triangle, so the whole is never held, and nothing is squared.
    """
    held = np.empty((0, width))
    for part in parts:
        held = np.vstack([held, part])
        if len(held) > width:
            held = upper_triangle(held)
    _, values, axes = np.linalg.svd(held, full_matrices=False)
    return values, axes


def rank_of(singular_values: Array, shape: tuple[int, ...]) -> int:
    """How many singular values of a matrix stand above its rounding errors."""
    noise = 4 * EPSILON * max(min(shape), max(shape) ** 0.5) * singular_values.max(initial=0)
    return int((singular_values > noise).sum())
