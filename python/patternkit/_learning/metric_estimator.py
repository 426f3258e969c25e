"""The base of the estimators that take any metric, and so any kind of pattern."""

from collections.abc import Mapping
from typing import Any

from .._metrics import MetricLike
from .arrays import Array
from .estimator import Estimator
from .patterns import Measure


class MetricEstimator(Estimator):
    """It compares patterns under `metric`, which a fit settles and stores as plain data."""

    metric: MetricLike
    metric_params: Mapping[str, Any] | None
    n_jobs: int | None
    _metric: tuple[str, dict[str, Any]]

    def _collect_training(self, X: Any, metric: MetricLike) -> tuple[Array, Measure]:
        measure = Measure.of(metric, self.metric_params, self.n_jobs)
        patterns = measure.collect(X)
        self._begin(X, measure.shape(patterns))
        return patterns, measure.settled(patterns)

    def _collect(self, X: Any) -> tuple[Array, Measure]:
        self._require_same_names(X)
        measure = Measure.restored(self._metric, self.n_jobs)
        patterns = measure.collect(X, is_query=True)
        self._require_same_features(measure.shape(patterns))
        return patterns, measure
