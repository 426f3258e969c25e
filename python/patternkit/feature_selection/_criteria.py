"""Turns ``criterion=`` into an object that can be pickled, and bound to a native search."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, TypeAlias

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags

from .._input import as_matrix
from .._learning.arguments import as_choice
from .._learning.arrays import Array
from .._learning.labels import encode_labels
from ._columns import take
from ._separability import RECIPES, Separability
from ._shortcuts import Folds, Shortcut, find_shortcut, open_shortcut

Scorer: TypeAlias = Callable[[list[list[int]]], list[float]]

#: With fewer in a batch, workers would often wait for the slowest.
_SUBSETS_PER_WORKER = 8


@dataclass(frozen=True)
class Evaluated:
    """A criterion that is evaluated afresh for each subset."""

    #: Takes some columns of the table, and `y`.
    function: Callable[[Any, Any], Any]
    table: Any
    y: Any
    most_subsets: float
    shortcut: Shortcut | None = None
    #: For a shortcut: from hits by subset, fold and class, the score of each subset and fold.
    fold_scores: Callable[[Array], Array] | None = None

    ties: ClassVar = 1e-12, 0.0

    def bind(self, n_jobs: int | None, stack: ExitStack) -> tuple[Scorer, int]:
        """A function that scores subsets, and the fewest that are worth a call."""
        if self.shortcut is None or self.fold_scores is None:
            workers = effective_n_jobs(n_jobs)
            least = _SUBSETS_PER_WORKER * workers if workers > 1 else 1
            return partial(self._evaluate, stack.enter_context(Parallel(n_jobs))), least
        count_hits, fold_scores = open_shortcut(self.shortcut, n_jobs), self.fold_scores

        def score(subsets: list[list[int]]) -> list[float]:
            scores = fold_scores(count_hits(subsets)).mean(axis=1)
            if len(doubtful := np.flatnonzero(np.isnan(scores))):
                # A few refits do not repay starting workers.
                jobs = n_jobs if len(doubtful) > _SUBSETS_PER_WORKER else 1
                scores[doubtful] = self._evaluate(Parallel(jobs), [subsets[i] for i in doubtful])
            return list(scores.tolist())

        return score, 4

    def _evaluate(self, parallel: Parallel, subsets: list[list[int]]) -> list[float]:
        job = partial(delayed(_apply), self.function, self.table, self.y)
        return list(parallel(map(job, subsets)))

    def report(self, score: float) -> float:
        return score


Criterion: TypeAlias = Separability | Evaluated


def prepare(
    criterion: Any, table: Any, y: Any, cv: Any, scoring: Any, groups: Any, owner: str
) -> Criterion:
    if isinstance(criterion, type):
        raise TypeError(f"criterion must be an instance: write {criterion.__name__}()")
    if hasattr(criterion, "fit"):
        return _cross_validated(criterion, table, y, cv, scoring, groups, owner)
    if scoring is not None:
        raise ValueError(f"scoring is for a criterion that is a classifier, not {criterion!r}")
    if callable(criterion):
        if y is not None and len(y) != table.shape[0]:
            raise ValueError(f"X has {table.shape[0]} patterns, but y has {len(y)} labels")
        return Evaluated(criterion, table, None if y is None else np.asarray(y), 1e7)
    if not isinstance(criterion, str):
        raise TypeError(f"criterion must be a name, a classifier or a callable, not {criterion!r}")
    name, X = as_choice(criterion, "criterion", list(RECIPES)), as_matrix(table, "X")
    classes, labels = _classes(y, len(X), owner)
    return Separability.of(name, X, labels, len(classes))


def _classes(y: Any, count: int, owner: str) -> tuple[Array, Array]:
    classes, labels = encode_labels(y, count, owner)
    if len(classes) < 2:
        raise ValueError(f"{owner} needs two classes or more, but y has 1 class")
    return classes, labels


def _cross_validated(
    model: Any, table: Any, y: Any, cv: Any, scoring: Any, groups: Any, owner: str
) -> Evaluated:
    if not is_classifier(model):
        raise TypeError(
            f"criterion must be a classifier, but {type(model).__name__} is not; wrap any other "
            "model in a callable"
        )
    if get_tags(model).input_tags.pairwise:
        raise ValueError("a classifier of precomputed distances or kernels has no features to use")
    if isinstance(scoring, list | tuple | set | dict):
        raise TypeError(f"scoring must be one name or scorer, not {scoring!r}")
    classes, labels = _classes(y, table.shape[0], owner)
    y, rows = classes[labels], np.arange(len(labels))
    splitter = check_cv(cv, labels, classifier=True)
    folds = [(rows[train], rows[test]) for train, test in splitter.split(table, labels, groups)]
    if not folds:
        raise ValueError("cv gave no folds; if it is a generator, it may have been used already")
    refit = partial(_refit, model, check_scoring(model, scoring), folds)

    tested = np.array([np.bincount(labels[test], minlength=len(classes)) for _, test in folds])
    fold_scores = None
    if scoring in (None, "accuracy"):
        fold_scores = partial(_accuracies, tested)
    elif scoring == "balanced_accuracy" and tested.all():
        fold_scores = partial(_balanced_accuracies, tested)
    shortcut = find_shortcut(model, table, labels, folds) if fold_scores else None
    return Evaluated(refit, table, y, 1e8 if shortcut else 1e6, shortcut, fold_scores)


def _accuracies(tested: Array, hits: Array) -> Array:
    return np.asarray(hits.sum(axis=2) / tested.sum(axis=1))


def _balanced_accuracies(tested: Array, hits: Array) -> Array:
    return np.asarray((hits / tested).mean(axis=2))


def _refit(model: Any, scorer: Any, folds: Folds, X: Any, y: Array) -> float:
    scores = [
        scorer(clone(model).fit(take(X, train, 0), y[train]), take(X, test, 0), y[test])
        for train, test in folds
    ]
    return float(np.mean(scores))


def _apply(function: Callable[[Any, Any], Any], table: Any, y: Any, subset: list[int]) -> float:
    score = function(take(table, subset, 1), y)
    if np.size(score) != 1 or np.asarray(score).dtype.kind not in "biuf":
        raise TypeError(f"criterion must return one number, not {score!r}")
    return float(np.asarray(score).item())
