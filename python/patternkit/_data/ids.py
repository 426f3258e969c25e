"""The ids of an index."""

from collections.abc import Set
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .collections import as_items
from .columns import cells_of
from .containers import is_masked, origin, require_no_frame, shape_of

Ids: TypeAlias = NDArray[np.int64]
Filter: TypeAlias = NDArray[np.uint8] | Ids


def as_ids(
    ids: Any, name: str = "ids", too_large: type[Exception] = ValueError, *, ordered: bool = True
) -> Ids:
    """One id or many, as a flat array of its own. A set is taken unless they must be `ordered`."""
    require_no_frame(ids, name)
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
