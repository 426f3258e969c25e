"""Leave-one-out for nearest neighbours: ask for one more, and pass over the pattern itself.

Removing a row keeps the others in (distance, id) order, so the votes are those of a refit.
Cost: one search of all the patterns.
"""

from typing import Any

import numpy as np

from ..._learning.arrays import Array
from ..._metrics import resolve
from ..._results import Neighbors
from .._neighbors import KNeighborsClassifier


class _Others(KNeighborsClassifier):
    """Classifies its own training patterns, each by the others."""

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> Neighbors:
        distances, rows = super().kneighbors(X, self.n_neighbors + 1)
        is_other = rows != np.arange(len(rows))[:, None]
        # Earlier duplicates can crowd a pattern out of its own list.
        is_other[:, -1] &= ~is_other.all(axis=1)
        shape = len(rows), self.n_neighbors
        return Neighbors(distances[is_other].reshape(shape), rows[is_other].reshape(shape))


def neighbors(model: KNeighborsClassifier, X: Any, y: Array, labels: Array) -> Array | None:
    others = _Others(**model.get_params(deep=False)).fit(X, labels)
    if others.n_neighbors >= len(labels):
        return None
    if model.metric != "precomputed":
        metric = resolve(model.metric, model.metric_params or {})
        if not metric.is_settled:
            return None  # Each refit would estimate a covariance of its own.
    return others.predict(X)
