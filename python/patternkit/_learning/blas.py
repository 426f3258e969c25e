"""Keeps NumPy's threads out of the way of our own."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
# BLAS wakes no thread for a smaller matrix, and gains more than it costs on a larger one.
_SIDES_FOR_ONE_THREAD = range(24, 1024)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """After each product BLAS's threads spin for a while, on the cores that a native call needs.

    The limit holds for the whole process. So only one caller sets it at a time, lest two restore
    each other's.
    """
    if not _lock.acquire(blocking=False):
        yield
        return
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _lock.release()


def threads_for(side: int) -> AbstractContextManager[None]:
    """For work on one square matrix, between two native calls."""
    return one_blas_thread() if side in _SIDES_FOR_ONE_THREAD else nullcontext()


@cache
def _thread_pools() -> Any:
    """Finding the loaded libraries takes longer than a small fit does."""
    return ThreadpoolController()
