"""Fits and tests an estimator on each split, here or through joblib."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from joblib.parallel import LokyBackend, get_active_backend
from sklearn.base import clone

from .._learning.arrays import Array
from .._learning.workers import workers
from .._native import default_threads
from ._sample import Sample, is_pairwise, take, take_params

# Starting processes takes about a second, so less work than this is done sooner without them.
_WORTH_PROCESSES = 2.0
# First calls are slow, so the pace is judged only after this long.
_SETTLING_SECONDS = 0.25


class Data(NamedTuple):
    """What a worker needs of a sample."""

    X: Any
    y: Array
    params: dict[str, Any]


class Trial(NamedTuple):
    #: Which of several estimators this is.
    entrant: int
    estimator: Any
    train: Array
    test: Array
    keeps_model: bool = False
    #: Whether to classify the training patterns too.
    resubstitutes: bool = False


class Outcome(NamedTuple):
    entrant: int
    test: Array
    predictions: Array
    model: Any
    training_accuracy: float


def run_trials(
    trials: Iterable[Trial], sample: Sample, count: int | None, n_jobs: int | None, progress: bool
) -> Iterable[Outcome]:
    """The outcomes in order, each as soon as it is ready. `count` is their number, if known."""
    outcomes = _outcomes(iter(trials), sample, count, n_jobs)
    if not progress:
        return outcomes
    from tqdm import tqdm

    return tqdm(outcomes, total=count, unit="fit")


def _outcomes(
    trials: Iterator[Trial], sample: Sample, count: int | None, n_jobs: int | None
) -> Iterator[Outcome]:
    backend, configured = get_active_backend()
    data = Data(sample.X, sample.y, sample.params)
    if n_jobs is None and configured is None and isinstance(backend, LokyBackend):
        return _here_while_short(trials, data, count)
    return _through_joblib(trials, data, n_jobs)


def _here_while_short(trials: Iterator[Trial], data: Data, count: int | None) -> Iterator[Outcome]:
    """Run trials in this process, until their pace shows that the rest are worth processes."""
    start, used = time.perf_counter(), time.process_time()
    for done, trial in enumerate(trials, 1):
        yield fit_and_test(trial, *data)
        spent, left = time.perf_counter() - start, done if count is None else count - done
        if spent > _SETTLING_SECONDS and left > 1 and spent * left / done > _WORTH_PROCESSES:
            cores = default_threads()
            size = min(cores, left)
            # An estimator whose own threads fill the cores gains nothing from processes.
            if size > 1 and time.process_time() - used < 0.8 * size * spent:
                # Each worker would otherwise inherit the whole of OMP_NUM_THREADS.
                backend = LokyBackend(nesting_level=0, inner_max_num_threads=cores // size)
                yield from _through_joblib(trials, data, size, backend)


def _through_joblib(
    trials: Iterator[Trial], data: Data, n_jobs: int | None, backend: Any = None
) -> Iterator[Outcome]:
    with workers(fit_and_test, tuple(data), n_jobs, backend) as pool:
        yield from pool.run(trials)


def fit_and_test(trial: Trial, X: Any, y: Array, params: dict[str, Any]) -> Outcome:
    model, train, test = clone(trial.estimator), trial.train, trial.test
    columns = train if is_pairwise(model) else None
    try:
        model.fit(take(X, train, columns), y[train], **take_params(params, train, len(y)))
        predictions = np.asarray(model.predict(take(X, test, columns)))
        seen = model.predict(take(X, train, columns)) if trial.resubstitutes else None
    except Exception as error:
        error.add_note(
            f"{type(model).__name__} was being trained on {len(train)} of the {len(y)} patterns "
            f"and tested on {len(test)}. Any row number above counts within those."
        )
        raise
    if predictions.shape not in [(len(test),), (len(test), 1)]:
        raise ValueError(
            f"{type(model).__name__} must predict one label for each of {len(test)} patterns, but "
            f"gave shape {predictions.shape}"
        )
    accuracy = np.nan if seen is None else float(np.mean(np.ravel(seen) == y[train]))
    kept = model if trial.keeps_model else None
    return Outcome(trial.entrant, test, predictions.ravel(), kept, accuracy)
