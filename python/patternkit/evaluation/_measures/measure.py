"""What every measure of a classifier offers, and the held-out tests that it is given."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..._learning.arrays import Array
from ..._text import inert
from .._uncertainty import Interval, wilson


class Tests(NamedTuple):
    """An entry for each time that a pattern was tested. Classes are positions."""

    rows: Array
    truth: Array
    predicted: Array
    #: They sum to the number of patterns that were tested.
    weights: Array
    #: A column for each class, and the name of the estimator's method that gave them.
    scores: Array | None = None
    response: str | None = None
    #: For every row of the sample: its group or its stretch of time, if rows are not independent.
    units: Array | None = None

    def take(self, chosen: Array | slice) -> "Tests":
        rows, truth, predicted, weights = (field[chosen] for field in self[:4])
        scores = None if self.scores is None else self.scores[chosen]
        return Tests(rows, truth, predicted, weights, scores, self.response, self.units)

    def support(self, classes: int = 0) -> Array:
        return np.bincount(self.truth, self.weights, classes)

    def mean(self, values: Array) -> tuple[float, Array]:
        """The weighted mean, and each test's influence on it."""
        shares = self.weights / self.weights.sum()
        mean = float(shares @ values)
        return mean, shares * (values - mean)


class Measure:
    """A function of the tests, with what it takes to give it an interval."""

    #: As `scoring` names it, and as a report prints it.
    name: str
    title: str
    greater_is_better = True
    limits = 0.0, 1.0
    #: The estimator's methods that can give the scores, the best first.
    responses: tuple[str, ...] = ()
    #: Whether it is a mean over patterns, and so is defined on any split.
    is_mean: ClassVar[bool] = False
    #: Whether it is averaged over the splits, where they allow that, and not pooled.
    is_by_split: ClassVar[bool] = False
    #: Whether a split's value comes from `on_split`.
    needs_fits: ClassVar[bool] = False
    #: Whether it reads the order of the scores, and whether it reads their values.
    reads_order: ClassVar[bool] = False
    reads_values: ClassVar[bool] = False

    def __init__(self, classes: Array) -> None:
        self.classes = classes

    def linearise(self, tests: Tests) -> tuple[float, Array]:
        """The value, and each test's influence: to first order, the value's error is their sum."""
        raise NotImplementedError

    def value(self, tests: Tests) -> float:
        return self.linearise(tests)[0]

    def baseline(self, tests: Tests) -> float:
        """The best value of a classifier that ignores the features."""
        raise NotImplementedError

    def trials(self, tests: Tests) -> float:
        """The most independent trials that the value can be worth, however small its variance.

        By default, those of a mean over the classes, which the rare ones limit.
        """
        support = tests.support()
        return mean_trials(support[support > 0])

    def interval(
        self, value: float, variance: float, tests: Tests, level: float, freedom: int | None
    ) -> Interval:
        """Wilson's, for the value as a share of its range."""
        low, width = self.limits[0], self.limits[1] - self.limits[0]
        share, count = min(max((value - low) / width, 0), 1), self.trials(tests)
        if variance and 0 < share < 1:
            count = min(count, share * (1 - share) * width**2 / variance)
        elif freedom is not None:
            # Nothing shows that a group is worth more than one pattern.
            count = min(count, freedom + 1)
        ends = wilson(share, count, level, freedom)
        return Interval(min(low + width * ends.low, value), max(low + width * ends.high, value))

    def response_of(self, estimator: Any) -> str | None:
        """The method whose scores this measure needs, if it needs any."""
        found = next((name for name in self.responses if offers(estimator, name)), None)
        if self.responses and found is None:
            raise TypeError(
                f"scoring={self.name!r} needs {' or '.join(self.responses)}, which "
                f"{type(estimator).__name__} lacks; use a measure of labels, such as "
                '"balanced_accuracy"'
            )
        return found

    def on_split(self, model: Any, X: Any, y: Array) -> float:
        """A split's value, from its fitted model."""
        raise NotImplementedError


class OneAgainstRest(Measure):
    """It measures the positive class or, if there is none, takes the mean over all."""

    def __init__(self, classes: Array, positive: int | None) -> None:
        super().__init__(classes)
        self.is_macro = positive is None
        self.positives = np.arange(len(classes)) if self.is_macro else np.array([positive])


def of_class(title: str, label: Any) -> str:
    return f"{title} of {inert(label)}"


def offers(estimator: Any, method: str) -> bool:
    """Stacking hides all its methods until it is fitted, and then by default has both scores."""
    return hasattr(estimator, method) or not hasattr(estimator, "predict")


def mean_trials(counts: Array) -> float:
    """The number of trials that the plain mean of shares of these many trials is worth."""
    return float(len(counts) ** 2 / (1 / counts).sum())
