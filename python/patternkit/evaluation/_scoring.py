"""A measure's value over all the splits, and the evidence for how far off it may be."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._learning.arrays import Array
from ._measures import NEEDS_MODEL, Measure, Tests
from ._tally import Tally
from ._uncertainty import Interval, by_unit, overlap_factor, overlap_variance

# A formula's probability is refitted if its relative error may be larger.
_CLOSE_ENOUGH = 1e-5


@dataclass(frozen=True)
class Estimate:
    measure: Measure
    tests: Tests
    value: float
    #: Each split's own value. It is NaN if the split lacks a class that the measure needs.
    split_scores: Array
    #: By group, stretch of time or else pattern: its influence on the value.
    influence: Array
    #: What each split says that the value is, if that is known. These are defined on any split.
    split_effects: Array | None
    sizes: Array
    patterns: int
    #: The number of groups or stretches tested, or None if there are none.
    groups: int | None

    @classmethod
    def of(cls, tally: Tally, tests: Tests) -> Self:
        measure, sample, sizes = tally.measure, tally.sample, np.array(tally.sizes)
        assert measure is not None
        starts, (value, influence) = sizes.cumsum() - sizes, measure.linearise(tests)
        shares = np.add.reduceat(tests.weights, starts) / tests.weights.sum()
        effects = value + np.add.reduceat(influence, starts) / shares
        scores, own = np.array(tally.model_scores), np.zeros(len(influence))
        if measure.is_mean:
            even = tests._replace(weights=np.ones(len(influence)))
            mean, gaps = measure.linearise(even)
            scores = mean + np.add.reduceat(gaps, starts) * sizes.sum() / sizes
        elif not measure.needs_fits:
            for split in np.flatnonzero(sizes >= len(sample.classes)):
                span = slice(starts[split], starts[split] + sizes[split])
                part = tests.take(span)._replace(weights=np.ones(sizes[split]))
                if part.support(len(sample.classes)).all():
                    scores[split], own[span] = measure.linearise(part)
        if measure.is_by_split and (np.isfinite(scores).all() or tests.response == NEEDS_MODEL):
            value, effects = float(scores.mean()), scores
            influence = influence if measure.needs_fits else own / len(sizes)
        by_row = np.bincount(tests.rows, influence, len(sample))
        # A jackknife's blocks cut across the splits, and so say nothing of each.
        known = None if measure.needs_fits and effects is not scores else effects
        groups = None if tests.units is None else len(np.unique(tests.units[tests.rows]))
        units = by_unit(by_row, tests.units)
        return cls(measure, tests, value, scores, units, known, sizes, len(sample), groups)

    def variance(self, other: "Estimate | None" = None) -> float:
        """Of the value, or of its difference from another on the same splits."""
        influence, effects = self.influence, self.split_effects
        if other is not None:
            influence = influence - other.influence
            is_known = effects is not None and other.split_effects is not None
            effects = effects - other.split_effects if is_known else None  # type: ignore[operator]
        drawn = float(influence @ influence)
        if self.groups:
            drawn *= self.groups / max(self.groups - 1, 1)
        if effects is not None:
            return max(drawn, overlap_variance(effects, self.sizes, self.patterns))
        if len(self.sizes) == 1:
            return drawn
        # A split's value varies as much more than the whole's as its test set is smaller.
        spread = drawn * self.tests.weights.sum() / self.sizes.mean()
        return max(drawn, float(spread * overlap_factor(self.sizes, self.patterns)))

    def interval(self, level: float, value: float | None = None) -> Interval:
        """Around the estimate, or another `value` that rests on the same tests."""
        value, freedom = self.value if value is None else value, self.groups and self.groups - 1
        if math.isnan(value):
            return Interval(math.nan, math.nan)
        if self.tests.response == NEEDS_MODEL:
            freedom = len(self.sizes) - 1
        return self.measure.interval(value, self.variance(), self.tests, level, freedom)


def in_doubt(measure: Measure, truth: Array, low: Array, high: Array) -> Array:
    """The patterns whose scores the measure needs to know better than `low` and `high` do."""
    high, low = (
        np.nan_to_num(high, nan=1e300, posinf=1e300),
        np.nan_to_num(low, nan=-1e300, neginf=-1e300),
    )
    is_rough: Array = (high - low).max(axis=1) >= 1e300
    if measure.reads_values:
        is_rough |= (high - low > _CLOSE_ENOUGH * np.maximum(abs(high), _CLOSE_ENOUGH)).any(axis=1)
    if measure.reads_order:
        is_inexact = ~is_rough[:, None] & (low < high)
        for c, (least, most) in enumerate(zip(low.T, high.T, strict=True)):
            for side in (truth == c, truth != c):
                # Ranges that end below this one also start below it, so the two counts agree
                # unless a range of the other side overlaps it.
                starts, ends = np.sort(least[~side]), np.sort(most[~side])
                rows = np.flatnonzero(side & is_inexact[:, c])
                before = ends.searchsorted(least[rows])
                is_rough[rows] |= starts.searchsorted(most[rows], "right") > before
    return is_rough


def loss(score: float, greater_is_better: bool) -> float:
    """A key that sorts the best first and NaN last. Rounding lets equal sums tie in any order."""
    return math.inf if math.isnan(score) else round(-score if greater_is_better else score, 12)
