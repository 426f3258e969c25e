"""The report of one estimator."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._learning.arrays import Array
from .._learning.codebook import as_list
from .._text import figure, inert, percent, span
from ._confusion import Confusion, verdict
from ._measures import Tests, by_threshold
from ._uncertainty import Interval

_MOST_CLASSES_NAMED = 5
_TITLES = {
    "resubstitution": "Resubstitution",
    "holdout": "Holdout",
    "subsampling": "Random subsampling",
    "kfold": "Cross-validation",
    "loo": "Leave-one-out",
    "bootstrap": "Out-of-bag bootstrap",
    ".632": "The .632 bootstrap",
    ".632+": "The .632+ bootstrap",
}


@dataclass(frozen=True, repr=False, eq=False)
class Report(Confusion):
    """What `evaluate` found: the measures of `Confusion`, and the splits behind them.

    Where patterns are tested more than once, `matrix` is an average that sums to the number of
    patterns tested. Its diagonal always gives `accuracy`.

    Attributes
    ----------
    classes, accuracy, interval, confidence
        As in a `Confusion`.
    method : str
        How the patterns were split.
    scoring, score_name : str
        The measure that was asked for, as `scoring` names it and as it is printed.
    pos_label : label or None
        Of two classes, the positive one.
    score : float
        The value of that measure on held-out patterns.
    score_interval : Interval
        Its confidence interval.
    baseline_score : float
        The score of the best classifier that ignores the features.
    greater_is_better : bool
        False for a loss or a cost.
    copied_share, score_without_copies : float
        The share of the tests that had a copy in training, and the score of any others.
    unseen_share, unseen_classes
        The share of the tests whose class was absent from training, and those classes.
    fold_scores, fold_sizes : ndarray
        The score on each split's test set, and that set's size.
    rows : ndarray
        The rows that were tested, in order.
    predictions : ndarray
        For each of `rows`, its held-out prediction: the commonest, if it has several.
    apparent_error, out_of_bag_error : float or None
        For ".632" and ".632+", the two errors that are blended.
    estimators : list
        With ``return_estimators=True``, the model of each split.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from patternkit.classifiers import GaussianBayes
    >>> X, y = load_iris(return_X_y=True)
    >>> report = evaluate(GaussianBayes("shared"), X, y, method="loo")
    >>> report.score, round(report.baseline_score, 2)
    (0.98, 0.33)
    """

    method: str
    scoring: str
    score_name: str
    pos_label: Hashable
    score: float
    score_interval: Interval
    baseline_score: float
    greater_is_better: bool
    copied_share: float
    score_without_copies: float | None
    unseen_share: float
    unseen_classes: Array
    fold_scores: Array
    fold_sizes: Array
    rows: Array
    predictions: Array
    apparent_error: float | None
    out_of_bag_error: float | None
    estimators: list[Any]
    #: The number of patterns, and the row, class and count of each entry of `votes`.
    _votes: tuple[int, Array, Array, Array]
    #: If the measure needed scores: the true class, weight and scores of each test.
    _held_out: tuple[Array, Array, Array] | None

    @property
    def votes(self) -> csr_array:
        """How often each pattern, when held out, was given each class: a sparse matrix."""
        patterns, rows, labels, counts = self._votes
        return csr_array((counts, (rows, labels)), shape=(patterns, len(self.classes)))

    def roc_curve(self, label: Hashable = None) -> tuple[Array, Array]:
        """The ROC curve of one class against the rest, from the held-out scores of all splits.

        Parameters
        ----------
        label : optional
            The positive class. Of two, by default `pos_label`.

        Returns
        -------
        false_positive_rates : ndarray
            An entry for each threshold, from the highest down.
        sensitivities : ndarray
            The same.

        Examples
        --------
        >>> from patternkit.classifiers import NaiveBayes
        >>> from patternkit.evaluation import evaluate
        >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
        >>> report = evaluate(NaiveBayes(), X, y, cv=3, scoring="roc_auc")
        >>> false_alarms, hits = report.roc_curve()
        >>> float(hits[false_alarms == 0].max())
        1.0
        """
        own, others = self._flagged(label)
        return np.append(0, others / others[-1]), np.append(0, own / own[-1])

    def precision_recall_curve(self, label: Hashable = None) -> tuple[Array, Array]:
        """The precision and recall of one class at each held-out score, from the highest down.

        Parameters
        ----------
        label : optional
            The positive class. Of two, by default `pos_label`.

        Returns
        -------
        precisions : ndarray
            An entry for each threshold.
        recalls : ndarray
            The same.

        Examples
        --------
        >>> from patternkit.classifiers import NaiveBayes
        >>> from patternkit.evaluation import evaluate
        >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
        >>> report = evaluate(NaiveBayes(), X, y, cv=3, scoring="average_precision")
        >>> [float(each[-1]) for each in report.precision_recall_curve()]
        [0.5, 1.0]
        """
        own, others = self._flagged(label)
        return own / (own + others), own / own[-1]

    def _flagged(self, label: Any) -> tuple[Array, Array]:
        """The weight of the class's tests, and of the others, at or above each distinct score."""
        if self._held_out is None:
            raise ValueError('this report holds no scores; evaluate with scoring="roc_auc"')
        truth, weights, scores = self._held_out
        classes = as_list(self.classes[: scores.shape[1]])
        label = self.pos_label if label is None else label
        if label not in classes:
            raise ValueError(f"label must be one of the {len(classes)} classes, not {label!r}")
        place = classes.index(label)
        own, others, _ = by_threshold(Tests(truth, truth, truth, weights, scores), place)
        if not (own.any() and others.any()):
            raise ValueError(f"a curve needs tests both of {classes[place]!r} and of other classes")
        return own.cumsum(), others.cumsum()

    def _verdict(self) -> str:
        ends = self.score_interval if self.method != "resubstitution" else [self.score] * 2
        return verdict(self.score, ends, self.baseline_score, self.greater_is_better)

    def _cautions(self) -> list[str]:
        """What makes the score mean something other than it seems to."""
        lines = []
        if self.copied_share > 0:
            line = f"{percent(self.copied_share)} of the tests have a copy in training."
            if self.score_without_copies is not None:
                rest = figure(self.score_without_copies, self.scoring)
                lines.append(f"{line} {self.score_name} without them: {rest}.")
            else:
                lines.append(f"{line} Drop the copies, or give each set of them a group.")
        if self.unseen_share > 0:
            names = list(map(inert, as_list(self.unseen_classes[:_MOST_CLASSES_NAMED])))
            names += ["..."] * (len(self.unseen_classes) > _MOST_CLASSES_NAMED)
            lines.append(
                f"{percent(self.unseen_share)} of the tests are of a class that was absent from "
                f"training, and so must fail: {', '.join(names)}."
            )
        return lines

    def _headline(self) -> str:
        splits = f" in {len(self.fold_scores):,} splits" if len(self.fold_scores) > 1 else ""
        lines = [f"{_TITLES[self.method]}: {len(self.rows):,} patterns tested{splits}"]
        if self.scoring != "accuracy":
            value, least = (
                figure(each, self.scoring) for each in (self.score, self.baseline_score)
            )
            ends = f"{self._level()} {span(self.score_interval, self.scoring)}"
            against = "" if np.isnan(self.baseline_score) else f", against a baseline of {least}"
            lines.append(f"{self.score_name} {value} ({ends}){against}")
        lines += [super()._headline(), *self._cautions()]
        if self.method == "resubstitution":
            lines.append("These are the training patterns, so this is only an upper bound.")
        if self.apparent_error is not None and self.out_of_bag_error is not None:
            apparent, unseen = percent(self.apparent_error), percent(self.out_of_bag_error)
            lines.append(f"It blends an apparent error of {apparent} with {unseen} out of bag.")
        return "\n".join(lines)
