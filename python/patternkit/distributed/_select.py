"""Exhaustive subset search, with a task for each range of the subsets.

Idea: the criterion is prepared once, here. Each task keeps every subset of its range that could be
among the best of all, so merging them settles ties as one search does.
Cost: that of one search, shared among the threads. A named criterion sends only its matrices.
"""

import math
from copy import copy
from typing import Any

from distributed import Client

from .._data import as_integer, as_jobs
from .._typing import ColumnLike, TableLike
from ..feature_selection import ExhaustiveSelector
from ._parts import Lazy, Parts, is_lazy
from ._tasks import as_client, count_threads, later, run

# Several ranges for each thread even out the load, and a lost worker loses less.
_RANGES_PER_THREAD = 8


def select(
    selector: ExhaustiveSelector,
    X: TableLike | Lazy,
    y: ColumnLike | Lazy | None = None,
    groups: ColumnLike | Lazy | None = None,
    *,
    sample_weight: ColumnLike | Lazy | None = None,
    ranges: int | None = None,
    client: Client | None = None,
    progress: bool = False,
) -> ExhaustiveSelector:
    """Fit an `ExhaustiveSelector` on a cluster, with the answer of its own `fit`, and return it.

    Parameters
    ----------
    selector : ExhaustiveSelector
        Its `n_jobs` and its `time_limit` apply to each task.
    X, y, groups, sample_weight
        As in its `fit`. The subsets are shared out, not the data, so a Dask collection is gathered.
    ranges : int, optional
        The number of tasks. By default, eight for each thread of the cluster, or one for each if
        there is a finite `time_limit`.
    client : dask.distributed.Client, optional
        By default, the current one.
    progress : bool
        Show a progress bar.

    Returns
    -------
    ExhaustiveSelector
        The one that was given, fitted.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.feature_selection import ExhaustiveSelector
    >>> select(ExhaustiveSelector(3), *load_wine(return_X_y=True)).subset_
    (6, 9, 12)
    """
    if not isinstance(selector, ExhaustiveSelector):
        raise TypeError(
            f"selector must be an ExhaustiveSelector, not {selector!r}; to spread the refits of "
            'another, fit it under joblib.parallel_config("dask")'
        )
    client, n_jobs = as_client(client), as_jobs(selector.n_jobs)
    given = {"X": X, "y": y, "groups": groups, "sample_weight": sample_weight}
    data: dict[str, Any] = {
        name: run(client, Parts.of(each, name, client).split(1).pieces)[0]
        if is_lazy(each)
        else each
        for name, each in given.items()
    }
    problem = selector._pose(**data)
    if ranges is None:
        is_timed = problem.time_limit not in (None, math.inf)
        ranges = count_threads(client) * (1 if is_timed else _RANGES_PER_THREAD)
    count = min(as_integer(ranges, "ranges", 1), problem.n_subsets)
    # As a task of its own, the problem travels to each worker once.
    shared = later(copy, problem)
    search_part = type(problem).search_part
    tasks = [later(search_part, shared, part, count, n_jobs) for part in range(count)]
    return selector._merge(data["X"], problem, run(client, tasks, progress))
