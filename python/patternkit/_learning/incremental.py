"""Classifiers that are a function of class statistics, and so can learn a batch at a time."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax, softmax

from .._data import encode_labels, require_label_order
from .._typing import VectorsLike
from .arguments import as_priors, as_shaped
from .arrays import Array
from .estimator import Classifier, atomic, read_weights
from .mergeable import Mergeable
from .statistics import ClassStatistics


class StatisticalClassifier(Classifier, Mergeable):
    """A subclass learns in `_absorb`, and scores the classes in `_log_likelihoods`."""

    priors: Any
    _statistics: ClassStatistics | None

    def _absorb(self, X: Any, labels: Array, weights: Array | None = None) -> None:
        """Learn from a batch, on top of `_statistics` unless that is None."""
        raise NotImplementedError

    def _log_likelihoods(self, X: Any, rivals: Array | None = None) -> Array:
        """For data that has been read. Given a mask of `rivals`, only the differences between those
        classes matter, and a term that they share may be left out.
        """
        raise NotImplementedError

    @atomic
    def fit(self, X: VectorsLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from patterns and their labels.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            The training patterns.
        y : array-like of shape (patterns,)
            The class of each pattern.
        sample_weight : array-like of shape (patterns,), optional
            A pattern of weight 3 counts as three copies of it.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from patternkit.classifiers import GaussianBayes
        >>> GaussianBayes().fit([[0], [4], [7], [9]], list("aabb"), [3, 1, 1, 1]).means_.tolist()
        [[1.0], [8.0]]
        """
        self._learn(X, y, sample_weight)
        return self

    def _learn(self, X: Any, y: Any, sample_weight: Any) -> None:
        X, self._statistics = self._read_training(X), None
        count = X.shape[0]
        self._absorb(X, self._read_labels(y, count), read_weights(sample_weight, count))

    @atomic
    def partial_fit(
        self,
        X: VectorsLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        classes : array-like, optional
            All the classes that will come. The first call needs them.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from patternkit.classifiers import GaussianBayes
        >>> model = GaussianBayes().partial_fit([[0], [2]], ["a", "a"], classes=["a", "b"])
        >>> model.partial_fit([[7], [9]], ["b", "b"]).predict([[6]]).tolist()
        ['b']
        """
        owner = type(self).__name__
        listed = None if classes is None else encode_labels(classes, None, owner, "classes")[0]
        if hasattr(self, "classes_"):
            if self._statistics is None:
                raise ValueError("a model built from parameters has no sample to add to; use fit")
            if listed is not None and not np.array_equal(listed, self.classes_):
                raise ValueError(f"classes={listed} is not the same as before: {self.classes_}")
            read = self._read(X)
        elif listed is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        else:
            read, self._statistics, self.classes_ = self._read_training(X), None, listed
        found, labels = encode_labels(y, read.shape[0], owner)
        positions = np.array([self._position(label, "y") for label in found], np.intp)
        if len(labels):
            self._absorb(read, positions[labels], read_weights(sample_weight, len(labels)))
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
        require_label_order(self.priors, "priors", self.classes_, "classes")
        require_label_order(loss, "loss", self.classes_, "classes")
        self.class_count_, self.priors_ = counts, as_priors(self.priors, counts)
        possible = np.where(counts > 0, self.priors_, 0)
        if not possible.any():
            raise ValueError("priors gives 0 to every class that has patterns")
        with np.errstate(divide="ignore"):
            self._log_priors = np.log(possible)
        self._loss = None if loss is None else as_shaped(loss, "loss", (len(counts),) * 2)

    def _scores(self, X: Any) -> Array:
        scores = self._log_likelihoods(self._read(X), self._log_priors > -np.inf)
        scores += self._log_priors
        return scores

    def predict(self, X: VectorsLike) -> Array:
        """The likeliest class of each pattern or, given a `loss`, the one of least risk.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns,)
            Labels from `classes_`.

        Examples
        --------
        >>> from patternkit.classifiers import GaussianBayes
        >>> GaussianBayes().fit([[0], [2], [4], [6]], list("aabb")).predict([[2], [5]]).tolist()
        ['a', 'b']
        """
        scores = self._scores(X)
        if self._loss is not None:
            scores = -softmax(scores, axis=1) @ self._loss
        predictions: Array = self.classes_[scores.argmax(axis=1)]
        return predictions

    def predict_proba(self, X: VectorsLike) -> Array:
        """The posterior probability of each class.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns, classes)
            With columns in the order of `classes_`.

        Examples
        --------
        >>> from patternkit.classifiers import GaussianBayes
        >>> GaussianBayes().fit([[0], [2], [4], [6]], list("aabb")).predict_proba([[3]])
        array([[0.5, 0.5]])
        """
        probabilities: Array = softmax(self._scores(X), axis=1)
        return probabilities

    def predict_log_proba(self, X: VectorsLike) -> Array:
        """The logarithms of `predict_proba`, accurate even where that underflows.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns, classes)
            With columns in the order of `classes_`.

        Examples
        --------
        >>> from patternkit.classifiers import GaussianBayes
        >>> model = GaussianBayes().fit([[0], [2], [4], [6]], list("aabb"))
        >>> model.predict_log_proba([[1003]]).round().tolist()
        [[-4000.0, 0.0]]
        """
        logarithms: Array = log_softmax(self._scores(X), axis=1)
        return logarithms

    def log_discriminants(self, X: VectorsLike) -> Array:
        """The discriminant functions, ln p(x | class) + ln P(class).

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns, classes)
            With columns in the order of `classes_`.

        Examples
        --------
        >>> from patternkit.classifiers import NaiveBayes
        >>> model = NaiveBayes(alpha=0).fit([["sun"], ["sun"], ["rain"], ["sun"]], list("aabb"))
        >>> np.exp(model.log_discriminants([["sun"]])).round(3).tolist()
        [[0.5, 0.25]]
        """
        logs: Array = self._log_likelihoods(self._read(X)) + self._log_priors
        return logs

    def log_likelihood_ratio(
        self, X: VectorsLike, positive: Hashable = None, negative: Hashable = None
    ) -> Array:
        """The difference ln p(x | positive) - ln p(x | negative).

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            Patterns like those of the fit.
        positive, negative : labels, optional
            Needed for three classes or more. Of two, the second is the positive.

        Returns
        -------
        ndarray of shape (patterns,)
            Above 0 where the positive class explains the pattern better. Where ``alpha=0`` rules
            out both classes, it is the limit as `alpha` falls to 0.

        Examples
        --------
        >>> from patternkit.classifiers import GaussianBayes
        >>> model = GaussianBayes().fit([[0], [2], [4], [6]], list("aabb"))
        >>> model.log_likelihood_ratio([[4]]).round(6).tolist()
        [4.0]
        """
        X, (a, b) = self._read(X), self._pair(positive, negative)
        logs = self._log_likelihoods(X, np.isin(np.arange(len(self.classes_)), [a, b]))
        ratios: Array = logs[:, a] - logs[:, b]
        return ratios

    def likelihood_ratio(
        self, X: VectorsLike, positive: Hashable = None, negative: Hashable = None
    ) -> Array:
        """The ratio p(x | positive) / p(x | negative). NumPy warns if it overflows.

        Parameters
        ----------
        X, positive, negative
            As for `log_likelihood_ratio`.

        Returns
        -------
        ndarray of shape (patterns,)
            Above 1 where the positive class explains the pattern better.

        Examples
        --------
        >>> from patternkit.classifiers import NaiveBayes
        >>> model = NaiveBayes(alpha=0).fit([["sun"], ["sun"], ["rain"], ["sun"]], list("aabb"))
        >>> model.likelihood_ratio([["sun"]], positive="a").round(6).tolist()
        [2.0]
        """
        ratios: Array = np.exp(self.log_likelihood_ratio(X, positive, negative))
        return ratios

    def _pair(self, positive: Any, negative: Any) -> tuple[int, int]:
        if positive is not None and negative is not None:
            return self._position(positive, "positive"), self._position(negative, "negative")
        if len(self.classes_) != 2:
            raise ValueError(f"name the positive and the negative class among {self.classes_}")
        if negative is not None:
            return self._pair(negative, None)[::-1]
        first = 1 if positive is None else self._position(positive, "positive")
        return first, 1 - first
