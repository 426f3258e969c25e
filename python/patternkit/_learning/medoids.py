"""Medoids under any metric, with or without holding the matrix of distances.

One medoid is exact. Several are a local optimum: no exchange of a medoid for another pattern lowers
the total distance. The exchanges are made in Rust.
Cost: n²/2 distances for one medoid, or for several if the matrix is held. If it is not, n² for
each pass, of which there are a few.
"""

import math
import warnings
from contextlib import suppress
from itertools import cycle, islice

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._native import swap_medoids, unfold_triangle
from .._runtime import allocate
from .arrays import Array
from .clustering import Sample, Show, require_finite, spread_start, stage
from .patterns import Measure

_TILE = 512
# The distances in a block of candidates, and the patterns of a matrix too small to be missed.
_BLOCK_VALUES, _ALWAYS_HELD = 1 << 20, 1 << 11
_MAX_PASSES = 100
#: The part of a progress bar that the matrix takes.
_MATRIX_SHARE = 0.8


def find_medoid(patterns: Array, measure: Measure, weights: Array | None = None) -> int:
    """The first pattern of least total distance to the others, each times its weight."""
    weights = np.ones(patterns.shape[0]) if weights is None else weights
    totals, is_symmetric = np.zeros(patterns.shape[0]), not measure.may_be_asymmetric
    tiles = [slice(start, start + _TILE) for start in range(0, patterns.shape[0], _TILE)]
    for number, columns in enumerate(tiles):
        to_columns = measure.to(patterns[columns])
        for rows in tiles[number:] if is_symmetric else tiles:
            distances = to_columns(patterns[rows])
            totals[rows] += np.einsum("ij,j->i", distances, weights[columns])
            if is_symmetric and rows != columns:
                totals[columns] += np.einsum("ij,i->j", distances, weights[rows])
    least = require_finite(totals.min())
    # Equal totals may have been summed in different orders.
    return int((totals <= least + 1e-13 * abs(least)).argmax())


def find_medoids(
    patterns: Array, count: int, measure: Measure, random: np.random.RandomState
) -> Array:
    """The rows of `count` medoids in rising order, or fewer if so many are not distinct."""
    if count == 1:
        return np.array([find_medoid(patterns, measure)])
    sample = Sample.read(patterns, measure)
    return k_medoids(sample, count, random, holds_matrix=len(sample) <= _ALWAYS_HELD)


def k_medoids(
    sample: Sample,
    count: int,
    random: np.random.RandomState,
    *,
    holds_matrix: bool,
    tries: int = 1,
    show: Show = None,
) -> Array:
    """Like `find_medoids`, from several starts. The matrix is held only if it fits in memory."""
    matrix = _matrix(sample, stage(show, 0, _MATRIX_SHARE)) if holds_matrix else None
    swapping = stage(show, 0 if matrix is None else _MATRIX_SHARE, 1)

    def to_rows(rows: Array) -> Array:
        return sample.to_rows(rows) if matrix is None else matrix[rows]

    def attempt(number: int) -> tuple[float, Array]:
        own = stage(swapping, number / tries, (number + 1) / tries)
        start = spread_start(to_rows, len(sample), count, random, stage(own, 0, 0.1))
        medoids, to_medoids = start.astype(np.uintp), to_rows(start)
        if matrix is None:
            _swap_in_blocks(sample, medoids, to_medoids, stage(own, 0.1, 1))
        else:
            swap_medoids(medoids, to_medoids, 0, matrix, True)
        return to_medoids.min(axis=0).sum(), np.sort(medoids).astype(np.intp)

    return min(map(attempt, range(tries)), key=lambda outcome: outcome[0])[1]


def _matrix(sample: Sample, show: Show) -> Array | None:
    """In each row, the distances to one pattern. None if there is no room for them."""
    size, matrix = len(sample), None
    with suppress(MemoryError):
        matrix = allocate((size, size), np.float64)
    if matrix is None:
        return None
    if not sample.metric.is_symmetric:
        return sample.to_rows(np.arange(size), matrix, show)
    scan = sample.metric.bind(sample.patterns, "condensed", sample.n_jobs)(sample.patterns)
    triangle = matrix.reshape(-1)[: size * (size - 1) // 2]
    scan.fill("condensed", triangle, (math.inf, sample.n_jobs, show))
    unfold_triangle(matrix, sample.n_jobs)
    return matrix


def _swap_in_blocks(sample: Sample, medoids: Array, to_medoids: Array, show: Show) -> None:
    step = max(_BLOCK_VALUES // len(sample), 16)
    starts, quiet_blocks = range(0, len(sample), step), 0
    for number, start in enumerate(islice(cycle(starts), _MAX_PASSES * len(starts)), 1):
        block = sample.to_rows(np.arange(start, min(start + step, len(sample))))
        has_changed = swap_medoids(medoids, to_medoids, start, block, False)
        quiet_blocks = 0 if has_changed else quiet_blocks + 1
        if quiet_blocks == len(starts):
            return
        if show:
            # The number of passes is unknown, so each takes half of what is left.
            show(1 - 0.5 ** (number / len(starts)))
    message = f"the medoids were still improving after {_MAX_PASSES} passes"
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
