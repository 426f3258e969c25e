"""Runs many jobs on the same data through joblib, whichever back end is active."""

import multiprocessing
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple
from uuid import uuid4

from joblib.parallel import LokyBackend, get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from .._native import default_threads

# Starting processes takes about a second, so less work than this is done sooner without them.
_WORTH_PROCESSES = 2.0
# First calls are slow, so the pace is judged only after this long.
_SETTLING_SECONDS = 0.25
# A shorter job is done sooner than it is sent.
_SHORTEST_JOB = 0.0005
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


@contextmanager
def workers_as_needed(
    function: Callable[..., Any],
    data: tuple[Any, ...],
    n_jobs: int | None,
    count: int | None = None,
) -> Iterator[Workers]:
    """The same, but if no one chose a number, every core once the work proves long.

    `count` is the number of all the jobs, if it is known.
    """
    backend, configured = get_active_backend()
    with ExitStack() as stack:
        is_open = n_jobs is None and configured is None and isinstance(backend, LokyBackend)
        # A worker of multiprocessing's pool may not start processes.
        if is_open and not multiprocessing.current_process().daemon:
            yield Workers(_HereWhileShort(function, data, count, stack).run, default_threads())
        else:
            yield stack.enter_context(workers(function, data, n_jobs))


@dataclass
class _HereWhileShort:
    """Runs jobs in this process, until their pace shows that the rest are worth processes."""

    function: Callable[..., Any]
    data: tuple[Any, ...]
    count: int | None
    stack: ExitStack
    done: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    pool: Workers | None = None
    has_pool_failed: bool = False

    def run(self, jobs: Iterable[Any]) -> Iterator[Any]:
        rest = iter(jobs)
        for job in rest:
            self.pool = None if self.has_pool_failed else self.pool or self._pool_if_worthwhile()
            if self.pool:
                yield from self._run_in(self.pool, chain([job], rest))
                return
            start, used = time.perf_counter(), time.process_time()
            result = self.function(job, *self.data)
            self.done += 1
            self.seconds += time.perf_counter() - start
            self.cpu_seconds += time.process_time() - used
            yield result

    def _run_in(self, pool: Workers, jobs: Iterator[Any]) -> Iterator[Any]:
        """No one asked for processes, so whatever fails there is done here.

        A job or a result that cannot be pickled then succeeds, and a true error is raised again.
        """
        unanswered: deque[Any] = deque()
        source_error = None

        def sent() -> Iterator[Any]:
            nonlocal source_error
            try:
                for job in jobs:
                    unanswered.append(job)
                    yield job
            except Exception as error:
                # A generator that has raised would seem merely to have ended.
                source_error = error

        try:
            for result in pool.run(sent()):
                unanswered.popleft()
                yield result
        except Exception:
            self.has_pool_failed = True
        if self.has_pool_failed:
            yield from self.run(chain(unanswered, jobs))
        if source_error is not None:
            raise source_error

    def _pool_if_worthwhile(self) -> Workers | None:
        if self.seconds <= _SETTLING_SECONDS:
            return None
        # Work of unknown length is taken to be half done.
        left = max(self.done, 2) if self.count is None else self.count - self.done
        pace, cores = self.seconds / self.done, default_threads()
        size = cores if self.count is None else min(cores, left)
        # An estimator whose own threads fill the cores gains nothing from processes.
        has_idle_cores = size > 1 and self.cpu_seconds < 0.8 * size * self.seconds
        if not (has_idle_cores and pace >= _SHORTEST_JOB and pace * left > _WORTH_PROCESSES):
            return None
        # Each worker would otherwise inherit the whole of OMP_NUM_THREADS.
        backend = LokyBackend(nesting_level=0, inner_max_num_threads=cores // size)
        return self.stack.enter_context(workers(self.function, self.data, size, backend))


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
