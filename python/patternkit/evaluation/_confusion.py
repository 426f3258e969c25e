"""The confusion matrix, and the measures that are read from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._learning.arguments import as_real
from .._learning.arrays import Array
from .._learning.codebook import as_list, read_predictions
from .._runtime import allocate
from .._text import amount, inert, percent, span
from ._display import Block, Result, frame
from ._uncertainty import Interval, wilson

_REASONS = {
    "sensitivity": "no pattern of this class was tested",
    "specificity": "no pattern of another class was tested",
    "precision": "this class was never predicted",
}
_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN, _MOST_REASONS_SHOWN = 30, 12, 5
_MOST_CONFUSIONS_SHOWN = 10
_ROUNDING = 1e-9


@dataclass(frozen=True, repr=False, eq=False)
class Confusion(Result):
    """Accuracy, the confusion matrix, and the measures of each class against the rest.

    Arrays are in the order of `classes`. A measure that would be 0 / 0 is NaN, and `undefined`
    says why.

    Attributes
    ----------
    classes : ndarray
        The true classes, sorted, and then any others that were predicted.
    accuracy : float
        The share of right predictions.
    interval : Interval
        Its confidence interval.
    confidence : float
        The level of that interval.

    Examples
    --------
    >>> found = confusion(["a", "a", "b", "b"], ["a", "b", "b", "b"])
    >>> found.accuracy, found.matrix.tolist()
    (0.75, [[1, 1], [0, 2]])
    """

    classes: Array
    accuracy: float
    interval: Interval
    confidence: float
    #: The true class, predicted class and count of each cell that is not zero. A dictionary has
    #: too many classes for the whole matrix.
    _cells: tuple[Array, Array, Array]

    @property
    def error(self) -> float:
        return 1 - self.accuracy

    @property
    def error_interval(self) -> Interval:
        return Interval(1 - self.interval.high, 1 - self.interval.low)

    @property
    def matrix(self) -> Array:
        """A row for each true class, and a column for each predicted one."""
        truth, predicted, counts = self._cells
        matrix = allocate((len(self.classes),) * 2, counts.dtype)
        matrix.fill(0)
        matrix[truth, predicted] = counts
        return matrix

    @property
    def support(self) -> Array:
        """How many patterns of each class were tested."""
        return self._totals(self._cells[0]).astype(self._cells[2].dtype)

    @property
    def sensitivity(self) -> Array:
        """The share of each class that was recognised, also called recall."""
        return _ratio(self._hits(), self._totals(self._cells[0]))

    @property
    def specificity(self) -> Array:
        """The share of the other classes' patterns that was not mistaken for each class."""
        truth, predicted, _ = self._cells
        support = self._totals(truth)
        mistaken = _ratio(self._totals(predicted, truth != predicted), support.sum() - support)
        specificity: Array = (1 - mistaken).clip(0)
        return specificity

    @property
    def precision(self) -> Array:
        """The share of the predictions of each class that was right."""
        return _ratio(self._hits(), self._totals(self._cells[1]))

    @property
    def balanced_accuracy(self) -> float:
        """The mean sensitivity of the classes that were tested."""
        return float(np.nanmean(self.sensitivity))

    @property
    def baseline(self) -> float:
        """The accuracy of always predicting the commonest of the classes that were tested."""
        return float(self.support.max() / self.support.sum())

    @property
    def confusions(self) -> list[tuple[Any, Any, float]]:
        """The true class, predicted class and count of each kind of error, the commonest first."""
        truth, predicted, counts = self._cells
        errors = np.flatnonzero((truth != predicted) & (counts > 0))
        order = errors[np.argsort(-counts[errors], kind="stable")]
        names = (as_list(self.classes[side[order]]) for side in (truth, predicted))
        return list(zip(*names, counts[order].tolist(), strict=True))

    @property
    def undefined(self) -> dict[tuple[str, Any], str]:
        """For each (measure, class) that is NaN, the reason."""
        return {
            (measure, label): reason
            for measure, reason in _REASONS.items()
            for label in as_list(self.classes[np.isnan(getattr(self, measure))])
        }

    def to_frame(self) -> Any:
        """The measures of each class, as a table.

        Returns
        -------
        pandas.DataFrame
            One row for each class.

        Examples
        --------
        >>> confusion(["a", "b", "b"], ["a", "a", "b"]).to_frame().sensitivity.tolist()
        [1.0, 0.5]
        """
        measures = {name: getattr(self, name) for name in ["support", *_REASONS]}
        return frame({"class": self.classes, **measures}, "class")

    def _totals(self, side: Array, is_counted: Array | bool = True) -> Array:
        return np.bincount(side, self._cells[2] * is_counted, len(self.classes))

    def _hits(self) -> Array:
        return self._totals(self._cells[0], self._cells[0] == self._cells[1])

    def _level(self) -> str:
        return f"{100 * self.confidence:g}% interval"

    def _verdict(self) -> str:
        return verdict(self.accuracy, self.interval, self.baseline, True)

    def _baseline(self) -> str:
        commonest = inert(self.classes[self.support.argmax()])
        return f"Majority baseline {percent(self.baseline)} (always {commonest})"

    def _headline(self) -> str:
        lines = [
            f"Accuracy {percent(self.accuracy)} ({self._level()} {span(self.interval)})",
            f"Error {percent(self.error)} ({span(self.error_interval)})",
            f"Balanced accuracy {percent(self.balanced_accuracy)}",
            self._baseline(),
        ]
        return "\n".join([*lines, f"This is {said}."] if (said := self._verdict()) else lines)

    def _blocks(self) -> list[Block]:
        names = [inert(label) for label in as_list(self.classes[:_MOST_ROWS_SHOWN])]
        blocks: list[Block] = [self._headline()]
        if len(self.classes) <= _MOST_COLUMNS_SHOWN:
            rows = ([name, *map(amount, row)] for name, row in zip(names, self.matrix, strict=True))
            blocks.append([["true \\ predicted", *names], *rows])
        else:
            blocks += self._commonest_confusions()
        measures = zip(names, self.support, *(getattr(self, m) for m in _REASONS), strict=False)
        rows = ([name, amount(count), *map(percent, shares)] for name, count, *shares in measures)
        blocks.append([["class", "support", *_REASONS], *rows])
        return [*blocks, notes] if (notes := self._notes()) else blocks

    def _commonest_confusions(self) -> list[Block]:
        errors = self.confusions
        note = (
            f"The matrix of {len(self.classes):,} classes is too wide to print; it is in .matrix."
        )
        if not errors:
            return [note]
        support = dict(zip(as_list(self.classes), self.support, strict=True))
        rows = [
            [inert(truth), inert(said), amount(count), percent(count / support[truth])]
            for truth, said, count in errors[:_MOST_CONFUSIONS_SHOWN]
        ]
        note += f"\nThe commonest confusions ({len(rows)} of the {len(errors):,} in .confusions):"
        return [note, [["true", "predicted", "count", "of its class"], *rows]]

    def _notes(self) -> str:
        undefined = list(self.undefined.items())
        notes = [
            f"The {measure} of {inert(label)} is undefined: {reason}."
            for (measure, label), reason in undefined[:_MOST_REASONS_SHOWN]
        ]
        if (unshown := len(undefined) - _MOST_REASONS_SHOWN) > 0:
            notes.append(f"{unshown:,} more are undefined; see .undefined.")
        if (unshown := len(self.classes) - _MOST_ROWS_SHOWN) > 0:
            notes.append(f"{unshown:,} more classes are in .to_frame().")
        return "\n".join(notes)


