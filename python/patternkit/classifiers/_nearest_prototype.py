"""The minimum-distance classifier."""

import numpy as np

from .._learning.arrays import Array, blocks
from .._learning.estimator import Classifier
from .._learning.prototypes import PrototypeEstimator
from .._typing import PatternsLike
from ._svc import SVC

_DISTANCES_AT_ONCE = 1 << 22


class NearestPrototype(PrototypeEstimator, Classifier):
    """Give each pattern the class of the nearest prototype; of the first, if several are.

    By default it is the nearest-mean rule. With ``metric="mahalanobis"`` it is the
    minimum-Mahalanobis rule, under the covariance within classes. Its attributes are those of
    `patternkit.prototypes.ClassPrototypes`.

    Parameters
    ----------
    method, n_prototypes, metric, metric_params, covariance, svc, random_state, n_jobs
        As for `patternkit.prototypes.ClassPrototypes`.

    Examples
    --------
    >>> words, y = ["color", "colour", "colours", "gray", "grey", "greys"], [0, 0, 0, 1, 1, 1]
    >>> NearestPrototype(metric="levenshtein").fit(words, y).predict(["collar", "green"])
    array([0, 1])
    """

    _default_svc = SVC

    def predict(self, X: PatternsLike) -> Array:
        """The class of the nearest prototype of each pattern.

        Parameters
        ----------
        X : collection of vectors, table rows, strings or series
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns,)
            Labels from `classes_`.

        Examples
        --------
        >>> NearestPrototype().fit([[0], [4]], ["a", "b"]).predict([[3]]).tolist()
        ['b']
        """
        patterns, measure = self._collect(X)
        count = patterns.shape[0]
        least, chosen = np.full(count, np.inf), np.zeros(count, np.intp)
        for own, targets, rows in self._spaces(patterns) if count else ():
            distances, places = measure.nearest(own, targets)
            chosen = np.where(distances < least, rows[places], chosen)
            least = np.minimum(least, distances)
        predictions: Array = self.prototype_labels_[chosen]
        return predictions

    def decision_function(self, X: PatternsLike) -> Array:
        """A score for each pattern, from its distance to the nearest prototype of each class.

        Parameters
        ----------
        X : collection of vectors, table rows, strings or series
            Patterns like those of the fit.

        Returns
        -------
        ndarray
            A column for each class, holding that distance negated. For two classes, one score that
            is positive for the second: the distance to the first, less that to the second.

        Examples
        --------
        >>> NearestPrototype().fit([[0], [4]], ["a", "b"]).decision_function([[3]])
        array([2.])
        """
        patterns, measure = self._collect(X)
        count = patterns.shape[0]
        least = np.empty((count, len(self.classes_)))
        for own, targets, rows in self._spaces(patterns) if count else ():
            classes, firsts = np.unique(self._owners[rows], return_index=True)
            distances = measure.to(targets)
            for block in blocks(count, len(rows), _DISTANCES_AT_ONCE // len(rows) + 1):
                least[block, classes] = np.minimum.reduceat(distances(own[block]), firsts, axis=1)
        return least[:, 0] - least[:, 1] if len(self.classes_) == 2 else -least
