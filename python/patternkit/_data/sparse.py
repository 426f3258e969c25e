"""SciPy's sparse matrices, as checked compressed rows."""

from typing import Any

import numpy as np

from .._native import is_sound_csr, require_memory, sort_csr
from .containers import is_sparse
from .errors import renumbered
from .floats import to_floats
from .numbers import as_matrix, non_finite_error, require_matrix_shape


def as_csr(X: Any, name: str, *, copy: bool = False, needs_order: bool = True) -> Any:
    """A `csr_array` of finite floats, no row of which repeats a column. `X` is not changed.

    Each row is sorted, unless the caller says that it does not need that.
    """
    from scipy.sparse import csr_array

    require_matrix_shape(X.shape, name)
    rows = csr_array(X)
    if _has_native_arrays(rows):
        if is_sound_csr(rows, needs_order):
            return rows.copy() if copy else rows
        if needs_order and is_sound_csr(rows, False):
            require_memory(rows.data.nbytes + rows.indices.nbytes)
            values, indices = np.empty_like(rows.data), np.empty_like(rows.indices)
            sort_csr(rows, indices.view(np.uint32), values)
            return csr_array((values, indices, rows.indptr.copy()), shape=rows.shape)
    try:
        # SciPy skips this check if the last pointer claims that there are no values.
        if (rows.indptr[1:] < rows.indptr[:-1]).any():
            raise ValueError("indptr must never fall")
        rows.check_format(full_check=True)
    except ValueError as error:
        raise ValueError(f"{name} is not a valid sparse matrix: {error}") from None

    def row_of(entry: int) -> int:
        return int(np.searchsorted(rows.indptr, entry, side="right")) - 1

    with renumbered(row_of):
        values = to_floats(rows.data, name)
    indices, indptr = np.ascontiguousarray(rows.indices), np.ascontiguousarray(rows.indptr)
    rows = csr_array((values, indices, indptr), shape=rows.shape, copy=copy)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    if not (is_finite := np.isfinite(rows.data)).all():
        entry = int(is_finite.argmin())
        raise non_finite_error(rows.data[entry], name, row_of(entry), int(rows.indices[entry]))
    return rows


def _has_native_arrays(rows: Any) -> bool:
    is_plain = all(
        each.flags.c_contiguous and each.flags.aligned for each in (rows.data, rows.indices)
    )
    is_narrow = rows.indices.dtype == np.int32 and rows.shape[1] < 2**31
    return bool(is_plain and is_narrow and rows.dtype in (np.float32, np.float64))


def as_matrix_or_csr(values: Any, name: str, *, copy: bool = False, n_jobs: int | None = 1) -> Any:
    if is_sparse(values):
        return as_csr(values, name, copy=copy)
    return as_matrix(values, name, copy=copy, n_jobs=n_jobs)
