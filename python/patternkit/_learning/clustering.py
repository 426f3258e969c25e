"""What k-means and k-medoids share: patterns that are read once, and a start that is spread out."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from .._data import as_flag
from .._index import Dataset, build_index
from .._metrics import Metric
from .._runtime import allocate, drive
from .arrays import Array
from .patterns import Measure

T = TypeVar("T")
#: Takes the share of some work that is done. It is None if no bar is shown.
Show: TypeAlias = Callable[[float], object] | None


def under_bar(work: Callable[[Show], T], progress: bool) -> T:
    return drive(lambda settings: work(settings[2]), math.inf, None, as_flag(progress, "progress"))


def stage(show: Show, start: float, end: float) -> Show:
    """For a part of the work, which moves the bar from `start` to `end`."""
    return None if show is None else lambda done: show(start + done * (end - start))


class Sample:
    """Patterns in the form in which their metric compares them."""

    def __init__(self, metric: Metric[Any], patterns: Any, n_jobs: int | None) -> None:
        self.metric, self.patterns, self.n_jobs = metric, patterns, n_jobs

    @classmethod
    def read(cls, patterns: Array, measure: Measure) -> Self:
        metric, n_jobs = measure
        return cls(metric, metric.read(patterns, "X", "operand", n_jobs), n_jobs)

    def __len__(self) -> int:
        return len(self.patterns)

    def take(self, rows: Array) -> "Sample":
        return Sample(self.metric, self.metric.take(self.patterns, rows), self.n_jobs)

    def to_rows(self, rows: Array, out: Array | None = None, show: Show = None) -> Array:
        """For each of some rows, the distances from all the patterns to it."""
        out = allocate((len(rows), len(self)), np.float64) if out is None else out
        chosen, settings = self.take(rows).patterns, (math.inf, self.n_jobs, show)
        if self.metric.is_symmetric:
            self._scan_all(chosen).fill("rows", out, settings)
        else:
            scan = self.metric.bind(chosen, "matrix", self.n_jobs)(self.patterns)
            scan.fill("transposed", out, settings)
        return out

    def nearest(self, centers: Any) -> tuple[Array, Array]:
        """The distance and the position of each pattern's first nearest centre."""
        index = build_index(Dataset(self.metric, centers), n_jobs=self.n_jobs)
        found = index.query(Dataset(self.metric, self.patterns))
        return require_finite(found.distances[:, 0]), found.indices[:, 0]

    @cached_property
    def _scan_all(self) -> Callable[[Any], Any]:
        return self.metric.bind(self.patterns, "matrix", self.n_jobs)


def spread_start(
    costs_of: Callable[[Array], Array],
    size: int,
    count: int,
    random: np.random.RandomState,
    show: Show = None,
) -> Array:
    """`count` of `size` rows, or fewer if so many patterns are not distinct: greedy k-means++.

    `costs_of` gives, for each of some rows, what every pattern would pay with that one as its
    centre. A few rows are drawn in proportion to what they pay so far, and the one that saves most
    is kept (Arthur and Vassilvitskii, 2007). The cost is about `count` * log(`count`) such rows.
    """
    chosen = [random.randint(size)]
    paid = require_finite(costs_of(np.array(chosen)))[0].clip(0)
    while len(chosen) < count:
        paid[chosen] = 0
        totals = require_finite(paid.cumsum())
        if totals[-1] == 0:
            break
        places = random.random_sample(2 + int(math.log(count))) * totals[-1]
        drawn = totals.searchsorted(places, "right").clip(max=totals.argmax())
        outcomes = np.minimum(require_finite(costs_of(drawn)), paid)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(drawn[best])
        paid = outcomes[best].clip(0)
        if show:
            show(len(chosen) / count)
    return np.array(chosen)


def require_finite(distances: Array) -> Array:
    if not np.isfinite(distances).all():
        raise ValueError("clusters need finite distances between the patterns, and finite totals")
    return distances
