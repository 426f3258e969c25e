"""Keeps NumPy's threads out of the way of our own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()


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


@cache
def _thread_pools() -> Any:
    """Finding the loaded libraries takes longer than a small fit does."""
    return ThreadpoolController()
