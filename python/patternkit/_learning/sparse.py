"""What estimators do with sparse rows, without ever filling them in."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from .._data import Column, as_csr
from .._native import sparse_class_means, sparse_class_moments, sparse_product
from .._runtime import allocate
from .arrays import Array, or_one, rows_by_class
from .statistics import ClassStatistics, checked, underflow_error

#: A dense matrix, or a ``csr_array`` that `_data.as_csr` has checked.
Vectors: TypeAlias = Any

# Sums of raw products lose four digits to a mean that lies this many deviations from zero.
_FARTHEST_MEAN = 100


def times(X: Vectors, weights: Array, n_jobs: int | None = None) -> Array:
    """``X @ weights``. If `X` is sparse, C-ordered float64 weights are read without a copy."""
    if isinstance(X, np.ndarray):
        product: Array = X @ weights
        return product
    out = allocate((X.shape[0], weights.shape[1]), np.float64)
    sparse_product(X, np.ascontiguousarray(weights, np.float64), out, n_jobs)
    return out


def with_values(X: Vectors, values: Array) -> Vectors:
    """Other values in the same places. SciPy's methods would sort the caller's rows in place."""
    return csr_array((values, X.indices, X.indptr), X.shape)


def row_blocks(X: Vectors, length: int) -> Iterator[tuple[slice, Vectors]]:
    """Runs of rows. A sparse slice is a copy, so the whole is passed on if it can be."""
    for start in range(0, X.shape[0], length):
        block = slice(start, start + length)
        yield block, X if length >= X.shape[0] else X[block]


def far_means(statistics: ClassStatistics) -> Array:
    """The mean of each column that lies far from zero for its spread, and 0 for the others.

    Such a column has next to no zeros, so subtracting its mean leaves the rows as sparse as before.
    """
    mean, _, variances = statistics.overall()
    return np.where(abs(mean) > _FARTHEST_MEAN * np.sqrt(variances), mean, 0)


def may_have_far_means(X: Vectors) -> bool:
    """False if the first rows already give every column too many zeros for `far_means`."""
    rows = X.shape[0] // 8
    fullest = np.bincount(X.indices[: X.indptr[rows]]).max(initial=0)
    return bool((rows - fullest) * _FARTHEST_MEAN**2 <= X.shape[0])


def shifted(X: Vectors, origin: Array) -> Vectors:
    """Sparse rows less a vector that is mostly zeros."""
    if not origin.any():
        return X
    return X - csr_array(np.ones((X.shape[0], 1))) @ csr_array(origin[None])


def summarise_sparse(
    X: Vectors,
    labels: Array | None,
    classes: int,
    weights: Array | None = None,
    *,
    with_squares: bool = True,
) -> ClassStatistics:
    """`statistics.summarise` in the "diagonal" detail. Without squares, only the means are kept."""
    labels = np.zeros(X.shape[0], np.intp) if labels is None else labels
    members = [rows.astype(np.uintp) for rows in rows_by_class(labels, classes, weights)]
    sizes, counts = np.array([len(rows) for rows in members]), np.bincount(labels, weights, classes)
    weights = np.ones(len(labels)) if weights is None else weights
    shape, divisors = (classes, X.shape[1]), or_one(counts)[:, None]
    present, zeros = np.broadcast_to(counts[:, None], shape), np.broadcast_to(0.0, shape)
    if not with_squares:
        means = allocate(shape, np.float64)
        sparse_class_means(X, members, weights, means)
        return ClassStatistics(counts, present, zeros, means, zeros, [], sizes)
    # Measured from a row of its own, a class is exactly constant wherever it is constant.
    origins = np.zeros(shape)
    origins[sizes > 0] = X[[int(rows[0]) for rows in members if len(rows)]].toarray()
    moments = allocate((*shape, 3), np.float64)
    sparse_class_moments(X, members, weights, origins, moments)
    stored, sums, squares = np.moveaxis(moments, -1, 0)
    with np.errstate(over="ignore", invalid="ignore"):
        absent = (present - stored).clip(0) * origins
        offsets = (sums - absent) / divisors
        squares = (squares + absent * origins - present * offsets**2).clip(0)
    statistics, flat, _ = checked(
        ClassStatistics(counts, present, origins, offsets, squares, [], sizes)
    )
    if len(flat := flat[stored.any(axis=0)[flat]]):
        own = X[np.concatenate(members)][:, flat]
        if (varies := own.max(axis=0).toarray() != own.min(axis=0).toarray()).any():
            raise underflow_error(flat[varies.argmax()])
    return statistics


class SparseTable:
    """Sparse rows, with as much of `_data.Table` as estimators of tables need."""

    is_named = False

    def __init__(self, X: Any) -> None:
        self.matrix, self.shape = as_csr(X, "X", needs_order=False), X.shape
        self._kind = "flag" if X.dtype == bool else "number"

    def __len__(self) -> int:
        return int(self.shape[0])

    def kinds(self) -> list[str]:
        return [self._kind] * int(self.shape[1])

    def types(self) -> list[str]:
        return ["number"] * int(self.shape[1])

    def position(self, key: Hashable) -> int:
        if isinstance(key, int | np.integer) and 0 <= key < self.shape[1]:
            return int(key)
        raise ValueError(f"X has no column {key!r}: it is sparse, with {self.shape[1]} columns")

    def numbers(self, positions: Sequence[int]) -> Vectors:
        return self.matrix if len(positions) == self.shape[1] else self.matrix[:, positions]

    @cached_property
    def columns(self) -> "_SparseColumns":
        return _SparseColumns(self.matrix.tocsc())

    def require_types(self, fitted: Sequence[str], positions: Sequence[int]) -> None:
        for position in positions:
            if fitted[position] not in ("number", "missing", "object"):
                raise TypeError(
                    f"X is sparse, but its column {position} held {fitted[position]} values "
                    "in the fit"
                )


class _SparseColumns:
    """Fills in one column at a time."""

    def __init__(self, matrix: Any) -> None:
        self._matrix = matrix

    def __getitem__(self, position: int) -> Column:
        return Column(position, self._matrix[:, [position]].toarray()[:, 0], "number")
