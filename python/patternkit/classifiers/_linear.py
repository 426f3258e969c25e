"""What the linear rules share: posing their two-class problems, and the decision from weights."""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._data import as_flag
from .._learning.arguments import as_choice
from .._learning.arrays import Array, require_in_range
from .._learning.covariance import reciprocal
from .._learning.estimator import Classifier, read_weights
from .._learning.sparse import row_blocks, summarise_sparse, times
from .._learning.statistics import summarise
from .._typing import VectorsLike
from ._problem import Problem
from ._voting import class_scores, require_few_classes, winners

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None

# A block of dense patterns and its scores stay in cache. Each block of sparse ones is a copy.
_DENSE_VALUES_AT_ONCE, _SPARSE_VALUES_AT_ONCE = 1 << 16, 1 << 22


class LinearRule(Classifier):
    _takes_sparse, _needs_sorted_rows = True, False
    standardize: bool
    multi_class: str
    class_weight: ClassWeight

    def _pose(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[Problem]:
        """Start a fit, and list its problems in the order of the rows of `coef_`."""
        X = self._read_training(X)
        labels = self._read_labels(y, X.shape[0])
        self._require_rivals()
        self._n_samples, classes = len(labels), len(self.classes_)
        self._is_by_pair = as_choice(self.multi_class, "multi_class", ["ovo", "ovr"]) == "ovo"
        if self._is_by_pair:
            require_few_classes(classes)
        is_standard = as_flag(self.standardize, "standardize")
        given = read_weights(sample_weight, len(labels))
        factors = self._class_factors(self.class_weight, labels, given)
        weights = self._pattern_weights(labels, given, factors)
        uneven = None if (weights == 1).all() else weights
        if isinstance(X, np.ndarray):
            statistics = summarise(X, labels, classes, "diagonal", uneven)
        else:
            statistics = summarise_sparse(X, labels, classes, uneven)

        def problem(positive: int, included: Any) -> Problem:
            is_included = np.isin(np.arange(classes), included)
            members = np.flatnonzero(is_included[labels] & (weights > 0))
            rows = X, members, np.where(labels[members] == positive, 1.0, -1.0), weights[members]
            center, _, variances = statistics.of_classes(included).overall()
            standard = Problem(*rows, center, reciprocal(np.sqrt(variances)))
            return (
                standard
                if is_standard
                else Problem(*rows, 0 * center, np.ones(len(center)), standard)
            )

        if classes == 2:
            return iter([problem(1, [0, 1])])
        if self._is_by_pair:
            return (problem(pair[0], pair) for pair in combinations(range(classes), 2))
        return (problem(c, np.arange(classes)) for c in range(classes))

    def _hold(self, weights: Any) -> None:
        """Keep the raw weights of each problem, bias first."""
        weights = np.array(weights)
        if not np.isfinite(weights).all():
            raise ValueError("the weights overflowed float64; lower learning_rate, or scale X down")
        self.intercept_, self.coef_ = weights[:, 0].copy(), weights[:, 1:].copy("F")

    def _decide(self, X: Any, finish: Callable[[Array], Array]) -> Array:
        """Finish the scores a block at a time, since many classes have very many pairs."""
        X, parts = self._read(X), [finish(np.empty((0, len(self.coef_))))]
        length = _SPARSE_VALUES_AT_ONCE // len(self.coef_) + 1
        if isinstance(X, np.ndarray):
            length = max(_DENSE_VALUES_AT_ONCE // max(self.coef_.shape), 256)
        for block, rows in row_blocks(X, length):
            with np.errstate(over="ignore", invalid="ignore"):
                scores = times(rows, self.coef_.T) + self.intercept_
            parts.append(finish(require_in_range(scores, block.start)))
        return np.concatenate(parts)

    def decision_function(self, X: VectorsLike) -> Array:
        """A score for each pattern, which agrees with `predict`.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray
            For two classes, w·x + b, which is positive for the second. For more, a column for each
            class: its own score under ``"ovr"``, and under ``"ovo"`` its votes plus, unless the
            lead is tied, a fraction that grows with its scores.

        Examples
        --------
        >>> from patternkit.classifiers import MinimumSquaredError
        >>> MinimumSquaredError().fit([[1], [3]], ["a", "b"]).decision_function([[0]]).round(6)
        array([-2.])
        """
        check_is_fitted(self)
        return self._decide(X, self._class_scores)

    def _class_scores(self, scores: Array) -> Array:
        if len(self.classes_) == 2:
            return scores[:, 0]
        if not self._is_by_pair:
            return scores
        ranked = class_scores(scores, len(self.classes_))
        votes = ranked.round()
        is_tied = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1, keepdims=True) > 1
        return np.where(is_tied, votes, ranked)

    def predict(self, X: VectorsLike) -> Array:
        """The class of each pattern. A tie goes to the first of `classes_`.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns,)
            Labels from `classes_`.

        Examples
        --------
        >>> from patternkit.classifiers import Perceptron
        >>> Perceptron().fit([[1], [3]], ["a", "b"]).predict([[0], [4]]).tolist()
        ['a', 'b']
        """
        check_is_fitted(self)
        classes = len(self.classes_)
        by_votes = self._is_by_pair or classes == 2
        chosen = self._decide(X, lambda s: winners(s, classes) if by_votes else s.argmax(axis=1))
        predictions: Array = self.classes_[chosen]
        return predictions
