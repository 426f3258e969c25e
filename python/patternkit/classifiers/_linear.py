"""What the linear rules share: two-class problems as signed rows, and the decision from weights.

A problem's rows are (1, x) for its positive class and -(1, x) for the other, so weights separate
the classes exactly when every row has a positive product with them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._data import as_flag
from .._learning.arguments import as_choice
from .._learning.arrays import Array, blocks, rank_of, require_in_range, singular_axes
from .._learning.covariance import reciprocal
from .._learning.estimator import Classifier
from .._learning.statistics import summarise
from ._voting import class_scores, require_few_classes, winners


@dataclass
class Problem:
    X: Array
    #: Which rows of X take part, and +1 or -1 for each.
    members: Array
    signs: Array
    #: The features are measured from `center`, and multiplied by `gains`.
    center: Array
    gains: Array
    #: If the features are raw, the same problem on standardised ones.
    standardized: "Problem | None" = None

    def signed_rows(self) -> Array:
        rows = np.empty((len(self.members), 1 + len(self.center)))
        rows[:, 0] = self.signs
        for block, patterns in self.patterns():
            patterns -= self.center
            patterns *= self.gains
            np.multiply(patterns, self.signs[block, None], out=rows[block, 1:])
        return rows

    def patterns(self) -> Iterator[tuple[slice, Array]]:
        """Float64 copies of the members, a block at a time."""
        for block in blocks(len(self.members), len(self.center)):
            yield block, self.X.take(self.members[block], axis=0).astype(np.float64, copy=False)

    def orthonormal_rows(self) -> tuple[Array, Array]:
        """The signed rows Y in an orthonormal basis U, and the matrix T for which U = Y T.

        The pseudoinverse of Y is then T Uᵀ.
        """
        return self.decomposed()[:2]

    def decomposed(self) -> tuple[Array, Array, Array]:
        """`orthonormal_rows`, and all the singular values of the signed rows."""
        rows = self.signed_rows()
        count, width = rows.shape
        parts = list(blocks(count, width, 4 * width))
        values, axes = singular_axes((rows[part] for part in parts), width)
        rank = rank_of(values, rows.shape)
        if rank < min(count, width) and self.standardized:
            # A far origin or a small unit can hide a direction among the rounding errors.
            basis, mapping, own_values = self.standardized.decomposed()
            if basis.shape[1] > rank:
                return basis, np.apply_along_axis(self.standardized.to_raw, 0, mapping), own_values
        mapping = axes[:rank].T / values[:rank]
        # The new rows are no longer than the old, so they can take their place.
        basis = rows.reshape(-1)[: count * rank].reshape(count, rank)
        for part in parts:
            basis[part] = rows[part] @ mapping
        return basis, mapping, values

    def to_raw(self, weights: Array) -> Array:
        """Weights on the signed rows, as a bias and weights on the features as they were given."""
        slopes = weights[1:] * self.gains
        return np.append(weights[0] - slopes @ self.center, slopes)

    def from_raw(self, weights: Array) -> Array:
        bias = weights[0] + weights[1:] @ self.center
        return np.append(bias, weights[1:] * reciprocal(self.gains))


class LinearRule(Classifier):
    standardize: bool
    multi_class: str

    def _pose(self, X: Any, y: Any) -> Iterator[Problem]:
        """Start a fit, and list its problems in the order of the rows of `coef_`."""
        X = self._read_training(X)
        labels = self._read_labels(y, len(X))
        self._require_rivals()
        self._n_samples, classes = len(X), len(self.classes_)
        self._is_by_pair = as_choice(self.multi_class, "multi_class", ["ovo", "ovr"]) == "ovo"
        if self._is_by_pair:
            require_few_classes(classes)
        is_standard = as_flag(self.standardize, "standardize")
        statistics = summarise(X, labels, classes, "diagonal")

        def problem(positive: int, included: Any) -> Problem:
            is_included = np.isin(np.arange(classes), included)
            members = np.flatnonzero(is_included[labels])
            signs = np.where(labels[members] == positive, 1.0, -1.0)
            center, _, variances = statistics.of_classes(included).overall()
            standard = Problem(X, members, signs, center, reciprocal(np.sqrt(variances)))
            if is_standard:
                return standard
            return Problem(X, members, signs, np.zeros(X.shape[1]), np.ones(X.shape[1]), standard)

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
        self.intercept_, self.coef_ = weights[:, 0].copy(), weights[:, 1:].copy()

    def _decide(self, X: Any, finish: Callable[[Array], Array]) -> Array:
        """Finish the scores a block at a time, since many classes have very many pairs."""
        X, parts = self._read(X), [finish(np.empty((0, len(self.coef_))))]
        for block in blocks(len(X), max(self.coef_.shape), 256):
            with np.errstate(over="ignore", invalid="ignore"):
                scores = X[block] @ self.coef_.T + self.intercept_
            parts.append(finish(require_in_range(scores, block.start)))
        return np.concatenate(parts)

    def decision_function(self, X: Any) -> Array:
        """For two classes, w·x + b, which is positive for the second.

        For more, a column for each class: its own score under ``"ovr"``, and under ``"ovo"`` its
        votes plus, unless the lead is tied, a fraction that grows with its scores.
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

    def predict(self, X: Any) -> Array:
        """The class of each pattern. A tie goes to the first of `classes_`."""
        check_is_fitted(self)
        classes = len(self.classes_)
        by_votes = self._is_by_pair or classes == 2
        chosen = self._decide(X, lambda s: winners(s, classes) if by_votes else s.argmax(axis=1))
        predictions: Array = self.classes_[chosen]
        return predictions
