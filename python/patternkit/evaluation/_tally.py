"""What the splits of one estimator add up to.

For accuracy, only the number of times that each pattern received each label is kept, and a few
numbers for each split, so memory does not grow with splits times patterns. Another measure keeps
every test.
"""

from typing import Any, NamedTuple

import numpy as np

from .._learning.arrays import Array
from .._learning.codebook import Codebook
from ._measures import Measure, Tests
from ._sample import Sample
from ._trials import Outcome

# A key is a row number above these bits and the position of a class within them.
_CLASS_BITS = 31
# Few and long, so that most of what neighbours in time share stays within one.
_STRETCHES_OF_TIME = 10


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
    def __init__(
        self, sample: Sample, measure: Measure | None, response: str | None, is_timed: bool
    ) -> None:
        self.sample, self.book, self.is_timed = sample, Codebook(sample.classes), is_timed
        self.measure, self.response = measure, response
        #: For each split: its accuracy, its number of tests, and the outcome's `model_score`.
        self.scores: list[float] = []
        self.sizes: list[int] = []
        self.model_scores: list[float] = []
        #: For each split that classified its training patterns: their accuracy and their score.
        self.training: list[tuple[float, float]] = []
        self.models: list[Any] = []
        #: For each pattern: its tests without a copy of it in training, and its hits among those.
        self.fresh = np.zeros((2, len(sample)))
        #: For each class: its tests in splits that did not train on it.
        self.unseen = np.zeros(len(sample.classes))
        self._kept: list[tuple[Tests, Array]] = []
        self._keys, self._counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self._pending: list[Array] = []
        self._waiting = 0

    def encode(self, outcome: Outcome) -> Array:
        return self.book.encode(outcome.predictions, "the output of predict")

    def as_tests(self, outcome: Outcome) -> Tests:
        return self._tests(outcome.test, self.encode(outcome), outcome.scores)

    def score_of(self, outcome: Outcome) -> float:
        """The measure, or else the accuracy, of one outcome."""
        tests = self.as_tests(outcome)
        if self.measure is None:
            return float(np.mean(tests.truth == tests.predicted))
        return self.measure.value(tests) if np.isnan(outcome.model_score) else outcome.model_score

    def add(self, outcome: Outcome) -> None:
        tests, copies, classes = self.as_tests(outcome), self.sample.copies, len(self.unseen)
        self.scores.append(np.count_nonzero(tests.truth == tests.predicted) / len(tests.rows))
        self.sizes.append(len(tests.rows))
        self.model_scores.append(outcome.model_score)
        if seen := outcome.training:
            accuracy = float(np.mean(self.encode(seen) == self.sample.labels[seen.test]))
            self.training.append((accuracy, self.score_of(seen) if self.measure else accuracy))
        self.models += [] if outcome.model is None else [outcome.model]
        is_unseen = np.bincount(self.sample.labels[outcome.train], minlength=classes) == 0
        self.unseen += is_unseen * tests.support(classes)
        is_fresh = np.ones(len(tests.rows), bool)
        if copies is not None:
            is_fresh = (
                np.bincount(copies[outcome.train], minlength=len(copies))[copies[tests.rows]] == 0
            )
        self._count(tests, is_fresh)

    def add_each_alone(self, predicted: Array, scores: Array | None) -> None:
        """Add the splits of leave-one-out, given what was said of every pattern."""
        labels, copies = self.sample.labels, self.sample.copies
        self.scores += (predicted == labels).astype(float).tolist()
        self.sizes += [1] * len(labels)
        self.model_scores += [np.nan] * len(labels)
        self.unseen += np.bincount(labels) == 1
        is_fresh = (
            np.ones(len(labels), bool) if copies is None else np.bincount(copies)[copies] == 1
        )
        self._count(self._tests(np.arange(len(labels)), predicted, scores), is_fresh)

    def tests(self, weights: Array) -> tuple[Tests, Array]:
        """Every test, sharing its pattern's weight, and whether it had no copy in training."""
        parts, fresh = zip(*self._kept, strict=True)
        rows, predicted = (np.concatenate([part[at] for part in parts]) for at in (0, 2))
        scores = None if parts[0].scores is None else np.vstack([part.scores for part in parts])
        shares = weights[rows] / np.bincount(rows)[rows]
        tests = self._tests(rows, predicted, scores)._replace(weights=shares, units=self.units())
        return tests, np.concatenate(fresh)

    def units(self) -> Array | None:
        """For each pattern, the number of the independent draw that it is part of, or None if each
        is one. Neighbours in time tend to be right or wrong together, as a group's patterns do.
        """
        groups = self.sample.groups
        if not self.is_timed:
            return groups
        moments = np.arange(len(self.sample)) if groups is None else groups
        tested = np.unique(moments[self.votes().rows])
        stretches: Array = tested.searchsorted(moments) * _STRETCHES_OF_TIME // len(tested)
        return stretches

    def _tests(self, rows: Array, predicted: Array, scores: Array | None) -> Tests:
        truth = self.sample.labels[rows]
        return Tests(rows, truth, predicted, np.ones(len(rows)), scores, self.response)

    def votes(self) -> Votes:
        self._merge()
        return Votes(self._keys >> _CLASS_BITS, self._keys % (1 << _CLASS_BITS), self._counts)

    def by_row(self) -> tuple[Array, Array]:
        """For every pattern: how often it was right, and how often it was tested."""
        rows, labels, counts = self.votes()
        hits = counts * (labels == self.sample.labels[rows])
        patterns = len(self.sample)
        return np.bincount(rows, hits, patterns), np.bincount(rows, counts, patterns)

    def _count(self, tests: Tests, is_fresh: Array) -> None:
        rows, predicted = tests.rows, tests.predicted
        if self.measure:
            self._kept.append((tests, is_fresh))
        if self.sample.copies is not None:
            self.fresh[:, rows] += is_fresh, is_fresh & (predicted == tests.truth)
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
