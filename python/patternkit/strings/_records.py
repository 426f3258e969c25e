"""What `join` and `deduplicate` share: reading a column with its keys, and laying out frames."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from .._data import (
    Keyed,
    as_indexable,
    count_rows,
    frame_columns,
    is_frame,
    is_reordered,
    require_aligned,
    row_labels,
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
    """The columns of a frame by name, or else one column: by its own name, `label` or `name`."""
    rows = as_indexable(rows, name)
    if count not in (None, found := count_rows(rows, name)):
        raise ValueError(
            f"{name} has {found} rows, but {count} were matched; pass the same rows, in the "
            "same order"
        )
    if is_frame(rows):
        return frame_columns(rows, name)
    return {getattr(rows, "name", None) or label or name: rows}


def index_columns(rows: Any) -> dict[Any, Any]:
    """The levels of a pandas index that have names, as a record's id does."""
    if (labels := row_labels(rows)) is None:
        return {}
    return {
        name: labels.get_level_values(level).to_series()
        for level, name in enumerate(labels.names)
        if name is not None
    }


def require_same_order(rows: Any, name: str, matched: Any) -> None:
    """Refuse a pandas table that was sorted since its strings, labelled `matched`, were read."""
    labels = row_labels(rows)
    if labels is None or matched is None or labels.equals(matched):
        return
    if is_reordered(labels, matched):
        raise ValueError(
            f"{name} has the row labels of the strings that were matched, but in another order; "
            "pass it as it was then, and sort the result"
        )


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
