"""Accuracy against the number of patterns or of features, and distance against dimension."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing, check_random_state

from .._input import as_integer, as_items, as_matrix
from .._learning.arrays import Array, blocks
from .._metrics import MetricLike, resolve
from ..distance import cdist
from ._display import Block, Result, frame, percent, span
from ._evaluate import Options, study_of
from ._report import draw_up
from ._sample import is_pairwise, require_classifier
from ._study import Study
from ._trials import Trial

_POINTS_ON_A_CURVE = 8
_UNIFORM_PATTERNS, _MOST_QUERIES = 1000, 200


@dataclass(frozen=True, repr=False, eq=False)
class Curve(Result):
    """Held-out accuracy with its interval, and training accuracy, at each of `sizes`."""

    #: What `sizes` counts: "training patterns" or "features".
    unit: str
    sizes: Array
    accuracy: Array
    low: Array
    high: Array
    training_accuracy: Array

    @property
    def peak(self) -> int:
        """The least size at which the held-out accuracy is highest."""
        return int(self.sizes[self.accuracy.round(12).argmax()])

    def to_frame(self) -> Any:
        names = ["accuracy", "low", "high", "training_accuracy"]
        return frame({self.unit: self.sizes, **{n: getattr(self, n) for n in names}}, self.unit)

    def _blocks(self) -> list[Block]:
        points = zip(
            self.sizes, self.accuracy, self.low, self.high, self.training_accuracy, strict=True
        )
        rows = ([str(n), percent(a), span(ends), percent(seen)] for n, a, *ends, seen in points)
        return [[[self.unit, "accuracy", "interval", "in training"], *rows]]


@dataclass(frozen=True, repr=False, eq=False)
class DistanceCurve(Result):
    """The mean distance from a pattern to its nearest and farthest others, by dimension."""

    dimensions: Array
    nearest: Array
    farthest: Array

    @property
    def ratio(self) -> Array:
        """Nearest over farthest. Near 1, being nearest means little. NaN if all coincide."""
        undefined = np.full(len(self.nearest), np.nan)
        ratio: Array = np.divide(
            self.nearest, self.farthest, out=undefined, where=self.farthest != 0
        )
        return ratio

    def to_frame(self) -> Any:
        names = ["dimensions", "nearest", "farthest", "ratio"]
        return frame({name: getattr(self, name) for name in names}, "dimensions")

    def _blocks(self) -> list[Block]:
        points = zip(self.dimensions, self.nearest, self.farthest, self.ratio, strict=True)
        rows = ([str(count), *(f"{value:.3g}" for value in rest)] for count, *rest in points)
        return [[["dimensions", "nearest", "farthest", "ratio"], *rows]]


def learning_curve(
    estimator: Any, X: Any, y: Any, sizes: Any = None, **options: Unpack[Options]
) -> Curve:
    """Accuracy against the number of training patterns.

    In every split, each size takes a random part of the training set that contains the smaller
    ones and keeps the classes' proportions. By default there are eight sizes, from a tenth of the
    training set to all of it. The options are those of `evaluate`.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from patternkit.classifiers import KNeighborsClassifier
    >>> curve = learning_curve(KNeighborsClassifier(1), *load_digits(return_X_y=True), [10, 1000])
    >>> curve.accuracy.round(1)
    array([0.7, 1. ])
    """
    study = _study(estimator, X, y, options)
    labels, random = study.sample.labels, check_random_state(study.plan.random_state)
    splits = list(study.plan.splits(study.sample))
    most = min(len(train) for train, _ in splits)
    least = min(max(most // 10, 2 * len(study.sample.classes)), most)
    counts = _as_counts(sizes, "sizes", least, most, "patterns of the smallest training set")

    def trials() -> Iterator[Trial]:
        for train, test in splits:
            shuffled = random.permutation(train)
            rows = _interleaved(shuffled, labels[shuffled]) if study.plan.stratify else shuffled
            for entrant, count in enumerate(counts):
                yield Trial(entrant, estimator, np.sort(rows[:count]), test, resubstitutes=True)

    return _curve("training patterns", counts, trials(), study)


def feature_curve(
    estimator: Any,
    X: Any,
    y: Any,
    counts: Any = None,
    *,
    reducer: Callable[[int], Any] | None = None,
    **options: Unpack[Options],
) -> Curve:
    """Accuracy against the number of features. With few patterns it peaks, and then falls.

    ``reducer(count)`` makes a transformer that keeps so many features, as ``PCA`` and
    ``SequentialSelector`` do. It is fitted within each split. Without one, the first columns of `X`
    are used. The options are those of `evaluate`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.classifiers import GaussianBayes
    >>> from patternkit.projection import PCA
    >>> X, y = load_wine(return_X_y=True)
    >>> feature_curve(GaussianBayes(), X[::4], y[::4], [1, 3, 13], reducer=PCA).peak
    3
    """
    study = _study(estimator, X, y, options)
    shape = getattr(study.sample.X, "shape", None) or np.shape(np.array(study.sample.X, object))
    if is_pairwise(estimator) or (len(shape) != 2 and (reducer is None or counts is None)):
        raise ValueError("X must be a table of features; other patterns need counts and a reducer")
    if reducer is not None and not callable(reducer):
        raise TypeError("reducer must make a transformer from a count, as PCA does and PCA() not")
    most = shape[1] if reducer is None or counts is None else np.inf
    chosen = _as_counts(counts, "counts", 1, most, "features of X")
    models = [
        Pipeline([("reducer", (reducer or _first_columns)(count)), ("estimator", estimator)])
        for count in chosen.tolist()
    ]
    trials = (
        Trial(entrant, model, *split, resubstitutes=True)
        for split in study.plan.splits(study.sample)
        for entrant, model in enumerate(models)
    )
    return _curve("features", chosen, trials, study)


def distance_curve(
    X: Any = None,
    dimensions: Any = None,
    *,
    metric: MetricLike = "euclidean",
    random_state: Any = 0,
    n_jobs: int | None = None,
    **params: Any,
) -> DistanceCurve:
    """How the nearest and the farthest pattern draw together as dimensions are added.

    Up to 200 random rows of `X` are measured against all the others, in the first so many columns.
    Without `X`, the patterns are 1,000 uniform points of the unit cube.

    Examples
    --------
    >>> distance_curve(dimensions=[2, 1000]).ratio.round(1)
    array([0. , 0.9])
    """
    random = check_random_state(random_state)
    resolve(metric, params)
    points = None if X is None else as_matrix(X, "X")
    if points is not None and len(points) < 2:
        raise ValueError(f"X must hold two patterns or more, but holds {len(points)}")
    most = points.shape[1] if points is not None else 1000 if dimensions is None else np.inf
    counts = _as_counts(dimensions, "dimensions", 1, most, "features of X")
    points = random.random((_UNIFORM_PATTERNS, counts[-1])) if points is None else points
    queries = random.permutation(len(points))[:_MOST_QUERIES]
    nearest, farthest = np.zeros((2, len(counts)))
    for place, count in enumerate(counts):
        part = np.ascontiguousarray(points[:, :count])
        for block in blocks(len(queries), len(part)):
            rows = queries[block]
            distances = cdist(part[rows], part, metric, n_jobs=n_jobs, **params)
            distances[np.arange(len(rows)), rows] = np.nan
            nearest[place] += np.nanmin(distances, axis=1).sum() / len(queries)
            farthest[place] += np.nanmax(distances, axis=1).sum() / len(queries)
    return DistanceCurve(counts, nearest, farthest)


def _study(estimator: Any, X: Any, y: Any, options: Options) -> Study:
    study = study_of(X, y, options)
    require_classifier(estimator, "estimator", study.sample.X)
    if study.plan.method in ("resubstitution", ".632", ".632+"):
        raise ValueError(f'a curve needs held-out patterns alone, not "{study.plan.method}"')
    if study.keeps_models:
        raise ValueError("a curve keeps no models; leave out return_estimators")
    return study


def _curve(unit: str, sizes: Array, trials: Iterator[Trial], study: Study) -> Curve:
    points: list[Any] = []
    for tally in study.tally(trials, len(sizes)):
        report = draw_up(tally, study.plan.method, study.confidence)
        points.append([report.accuracy, *report.interval, np.mean(tally.training_scores)])
    return Curve(unit, sizes, *np.transpose(points))


def _as_counts(given: Any, name: str, least: int, most: float, limit: str) -> Array:
    """Distinct counts in rising order. By default they rise in equal ratios, from least to most."""
    if given is None:
        return np.unique(np.geomspace(least, most, _POINTS_ON_A_CURVE).round().astype(int))
    counts = np.unique([as_integer(count, f"each of {name}", 1) for count in as_items(given, name)])
    if len(counts) == 0:
        raise ValueError(f"{name} is empty; leave it out for the default")
    if counts[-1] > most:
        raise ValueError(f"{name} holds {counts[-1]}, which is more than the {most} {limit}")
    return counts


def _interleaved(rows: Array, labels: Array) -> Array:
    """In an order that starts with one row of each class, and then keeps their proportions."""
    order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    ranks = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
    interleaved: Array = rows[order][np.argsort(ranks / np.repeat(counts, counts), kind="stable")]
    return interleaved


def _first_columns(count: int) -> Any:
    return FunctionTransformer(_take_columns, kw_args={"count": count})


def _take_columns(X: Any, count: int) -> Any:
    if isinstance(X, list):
        return [row[:count] for row in X]
    return _safe_indexing(X, list(range(count)), axis=1)
