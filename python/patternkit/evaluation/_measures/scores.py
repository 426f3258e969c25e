"""Measures of the scores or probabilities that a classifier gives each class.

Sources: DeLong, DeLong and Clarke-Pearson (1988) for the influence on an area; Newcombe (2006) for
the trials that it is worth; Fay and Feuer (1997) for the interval of a skewed mean.
"""

import math

import numpy as np
from scipy.special import entr, gammaincinv, ndtr, stdtrit

from ..._learning.arrays import EPSILON, Array
from .._uncertainty import Interval
from .measure import Measure, OneAgainstRest, Tests, mean_trials, of_class


def by_threshold(tests: Tests, positive: int) -> tuple[Array, Array, Array]:
    """From the highest distinct score down: the weight of that class's tests at each, that of the
    other tests, and each test's place."""
    assert tests.scores is not None
    places = np.unique(-tests.scores[:, positive], return_inverse=True)[1]
    own = tests.weights * (tests.truth == positive)
    return np.bincount(places, own), np.bincount(places, tests.weights - own), places


class _Ranking(OneAgainstRest):
    reads_order = True

    def __init__(self, classes: Array, positive: int | None) -> None:
        super().__init__(classes, positive)
        # Margins do not round to 1, but among many classes they may be only votes.
        self.responses = ("decision_function", "predict_proba")[:: -1 if self.is_macro else 1]

    def _of_class(self, tests: Tests, positive: int) -> tuple[float, Array]:
        raise NotImplementedError

    def _tested(self, tests: Tests) -> tuple[Array, Array]:
        """The positive classes that were tested beside another, and their support."""
        support = tests.support(len(self.classes))
        tested = self.positives[(support[self.positives] > 0) & (np.count_nonzero(support) > 1)]
        return tested, support[tested]

    def linearise(self, tests: Tests) -> tuple[float, Array]:
        total, influence, tested = 0.0, np.zeros(len(tests.rows)), self._tested(tests)[0]
        for positive in tested:
            value, slopes = self._of_class(tests, positive)
            total += value
            influence += tests.weights * slopes / len(tested)
        return min(total / len(tested), 1.0) if len(tested) else math.nan, influence


class RocAuc(_Ranking):
    name, title, is_by_split = "roc_auc", "ROC AUC", True

    def __init__(self, classes: Array) -> None:
        # Two classes have the same area, but for rounding. It is read from the scores of the
        # label 1, or else of the second, so that the choice of a positive class cannot move it.
        is_first = classes.dtype.kind in "iuf" and classes[0] == 1
        super().__init__(classes, int(not is_first) if len(classes) == 2 else None)

    def _of_class(self, tests: Tests, positive: int) -> tuple[float, Array]:
        own, others, places = by_threshold(tests, positive)
        own_above = (own.cumsum() - own / 2) / own.sum()
        others_below = 1 - (others.cumsum() - others / 2) / others.sum()
        area = float(others @ own_above / others.sum())
        as_own, as_other = (others_below - area) / own.sum(), (own_above - area) / others.sum()
        return area, np.where(tests.truth == positive, as_own[places], as_other[places])

    def baseline(self, tests: Tests) -> float:
        return 0.5

    def trials(self, tests: Tests) -> float:
        own, total = self._tested(tests)[1], tests.weights.sum()
        return mean_trials(own * (total - own) / (0.5 + total / 4))


class AveragePrecision(_Ranking):
    name, title = "average_precision", "Average precision"

    def __init__(self, classes: Array, positive: int | None) -> None:
        super().__init__(classes, positive)
        if positive is not None:
            self.title = of_class(self.title, classes[positive])

    def _of_class(self, tests: Tests, positive: int) -> tuple[float, Array]:
        own, others, places = by_threshold(tests, positive)
        flagged = (own + others).cumsum()
        precision = own.cumsum() / flagged
        value = float(own @ precision / own.sum())
        # A test changes the precision at its own threshold, and at every lower one.
        as_own = precision - value + (own * (1 - precision) / flagged)[::-1].cumsum()[::-1]
        as_other = -(own * precision / flagged)[::-1].cumsum()[::-1]
        return value, np.where(
            tests.truth == positive, as_own[places], as_other[places]
        ) / own.sum()

    def baseline(self, tests: Tests) -> float:
        return float(self._tested(tests)[1].mean() / tests.weights.sum())

    def trials(self, tests: Tests) -> float:
        return mean_trials(self._tested(tests)[1])


class LogLoss(Measure):
    responses, is_mean, reads_values = ("predict_proba",), True, True

    def __init__(self, classes: Array, is_negated: bool = False) -> None:
        super().__init__(classes)
        self.name = "neg_log_loss" if is_negated else "log_loss"
        self.title = "Negated log loss" if is_negated else "Log loss"
        self.greater_is_better, self._sign = is_negated, -1 if is_negated else 1
        self.limits = (-math.inf, 0.0) if is_negated else (0.0, math.inf)

    def _losses(self, tests: Tests) -> Array:
        assert tests.scores is not None
        own = tests.scores[np.arange(len(tests.truth)), tests.truth]
        losses: Array = -np.log(own.clip(EPSILON, 1 - EPSILON))
        return losses

    def linearise(self, tests: Tests) -> tuple[float, Array]:
        return tests.mean(self._sign * self._losses(tests))

    def baseline(self, tests: Tests) -> float:
        return self._sign * float(entr(tests.support() / tests.weights.sum()).sum())

    def trials(self, tests: Tests) -> float:
        return float(tests.weights.sum())

    def interval(
        self, value: float, variance: float, tests: Tests, level: float, freedom: int | None
    ) -> Interval:
        """From gamma distributions. A few large losses make up much of the mean, and a sample may
        lack them, so the upper end allows for one more of the largest."""
        mean, tail = abs(value), (1 + level) / 2
        if freedom is not None:
            tail = ndtr(stdtrit(freedom, tail)) if freedom else 1.0
        count = self.trials(tests)
        extra = max(self._losses(tests).max(), math.log(count), 1) / count

        def quantile(mean: float, variance: float, share: float) -> float:
            return float(gammaincinv(mean**2 / variance, share) * variance / mean)

        low = min(quantile(mean, variance, 1 - tail), mean) if variance else mean
        high = quantile(mean + extra, variance + extra**2, tail)
        return Interval(low, high) if self._sign > 0 else Interval(-high, -low)
