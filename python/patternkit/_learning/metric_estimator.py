"""The base of the estimators that take any metric, and so any kind of pattern."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._metrics import MetricLike
from .arrays import Array
from .estimator import Estimator
from .patterns import Measure, describe_input


class MetricEstimator(Estimator):
    """It compares patterns under `metric`, which a fit settles and stores as plain data."""

    metric: MetricLike
    metric_params: Mapping[str, Any] | None
    n_jobs: int | None
    _metric: tuple[str, dict[str, Any]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        describe_input(tags.input_tags, self.metric, self.metric_params)
        return tags

    def _collect_training(self, X: Any, metric: MetricLike) -> tuple[Array, Measure]:
        X = list(X) if isinstance(X, Iterator) else X
        patterns, measure = Measure.of(metric, self.metric_params, self.n_jobs, X).learnt(X)
        if measure.metric.kind == "tables":
            self._read_training_table(X)
        else:
            self._begin(X, measure.shape(patterns))
        return patterns, measure

    def _collect(self, X: Any) -> tuple[Array, Measure]:
        check_is_fitted(self)
        measure = Measure.restored(self._metric, self.n_jobs)
        if measure.metric.kind == "tables" and self._columns:
            X = {column.name: column.values for column in self._read_table(X).columns}
        else:
            self._require_same_names(X)
        patterns = measure.collect(X, is_query=True)
        self._require_same_features(measure.shape(patterns))
        return patterns, measure
