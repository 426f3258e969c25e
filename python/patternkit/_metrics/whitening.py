"""The matrix F for which Mahalanobis distance is the length of F @ (x - y).

Rank is judged on the correlation scale, so the units of a feature never decide it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import Floats, as_matrix

_EPSILON = np.finfo(np.float64).eps
_BLOCK_VALUES = 1 << 19


def factor_of_inverse_covariance(VI: Any) -> NDArray[np.float64]:
    """Factor a positive semi-definite matrix. Only its symmetric part affects a distance."""
    given = as_matrix(VI, "VI").astype(np.float64)
    if given.shape[0] != given.shape[1] or given.size == 0:
        raise ValueError(f"VI must be a square matrix, but has shape {given.shape}")
    symmetric = given / 2 + given.T / 2
    try:
        return np.ascontiguousarray(np.linalg.cholesky(symmetric).T, np.float64)
    except np.linalg.LinAlgError:
        pass
    # A pseudoinverse is singular, and rounding leaves it slightly indefinite.
    scales = np.sqrt(np.abs(np.diag(symmetric)))
    scales[scales <= _EPSILON**0.5 * scales.max()] = scales.max() or 1.0
    values, vectors = np.linalg.eigh(symmetric / scales / scales[:, None])
    if values[0] < -1e-6 * abs(values[-1]):
        raise ValueError(
            "VI is not positive semi-definite, so some distances would be imaginary; if it is the "
            "inverse of a singular covariance, use numpy.linalg.pinv or drop redundant features"
        )
    return np.ascontiguousarray(np.sqrt(values.clip(0))[:, None] * vectors.T * scales, np.float64)


def factor_of_data(matrices: Sequence[Floats], name: str) -> NDArray[np.float64]:
    """Factor the inverse of the sample covariance (divisor n - 1) of all the rows together."""
    matrices = [matrix for matrix in matrices if len(matrix)] or matrices
    rows, features = sum(map(len, matrices)), matrices[0].shape[1]
    if rows <= features or features == 0:
        raise _singular(name, f"{rows} rows are too few for {features} features")
    lowest = np.min([matrix.min(axis=0) for matrix in matrices], axis=0).astype(np.float64)
    highest = np.max([matrix.max(axis=0) for matrix in matrices], axis=0).astype(np.float64)
    if constant := np.flatnonzero(lowest == highest).tolist():
        raise _singular(name, f"the features {constant} are constant")
    middle, radius = lowest / 2 + highest / 2, highest / 2 - lowest / 2

    def scaled_blocks() -> Iterator[NDArray[np.float64]]:
        """Rows within [-1, 1], so that no square overflows; by blocks, so that none is copied."""
        step = max(_BLOCK_VALUES // features, features)
        for matrix in matrices:
            for start in range(0, len(matrix), step):
                yield (matrix[start : start + step] - middle) / radius

    mean = sum(block.sum(axis=0) for block in scaled_blocks()) / rows
    scatter = np.zeros((features, features))
    for block in scaled_blocks():
        block -= mean
        scatter += block.T @ block
    lengths = np.sqrt(np.diag(scatter))
    values, vectors = np.linalg.eigh(scatter / lengths / lengths[:, None])
    is_null = values <= 16 * features * _EPSILON * values[-1]
    if is_null.any():
        involved = np.flatnonzero(np.abs(vectors[:, is_null]).max(axis=1) > 1e-4).tolist()
        raise _singular(name, f"the features {involved} are linearly dependent")
    deviations = lengths / np.sqrt(rows - 1) * radius
    return np.ascontiguousarray(vectors.T / np.sqrt(values)[:, None] / deviations, np.float64)


def _singular(name: str, cause: str) -> ValueError:
    return ValueError(
        f"cannot estimate VI for Mahalanobis distance: the covariance of {name} is singular, "
        f"because {cause}; drop features, or pass VI (a pseudoinverse will do)"
    )
