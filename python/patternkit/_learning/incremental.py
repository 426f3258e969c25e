"""Classifiers that are a function of class statistics, and so can learn a batch at a time."""

from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax

from .._data import encode_labels
from .arguments import as_priors, as_shaped
from .arrays import Array
from .estimator import Classifier, atomic
from .statistics import ClassStatistics


class StatisticalClassifier(Classifier):
    """A subclass learns in `_absorb`, and scores the classes in `_log_likelihoods`."""

    priors: Any
    _statistics: ClassStatistics | None

    def _absorb(self, X: Any, labels: Array) -> None:
        """Learn from a batch, on top of `_statistics` unless that is None."""
        raise NotImplementedError

    def _log_likelihoods(self, X: Any) -> Array:
        """For data that has been read. A term that all classes share may be left out."""
        raise NotImplementedError

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from patterns and their labels."""
        X, self._statistics = self._read_training(X), None
        self._absorb(X, self._read_labels(y, len(X)))
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from one more batch. The first call must list all the `classes` that will come."""
        owner = type(self).__name__
        listed = None if classes is None else encode_labels(classes, len(classes), owner)[0]
        if hasattr(self, "classes_"):
            if self._statistics is None:
                raise ValueError("a model built from parameters has no sample to add to; use fit")
            if listed is not None and not np.array_equal(listed, self.classes_):
                raise ValueError(f"classes={listed} is not the same as before: {self.classes_}")
            X = self._read(X)
        elif listed is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        else:
            X, self._statistics, self.classes_ = self._read_training(X), None, listed
        found, labels = encode_labels(y, len(X), owner)
        positions = np.array([self._position(label, "y") for label in found], np.intp)
        if len(X):
            self._absorb(X, positions[labels])
        return self

    def _position(self, label: Any, name: str) -> int:
        matches = np.flatnonzero(self.classes_ == label)
        if len(matches) != 1:
            raise ValueError(
                f"{name} holds {label!r}, which is not among the classes {self.classes_}"
            )
        return int(matches[0])

    def _merged(self, batch: ClassStatistics) -> ClassStatistics:
        if self._statistics is None:
            return batch
        if len(self._statistics.scatters) != len(batch.scatters):
            raise ValueError("the kind of covariance has changed since the last batch; use fit")
        return self._statistics.merge(batch)

    def _set_priors(self, counts: Array, loss: Any = None) -> None:
        """A class that has not been seen yet cannot be predicted, whatever its prior."""
        self.class_count_, self.priors_ = counts, as_priors(self.priors, counts)
        possible = np.where(counts > 0, self.priors_, 0)
        if not possible.any():
            raise ValueError("priors gives 0 to every class that has patterns")
        with np.errstate(divide="ignore"):
            self._log_priors = np.log(possible)
        self._loss = None if loss is None else as_shaped(loss, "loss", (len(counts),) * 2)

    def _scores(self, X: Any) -> Array:
        scores = self._log_likelihoods(self._read(X))
        scores += self._log_priors
        return scores

    def predict(self, X: Any) -> Array:
        """The likeliest class of each pattern or, given a `loss`, the one of least risk."""
        scores = self._scores(X)
        if self._loss is not None:
            scores = -softmax(scores, axis=1) @ self._loss
        predictions: Array = self.classes_[scores.argmax(axis=1)]
        return predictions

    def predict_proba(self, X: Any) -> Array:
        """The posterior probabilities, with columns in the order of `classes_`."""
        probabilities: Array = softmax(self._scores(X), axis=1)
        return probabilities

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithms of `predict_proba`, accurate even where that underflows."""
        logarithms: Array = log_softmax(self._scores(X), axis=1)
        return logarithms
