"""Rows and columns pair up by position. These checks refuse labels that say otherwise."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from .axes import are_axes_exchanged
from .containers import column_names, computed_row_labels, is_mapping, row_labels


def require_aligned(**arguments: Any) -> None:
    """Refuse pandas arguments, or columns in a dict, with the same row labels in other orders."""
    earlier: dict[str, Any] = {}
    for name, labels in _row_labels_of(arguments):
        if any(map(labels.equals, earlier.values())):
            continue
        for other, known in earlier.items():
            if is_reordered(labels, known):
                raise ValueError(
                    f"{other} and {name} have the same row labels in different orders. To pair "
                    f"rows by label, pass {name}.loc[{other}.index]; to pair them by position, "
                    f"pass {name}.to_numpy()"
                )
        earlier[name] = labels


def _row_labels_of(arguments: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in arguments.items():
        if (labels := computed_row_labels(value)) is not None:
            yield name, labels
        elif is_mapping(value):
            for key, column in value.items():
                if (labels := row_labels(column)) is not None:
                    yield f"{name}[{key!r}]", labels


def is_reordered(first: Any, second: Any) -> bool:
    """Whether two pandas indexes hold the same labels in different orders."""
    if len(first) != len(second) or first.nlevels != second.nlevels:
        return False
    # `equals` also tells dtypes apart, such as nullable integers from plain ones.
    is_same_set = first.isin(second).all() and second.isin(first).all()
    return bool(is_same_set) and not first.astype(object).equals(second.astype(object))


def has_own_integer_labels(X: Any) -> bool:
    """Whether `X` is of pandas, with row labels that could be ids but are not its positions."""
    labels = row_labels(X)
    if labels is None or labels.inferred_type != "integer":
        return False
    return not np.array_equal(labels, np.arange(len(labels)))


def require_same_column_order(
    first: list[Any] | None, second: list[Any] | None, names: tuple[str, str]
) -> None:
    if not first or not second or first == second:
        return
    own, other = plain_labels(first) or [], plain_labels(second) or []
    if own == other:
        return
    if set(own) == set(other):
        raise ValueError(
            f"{names[0]} and {names[1]} have the same columns in different orders; "
            f"select them from {names[0]} as {second}"
        )
    if are_axes_exchanged(own, other) or _are_some_moved(own, other):
        raise ValueError(
            f"{names[0]} has the columns {first} and {names[1]} has {second}, which do not pair "
            f"up by position; reorder those of {names[0]} or, if they do, pass it as an array"
        )


def _are_some_moved(first: list[Any], second: list[Any]) -> bool:
    """Whether two lists of names share some in other places, and not as a window that slid."""
    if len(first) != len(second):
        return False
    own, other = (
        {name.casefold(): place for place, name in enumerate(names) if isinstance(name, str)}
        for names in (first, second)
    )
    shifts = [place - other[name] for name, place in own.items() if name in other]
    return any(shifts) and (len(shifts) == 1 or len(set(shifts)) > 1)


def require_label_order(values: Any, name: str, order: Collection[Any] | None, owner: str) -> None:
    """Refuse a vector or square matrix whose labels are those of `owner`, in another `order`."""
    for labels in (row_labels(values), column_names(values)):
        if labels is None or order is None:
            continue
        # polars and Arrow can name a column only by text.
        own, wanted = list(map(_as_name, labels)), list(map(_as_name, order))
        if own != wanted and sorted(own) == sorted(wanted):
            raise ValueError(
                f"{name} is labelled {own}, but the {owner} are {wanted}; put it in that order"
            )


def _as_name(label: Any) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def plain_labels(names: list[Any] | None) -> list[Any] | None:
    """Column names as a file can hold them: any but a number becomes text."""
    plain = int | float | np.integer
    return names and [name if isinstance(name, plain) else str(name) for name in names]
