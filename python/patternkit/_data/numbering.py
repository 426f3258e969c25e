"""How an index's ids relate to the rows that it was built from, and columns that are read by id."""

from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .alignment import has_own_integer_labels
from .arguments import as_integer
from .collections import as_items
from .columns import cells_of
from .containers import eager, is_column, origin, require_no_frame, row_labels, shape_of
from .errors import ROW, RowValueError
from .frames import objects
from .ids import Filter, Ids, as_ids
from .row_order import RowOrder
from .rows import count_rows, take_rows
from .values import is_missing


class Numbering(NamedTuple):
    """What an index knows of its ids, so that it can refuse a column that is in another order."""

    #: Whether the caller chose any ids, which then need not be positions.
    has_own_ids: bool = False
    #: How many rows the index was first filled with, if their ids were not their row numbers. A
    #: column of that length could be in the order of the rows, or in that of the ids.
    n_renumbered: int = 0
    #: The pandas labels of those rows, if their ids were their row numbers.
    order: RowOrder | None = None

    @classmethod
    def of(cls, ids: Ids | None, order: RowOrder | None) -> "Numbering":
        """That of the first rows of an index."""
        if ids is None:
            return cls(order=order) if order else BY_POSITION
        if np.array_equal(ids, np.arange(len(ids))):
            return cls(True, 0, order or None)
        return cls(True, len(ids))

    def with_own_ids(self) -> "Numbering":
        return self if self.has_own_ids else self._replace(has_own_ids=True)

    def export(self) -> dict[str, Any]:
        state = {"has_own_ids": self.has_own_ids, "n_renumbered": self.n_renumbered}
        return state | ({"row_order": list(self.order.digest)} if self.order else {})

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> "Numbering":
        digest = [as_integer(part, "row_order", 0) for part in state.get("row_order", ())]
        found = cls(
            bool(state.get("has_own_ids")),
            as_integer(state.get("n_renumbered", 0), "n_renumbered", 0),
            RowOrder.restored(digest) if digest else None,
        )
        return BY_POSITION if found == BY_POSITION else found

    def require_row_order(self, column: Any, name: str, by_position: str = "") -> None:
        """Refuse a pandas column whose labels are not those that the rows of the index had."""
        if self.order and self.order.is_contradicted_by(column):
            raise ValueError(
                f"an id is a position in the data that the index was built from, but the row "
                f"labels of {name} show other rows, or another order. To go by label, pass "
                f"{name}.loc[data.index]; by position, {by_position or name + '.to_numpy()'}"
            )

    def require_no_labels(self, ids: Any, name: str) -> None:
        """Refuse a pandas index in place of ids, if the labels of the rows were not their ids."""
        if origin(ids) == ("pandas", "column", "Index") and self.hides_labels():
            raise ValueError(
                f"{name} holds pandas labels, but an id is a position in the data that the index "
                f"was built from. Pass data.index.get_indexer({name}) or, if they are positions "
                f"already, {name}.to_numpy()"
            )

    def hides_labels(self) -> bool:
        """Whether the rows had labels, and were numbered otherwise."""
        return not (self.has_own_ids or self.order is None or self.order.are_positions())


BY_POSITION: Numbering = Numbering()


