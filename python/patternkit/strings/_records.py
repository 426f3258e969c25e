"""What `join` and `deduplicate` share: reading a column with its keys, and laying out frames."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from .._data import (
    Keyed,
    as_indexable,
    count_rows,
    frame_columns,
    is_frame,
    require_aligned,
)
from .._metrics import StringMetric
from .._native import Strings, filled_rows

Library: TypeAlias = Literal["pandas", "polars", "pyarrow"]


def read_keyed(
    metric: StringMetric, column: Any, keys: Any, names: tuple[str, str], n_jobs: int | None
) -> tuple[Strings, Keyed]:
    """The folded strings, and their keys, among which a blank string counts as missing."""
    require_aligned(**dict(zip(names, (column, keys), strict=True)))
    strings = metric.read(column, names[0], "operand", n_jobs)
    return strings, Keyed(keys, names[1], filled_rows(strings))


def columns_of(rows: Any, name: str, count: int | None, label: str = "") -> dict[Any, Any]:
    """The columns of a frame by name, or else one column called `label` or `name`."""
    rows = as_indexable(rows, name)
    if count not in (None, found := count_rows(rows, name)):
        raise ValueError(
            f"{name} has {found} rows, but {count} were matched; pass the same rows, in the "
            "same order"
        )
    return frame_columns(rows, name) if is_frame(rows) else {label or name: rows}


def side_by_side(groups: Iterable[tuple[Mapping[Any, Any], str]]) -> dict[Any, Any]:
    """Groups of columns as one. A name that an earlier group has takes its own group's suffix."""
    columns: dict[Any, Any] = {}
    for group, suffix in groups:
        taken = {*columns, *group}
        for name, column in group.items():
            if name in columns:
                while name in taken:
                    name = f"{name}{suffix}"
                taken.add(name)
            columns[name] = column
    return columns
