"""A two-class problem of the linear rules, as signed rows.

The rows are (1, x) for the positive class and -(1, x) for the other, so weights separate the
classes exactly when every row has a positive product with them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.sparse import csr_array, diags_array, hstack
from scipy.sparse.linalg import LinearOperator

from .._learning.arrays import Array, blocks, rank_of, singular_axes
from .._learning.blas import threads_for
from .._learning.covariance import reciprocal
from .._learning.sparse import Vectors, with_values
from .._runtime import allocate
from ._lsqr import SignedOperator, lsqr

# Up to this many columns, sparse rows are factored as dense ones are, a block at a time.
_MOST_FACTORED_COLUMNS = 512
# Columns of length 1 whose dot products have an inverse of no greater trace are far from dependent.
_MOST_INFLATION = 1e5
# Iteration stalls on a column that is far longer than the typical one. Beyond this ratio its weight
# adds next to nothing to the length of the weights, so shortening it hardly moves the shortest.
_LONGEST_COLUMN = 1e3


class LeastSquares(NamedTuple):
    """The signed rows Y, each times the root of its importance, in a basis U = Y·mapping."""

    basis: Any
    mapping: Any

    def solve(self, targets: Array, start: Array | None = None) -> tuple[Array, bool]:
        """The shortest coordinates whose products with the rows of U are nearest to `targets`, and
        whether they were reached. U is orthonormal, unless it is to be solved by iteration.
        """
        if isinstance(self.basis, SignedOperator):
            return lsqr(self.basis, targets, start)
        return np.asarray(self.basis.T @ targets), True


@dataclass
class Problem:
    X: Vectors
    #: Which rows of X take part, +1 or -1 for each, and how much each counts.
    members: Array
    signs: Array
    importance: Array
    #: The features are measured from `center`, and multiplied by `gains`.
    center: Array
    gains: Array
    #: If the features are raw, the same problem on standardised ones.
    standardized: "Problem | None" = None

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.X, np.ndarray)

    def signed_rows(self, part: slice = slice(None)) -> Array:
        members, signs = self.members[part], self.signs[part]
        rows = allocate((len(members), 1 + len(self.center)), np.float64)
        rows[:, 0] = signs
        for block in blocks(len(members), len(self.center)):
            patterns = self.patterns(members[block])
            patterns -= self.center
            patterns *= self.gains
            np.multiply(patterns, signs[block, None], out=rows[block, 1:])
        return rows

    def patterns(self, rows: Array) -> Array:
        """A dense float64 copy of a few rows of X."""
        own = self.X[rows].toarray() if self.is_sparse else self.X.take(rows, axis=0)
        return np.asarray(own, np.float64)

    def pattern_blocks(self) -> Iterator[tuple[slice, Vectors]]:
        """Float64 copies of the members, a block at a time. Sparse ones stay sparse."""
        width = len(self.center)
        if not self.is_sparse:
            parts = blocks(len(self.members), width)
            return ((block, self.patterns(self.members[block])) for block in parts)
        # Work on a block may visit every column, which as many stored values repay.
        length = self.X.nnz // self.X.shape[0] + 1
        parts = blocks(len(self.members), length, width // length + 1)
        copies = ((block, self.X[self.members[block]]) for block in parts)
        return ((block, with_values(own, own.data.astype(np.float64))) for block, own in copies)

    @cached_property
    def scaled(self) -> Vectors:
        """Sparse members times `gains`. Their centre is still to be subtracted."""
        lengths = np.diff(self.X.indptr)[self.members]
        starts = np.append(0, lengths.cumsum()).astype(self.X.indptr.dtype)
        count = int(starts[-1])
        values, columns = allocate((count,), np.float64), allocate((count,), self.X.indices.dtype)
        for block, own in self.pattern_blocks():
            span = slice(starts[block.start], starts[block.stop])
            values[span], columns[span] = own.data * self.gains[own.indices], own.indices
        return csr_array((values, columns, starts), (len(self.members), len(self.center)))

    def native_rows(self) -> Any:
        """The signed rows, as the native learners take them."""
        return (
            (self.scaled, self.signs, self.center * self.gains)
            if self.is_sparse
            else self.signed_rows()
        )

    def sparse_lengths(self) -> Array:
        """The squared length of each signed row of a sparse problem."""
        center = self.center * self.gains
        squares = np.concatenate(
            [
                with_values(own, (own.data * self.gains[own.indices]) ** 2) @ np.ones(len(center))
                for _, own in self.pattern_blocks()
            ]
        )
        return np.asarray(1 + squares - 2 * (self.scaled @ center) + center @ center)

    def uncentred(self) -> tuple[Vectors, "Problem"]:
        """The signed rows of a sparse problem if it is measured from zero, and that problem."""
        rows = hstack([csr_array(np.ones((len(self.signs), 1))), self.scaled], format="csr")
        return csr_array(diags_array(self.signs) @ rows), replace(self, center=0 * self.center)

    def least_squares(self) -> LeastSquares:
        if not self.is_sparse:
            return LeastSquares(*self.decomposed()[:2])
        factors, features = self.signs * np.sqrt(self.importance), len(self.center)
        rows = SignedOperator(self.scaled, factors, self.center * self.gains, np.ones(1 + features))
        if features > _MOST_FACTORED_COLUMNS:
            gains = self._shortening()
            return LeastSquares(rows._replace(gains=gains), diags_array(gains))
        if (mapping := self._mapping_by_cholesky()) is None:
            mapping = self._mapping()[0]

        def forward(coordinates: Array) -> Array:
            return rows @ (mapping @ coordinates.ravel())

        def backward(values: Array) -> Array:
            return np.asarray(rows.sweep(np.zeros(1 + features), values.flatten()) @ mapping)

        shape = len(factors), mapping.shape[1]
        return LeastSquares(LinearOperator(shape, forward, backward, dtype=np.float64), mapping)

    def _shortening(self) -> Array:
        """A factor for the bias and for each raw feature: 1, unless its column is very long."""
        if self.standardized is None:
            return np.ones(1 + len(self.center))
        spreads = reciprocal(self.standardized.gains)
        sizes = np.append(1, np.hypot(self.standardized.center, spreads))
        # Long columns that outnumber the rows share the work by their lengths, which must then
        # stay. So the typical column is the median of as many of the longest as there are rows.
        longest = _LONGEST_COLUMN * np.median(np.sort(sizes[sizes > 0])[-len(self.members) :])
        return np.asarray(longest / np.maximum(sizes, longest))

    def decomposed(self) -> tuple[Array, Array, Array]:
        """If dense: the basis and mapping of `least_squares`, and all singular values."""
        rows = self._weighted(self.signed_rows(), slice(None))
        mapping, values = self._mapping(rows)
        if mapping.shape[1] < min(rows.shape) and self.standardized:
            # A far origin or a small unit can hide a direction among the rounding errors.
            basis, own_mapping, own_values = self.standardized.decomposed()
            if basis.shape[1] > mapping.shape[1]:
                return (
                    basis,
                    np.apply_along_axis(self.standardized.to_raw, 0, own_mapping),
                    own_values,
                )
        # The new rows are no longer than the old, so they can take their place.
        basis = rows.reshape(-1)[: len(rows) * mapping.shape[1]].reshape(len(rows), -1)
        for part in blocks(len(rows), len(mapping), 4 * len(mapping)):
            basis[part] = rows[part] @ mapping
        return basis, mapping, values

    def _weighted(self, rows: Array, part: slice) -> Array:
        if (self.importance[part] != 1).any():
            rows *= np.sqrt(self.importance[part, None])
        return rows

    def _weighted_blocks(self, rows: Array | None = None) -> Iterator[Array]:
        """The weighted signed rows, which are made a block at a time if they are not given."""
        width = 1 + len(self.center)
        for part in blocks(len(self.members), width, 4 * width):
            yield self._weighted(self.signed_rows(part), part) if rows is None else rows[part]

    def _mapping(self, rows: Array | None = None) -> tuple[Array, Array]:
        count, width = len(self.members), 1 + len(self.center)
        values, axes = singular_axes(self._weighted_blocks(rows), width)
        rank = rank_of(values, (count, width))
        return axes[:rank].T / values[:rank], values

    def _mapping_by_cholesky(self) -> Array | None:
        """Several times as fast as `_mapping`. None if the columns are nearly dependent."""
        width = 1 + len(self.center)
        products = np.zeros((width, width))
        with threads_for(width), np.errstate(all="ignore"):
            for part in self._weighted_blocks():
                products += part.T @ part
            used = np.flatnonzero(products.diagonal())
            units = products.diagonal()[used] ** -0.5
            factor, has_failed = dpotrf(products[np.ix_(used, used)] * units * units[:, None])
            if has_failed or not np.square(inverse := dtrtri(factor)[0]).sum() < _MOST_INFLATION:
                return None
        mapping = np.zeros((width, len(used)))
        mapping[used] = inverse * units[:, None]
        return mapping

    def to_raw(self, weights: Array) -> Array:
        """Weights on the signed rows, as a bias and weights on the features as they were given."""
        slopes = weights[1:] * self.gains
        return np.append(weights[0] - slopes @ self.center, slopes)

    def from_raw(self, weights: Array) -> Array:
        bias = weights[0] + weights[1:] @ self.center
        return np.append(bias, weights[1:] * reciprocal(self.gains))
