"""The minimum-distance classifier."""

from typing import Any

import numpy as np

from .._learning.arrays import Array
from .._learning.estimator import Classifier
from .._learning.prototypes import PrototypeEstimator
from ._svc import SVC


class NearestPrototype(PrototypeEstimator, Classifier):
    """Give each pattern the class of the nearest prototype; of the first, if several are.

    The parameters and attributes are those of `patternkit.prototypes.ClassPrototypes`. By default
    it is the nearest-mean rule. With ``metric="mahalanobis"`` it is the minimum-Mahalanobis rule,
    under the covariance within classes.

    Examples
    --------
    >>> words, y = ["color", "colour", "colours", "gray", "grey", "greys"], [0, 0, 0, 1, 1, 1]
    >>> NearestPrototype(metric="levenshtein").fit(words, y).predict(["collar", "green"])
    array([0, 1])
    """

    _default_svc = SVC

    def predict(self, X: Any) -> Array:
        """The class of the nearest prototype of each pattern."""
        patterns, measure = self._collect(X)
        least, chosen = np.full(len(patterns), np.inf), np.zeros(len(patterns), np.intp)
        for own, targets, rows in self._spaces(patterns) if len(patterns) else ():
            distances, places = measure.nearest(own, targets)
            chosen = np.where(distances < least, rows[places], chosen)
            least = np.minimum(least, distances)
        predictions: Array = self.prototype_labels_[chosen]
        return predictions
