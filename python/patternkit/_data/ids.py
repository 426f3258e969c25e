"""The ids of an index, and the masks that choose among them."""

from collections.abc import Iterator, Set
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .alignment import has_own_integer_labels
from .collections import as_items
from .columns import cells_of
from .containers import eager, is_column, is_masked, origin, row_labels, shape_of
from .errors import ROW, RowValueError
from .frames import objects
from .rows import count_rows, take_rows
from .values import is_missing

Ids: TypeAlias = NDArray[np.int64]
Filter: TypeAlias = NDArray[np.uint8] | Ids


def as_ids(
    ids: Any, name: str = "ids", too_large: type[Exception] = ValueError, *, ordered: bool = True
) -> Ids:
    """One id or many, as a flat array of its own. A set is taken unless they must be `ordered`."""
    if origin(ids).form == "scalar":
        ids = ids.as_py()
    elif not ordered and isinstance(ids, Set):
        ids = list(ids)
    array = cells_of(ids, name).values if shape_of(ids) else None
    if array is None or array.dtype.kind not in "iu":
        if isinstance(ids, np.ndarray) and ids.ndim == 0 and not is_masked(ids):
            ids = ids.item()
        # NumPy would round large integers to floats, or take True for 1.
        is_single = isinstance(ids, Integral | float | None) or getattr(ids, "ndim", 1) == 0
        values = [ids] if is_single else as_items(ids, name)
        for kind in set(map(type, values)):
            if kind is bool or not issubclass(kind, Integral):
                raise TypeError(f"{name} must be integers, not {kind.__name__}")
        array = np.array(values, dtype=object)
    if array.ndim > 1:
        raise ValueError(f"{name} must be 1-D, but has shape {array.shape}")
    if array.dtype.kind != "i" and array.size:
        for extreme in (int(array.min()), int(array.max())):
            if not -(2**63) <= extreme < 2**63:
                raise too_large(f"{name} must be 0 or more and less than NO_MATCH, not {extreme}")
    return array.astype(np.int64).reshape(-1)


def count_renumbered(ids: Ids | None) -> int:
    """How many rows were given `ids`, or 0 if those are just their row numbers.

    A column of that length could be in the order of the rows, or in that of the ids.
    """
    return 0 if ids is None or np.array_equal(ids, np.arange(len(ids))) else len(ids)


def as_filter(
    allowed: Any,
    rows: int | None,
    *,
    has_own_ids: bool = False,
    next_id: int = 0,
    n_renumbered: int = 0,
) -> Filter | None:
    """A mask as bytes, or a list of ids. If ids are row numbers, a mask must cover all `rows`.

    `next_id` is above every id of the index, and `n_renumbered` is from `count_renumbered`.
    """
    if allowed is None:
        return None
    if isinstance(allowed, Set):
        return as_ids(allowed, "allowed", ordered=False)
    allowed = list(allowed) if isinstance(allowed, Iterator) else allowed
    mask = _as_mask(allowed)
    if mask is None:
        ids = as_ids(allowed, "allowed")
        if len(ids) > 2 and ids.min() >= 0 and ids.max() <= 1:
            raise TypeError("allowed looks like a mask of 0 and 1; pass it as booleans")
        return ids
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


def look_up(
    values: Any, ids: Ids, by: str | None, has_own_ids: bool, n_renumbered: int
) -> NDArray[Any]:
    """The item of `values` for each id, by position or by pandas label, as objects."""
    if by not in (None, "position", "label"):
        raise ValueError(f'by must be "position" or "label", not {by!r}')
    if by is None and has_own_ids and has_own_integer_labels(values):
        raise ValueError(
            "values has pandas labels that are not its positions, and the index has ids of its "
            'own; pass by="label" if the ids are those labels, or by="position" if they are not'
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
    if by is None and is_column(values) and 0 < n_renumbered == len(values):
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
