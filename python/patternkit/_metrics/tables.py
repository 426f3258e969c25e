"""Reads tables of numbers, categories and gaps as vectors, with NaN for a gap."""

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from hashlib import blake2b
from numbers import Real
from typing import Any, Self

import numpy as np

from .._data import (
    Column,
    Floats,
    Ids,
    Table,
    as_floats,
    as_items,
    comparable,
    feature_names,
    is_one_row,
    plain_labels,
    require_same_column_order,
)
from .base import Role
from .registered import RegisteredMetric, Summary


@dataclass(slots=True)
class TableSet:
    matrix: Floats
    #: The column names, if there are any.
    columns: list[Any] | None
    #: The type of each column's values.
    types: list[str]
    is_categorical: list[bool]

    def __len__(self) -> int:
        return len(self.matrix)


class TableMetric(RegisteredMetric[TableSet]):
    kind = "tables"

    @classmethod
    def named(cls, name: str, params: Mapping[str, Any]) -> Self:
        given = params.get("categorical")
        keys = [] if given is None else as_items(given, "categorical")
        if any(isinstance(key, bool | np.bool_) for key in keys):
            raise TypeError("categorical must list columns by name or position, not as a mask")
        return super().named(name, {**params, "categorical": keys})

    def convert(self, X: Any, name: str, role: Role, n_jobs: int | None) -> TableSet:
        table = Table(X, name=name)
        marks = [kind in ("category", "flag") for kind in table.kinds()]
        columns = [column.name for column in table.columns] if table.is_named else None
        # Once the metric has learnt which columns these are, rows may come without their names.
        if len(table) and (table.is_named or not self.is_settled):
            for key in self.params.get("categorical") or ():
                marks[table.position(key)] = True
        if len(table) and table.matrix is None and not self.is_settled:
            declared = set(map(table.position, self.params.get("categorical") or ()))
            for place, column in enumerate(table.columns):
                if place not in declared:
                    column.require_parsed(f"the metric's categorical=[{column.name!r}]")
        if table.matrix is not None:
            matrix = np.array(table.numbers(range(len(marks))), copy=role == "stored" or None)
        else:
            matrix = np.empty(table.shape)
            for place, (column, mark) in enumerate(zip(table.columns, marks, strict=True)):
                matrix[:, place] = _codes(column) if mark else column.numbers()
        return TableSet(matrix, columns, list(table.types()), marks)

    def to_native(self, patterns: TableSet) -> Any:
        return patterns.matrix

    def summaries(self, patterns: TableSet, n_jobs: int | None) -> Iterator[Summary]:
        marks = {"is_categorical": patterns.is_categorical}
        return (summary | marks for summary in super().summaries(patterns, n_jobs))

    def is_one_item(self, X: Any) -> bool:
        return is_one_row(X)

    def shape(self, patterns: TableSet) -> tuple[int, ...]:
        return patterns.matrix.shape

    def require_comparable(self, first: TableSet, second: TableSet, names: tuple[str, str]) -> None:
        if not (first and second):
            return
        if len(first.types) != len(second.types):
            raise ValueError(
                f"{names[0]} has {len(first.types)} columns, but {names[1]} has {len(second.types)}"
            )
        require_same_column_order(first.columns, second.columns, names)
        for place, types in enumerate(zip(first.types, second.types, strict=True)):
            if types[0] != types[1] and {"missing", "object"}.isdisjoint(types):
                raise TypeError(
                    f"column {(first.columns[place] if first.columns else place)!r} of {names[0]} "
                    f"holds {types[0]} values, but that of {names[1]} holds {types[1]}; convert one"
                )

    def read_one(self, item: Any, name: str, role: Role) -> TableSet:
        row = self.read([item], name, role, 1)
        return replace(row, columns=row.columns or feature_names(item))

    def take(self, patterns: TableSet, rows: Ids) -> TableSet:
        return replace(patterns, matrix=patterns.matrix[rows])

    def concatenate(self, parts: Sequence[TableSet]) -> TableSet:
        return replace(parts[0], matrix=np.concatenate([part.matrix for part in parts]))

    def export(self, patterns: TableSet) -> dict[str, Any]:
        stored = {name: getattr(patterns, name) for name in patterns.__slots__}
        return stored | {"columns": plain_labels(patterns.columns)}

    def restore(self, stored: Mapping[str, Any]) -> TableSet:
        patterns = TableSet(**{**stored, "matrix": as_floats(stored["matrix"], "X")})
        if patterns.matrix.shape[1:] != (len(patterns.types),) or np.isinf(patterns.matrix).any():
            raise ValueError("the stored table is damaged")
        self.native.check(patterns.matrix, "X")
        return patterns


def _codes(column: Column) -> Floats:
    distinct, positions = column.factorize()
    codes: Floats = np.array([*map(_code, distinct), np.nan]).take(positions)
    return codes


def _code(category: Any) -> float:
    """The same number for a category in any table, on any machine: itself, or a 63-bit hash."""
    category = comparable(category)
    if (
        isinstance(category, Real | Decimal | np.bool_)
        and abs(float(category)) < math.inf
        and float(category) == category
    ):
        return float(category)
    digest = blake2b(str(category).encode("utf-8", "surrogatepass"), digest_size=8).digest()
    # Without the top bit of its exponent, a float is finite.
    bits = int.from_bytes(digest, "little") & ~(1 << 62)
    return float(struct.unpack("<d", bits.to_bytes(8, "little"))[0])
