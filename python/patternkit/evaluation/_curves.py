"""A score against the number of patterns or of features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state

from .._data import as_integer, as_items, count_columns, take_columns
from .._learning.arrays import Array
from .._text import figure, span
from .._typing import ColumnLike, EstimatorLike, PatternsLike
from ._display import Block, Result, frame, in_sentence
from ._drawing import draw_up
from ._evaluate import Options, study_of
from ._sample import is_pairwise
from ._scoring import loss
from ._study import Study
from ._trials import Trial

_POINTS_ON_A_CURVE = 8
# Fewer would not serve five neighbours, or an inner search of five folds.
_LEAST_DEFAULT_SIZE = 10


@dataclass(frozen=True, repr=False, eq=False)
class Curve(Result):
    """The held-out score with its interval, and the training score, at each of `sizes`.

    Attributes
    ----------
    unit : str
        What `sizes` counts: "training patterns" or "features".
    sizes : ndarray
        In rising order. Each array below has an entry for each.
    scoring, score_name, greater_is_better, baseline_score
        As in a `Report`.
    score, low, high : ndarray
        The held-out score, and the ends of its interval.
    training_score : ndarray
        The score on the patterns that were trained on.
    accuracy, training_accuracy : ndarray
        The same two for accuracy, whatever the scoring.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from patternkit.classifiers import GaussianBayes
    >>> X, y = load_iris(return_X_y=True)
    >>> learning_curve(GaussianBayes(), X, y, sizes=[30, 120]).sizes.tolist()
    [30, 120]
    """

    unit: str
    sizes: Array
    scoring: str
    score_name: str
    greater_is_better: bool
    baseline_score: float
    score: Array
    low: Array
    high: Array
    training_score: Array
    accuracy: Array
    training_accuracy: Array

    @property
    def peak(self) -> int:
        """The least size at which the held-out score is best."""
        return int(
            self.sizes[np.argmin([loss(each, self.greater_is_better) for each in self.score])]
        )

    def to_frame(self) -> Any:
        """The curve as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each size. `low` and `high` are the ends of the score's interval.

        Examples
        --------
        >>> from sklearn.datasets import load_wine
        >>> from patternkit.classifiers import NaiveBayes
        >>> learning_curve(NaiveBayes(), *load_wine(return_X_y=True), [20, 99]).to_frame().shape
        (2, 4)
        """
        names = ["accuracy", "low", "high", "training_accuracy"]
        names += ["score", "training_score", "score_name"] * (self.scoring != "accuracy")
        return frame({self.unit: self.sizes, **{n: getattr(self, n) for n in names}}, self.unit)

    def _blocks(self) -> list[Block]:
        scoring, least = self.scoring, self.baseline_score
        points = zip(self.sizes, self.score, self.low, self.high, self.training_score, strict=True)
        rows = (
            [str(size), figure(score, scoring), span(ends, scoring), figure(seen, scoring)]
            for size, score, *ends, seen in points
        )
        table = [[self.unit, in_sentence(self.score_name), "interval", "in training"], *rows]
        return [table] if np.isnan(least) else [table, f"The baseline is {figure(least, scoring)}."]


def learning_curve(
    estimator: EstimatorLike,
    X: PatternsLike,
    y: ColumnLike,
    sizes: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Curve:
    """The score against the number of training patterns.

    In every split, each size takes a random part of the training set that contains the smaller
    ones and keeps the classes' proportions.

    Parameters
    ----------
    estimator, X, y, **options
        As in `evaluate`.
    sizes : list of int, optional
        By default eight, from a tenth of the training set to all of it.

    Returns
    -------
    Curve
        The scores at each size. `patternkit.plot.curve` draws it.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from patternkit.classifiers import KNeighborsClassifier
    >>> curve = learning_curve(KNeighborsClassifier(1), *load_digits(return_X_y=True), [10, 1000])
    >>> curve.accuracy.round(1)
    array([0.6, 1. ])
    """
    study = _study(estimator, X, y, options)
    study, most = _with_least_training(study)
    labels, random = study.sample.labels, check_random_state(study.plan.random_state)
    least = min(max(most // 10, 2 * len(study.sample.classes), _LEAST_DEFAULT_SIZE), most)
    counts = as_counts(sizes, "sizes", least, most, "patterns of the smallest training set")

    def trials() -> Iterator[Trial]:
        for train, test in study.plan.splits(study.sample):
            shuffled = random.permutation(train)
            rows = _interleaved(shuffled, labels[shuffled]) if study.plan.stratify else shuffled
            for entrant, count in enumerate(counts):
                yield Trial(entrant, estimator, np.sort(rows[:count]), test, resubstitutes=True)

    return _curve("training patterns", counts, trials(), study, estimator)


def feature_curve(
    estimator: EstimatorLike,
    X: PatternsLike,
    y: ColumnLike,
    counts: ArrayLike | None = None,
    *,
    reducer: Callable[[int], Any] | None = None,
    **options: Unpack[Options],
) -> Curve:
    """The score against the number of features. With few patterns it peaks, and then falls.

    Parameters
    ----------
    estimator, X, y, **options
        As in `evaluate`. In `params`, a name that starts with ``reducer__`` is for the reducer.
    counts : list of int, optional
        By default eight, from one feature to all.
    reducer : callable, optional
        ``reducer(count)`` makes a transformer that keeps so many features, as ``PCA`` and
        ``SequentialSelector`` do. It is fitted within each split. Without one, the first columns of
        `X` are used.

    Returns
    -------
    Curve
        The scores at each count. `patternkit.plot.curve` draws it.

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
    if is_pairwise(estimator):
        raise ValueError("a precomputed estimator takes distances, so it has no features to count")
    if reducer is not None and not callable(reducer):
        raise TypeError("reducer must make a transformer from a count, as PCA does and PCA() not")
    most = np.inf if reducer is not None and counts is not None else _count_columns(study.sample.X)
    if reducer is not None and counts is None:
        # A projection has fewer components than training patterns.
        study, patterns = _with_least_training(study)
        most = min(most, max(patterns - 1, 1))
    study = replace(study, sample=replace(study.sample, params=_by_step(study.sample.params)))
    chosen = as_counts(counts, "counts", 1, most, "features of X")
    models = [
        Pipeline([("reducer", (reducer or _FirstColumns)(count)), ("estimator", estimator)])
        for count in chosen.tolist()
    ]
    trials = (
        Trial(entrant, model, *split, resubstitutes=True)
        for split in study.plan.splits(study.sample)
        for entrant, model in enumerate(models)
    )
    return _curve("features", chosen, trials, study, estimator)


