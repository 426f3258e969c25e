"""Exact search under any metric, by scanning every pattern."""

from typing import Any

from .._data import as_jobs
from .._index import MetricIndex
from .._metrics import Metric, MetricLike, from_state, resolve, to_state
from .._native import Scan
from .._runtime import Settings


class ScanIndex(MetricIndex):
    """Exact top-k, radius and pair search over vectors, strings or series.

    It compares each query with every pattern, a block at a time, and never holds the matrix of
    distances. Results are ordered by (distance, id), where an id is a row number of `X`. The index
    owns a copy of `X`, can be pickled or saved, and can be queried from many threads at once.

    Parameters
    ----------
    X : collection of vectors, strings or series
        A missing string (None, NaN or NA) keeps its row and is never matched.
    metric : str or callable
        Any metric of `patternkit.distance`.
    n_jobs : int, optional
        The number of threads, for building and for any query that names none.
    **params
        The parameters of the metric. If `VI` is needed and not given, it is estimated from `X`.

    Examples
    --------
    >>> words = ["train", "brain", "crane"]
    >>> found = ScanIndex(words, "levenshtein").query("drain", k=2)
    >>> found.distances, found.take(words)
    (array([1., 1.]), array(['train', 'brain'], dtype=object))
    """

    def __init__(
        self, X: Any, metric: MetricLike = "euclidean", *, n_jobs: int | None = None, **params: Any
    ) -> None:
        n_jobs = as_jobs(n_jobs)
        rule = resolve(metric, params, X)
        patterns = rule.read(X, "X", "stored", n_jobs)
        self._build(rule.settle({"X": patterns}), patterns, n_jobs)

    def _build(self, metric: Metric[Any], patterns: Any, n_jobs: int | None) -> None:
        self._metric, self._patterns, self._n_jobs = metric, patterns, n_jobs
        self._scan = metric.bind(patterns, "search", n_jobs)

    def __len__(self) -> int:
        return len(self._patterns)

    def _pairs(self, settings: Settings) -> tuple[Any, Any, Any]:
        return self._scan(self._patterns).pairs(settings)

    def _scan_patterns(self, queries: Any) -> Scan:
        self._metric.require_comparable(queries, self._patterns, ("X", "the index"))
        return self._scan(queries)

    def _export(self) -> dict[str, Any]:
        patterns = self._metric.export(self._patterns)
        return {"metric": to_state(self._metric), "patterns": patterns, "n_jobs": self._n_jobs}

    def _restore(self, state: dict[str, Any]) -> None:
        metric = from_state(*state["metric"])
        self._build(metric, metric.restore(state["patterns"]), as_jobs(state["n_jobs"]))
