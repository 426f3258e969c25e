"""Fits and tests an estimator on each split, here or through joblib."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from .._learning.arrays import Array
from .._learning.codebook import Codebook
from .._learning.folds import take_params
from .._learning.inner_folds import fit_soundly
from .._learning.workers import workers_as_needed
from ._measures import NEEDS_MODEL, Measure
from ._sample import is_pairwise, take


class Data(NamedTuple):
    """What a worker needs of a sample."""

    X: Any
    y: Array
    params: dict[str, Any]
    groups: Array | None
    #: If the rows are in time order, how many must lie between training and test.
    gap: int | None
    measure: Measure | None


class Trial(NamedTuple):
    #: Which of several estimators this is.
    entrant: int
    estimator: Any
    train: Array
    test: Array
    keeps_model: bool = False
    #: Whether to classify the training patterns too.
    resubstitutes: bool = False
    #: The method whose scores the measure needs.
    response: str | None = None


class Outcome(NamedTuple):
    entrant: int
    train: Array
    test: Array
    predictions: Array
    #: A column for each class of the sample, if the measure needs them.
    scores: Array | None
    #: What the measure says of the fitted model, if it needs that. Otherwise NaN.
    model_score: float
    model: Any = None
    #: The same for the training patterns, if that was asked for.
    training: "Outcome | None" = None


def run_trials(
    trials: Iterable[Trial], data: Data, count: int | None, n_jobs: int | None, progress: bool
) -> Iterable[Outcome]:
    """The outcomes in order, each as soon as it is ready. `count` is their number, if known."""
    outcomes = _outcomes(iter(trials), data, count, n_jobs)
    if not progress:
        return outcomes
    from tqdm import tqdm

    return tqdm(outcomes, total=count, unit="fit")


def _outcomes(
    trials: Iterator[Trial], data: Data, count: int | None, n_jobs: int | None
) -> Iterator[Outcome]:
    with workers_as_needed(_fit_and_test_spread, tuple(data), n_jobs, count) as pool:
        yield from pool.run(trials)


def _fit_and_test_spread(trial: Trial, *fields: Any) -> Outcome:
    return fit_and_test(trial, Data(*fields))


def fit_and_test(trial: Trial, data: Data) -> Outcome:
    model, train, y = clone(trial.estimator), trial.train, data.y
    columns = train if is_pairwise(model) else None
    groups = None if data.groups is None else data.groups[train]

    def tested(rows: Array) -> Outcome:
        X, measure, score, scores = take(data.X, rows, columns), data.measure, math.nan, None
        predictions = _one_for_each(model, np.asarray(model.predict(X)), len(rows))
        if measure and trial.response not in (None, NEEDS_MODEL):
            scores = _by_class(model, str(trial.response), X, measure.classes)
        if measure and measure.needs_fits:
            has_every_class = len(np.unique(y[rows])) == len(measure.classes)
            if has_every_class or trial.response == NEEDS_MODEL:
                score = measure.on_split(model, X, y[rows])
        return Outcome(trial.entrant, train, rows, predictions, scores, score)

    try:
        params = take_params(data.params, train, len(y))
        fit_soundly(model, take(data.X, train, columns), y[train], params, groups, data.gap)
        outcome, seen = tested(trial.test), tested(train) if trial.resubstitutes else None
    except Exception as error:
        error.add_note(
            f"{type(model).__name__} was being trained on {len(train)} of the {len(y)} patterns "
            f"and tested on {len(trial.test)}. Any row number above counts within those."
        )
        if lacking := np.setdiff1d(y, y[train]).tolist():
            error.add_note(f"No training pattern was of class {lacking[0]!r}.")
        raise
    return outcome._replace(model=model if trial.keeps_model else None, training=seen)


def _one_for_each(model: Any, predictions: Array, count: int) -> Array:
    if predictions.shape not in [(count,), (count, 1)]:
        raise ValueError(
            f"{type(model).__name__} must predict one label for each of {count} patterns, but "
            f"gave shape {predictions.shape}"
        )
    return predictions.ravel()


def _by_class(model: Any, response: str, X: Any, classes: Array) -> Array:
    """A class that the model never saw has the lowest score that there can be."""
    given = np.asarray(getattr(model, response)(X), np.float64)
    given = np.column_stack([-given, given]) if given.ndim == 1 else given
    places = Codebook(classes).encode(np.asarray(model.classes_), "classes_")
    if given.shape[1:] != places.shape or np.isnan(given).any():
        raise ValueError(f"{response} must give a number for each of the {len(places)} classes")
    lowest = 0.0 if response == "predict_proba" else np.finfo(np.float64).min
    scores = np.full((len(given), len(classes)), lowest)
    scores[:, places] = given
    return scores
