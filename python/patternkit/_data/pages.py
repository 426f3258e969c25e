"""Room for a large copy of users' data, which often lives only as long as one call."""

import math
import mmap
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._native import require_memory

_HUGE_PAGE = 2 << 20
#: Below this, rounding up to whole huge pages would waste too large a share.
_LEAST_MAPPED = 4 * _HUGE_PAGE


def empty_matrix(shape: tuple[int, int], dtype: DTypeLike) -> NDArray[Any]:
    """`np.empty` within the memory budget, and on huge pages of its own where that pays.

    Freed on the heap, a large copy makes the allocator give back the memory of the whole call, so
    that the next call faults all of it in again. That can take half as long as building a tree.
    """
    require_memory(size := math.prod(shape) * np.dtype(dtype).itemsize)
    if sys.platform == "linux" and size >= _LEAST_MAPPED and _has_huge_pages():
        with suppress(OSError):
            room = mmap.mmap(-1, size + 2 * _HUGE_PAGE, flags=mmap.MAP_PRIVATE)
            room.madvise(mmap.MADV_HUGEPAGE)
            start = -np.frombuffer(room, np.uint8).ctypes.data % _HUGE_PAGE
            return np.ndarray(shape, dtype, room, start)
    return np.empty(shape, dtype)


@cache
def _has_huge_pages() -> bool:
    try:
        return "[never]" not in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text()
    except OSError:
        return False
