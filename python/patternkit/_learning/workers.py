"""Runs many jobs on the same data through joblib, whichever back end is active."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

from joblib.parallel import LokyBackend, get_active_backend
from sklearn.utils.parallel import Parallel, delayed

# The process that first used joblib's pool. A forked child inherits the pool without its threads.
_pool_owner: int | None = None


class Workers(NamedTuple):
    #: Takes jobs, and gives their results in order, each as soon as it is ready.
    run: Callable[[Iterable[Any]], Iterable[Any]]
    size: int


@contextmanager
def workers(
    function: Callable[..., Any], data: tuple[Any, ...], n_jobs: int | None, backend: Any = None
) -> Iterator[Workers]:
    """Workers that call `function(job, *data)`. `n_jobs` and `backend` are joblib's."""
    active, configured = get_active_backend()
    size = _size(backend or active, n_jobs or configured or active.default_n_jobs)
    if size == 1:
        yield Workers(lambda jobs: (function(job, *data) for job in jobs), 1)
        return
    with ExitStack() as stack:
        call, arguments = function, data
        if backend is None and type(active).__name__ == "DaskDistributedBackend":
            # Left to joblib, an array would die with its worker, and a list go with every job.
            shared = _held(active.client, (function, data))
            stack.callback(shared.release)
            call, arguments = _call_held, (shared,)
        stream = "generator" if (backend or active).supports_return_generator else "list"
        parallel = stack.enter_context(Parallel(size, backend, stream))
        yield Workers(lambda jobs: parallel(delayed(call)(job, *arguments) for job in jobs), size)


def _size(backend: Any, n_jobs: int) -> int:
    global _pool_owner
    size = 1 if n_jobs == 1 else int(backend.effective_n_jobs(n_jobs))
    if size > 1 and isinstance(backend, LokyBackend):
        _pool_owner = _pool_owner or os.getpid()
        return size if _pool_owner == os.getpid() else 1
    return size


def _held(client: Any, value: Any) -> Any:
    """Put a value on a Dask cluster as a task. Unlike a scattered one, it outlives its worker."""
    from dask import config
    from dask.delayed import delayed as as_task

    key = f"held-{uuid4().hex}"
    # Dask's advice for a large graph is to scatter the data.
    with config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return client.compute(
            as_task(partial(_itself, value), name=key, pure=False)(dask_key_name=(key, 0))
        )


def _itself(value: Any) -> Any:
    return value


def _call_held(job: Any, shared: Any) -> Any:
    # While the cluster is down to one thread, joblib runs jobs here, and passes the future itself.
    function, data = shared if isinstance(shared, tuple) else shared.result()
    return function(job, *data)
