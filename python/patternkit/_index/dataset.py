"""Patterns that a metric has already read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._data import RowOrder, as_jobs
from .._metrics import Metric, MetricLike, resolve


class Dataset(NamedTuple):
    """An index takes one in place of its data or of its queries, and does not read it again."""

    metric: Metric[Any]
    patterns: Any
    #: The labels of the rows, if they had any.
    order: RowOrder | None = None

    @classmethod
    def read(
        cls,
        X: Any,
        metric: MetricLike | Metric[Any],
        params: Mapping[str, Any],
        n_jobs: int | None,
        name: str = "X",
        *,
        kind: str | None = None,
        copy: bool = True,
    ) -> "Dataset":
        """The patterns of `X`, under a metric that has learnt what it needs from them.

        `kind` refuses the metrics of other patterns. Without `copy`, they may be a view of `X`.
        """
        if isinstance(X, Dataset):
            return X
        n_jobs = as_jobs(n_jobs)
        own = metric if isinstance(metric, Metric) else resolve(metric, params, X, kind=kind)
        patterns = own.read(X, name, "stored" if copy else "operand", n_jobs)
        return cls(own.settle({name: patterns}, n_jobs), patterns, RowOrder.of(X))
