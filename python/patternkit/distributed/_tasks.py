"""Builds task graphs and hands them to Dask."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any
from uuid import uuid4

import dask
import distributed
from dask.base import annotate, compute
from dask.delayed import Delayed, delayed
from distributed import Client

# The most results that one task combines, and so holds at once.
_FAN_IN = 8
# Dask's advice for a large graph is to scatter the data, which could then not be recomputed.
_DATA_IN_GRAPH = {"distributed.admin.large-graph-warning-threshold": "1 PB"}


def as_client(client: Client | None) -> Client:
    if isinstance(client, Client):
        return client
    if client is not None:
        raise TypeError(f"client must be a dask.distributed.Client, not {type(client).__name__}")
    try:
        return distributed.get_client()
    except ValueError:
        raise ValueError(
            "there is no Dask client; start one with dask.distributed.Client(), or pass client="
        ) from None


def count_threads(client: Client) -> int:
    """How many tasks the cluster runs at once; 1 if its workers have yet to come."""
    return max(sum(client.nthreads().values()), 1)


def later(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Delayed:
    """A call whose positional arguments may be results of other tasks.

    Dask never sees the other arguments. It would walk through each list, and replace any string
    that equals the name of a task.
    """
    inputs = [arg for arg in args if isinstance(arg, Delayed)]
    fixed = [... if isinstance(arg, Delayed) else arg for arg in args]
    key = f"{function.__name__.strip('_')}-{uuid4().hex}"
    call = delayed(partial(_call, function, fixed, kwargs), name=key, pure=False)
    # A tuple puts the task in a group of its own. Dask takes a large group with few inputs for one
    # that loads data, and runs it on any worker, which would drag the shards after it.
    task: Delayed = call(*inputs, dask_key_name=(key, 0))
    return task


def _call(function: Callable[..., Any], fixed: list[Any], kwargs: Any, /, *inputs: Any) -> Any:
    rest = iter(inputs)
    return function(*(next(rest) if arg is ... else arg for arg in fixed), **kwargs)


def combined(function: Callable[..., Any], tasks: Sequence[Delayed], **kwargs: Any) -> Delayed:
    """Reduce results in a tree whose shape and order do not depend on which finish first."""
    while len(tasks) > 1:
        groups = [tasks[start : start + _FAN_IN] for start in range(0, len(tasks), _FAN_IN)]
        tasks = [later(function, *group, **kwargs) if group[1:] else group[0] for group in groups]
    return tasks[0]


def run(client: Client | None, tasks: Sequence[Delayed], progress: bool = False) -> list[Any]:
    """The results of some tasks. Without a client, Dask's default scheduler runs them."""
    if client is None:
        with dask.config.set(_DATA_IN_GRAPH):
            return list(compute(*tasks))
    with dask.config.set(_DATA_IN_GRAPH):
        futures = client.compute(list(tasks))
    try:
        if progress:
            distributed.progress(futures, notebook=False)
        return list(client.gather(futures))
    finally:
        # A traceback would keep the futures alive, and the cluster at work after Ctrl-C.
        for future in futures:
            future.release()


def keep(client: Client, tasks: Sequence[Delayed]) -> list[Delayed]:
    """Start some tasks, and hold their results on the workers. Dask recomputes any that is lost."""
    with dask.config.set(_DATA_IN_GRAPH):
        # Optimising would drop the wishes of `spread`.
        return list(client.persist(list(tasks), optimize_graph=False))


def spread(client: Client, function: Callable[..., Any], calls: Sequence[Any]) -> list[Delayed]:
    """Calls that prefer the workers in turn. With inputs in common, they would all go to one."""
    tasks = []
    for args, worker in zip(calls, cycle(sorted(client.nthreads()) or [None]), strict=False):
        with annotate(**({"workers": [worker], "allow_other_workers": True} if worker else {})):
            tasks.append(later(function, *args))
    return tasks
