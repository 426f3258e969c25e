"""The report of one estimator, drawn up from the tally of its splits."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._learning.arrays import Array
from ._confusion import Confusion, count_cells
from ._display import percent
from ._estimates import chance_error, error_632
from ._plan import BOOTSTRAPS
from ._tally import Tally
from ._uncertainty import Interval, accuracy_interval, overlap_variance, wilson

_ROUNDING = 1e-9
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
    """

    method: str
    #: The accuracy on each split's test set, and that set's size.
    fold_scores: Array
    fold_sizes: Array
    #: The rows that were tested, in order.
    rows: Array
    #: For each of `rows`, its held-out prediction: the commonest, if it has several.
    predictions: Array
    #: For ".632" and ".632+", the two errors that are blended. Otherwise None.
    apparent_error: float | None
    out_of_bag_error: float | None
    #: With ``return_estimators=True``, the model of each split.
    estimators: list[Any]
    #: The number of patterns, and the row, class and count of each entry of `votes`.
    _votes: tuple[int, Array, Array, Array]

    @property
    def votes(self) -> csr_array:
        """How often each pattern, when held out, was given each class: a sparse matrix."""
        patterns, rows, labels, counts = self._votes
        return csr_array((counts, (rows, labels)), shape=(patterns, len(self.classes)))

    def _headline(self) -> str:
        splits = f" in {len(self.fold_scores):,} splits" if len(self.fold_scores) > 1 else ""
        lines = [f"{_TITLES[self.method]}: {len(self.rows):,} patterns tested{splits}"]
        lines.append(super()._headline())
        if self.method == "resubstitution":
            lines.append("These are the training patterns, so this is only an upper bound.")
        if self.apparent_error is not None and self.out_of_bag_error is not None:
            apparent, unseen = percent(self.apparent_error), percent(self.out_of_bag_error)
            lines.append(f"It blends an apparent error of {apparent} with {unseen} out of bag.")
        return "\n".join(lines)


def row_weights(tally: Tally, method: str) -> tuple[Array, Array]:
    """How much of each pattern was right, and how much it counts: on average 1, if tested."""
    hits, tests = tally.by_row()
    # Efron averages each pattern over the replicates that omit it. Other methods pool all tests.
    scales = tests.clip(1) if method in BOOTSTRAPS else tests.sum() / np.count_nonzero(tests)
    return hits / scales, tests / scales


def draw_up(tally: Tally, method: str, confidence: float, apparent: Array | None = None) -> Report:
    """`apparent` holds what a model of all the patterns predicts for them, if `method` needs it."""
    sample, votes, classes = tally.sample, tally.votes(), tally.book.classes
    scores, sizes = np.array(tally.scores), np.array(tally.sizes)
    hits, weights = row_weights(tally, method)
    accuracy = min(float(hits.sum() / weights.sum()), 1.0)
    truth, predicted = sample.labels[votes.rows], votes.labels
    shares = votes.counts * weights[votes.rows] / np.bincount(votes.rows, votes.counts)[votes.rows]
    apparent_error = out_of_bag_error = None
    if method == "resubstitution":
        interval = Interval(0.0, wilson(accuracy, len(sample), confidence).high)
    else:
        overlap = overlap_variance(scores, sizes, len(sample))
        evidence = hits, weights, sample.groups, overlap, confidence
        interval = accuracy_interval(accuracy, *evidence)
    if apparent is not None:
        apparent_error, out_of_bag_error = float(np.mean(apparent != sample.labels)), 1 - accuracy
        chance = chance_error(sample.labels, apparent) if method == ".632+" else None
        accuracy = 1 - error_632(apparent_error, out_of_bag_error, chance)
        # A blend can be far too hopeful, so the interval still covers the out-of-bag one.
        blended = accuracy_interval(accuracy, *evidence)
        interval = Interval(min(interval.low, blended.low), max(interval.high, blended.high))
        seen = _apparent_share(1 - accuracy, apparent_error, out_of_bag_error)
        truth, predicted = np.append(truth, sample.labels), np.append(predicted, apparent)
        shares = np.append(shares * (1 - seen), np.full(len(sample), seen * weights.mean()))
    rows, commonest = votes.commonest()
    return Report(
        classes=classes,
        accuracy=accuracy,
        interval=interval,
        confidence=confidence,
        _cells=count_cells(truth, predicted, shares, len(classes)),
        method=method,
        fold_scores=scores,
        fold_sizes=sizes,
        rows=rows,
        predictions=classes[commonest],
        apparent_error=apparent_error,
        out_of_bag_error=out_of_bag_error,
        estimators=tally.models,
        _votes=(len(sample), *votes),
    )


def _apparent_share(blend: float, apparent: float, out_of_bag: float) -> float:
    """The weight of the apparent error in a blend, so that the matrices can be blended alike."""
    if math.isclose(apparent, out_of_bag, abs_tol=_ROUNDING):
        return 0.368
    share = (out_of_bag - blend) / (out_of_bag - apparent)
    return share if share > _ROUNDING else 0.0
