"""The leading eigenvectors of a large symmetric matrix, which is known only by its products.

Idea: multiply a block of vectors by the matrix again and again, and keep an orthonormal basis of
all the products. The best approximations within that basis converge to the leading eigenvectors.
When the basis is full, it is cut back to them. The iteration runs until every residual is at the
level of rounding, so the result is as exact as a full decomposition.
Sources: Golub and Underwood (1977) for blocks; Wu and Simon (2000) for the restart.
Cost: some tens of products, more if the eigenvalues lie close together.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from .._learning.arrays import EPSILON, Array, blocks
from .._runtime import allocate

#: Takes vectors as rows, in a multiple of `BLOCK`, and gives the matrix times each, as rows.
Product: TypeAlias = Callable[[Array], Array]

BLOCK = 8
_MOST_RESTARTS = 500
# Between two checks, this many multiplications are spent for each cell of the small eigenproblem.
_CHECK_COST = 8000
# A residual is judged beside its own eigenvalue, but cannot fall below the rounding of the largest.
_ROUNDING = 1e-14


class Eigenpairs(NamedTuple):
    #: Falling, with the vectors as rows.
    values: Array
    vectors: Array
    converged: bool


def leading_eigenpairs(
    product: Product, cost: int, size: int, count: int, spare: int, tolerance: float
) -> Eigenpairs:
    """`count` pairs of a positive semidefinite matrix. The basis holds `spare` more vectors.

    A product takes `cost` multiplications for each vector.
    """
    block = BLOCK
    while True:
        room = count + max(spare, 3 * block)
        if room + 2 * block > size:
            whole = product(np.eye(size + -size % BLOCK, size))[:size]
            values, vectors = np.linalg.eigh(whole)
            return Eigenpairs(values[::-1][:count], vectors.T[::-1][:count], True)
        found = _iterate(product, cost, (room + block, size), count, block, tolerance)
        # A block finds no more copies of a repeated eigenvalue than it has vectors. Where it has
        # found that many, and lesser values after them, it may have missed some.
        values, close = found.values, 1e3 * (tolerance * found.values + _ROUNDING * found.values[0])
        ends = np.arange(block - 1, count)
        is_full = values[ends - block + 1] - values[ends] <= close[ends]
        if not (is_full & (values[ends] - values[-1] > close[ends])).any():
            return found
        block *= 2


def _iterate(
    product: Product, cost: int, shape: tuple[int, int], count: int, block: int, tolerance: float
) -> Eigenpairs:
    random, (room, size) = np.random.default_rng(0), shape
    basis, projected = allocate(shape, np.float64), np.zeros((room, room))
    fresh, used, restarts = _orthonormal(random.standard_normal((block, size)))[0], 0, 0
    next_check = count + 2 * block
    while True:
        start, used = used, used + block
        basis[start:used] = fresh
        known, images = basis[:used], product(fresh)
        overlaps = images @ known.T
        projected[start:used, :used] = overlaps
        images -= overlaps @ known
        fresh, links = _orthonormal(images)
        if np.linalg.svd(links, compute_uv=False)[-1] <= 1e-12 * abs(overlaps).max():
            # The products have run out of new directions, so chance supplies some.
            noise = _ROUNDING * (abs(overlaps).max() or 1) / size**0.5
            fresh = _orthonormal(images + noise * random.standard_normal(images.shape))[0]
        # A second pass removes what rounding left of the known directions.
        traces = fresh @ known.T
        fresh = fresh - traces @ known
        if np.square(traces).sum() > EPSILON:
            fresh = _orthonormal(fresh)[0]

        is_full = used + block > room
        if used < next_check and not is_full:
            continue
        # The small eigenproblem is solved only as often as the products repay.
        next_check = used + block + _CHECK_COST * used**2 // (cost + 4 * used * size)
        values, mixtures = np.linalg.eigh(projected[:used, :used], "L")
        values, mixtures = values[::-1], mixtures.T[::-1]
        residuals = np.linalg.norm(mixtures[:count, start:] @ links, axis=1)
        converged = (residuals <= tolerance * values[:count] + _ROUNDING * values[0]).all()
        if converged or restarts == _MOST_RESTARTS:
            return Eigenpairs(values[:count], mixtures[:count] @ known, bool(converged))
        if is_full:
            used, restarts, next_check = count + (used - count) // 3, restarts + 1, room
            for columns in blocks(size, used, 256):
                basis[:used, columns] = mixtures[:used] @ known[:, columns]
            projected[:used, :used] = np.diag(values[:used])


def _orthonormal(rows: Array) -> tuple[Array, Array]:
    """Orthonormal rows Q, and the matrix L for which the given rows are L Q."""
    columns, triangle = np.linalg.qr(rows.T)
    return columns.T, triangle.T
