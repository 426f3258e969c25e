"""The singular values and axes of a few long rows, without a copy of them.

Idea: QR folds the columns, a block at a time, into a small triangle with the same singular values
and left vectors. Each axis is then a known mixture of the rows, and need not be stored.
Cost: r²·d for r rows of d features, in a few times r² of memory.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator

from .arrays import Array, blocks, singular_axes


def left_singular(parts: Sequence[Array], units: Array) -> tuple[Array, Array]:
    """The singular values and left vectors (as rows) of stacked parts, with columns times units."""
    rows = sum(map(len, parts))
    columns = (
        np.vstack([part[:, block] * units[block] for part in parts]).T
        for block in blocks(len(units), rows, 2 * rows)
    )
    return singular_axes(columns, rows)


def axes_of(parts: Sequence[Array], units: Array, mixtures: Array) -> LinearOperator:
    """Stands for the matrix whose columns are these mixtures of the scaled rows."""
    shares = np.split(mixtures, np.cumsum([len(part) for part in parts[:-1]], dtype=int), axis=1)
    pairs = list(zip(shares, parts, strict=True))

    def expand(coordinates: Array) -> Array:
        rows: Array = sum(coordinates.T @ share @ part for share, part in pairs) * units
        return rows.T

    def project(columns: Array) -> Array:
        return np.asarray(sum(share @ (part @ (columns.T * units).T) for share, part in pairs))

    shape = len(units), len(mixtures)
    return LinearOperator(shape, expand, project, expand, np.float64, project)
