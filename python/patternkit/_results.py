"""The named tuples that searches return."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._data import as_items
from ._native import NO_MATCH

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Neighbors(NamedTuple):
    """The nearest patterns of each query, ordered by (distance, id).

    Both arrays have shape ``(queries, k)``, or ``(k,)`` for a single query. A place that no pattern
    fills holds ``inf`` and ``NO_MATCH``.
    """

    distances: NDArray[np.float64]
    indices: NDArray[np.int64]

    @property
    def found(self) -> NDArray[np.bool_]:
        """Which places are filled."""
        return np.not_equal(self.indices, NO_MATCH)

    def take(self, values: ArrayLike) -> NDArray[np.object_]:
        """Look up each neighbour in `values` by position. Unfilled places give None."""
        found = self.found
        ids = self.indices[found]
        if isinstance(values, np.ndarray):
            picked = values[ids].tolist() if values.dtype.kind in "biufSU" else values[ids]
        else:
            # An array would trim strings, refuse ragged items and round integers beside a null.
            items = as_items(values, "values")
            picked = [items[i] for i in ids.tolist()]
        taken = np.full(self.indices.shape, None, dtype=object)
        taken[found] = np.fromiter(picked, dtype=object, count=len(ids))
        return taken


class Matches(NamedTuple):
    """All matches of each query, as compressed sparse rows ordered by (distance, id).

    The matches of query ``i`` are ``indices[indptr[i]:indptr[i + 1]]``.
    """

    indptr: NDArray[np.int64]
    indices: NDArray[np.int64]
    distances: NDArray[np.float64]

    def to_sparse(self, n_columns: int | None = None) -> "csr_array":
        """The distances as a SciPy array that keeps distances of zero as stored entries.

        It is as wide as the largest id needs, unless `n_columns` is given (often ``len(index)``).
        """
        from scipy.sparse import csr_array

        needed = int(self.indices.max(initial=-1)) + 1
        if n_columns is not None and n_columns < needed:
            raise ValueError(f"n_columns must be at least {needed}, not {n_columns}")
        shape = (len(self.indptr) - 1, needed if n_columns is None else n_columns)
        return csr_array((self.distances, self.indices, self.indptr), shape=shape, copy=True)


class Pairs(NamedTuple):
    """Each close pair once, with ``first < second``, ordered by (distance, first, second)."""

    first: NDArray[np.int64]
    second: NDArray[np.int64]
    distances: NDArray[np.float64]


class Hits(NamedTuple):
    """Half-open spans of a text or series, and how far each is from a pattern."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    distances: NDArray[np.float64]