def _study(estimator: Any, X: Any, y: Any, options: Options) -> Study:
    study = study_of(X, y, options)
    study.tally_for(estimator)
    if study.plan.method in ("resubstitution", ".632", ".632+"):
        raise ValueError(f'a curve needs held-out patterns alone, not "{study.plan.method}"')
    if study.keeps_models:
        raise ValueError("a curve keeps no models; leave out return_estimators")
    return study


def _with_least_training(study: Study) -> tuple[Study, int]:
    """A study whose splits can be made again, and the size of their smallest training set."""
    plan = study.plan.repeatable(study.sample)
    return replace(study, plan=plan), min(len(train) for train, _ in plan.splits(study.sample))


def _curve(unit: str, sizes: Array, trials: Iterator[Trial], study: Study, estimator: Any) -> Curve:
    tallies, points = [study.tally_for(estimator) for _ in sizes], list[Any]()
    study.run(trials, tallies)
    for tally in tallies:
        r = draw_up(tally, study.plan.method, study.confidence)
        accuracy, score = np.mean(tally.training, axis=0)
        points.append([r.score, *r.score_interval, score, r.accuracy, accuracy])
    measure = r.scoring, r.score_name, r.greater_is_better, r.baseline_score
    return Curve(unit, sizes, *measure, *np.transpose(points))


def as_counts(given: Any, name: str, least: int, most: float, limit: str) -> Array:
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


def _by_step(params: dict[str, Any]) -> dict[str, Any]:
    """Arguments for `fit`, as the pipeline of a reducer and an estimator takes them."""
    if get_config()["enable_metadata_routing"]:
        return params
    return {
        name if name.startswith("reducer__") else f"estimator__{name}": value
        for name, value in params.items()
    }


def _count_columns(X: Any) -> int:
    if (count := count_columns(X)) is None:
        raise ValueError("X must be a table of features; other patterns need counts and a reducer")
    return count


class _FirstColumns(BaseEstimator):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        return take_columns(X, np.arange(self.count))
