"""Naive Bayes on columns of mixed kinds.

Idea: given the class, the columns are independent, so their log likelihoods add, and a missing
value simply adds nothing. Every numeric kind is estimated from the same class statistics.
Cost: one pass over the table to fit, and one for each class to predict.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._data import ROW, RowValueError, Table
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import Array, map_rows
from .._learning.held_out import HeldOut, Request
from .._learning.incremental import StatisticalClassifier
from .._learning.statistics import summarise
from ._densities import Densities
from ._discrete import discrete_scores, discrete_terms
from ._estimates import Recipe
from ._leave_one_out import naive_bayes

_KINDS = ["gaussian", "bernoulli", "count", "multinomial", "categorical"]
_DEFAULT_KINDS = {
    "number": "gaussian",
    "flag": "bernoulli",
    "category": "categorical",
    "time": "categorical",
}


class NaiveBayes(StatisticalClassifier):
    """Bayes's rule for columns that are independent within each class, each of its own kind.

    A missing value, or a category that was never seen, says nothing about the class.

    Parameters
    ----------
    kinds : str, list or dict, optional
        The kind of all the columns, of each, or of some by name or position:

        - ``"gaussian"``, the default for numbers. Variances divide by n.
        - ``"categorical"``, the default for text and for categorical dtypes.
        - ``"bernoulli"``, the default for booleans. The values are 0 and 1.
        - ``"count"``: a Poisson count.
        - ``"multinomial"``: these columns together count the words of one vocabulary.
    alpha : float
        The count that is added to every tally, so that nothing is impossible.
    priors : array-like, optional
        The probability of each class. By default, its frequency.
    loss : array-like of shape (classes, classes), optional
        ``loss[i, j]`` is the cost of predicting class j when the truth is class i.

    Attributes
    ----------
    classes_, class_count_, priors_ : ndarray
    kinds_ : list of str
    means_, variances_ : ndarray of shape (classes, Gaussian columns)
    categories_, category_counts_ : list
        For each categorical column: its values, and how often each class has each.

    Examples
    --------
    >>> X = [["red", 150], ["red", 170], ["green", 160], ["yellow", 120], ["yellow", None]]
    >>> model = NaiveBayes().fit(X, ["apple"] * 3 + ["lemon"] * 2)
    >>> model.kinds_, model.predict([["yellow", None], [None, 165]]).tolist()
    (['categorical', 'gaussian'], ['lemon', 'apple'])
    """

    _takes_missing = True

    def __init__(
        self,
        kinds: str | Sequence[str] | Mapping[Any, str] | None = None,
        *,
        alpha: float = 1.0,
        priors: Any = None,
        loss: Any = None,
    ) -> None:
        self.kinds = kinds
        self.alpha = alpha
        self.priors = priors
        self.loss = loss

    def _read_training(self, X: Any) -> Any:
        table = self._read_training_table(X)
        self.kinds_ = self._choose_kinds(table)
        self.categories_: list[list[Any]] = [[] for _ in self._positions("categorical")]
        self.category_counts_: list[Array] = []
        return table

    def _read(self, X: Any) -> Any:
        return self._read_table(X)

    def _choose_kinds(self, table: Table) -> list[str]:
        kinds: list[Any] = [_DEFAULT_KINDS[kind] for kind in table.kinds()]
        if isinstance(self.kinds, Mapping):
            for key, kind in self.kinds.items():
                kinds[table.position(key)] = kind
        elif isinstance(self.kinds, str):
            kinds = [self.kinds] * len(kinds)
        elif self.kinds is not None:
            if np.shape(self.kinds) != (len(kinds),):
                raise ValueError(f"kinds must list {len(kinds)} kinds, one for each column of X")
            kinds = list(self.kinds)
        if kinds.count("multinomial") == 1:
            raise ValueError('one "multinomial" column alone says nothing; make it a "count"')
        return [as_choice(kind, "each of kinds", _KINDS) for kind in kinds]

    def _positions(self, *kinds: str) -> list[int]:
        return [position for position, kind in enumerate(self.kinds_) if kind in kinds]

    def _numbers(self, table: Table) -> tuple[Array, Array]:
        """The columns that are not categorical, checked, and the kind of each."""
        positions = self._positions(*_KINDS[:-1])
        matrix, kinds = table.numbers(positions), np.array(self.kinds_)[positions]
        for place in np.flatnonzero(kinds != "gaussian"):
            values, is_flag = matrix[:, place], kinds[place] == "bernoulli"
            is_wrong = abs(values * (values - 1)) > 0 if is_flag else values < 0
            if is_wrong.any():
                raise RowValueError(
                    f"column {table.columns[positions[place]].name!r} of X is {kinds[place]}, so "
                    f"it must hold {'0 or 1' if is_flag else 'no negative values'}, but row "
                    f"{ROW} holds {values[is_wrong.argmax()]}",
                    "X",
                    is_wrong.argmax(),
                )
        return matrix, kinds

    def _absorb(self, X: Table, labels: Array) -> None:
        classes, (matrix, kinds) = len(self.classes_), self._numbers(X)
        self._alpha = as_real(self.alpha, "alpha")
        self._statistics = self._merged(summarise(matrix, labels, classes, "diagonal"))
        self._set_priors(self._statistics.counts, self.loss)
        gaussians = Recipe("diagonal").densities(self._statistics.of_features(kinds == "gaussian"))
        self.means_, self._covariances = gaussians.means, gaussians.covariances
        self.variances_ = np.array([each.diagonal() for each in self._covariances])

        categories, tallies = [], []
        for number, position in enumerate(self._positions("categorical")):
            column = X.columns[position]
            values = list(dict.fromkeys(self.categories_[number] + column.factorize()[0]))
            codes = column.codes({value: code for code, value in enumerate(values)})
            cells = (labels * len(values) + codes)[codes >= 0]
            tally = np.bincount(cells, minlength=classes * len(values)).reshape(classes, -1)
            if self.category_counts_:
                tally[:, : len(self.categories_[number])] += self.category_counts_[number]
            categories.append(values)
            tallies.append(tally)
        self.categories_, self.category_counts_ = categories, tallies

    def _log_likelihoods(self, X: Table) -> Array:
        assert self._statistics is not None
        scores = np.zeros((len(X), len(self.classes_)))
        if len(X) == 0:
            return scores
        matrix, kinds = self._numbers(X)
        for kind in (kind for kind in _KINDS if kind in kinds):
            own = matrix if (kinds == kind).all() else matrix.compress(kinds == kind, axis=1)
            if kind == "gaussian":
                scores += Densities(self.means_, self._covariances).log_likelihoods(own)
            else:
                statistics = self._statistics.of_features(kinds == kind)
                terms = discrete_terms(kind, statistics, self._alpha)
                score = partial(discrete_scores, kind, terms=terms)
                scores += map_rows(score, own, len(self.classes_))
        known = zip(
            self._positions("categorical"), self.categories_, self.category_counts_, strict=True
        )
        for position, values, tally in known:
            codes = X.columns[position].codes({value: code for code, value in enumerate(values)})
            smoothed = (tally + self._alpha).T
            # The last row is for the code -1.
            scores += np.pad(np.log(smoothed / smoothed.sum(axis=0)), ((0, 1), (0, 0)))[codes]
        return scores

    def _leave_one_out(self, request: Request) -> HeldOut | None:
        return naive_bayes(self, request)
