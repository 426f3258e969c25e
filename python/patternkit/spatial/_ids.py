"""Ids and sets of allowed ids, as the arrays that the trees read."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._input import as_items

Ids: TypeAlias = NDArray[np.int64]
Filter: TypeAlias = NDArray[np.uint8] | Ids


def as_ids(ids: Any, name: str = "ids", too_large: type[Exception] = ValueError) -> Ids:
    """One id or many, as a flat array of its own."""
    array = np.asarray(ids) if hasattr(ids, "dtype") else None
    if array is None or array.dtype.kind not in "iu" or hasattr(ids, "_mask"):
        # NumPy would round large integers to floats, or take True for 1.
        is_lone = isinstance(ids, Integral | float | None) or getattr(ids, "ndim", 1) == 0
        values = [ids] if is_lone else as_items(ids, name)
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


def as_filter(allowed: Any, rows: int | None) -> Filter | None:
    """A mask as bytes, or a list of ids. If ids are row numbers, a mask must cover all `rows`."""
    if allowed is None:
        return None
    if isinstance(allowed, set | frozenset):
        return as_ids(list(allowed), "allowed")
    mask = np.asarray(allowed)
    if mask.dtype != bool:
        ids = as_ids(allowed, "allowed")
        if len(ids) > 2 and ids.min() >= 0 and ids.max() <= 1:
            raise TypeError("allowed looks like a mask of 0 and 1; pass it as booleans")
        return ids
    if mask.ndim != 1 or rows not in (None, len(mask)):
        wanted = "be 1-D" if rows is None else f"have one entry for each of the {rows} points"
        raise ValueError(f"as a mask, allowed must {wanted}, but has shape {mask.shape}")
    return np.ascontiguousarray(mask).view(np.uint8)
