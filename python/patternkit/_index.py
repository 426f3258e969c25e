"""The query methods of an index whose metric reads the queries and whose scan answers them."""

from abc import abstractmethod
from typing import Any

from ._data import as_integer, as_jobs, as_radius
from ._metrics import Metric
from ._native import Scan, as_cutoff
from ._results import Matches, Neighbors, Pairs
from ._runtime import Settings, drive, nearest
from ._storage import Stored


class MetricIndex(Stored):
    _metric: Metric[Any]
    _n_jobs: int | None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _scan_patterns(self, queries: Any) -> Scan: ...

    @abstractmethod
    def _pairs(self, settings: Settings) -> tuple[Any, Any, Any]: ...

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} patterns>"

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
        radius, n_jobs = as_radius(r), self._jobs(n_jobs)
        scan, _ = self._scan_queries(X, n_jobs)
        return Matches(*drive(scan.within, radius, n_jobs, progress))

    def query_pairs(self, r: float, *, n_jobs: int | None = None, progress: bool = False) -> Pairs:
        """Every pair of indexed patterns within `r` of each other, inclusive."""
        radius = as_radius(r)
        self._metric.require_symmetric("query_pairs")
        return Pairs(*drive(self._pairs, radius, self._jobs(n_jobs), progress))

    def _jobs(self, n_jobs: int | None) -> int | None:
        return self._n_jobs if n_jobs is None else as_jobs(n_jobs)

    def _scan_queries(self, X: Any, n_jobs: int | None) -> tuple[Scan, int | None]:
        """The scan, and the number of queries, which is None for a single item."""
        is_single = self._metric.is_one_item(X)
        queries = self._metric.read([X] if is_single else X, "X", "query", n_jobs)
        return self._scan_patterns(queries), None if is_single else len(queries)
