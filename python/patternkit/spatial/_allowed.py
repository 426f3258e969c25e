"""The ids that a filtered search may return, as an array that the trees read."""

from collections.abc import Set
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._data import Ids, as_ids

Filter: TypeAlias = NDArray[np.uint8] | Ids


def as_filter(allowed: Any, rows: int | None) -> Filter | None:
    """A mask as bytes, or a list of ids. If ids are row numbers, a mask must cover all `rows`."""
    if allowed is None:
        return None
    if isinstance(allowed, Set):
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
