"""The scores of patterns under trained support vector machines, without their intercepts."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from .._data import as_matrix
from .._learning.arrays import Array, blocks, map_rows
from .._learning.sparse import Vectors, shifted, times
from ._kernels import Kernel

#: Takes patterns, and gives a column for each pair of classes.
Expansion: TypeAlias = Callable[[Vectors], Array]


class Support(NamedTuple):
    """The support vectors, class by class, as `SVC` lays them out."""

    vectors: Any
    counts: Array
    coefficients: Array

    def combine(self, values: Array) -> Array:
        """Each machine's weighted sum of columns that stand for the support vectors."""
        ends = self.counts.cumsum()
        owns = [slice(end - count, end) for end, count in zip(ends, self.counts, strict=True)]
        sums = np.array([self.coefficients[:, own] @ values[:, own].T for own in owns])
        first, second = np.triu_indices(len(owns), 1)
        combined: Array = (sums[first, second - 1] + sums[second, first]).T
        return combined


def by_normals(kernel: Kernel, support: Support, normals: Array, n_jobs: int | None) -> Expansion:
    """For the linear kernel. `normals` has a column for each machine."""
    origin = np.asarray(kernel.origin)

    def expand(X: Vectors) -> Array:
        if isinstance(X, np.ndarray):
            return map_rows(lambda rows: (rows - origin) @ normals, X, normals.shape[1])
        if isinstance(support.vectors, np.ndarray):
            return np.asarray(times(X, normals, n_jobs) - origin @ normals)
        return times(shifted(X, origin), normals, n_jobs)

    return expand


def by_kernel(kernel: Kernel, support: Support, n_jobs: int | None) -> Expansion:
    vectors, count, native = support.vectors, len(support.counts), kernel.native()
    is_dense = isinstance(vectors, np.ndarray)
    stored = (
        as_matrix(vectors, "support_vectors_") if is_dense else kernel.prepared(vectors),
        np.repeat(np.arange(count, dtype=np.uintp), support.counts),
        np.require(support.coefficients.T, float, ["C", "A"]),
    )

    def expand(X: Vectors) -> Array:
        sums = np.empty((X.shape[0], count * (count - 1) // 2))
        if not is_dense:
            native.decide(stored, kernel.prepared(csr_array(X)), sums, n_jobs)
        elif isinstance(X, np.ndarray):
            native.decide(stored, X, sums, n_jobs)
        else:
            for block in blocks(len(sums), X.shape[1], 256):
                native.decide(stored, X[block].toarray(), sums[block], n_jobs)
        return sums

    return expand