def as_filter(
    allowed: Any, rows: int | None, numbering: Numbering = BY_POSITION, next_id: int = 0
) -> Filter | None:
    """A mask as bytes, or a list of ids. If ids are row numbers, a mask must cover all `rows`.

    `next_id` is above every id of the index.
    """
    if allowed is None:
        return None
    if isinstance(allowed, Set):
        return as_ids(allowed, "allowed", ordered=False)
    allowed = list(allowed) if isinstance(allowed, Iterator) else allowed
    require_no_frame(allowed, "allowed")
    mask = _as_mask(allowed)
    if mask is None:
        numbering.require_no_labels(allowed, "allowed")
        ids = as_ids(allowed, "allowed")
        if len(ids) > 2 and ids.min() >= 0 and ids.max() <= 1:
            raise TypeError("allowed looks like a mask of 0 and 1; pass it as booleans")
        return ids
    has_own_ids, n_renumbered, _ = numbering
    if has_own_ids and has_own_integer_labels(allowed):
        raise ValueError(
            "allowed is a pandas mask whose labels are not its positions, and the index has ids of "
            "its own. If the labels are the ids, pass allowed.index[allowed]; if the positions "
            "are, pass allowed.to_numpy()"
        )
    if has_own_ids and is_column(allowed) and len(mask) < next_id:
        raise ValueError(
            f"allowed is a column of {len(mask)} rows, but a mask is indexed by id, and the ids "
            f"reach {next_id - 1}. Pass the ids of the allowed rows or, if the positions are the "
            "ids, np.asarray(allowed)"
        )
    if is_column(allowed) and 0 < n_renumbered == len(mask):
        raise ValueError(
            "allowed is a column with a row for each item, but a mask is indexed by id, and the "
            "ids are not the items' row numbers. Pass the ids of the allowed rows or, if the "
            "column is in order of id, np.asarray(allowed)"
        )
    if mask.ndim != 1 or rows not in (None, len(mask)):
        wanted = "be 1-D" if rows is None else f"have one entry for each of the {rows} points"
        raise ValueError(f"as a mask, allowed must {wanted}, but has shape {mask.shape}")
    numbering.require_row_order(allowed, "allowed")
    return np.ascontiguousarray(mask).view(np.uint8)


def _as_mask(allowed: Any) -> NDArray[np.bool_] | None:
    values = cells_of(allowed, "allowed").values if shape_of(allowed) else np.asarray(allowed)
    if values.dtype != object or values.ndim != 1:
        return values if values.dtype == bool else None
    if {bool, np.bool_}.isdisjoint(map(type, values)):
        return None
    for row, value in enumerate(values):
        if is_missing(value):
            message = f"allowed[{ROW}] is missing; fill the gaps with True or False"
            raise RowValueError(message, "allowed", row)
        if not isinstance(value, bool | np.bool_):
            return None
    return values.astype(bool)


def look_up(values: Any, ids: Ids, by: str | None, numbering: Numbering) -> NDArray[Any]:
    """The item of `values` for each id, by position or by pandas label, as objects."""
    if by not in (None, "position", "label"):
        raise ValueError(f'by must be "position" or "label", not {by!r}')
    if by is None and numbering.has_own_ids and has_own_integer_labels(values):
        raise ValueError(
            "values has pandas labels that are not its positions, and the index has ids of its "
            'own; pass by="label" if the ids are those labels, or by="position" if they are not'
        )
    if by is None:
        numbering.require_row_order(values, "values", 'by="position"')
    elif by == "label" and row_labels(values) is not None and numbering.hides_labels():
        raise ValueError(
            "the ids are positions in the data that the index was built from, and not its labels; "
            'leave out by="label", and pass values.loc[data.index]'
        )
    rows = _positions_of_labels(values, ids) if by == "label" else ids
    if origin(values).library:
        values = eager(values, "values")
    elif not isinstance(values, np.ndarray):
        values = as_items(values, "values")
    if len(rows) and rows.max() >= (count := count_rows(values, "values")):
        raise IndexError(
            f"values has {count} rows, so none at the position of id {rows.max()}; pass one for "
            'every id or, for a pandas column that is labelled by id, by="label"'
        )
    if by is None and is_column(values) and 0 < numbering.n_renumbered == len(values):
        raise ValueError(
            "values is a column with a row for each item, but the ids are not the items' row "
            'numbers. Put it in order of id and pass by="position" or, for a pandas column that '
            'is labelled by id, pass by="label"'
        )
    if isinstance(values, np.ndarray):
        return objects(
            values[rows].tolist() if values.dtype.kind in "biufSU" else list(values[rows])
        )
    # An array would trim strings, refuse ragged items and round integers beside a null.
    return objects(as_items(take_rows(values, rows), "values") if len(rows) else [])


def _positions_of_labels(values: Any, ids: Ids) -> Ids:
    if (labels := row_labels(values)) is None:
        raise TypeError(f'by="label" needs a pandas column, not a {type(values).__name__}')
    if not labels.is_unique:
        raise ValueError('by="label" needs unique labels, but those of values repeat')
    rows: Ids = labels.get_indexer(ids)
    if (rows < 0).any():
        raise KeyError(f"id {ids[rows.argmin()]} is not among the labels of values")
    return rows
