"""What the splits of one estimator add up to.

Only the number of times that each pattern received each label is kept, and two numbers for each
split, so memory does not grow with splits times patterns.
"""

from typing import Any, NamedTuple

import numpy as np

from .._learning.arrays import Array
from ._labels import Codebook
from ._sample import Sample
from ._trials import Outcome

# A key is a row number above these bits and the position of a class within them.
_CLASS_BITS = 31


class Votes(NamedTuple):
    """How often a row received a label, ordered by row and then by label."""

    rows: Array
    labels: Array
    counts: Array

    def commonest(self) -> tuple[Array, Array]:
        """The rows that have votes, and the label that each received most often."""
        # The sort is stable, so a tie goes to the first class.
        order = np.lexsort((-self.counts, self.rows))
        firsts = order[np.diff(self.rows, prepend=-1) != 0]
        return self.rows[firsts], self.labels[firsts]


class Tally:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.book = sample, Codebook(sample.classes)
        self.scores: list[float] = []
        self.sizes: list[int] = []
        self.training_scores: list[float] = []
        self.models: list[Any] = []
        self._keys, self._counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self._pending: list[Array] = []
        self._waiting = 0

    def encode(self, outcome: Outcome) -> Array:
        return self.book.encode(outcome.predictions, "the output of predict")

    def add(self, outcome: Outcome) -> None:
        predicted, truth = self.encode(outcome), self.sample.labels[outcome.test]
        self.scores.append(np.count_nonzero(predicted == truth) / len(predicted))
        self.sizes.append(len(predicted))
        self.training_scores.append(outcome.training_accuracy)
        self.models += [] if outcome.model is None else [outcome.model]
        self._count(outcome.test, predicted)

    def add_each_alone(self, predicted: Array) -> None:
        """Add the splits of leave-one-out, given the class that was predicted for every pattern."""
        self.scores += (predicted == self.sample.labels).astype(float).tolist()
        self.sizes += [1] * len(predicted)
        self._count(np.arange(len(predicted)), predicted)

    def votes(self) -> Votes:
        self._merge()
        return Votes(self._keys >> _CLASS_BITS, self._keys % (1 << _CLASS_BITS), self._counts)

    def by_row(self) -> tuple[Array, Array]:
        """For every pattern: how often it was right, and how often it was tested."""
        rows, labels, counts = self.votes()
        hits = counts * (labels == self.sample.labels[rows])
        patterns = len(self.sample)
        return np.bincount(rows, hits, patterns), np.bincount(rows, counts, patterns)

    def _count(self, rows: Array, predicted: Array) -> None:
        self._pending.append(rows.astype(np.int64) << _CLASS_BITS | predicted)
        self._waiting += len(rows)
        if self._waiting > max(len(self._keys), len(self.sample)):
            self._merge()

    def _merge(self) -> None:
        if self._pending:
            self._keys, places = np.unique(
                np.concatenate([self._keys, *self._pending]), return_inverse=True
            )
            weights = np.append(self._counts, np.ones(self._waiting))
            self._counts = np.bincount(places, weights).astype(np.int64)
            self._pending, self._waiting = [], 0
