"""Reads vectors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._data import Floats, as_matrix, column_names, require_same_column_order
from .base import Role
from .registered import RegisteredMetric


@dataclass(slots=True)
class VectorSet:
    matrix: Floats
    #: The column names of a dataframe.
    columns: list[Any] | None

    def __len__(self) -> int:
        return len(self.matrix)


class VectorMetric(RegisteredMetric[VectorSet]):
    kind = "vectors"

    def convert(self, X: Any, name: str, role: Role, n_jobs: int | None) -> VectorSet:
        return VectorSet(as_matrix(X, name, copy=role == "stored", n_jobs=n_jobs), column_names(X))

    def to_native(self, patterns: VectorSet) -> Any:
        return patterns.matrix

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

    def export(self, patterns: VectorSet) -> dict[str, Any]:
        return {"matrix": patterns.matrix, "columns": patterns.columns}

    def restore(self, stored: Mapping[str, Any]) -> VectorSet:
        return VectorSet(self.read(stored["matrix"], "X", "operand", 1).matrix, stored["columns"])
