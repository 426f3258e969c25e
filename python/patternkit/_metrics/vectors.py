"""The vector metrics: their parameters, and the vectors that they accept."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._data import ROW, Floats, RowValueError, as_floats, as_integer, as_matrix, column_names
from .._native import Scan, VectorTargets
from .base import Metric, Purpose, Role
from .whitening import factor_of_data, factor_of_inverse_covariance

_ORDERS = {"manhattan": 1.0, "euclidean": 2.0, "chebyshev": math.inf}


@dataclass(slots=True)
class VectorSet:
    matrix: Floats
    #: The column names of a dataframe.
    columns: list[Any] | None

    def __len__(self) -> int:
        return len(self.matrix)


@dataclass(frozen=True)
class VectorMetric(Metric[VectorSet]):
    kind: str
    order: float = 2.0
    weights: NDArray[np.float64] | None = None
    #: For Mahalanobis distance, a matrix F such that F.T @ F is the inverse covariance.
    factor: NDArray[np.float64] | None = None
    #: For the k-median distance, which difference to take, counting from 1.
    k: int | None = None

    @classmethod
    def checked(cls, name: str, p: Any = 2, w: Any = None, VI: Any = None, k: Any = None) -> Self:
        if not isinstance(p, Real):
            raise TypeError(f"p must be a number, not {p!r}")
        order = _ORDERS.get(name, _as_order(p))
        if not order > 0:
            raise ValueError(f"p must be greater than 0, not {p}")
        return cls(
            kind="minkowski" if name in _ORDERS else name,
            order=order,
            weights=None if w is None else _as_weights(w, order),
            factor=None if VI is None else factor_of_inverse_covariance(VI),
            k=None if k is None else as_integer(k, "k", 1),
        )

    def read(self, X: Any, name: str, role: Role, n_jobs: int | None) -> VectorSet:
        matrix = as_matrix(X, name, copy=role == "stored", n_jobs=n_jobs)
        if len(matrix):
            self._require_suited(matrix, name)
        return VectorSet(matrix, column_names(X))

    def _require_suited(self, matrix: Floats, name: str) -> None:
        features = matrix.shape[1]
        values = self.weights if self.factor is None else self.factor
        if values is not None and len(values) != features:
            param = "w" if self.factor is None else "VI"
            raise ValueError(f"{name} has {features} features, but {param} is for {len(values)}")
        if self.k is not None and self.k > features:
            raise ValueError(f"k must be at most the {features} features of {name}, not {self.k}")
        if self.kind == "cosine":
            self._require_directions(matrix, name)

    def _require_directions(self, matrix: Floats, name: str) -> None:
        # In dense data, one column settles it.
        column = 0 if self.weights is None else self.weights.argmax()
        if np.count_nonzero(matrix[:, column]) == len(matrix):
            return
        has_direction = matrix.any(axis=1, where=self.weights is None or self.weights > 0)
        if not has_direction.all():
            raise RowValueError(
                f"row {ROW} of {name} is all zeros, so it has no direction "
                "for cosine distance; drop it",
                name,
                has_direction.argmin(),
            )

    def require_comparable(
        self, first: VectorSet, second: VectorSet, names: tuple[str, str]
    ) -> None:
        features = first.matrix.shape[1], second.matrix.shape[1]
        if features[0] != features[1] and 0 not in features:
            raise ValueError(
                f"{names[0]} has {features[0]} features, but {names[1]} has {features[1]}"
            )
        require_same_column_order(first.columns, second.columns, names)

    def shape(self, patterns: VectorSet) -> tuple[int, ...]:
        return patterns.matrix.shape

    @property
    def is_settled(self) -> bool:
        return self.kind != "mahalanobis" or self.factor is not None

    def settle(self, collections: Mapping[str, VectorSet]) -> Self:
        if self.is_settled:
            return self
        matrices = [vectors.matrix for vectors in collections.values()]
        return replace(self, factor=factor_of_data(matrices, " and ".join(collections)))

    def bind(
        self, targets: VectorSet, purpose: Purpose, n_jobs: int | None
    ) -> Callable[[VectorSet], Scan]:
        if not targets:
            return lambda queries: Scan.precomputed(np.empty((len(queries), 0)))
        native = self.as_native(targets.matrix.shape[1])
        bound = VectorTargets(targets.matrix, *native, purpose == "search", n_jobs)
        return lambda queries: Scan.vectors(queries.matrix, bound)

    def as_native(self, features: int) -> tuple[str, float, NDArray[np.float64] | None]:
        """The kind, the order or rank, and the weights or flattened factor."""
        rank = (self.k or (features + 1) // 2) - 1
        values = self.weights if self.factor is None else self.factor.ravel()
        return self.kind, rank if self.kind == "kmedian" else self.order, values

    @property
    def is_bounded_by_boxes(self) -> bool:
        """Whether a tree of bounding boxes can search under this metric."""
        return self.kind in ("minkowski", "sqeuclidean", "mahalanobis")

    def export(self, patterns: VectorSet) -> dict[str, Any]:
        return {"matrix": patterns.matrix, "columns": patterns.columns}

    def restore(self, stored: Mapping[str, Any]) -> VectorSet:
        # The fields were stored beside the patterns, so they have not been checked either.
        self.checked(self.kind, self.order, self.weights, k=self.k)
        if self.factor is not None and len(set(as_matrix(self.factor, "VI").shape)) != 1:
            raise ValueError("VI must be a square matrix")
        return VectorSet(self.read(stored["matrix"], "X", "operand", 1).matrix, stored["columns"])


def require_same_column_order(
    first: list[Any] | None, second: list[Any] | None, names: tuple[str, str]
) -> None:
    if first and second and first != second and set(first) == set(second):
        raise ValueError(
            f"{names[0]} and {names[1]} have the same columns in different orders; "
            f"select them from {names[0]} as {second}"
        )


def _as_order(p: Any) -> float:
    # An integer too large for a float is as good as infinite.
    return math.inf if p > sys.float_info.max else float(max(p, 0))


def _as_weights(w: Any, order: float) -> NDArray[np.float64]:
    weights = as_floats(w, "w").astype(np.float64)
    if weights.ndim != 1:
        raise ValueError(f"w must hold one weight for each feature, but has shape {weights.shape}")
    with np.errstate(over="ignore", invalid="ignore"):
        if not ((weights >= 0).all() and 0 < weights.sum() < math.inf):
            raise ValueError("the weights in w must be finite and 0 or more, and not all 0")
    # As the order grows, the root of every positive weight tends to 1.
    return np.sign(weights) if order == math.inf else weights
