"""Measures of the predicted labels."""

import math

import numpy as np

from ..._learning.arrays import Array
from .measure import Measure, OneAgainstRest, Tests, mean_trials, of_class


class BalancedAccuracy(Measure):
    name, title = "balanced_accuracy", "Balanced accuracy"

    def linearise(self, tests: Tests) -> tuple[float, Array]:
        is_right, support = tests.truth == tests.predicted, tests.support()
        shares = tests.weights / support[tests.truth]
        recalls, classes = np.bincount(tests.truth, shares * is_right), np.count_nonzero(support)
        return float(recalls.sum() / classes), shares * (is_right - recalls[tests.truth]) / classes

    def baseline(self, tests: Tests) -> float:
        return 1 / int(np.count_nonzero(tests.support()))


class F1(OneAgainstRest):
    def __init__(self, classes: Array, positive: int | None, is_macro: bool = False) -> None:
        super().__init__(classes, None if is_macro else positive)
        self.name = "f1_macro" if is_macro else "f1"
        self.title = "Macro F1" if self.is_macro else of_class("F1", classes[positive])

    def _by_class(self, tests: Tests) -> tuple[Array, Array, Array]:
        """Each class's F1, its true plus its predicted patterns, and whether it counts."""
        count = max(len(self.classes), int(tests.predicted.max()) + 1)
        sizes = tests.support(count) + np.bincount(tests.predicted, tests.weights, count)
        hits = np.bincount(tests.truth, tests.weights * (tests.truth == tests.predicted), count)
        counts = (sizes > 0) & (self.is_macro | (np.arange(count) == self.positives[0]))
        sizes[sizes == 0] = 1
        return 2 * hits / sizes, sizes, counts

    def linearise(self, tests: Tests) -> tuple[float, Array]:
        values, sizes, counts = self._by_class(tests)
        if not counts.any():
            return math.nan, np.zeros(len(tests.rows))
        slopes, truth, predicted = counts / counts.sum() / sizes, tests.truth, tests.predicted
        gains = (2 * (truth == predicted) - values[truth]) * slopes[truth]
        gains -= values[predicted] * slopes[predicted]
        return float(values[counts].mean()), tests.weights * gains

    def baseline(self, tests: Tests) -> float:
        support = tests.support(len(self.classes))
        own, classes = support[self.positives].max(), np.count_nonzero(support[self.positives])
        return float(2 * own / (own + support.sum()) / max(classes, 1))

    def trials(self, tests: Tests) -> float:
        # F1 is a function of the share of hits among the hits, misses and false alarms.
        values, sizes, counts = self._by_class(tests)
        return mean_trials((sizes / (2 - values))[counts])


class Matthews(Measure):
    name, title, limits = "matthews", "Matthews correlation", (-1.0, 1.0)

    def linearise(self, tests: Tests) -> tuple[float, Array]:
        truth, predicted, is_right = tests.truth, tests.predicted, tests.truth == tests.predicted
        if np.ptp(truth) == 0 or np.ptp(predicted) == 0:
            return 0.0, np.zeros(len(truth))
        shares, count = tests.weights / tests.weights.sum(), max(truth.max(), predicted.max()) + 1
        true, said = np.bincount(truth, shares, count), np.bincount(predicted, shares, count)
        true_spread, said_spread = 1 - true @ true, 1 - said @ said
        scale = math.sqrt(true_spread * said_spread)
        value = float((shares @ is_right - true @ said) / scale)
        slopes = (is_right - said[truth] - true[predicted]) / scale
        slopes += value * (true[truth] / true_spread + said[predicted] / said_spread)
        return min(max(value, -1.0), 1.0), tests.mean(slopes)[1]

    def baseline(self, tests: Tests) -> float:
        return 0.0


class Cost(Measure):
    """The mean of ``costs[true class, predicted class]``."""

    name, title, greater_is_better, is_mean = "cost", "Mean cost", False, True

    def __init__(self, classes: Array, costs: Array) -> None:
        super().__init__(classes)
        if costs.shape != (len(classes),) * 2:
            raise ValueError(
                f"scoring is a cost matrix of shape {costs.shape}, but y has {len(classes)} "
                "classes; give a row for each true class and a column for each predicted one"
            )
        if np.ptp(costs) == 0:
            raise ValueError("scoring is a cost matrix whose costs are all equal")
        self.costs, self.limits = costs, (float(costs.min()), float(costs.max()))

    def linearise(self, tests: Tests) -> tuple[float, Array]:
        if tests.predicted.max() >= len(self.classes):
            raise ValueError("a label that is not in y was predicted, and scoring gives it no cost")
        return tests.mean(self.costs[tests.truth, tests.predicted])

    def baseline(self, tests: Tests) -> float:
        return float((tests.support(len(self.classes)) @ self.costs).min() / tests.weights.sum())

    def trials(self, tests: Tests) -> float:
        return float(tests.weights.sum())
