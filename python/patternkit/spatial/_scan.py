"""Exact search under any metric, by scanning every pattern."""

from typing import Any

from .._input import as_integer, as_jobs
from .._metrics import Metric, MetricLike, from_state, resolve, to_state
from .._native import Scan, as_cutoff
from .._results import Matches, Neighbors, Pairs
from .._runtime import drive, nearest
from .._storage import Stored


class ScanIndex(Stored):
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
        rule = resolve(metric, params)
        patterns = rule.read(X, "X", "stored", n_jobs)
        self._build(rule.settle({"X": patterns}), patterns, n_jobs)

    def _build(self, metric: Metric[Any], patterns: Any, n_jobs: int | None) -> None:
        self._metric, self._patterns, self._n_jobs = metric, patterns, n_jobs
        self._scan = metric.bind(patterns, "search", n_jobs)

    def __len__(self) -> int:
        return len(self._patterns)

    def __repr__(self) -> str:
        return f"<ScanIndex of {len(self):,} patterns>"

    def query(
        self,
        X: Any,
        k: int = 1,
        *,
        max_distance: float | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """The `k` nearest patterns of each query that lie within `max_distance`, inclusive.

        `X` is a collection, or one string or 1-D numeric sequence; for one, the result has no
        leading axis. Unfilled places hold ``inf`` and ``NO_MATCH``.
        """
        k, cutoff = as_integer(k, "k", 1), as_cutoff(max_distance, "max_distance")
        n_jobs = self._jobs(n_jobs)
        scan, count = self._scan_queries(X, n_jobs)
        found = nearest(scan, 1 if count is None else count, k, cutoff, n_jobs, progress)
        return Neighbors(found.distances[0], found.indices[0]) if count is None else found

    def query_radius(
        self, X: Any, r: float, *, n_jobs: int | None = None, progress: bool = False
    ) -> Matches:
        """Every pattern within `r` of each query, inclusive. One query gives one row."""
        radius, n_jobs = _as_radius(r), self._jobs(n_jobs)
        scan, _ = self._scan_queries(X, n_jobs)
        return Matches(*drive(scan.within, radius, n_jobs, progress))

    def query_pairs(self, r: float, *, n_jobs: int | None = None, progress: bool = False) -> Pairs:
        """Every pair of indexed patterns within `r` of each other, inclusive."""
        radius = _as_radius(r)
        self._metric.require_symmetric("query_pairs")
        scan = self._scan(self._patterns)
        return Pairs(*drive(scan.pairs, radius, self._jobs(n_jobs), progress))

    def _jobs(self, n_jobs: int | None) -> int | None:
        return self._n_jobs if n_jobs is None else as_jobs(n_jobs)

    def _scan_queries(self, X: Any, n_jobs: int | None) -> tuple[Scan, int | None]:
        """The scan, and the number of queries, which is None for a lone item."""
        is_lone = self._metric.is_one_item(X)
        queries = self._metric.read([X] if is_lone else X, "X", "query", n_jobs)
        return self._scan_patterns(queries), None if is_lone else len(queries)

    def _scan_patterns(self, queries: Any) -> Scan:
        self._metric.require_comparable(queries, self._patterns, ("X", "the index"))
        return self._scan(queries)

    def _export(self) -> dict[str, Any]:
        patterns = self._metric.export(self._patterns)
        return {"metric": to_state(self._metric), "patterns": patterns, "n_jobs": self._n_jobs}

    def _restore(self, state: dict[str, Any]) -> None:
        metric = from_state(*state["metric"])
        self._build(metric, metric.restore(state["patterns"]), as_jobs(state["n_jobs"]))


def _as_radius(r: float) -> float:
    if r is None:
        raise TypeError("r must be one real number, not None")
    return as_cutoff(r, "r")
