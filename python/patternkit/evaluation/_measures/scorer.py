"""Any scikit-learn scorer.

Idea: the value is the mean of what the scorer says of each split's model. Most scorers only ask the
model for predictions, so a stand-in can replay those for any choice of the tests. That gives a
value where splits are too small to score, each test's influence by a jackknife, and the baseline.
Cost: about 40 calls of the scorer on all the tests.
"""

import math
import warnings
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from ..._learning.arrays import Array
from ..._learning.codebook import as_list
from ..._text import inert
from .._uncertainty import Interval
from .measure import Measure, Tests, of_class, offers
from .positive import with_positive

_JACKKNIFE_BLOCKS = 30
#: The response of a scorer that needs the model itself, or the patterns.
NEEDS_MODEL = "model"


class _StandIn(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, classes: Array, tests: Tests) -> None:
        self.classes, self.classes_, self.tests = classes, classes, tests

    def _replay(self, X: Any, answer: Any) -> Any:
        if X is not self:
            raise TypeError("only the answers for the tests themselves are known")
        return answer

    def predict(self, X: Any) -> Any:
        return self._replay(X, self.classes[self.tests.predicted])

    @available_if(lambda self: self.tests.response == "predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self._replay(X, self.tests.scores)

    @available_if(lambda self: self.tests.response == "decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        scores = self._replay(X, self.tests.scores)
        return scores[:, 1] if len(self.classes) == 2 else scores


class Scorer(Measure):
    is_by_split = needs_fits = reads_order = reads_values = True

    def __init__(
        self, classes: Array, scorer: Any, name: str, best: float, positive: int | None
    ) -> None:
        super().__init__(classes)
        self.scorer, self.name, self.title = scorer, name, inert(name)
        self.limits = -math.inf, best
        if positive is not None and (told := with_positive(scorer, as_list(classes)[positive])):
            self.scorer, self.title = told, of_class(self.title, classes[positive])

    def response_of(self, estimator: Any) -> str | None:
        """Found by trying the scorer on made-up answers."""
        labels = np.repeat(np.arange(len(self.classes)), 2)
        trial = Tests(labels, labels, np.roll(labels, 1), np.ones(len(labels)))
        if not math.isnan(self.value(trial)):
            return None
        for response in ("decision_function", "predict_proba"):
            if offers(estimator, response):
                scores = (np.eye(len(self.classes))[labels] + 1) / (len(self.classes) + 1)
                if not math.isnan(self.value(trial._replace(scores=scores, response=response))):
                    return response
        return NEEDS_MODEL

    def on_split(self, model: Any, X: Any, y: Array) -> float:
        score = self.scorer(model, X, y)
        if np.size(score) != 1 or np.asarray(score).dtype.kind not in "biuf":
            raise TypeError(f"scoring must give one number, not {score!r}")
        return float(np.asarray(score).item())

    def value(self, tests: Tests) -> float:
        """NaN if the scorer cannot work from a replay of these tests."""
        if tests.response == NEEDS_MODEL:
            return math.nan
        stand_in = _StandIn(self.classes, tests)
        try:
            with warnings.catch_warnings(action="ignore"):
                return self.on_split(stand_in, stand_in, self.classes[tests.truth])
        except Exception:  # The real model meets the scorer too, and shows any true fault.
            return math.nan

    def linearise(self, tests: Tests) -> tuple[float, Array]:
        """The influence of a whole block is put on its first test."""
        value, influence = self.value(tests), np.zeros(len(tests.rows))
        if math.isnan(value):
            return value, influence
        units = tests.rows if tests.units is None else tests.units[tests.rows]
        _, firsts, places = np.unique(units, return_index=True, return_inverse=True)
        # Dealing by class keeps any block from holding the whole of one.
        blocks = (
            np.argsort(tests.truth[firsts], kind="stable").argsort()[places] % _JACKKNIFE_BLOCKS
        )
        numbers, starts = np.unique(blocks, return_index=True)
        without = np.array([self.value(tests.take(blocks != number)) for number in numbers])
        if len(known := np.flatnonzero(np.isfinite(without))):
            gaps = without[known].mean() - without[known]
            influence[starts[known]] = gaps * math.sqrt(1 - 1 / len(known))
        return value, influence

    def baseline(self, tests: Tests) -> float:
        shares = tests.support(len(self.classes)) / tests.weights.sum()
        scores = None if tests.scores is None else np.tile(shares, (len(tests.rows), 1))
        guesses = (np.full(len(tests.rows), label) for label in _rarest_and_commonest(tests))
        return max(self.value(tests._replace(predicted=each, scores=scores)) for each in guesses)

    def interval(
        self, value: float, variance: float, tests: Tests, level: float, freedom: int | None
    ) -> Interval:
        """Student's, but wide enough for a few more tests of one class, all right or all wrong.

        With z² such tests, that is Wilson's interval for a share of 0 or 1, which has no variance.
        """
        pooled, tail = self.value(tests), (1 + level) / 2
        if freedom == 0 or (math.isnan(pooled) and not variance):
            return Interval(*self.limits)
        radius = stdtrit(min(freedom or math.inf, _JACKKNIFE_BLOCKS - 1), tail) * variance**0.5
        shifts, pair = [-radius, radius], _rarest_and_commonest(tests)
        copies = round(ndtri(tail) ** 2 * len(tests.rows) / tests.weights.sum())
        for truth, said in ((a, b) for a in pair for b in pair):
            typical = 0 if tests.scores is None else tests.scores[:, said].argmax()
            more = tests.take(np.append(np.arange(len(tests.rows)), np.full(copies, typical)))
            more.truth[len(tests.rows) :], more.predicted[len(tests.rows) :] = truth, said
            shifts.append(self.value(more) - pooled)
        low, high = value + float(np.nanmin(shifts)), value + float(np.nanmax(shifts))
        return Interval(low, max(min(high, self.limits[1]), value))


def _rarest_and_commonest(tests: Tests) -> Array:
    support = tests.support()
    order = np.argsort(support, kind="stable")
    return np.array([order[support[order] > 0][0], order[-1]])
