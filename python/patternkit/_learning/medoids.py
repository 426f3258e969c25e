"""Medoids under any metric, without holding the matrix of distances.

One medoid is exact. Several are a local optimum: no exchange of a medoid for another pattern lowers
the total distance. They start from patterns drawn in proportion to their distance from those
already drawn (Arthur and Vassilvitskii, 2007), and are exchanged in Rust.
Cost: n²/2 distances for one medoid, and n² for each pass, of which there are a few, for several.
"""

import warnings
from itertools import cycle, islice

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._native import swap_medoids
from .arrays import Array
from .patterns import Measure

_TILE = 512
# The distances in a block of candidates, and in the largest matrix that is kept between passes.
_BLOCK_VALUES, _KEPT_VALUES = 1 << 20, 1 << 22
_MAX_PASSES = 100


def find_medoid(patterns: Array, measure: Measure) -> int:
    """The first pattern of least total distance to the others."""
    totals, is_symmetric = np.zeros(len(patterns)), not measure.may_be_asymmetric
    tiles = [slice(start, start + _TILE) for start in range(0, len(patterns), _TILE)]
    for number, columns in enumerate(tiles):
        to_columns = measure.to(patterns[columns])
        for rows in tiles[number:] if is_symmetric else tiles:
            distances = to_columns(patterns[rows])
            totals[rows] += np.einsum("ij->i", distances)
            if is_symmetric and rows != columns:
                totals[columns] += np.einsum("ij->j", distances)
    least = _finite(totals.min())
    # Equal totals may have been summed in different orders.
    return int((totals <= least + 1e-13 * abs(least)).argmax())


def find_medoids(
    patterns: Array, count: int, measure: Measure, random: np.random.RandomState
) -> Array:
    """The rows of `count` medoids in rising order, or fewer if so many are not distinct."""
    if count == 1:
        return np.array([find_medoid(patterns, measure)])
    to_all = measure.to(patterns)
    drawn = [random.randint(len(patterns))]
    rows = [_finite(to_all(patterns[drawn]))[0]]
    gaps = rows[0].clip(0)
    while len(drawn) < min(count, len(patterns)):
        gaps[drawn] = 0
        if not gaps.any():
            break
        drawn.append(random.choice(len(patterns), p=gaps / gaps.sum()))
        rows.append(_finite(to_all(patterns[drawn[-1:]]))[0])
        gaps = np.minimum(gaps, rows[-1].clip(0))

    medoids, to_medoids = np.array(drawn, np.uintp), np.array(rows)
    is_kept = len(patterns) ** 2 <= _KEPT_VALUES
    step = len(patterns) if is_kept else max(_BLOCK_VALUES // len(patterns), 16)
    whole, starts = to_all(patterns) if is_kept else None, range(0, len(patterns), step)
    quiet_blocks = 0
    for start in islice(cycle(starts), _MAX_PASSES * len(starts)):
        block = to_all(patterns[start : start + step]) if whole is None else whole
        is_quiet = swap_medoids(medoids, to_medoids, start, block, False) is False
        quiet_blocks = quiet_blocks + 1 if is_quiet else 0
        if quiet_blocks == len(starts):
            break
    else:
        message = f"the medoids were still improving after {_MAX_PASSES} passes"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return np.sort(medoids).astype(np.intp)


def _finite(distances: Array) -> Array:
    if not np.isfinite(distances).all():
        raise ValueError("medoids need finite distances between the patterns, and finite totals")
    return distances