def verdict(score: float, ends: Sequence[float], baseline: float, greater_is_better: bool) -> str:
    """What must be said of a score beside its baseline, if anything."""
    sign = 1 if greater_is_better else -1
    if sign * (score - baseline) <= _ROUNDING:
        return "not better than the baseline"
    if min(sign * (end - baseline) for end in ends) <= 0:
        return "not significantly better than the baseline"
    return ""


def confusion(y_true: ArrayLike, y_pred: ArrayLike, *, confidence: float = 0.95) -> Confusion:
    """Measure predictions against the truth.

    The interval is Wilson's, which takes the patterns to be independent and new to the classifier.

    Parameters
    ----------
    y_true, y_pred : array-like
        The true and the predicted label of each pattern.
    confidence : float
        The level of the interval.

    Returns
    -------
    Confusion
        Accuracy with its interval, and the measures of each class. Print it.

    Examples
    --------
    >>> measures = confusion(["ill", "ill", "well", "well"], ["ill", "well", "well", "well"])
    >>> measures.accuracy, measures.matrix.tolist(), measures.sensitivity
    (0.75, [[1, 1], [0, 2]], array([0.5, 1. ]))
    """
    level = as_real(confidence, "confidence", "(0, 1)")
    classes, truth, (predicted,) = read_predictions(y_true, y_pred=y_pred)
    accuracy = float(np.mean(truth == predicted))
    cells = count_cells(truth, predicted, np.ones(len(truth)), len(classes))
    return Confusion(classes, accuracy, wilson(accuracy, len(truth), level), level, cells)


def count_cells(
    truth: Array, predicted: Array, weights: Array, classes: int
) -> tuple[Array, Array, Array]:
    """The cells of the matrix that are not zero. Whole weights give integer counts."""
    cells, places = np.unique(truth.astype(np.int64) * classes + predicted, return_inverse=True)
    counts = np.bincount(places, weights)
    is_whole = (weights == 1).all()
    return cells // classes, cells % classes, counts.astype(np.int64) if is_whole else counts


def _ratio(parts: Array, wholes: Array) -> Array:
    shares: Array = np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)
    return shares
