"""Turns ``criterion=`` into an object that can be pickled, and bound to a native search."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, TypeAlias

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags

from .._data import as_label_array, encode_labels
from .._learning.arguments import as_choice
from .._learning.arrays import Array
from .._learning.workers import Workers, workers
from ._columns import as_numbers, take
from ._separability import RECIPES, Separability
from ._shortcuts import Folds, Shortcut, Watch, find_shortcut

Scorer: TypeAlias = Callable[[list[list[int]]], list[float]]

#: With fewer in a batch, workers would often wait for the slowest.
_SUBSETS_PER_WORKER = 8


@dataclass(frozen=True)
class Evaluated:
    """A criterion that is evaluated afresh for each subset."""

    #: Takes some columns of the table, and `y`.
    function: Callable[[Any, Any], Any]
    table: Any
    #: For each column of the table, its position in X.
    columns: list[int]
    y: Any
    most_subsets: float
    shortcut: Shortcut | None = None

    ties: ClassVar = 1e-12, 0.0
    state_rows: ClassVar = 0

    def bind(self, n_jobs: int | None, watch: Watch, stack: ExitStack) -> tuple[Scorer, int]:
        """A function that scores subsets, and the fewest that are worth a call."""
        data = self.function, self.table, self.columns, self.y
        if self.shortcut is None:
            pool = stack.enter_context(workers(_apply, data, n_jobs))
            least = _SUBSETS_PER_WORKER * pool.size if pool.size > 1 else 1
            return partial(_evaluate, pool, watch), least
        score_natively = self.shortcut.open(n_jobs, watch)

        def score(subsets: list[list[int]]) -> list[float]:
            watch(0)
            scores = score_natively(subsets)
            if doubtful := [subsets[i] for i in np.flatnonzero(np.isnan(scores))]:
                # A few refits do not repay starting workers.
                jobs = n_jobs if len(doubtful) > _SUBSETS_PER_WORKER else 1
                with workers(_apply, data, jobs) as pool:
                    scores[np.isnan(scores)] = _evaluate(pool, watch, doubtful)
            return list(scores.tolist())

        return score, 4

    def report(self, score: float) -> float:
        return score


Criterion: TypeAlias = Separability | Evaluated


def prepare(
    criterion: Any,
    table: Any,
    columns: list[int],
    y: Any,
    cv: Any,
    scoring: Any,
    groups: Any,
    owner: str,
) -> Criterion:
    if isinstance(criterion, type):
        raise TypeError(f"criterion must be an instance: write {criterion.__name__}()")
    if hasattr(criterion, "fit"):
        return _cross_validated(criterion, table, columns, y, cv, scoring, groups, owner)
    if scoring is not None:
        raise ValueError(f"scoring is for a criterion that is a classifier, not {criterion!r}")
    if callable(criterion):
        if y is not None and len(y) != table.shape[0]:
            raise ValueError(f"X has {table.shape[0]} patterns, but y has {len(y)} labels")
        y = None if y is None else as_label_array(y, "y")
        return Evaluated(criterion, table, columns, y, 1e7)
    if not isinstance(criterion, str):
        raise TypeError(f"criterion must be a name, a classifier or a callable, not {criterion!r}")
    name, X = as_choice(criterion, "criterion", list(RECIPES)), as_numbers(table)
    classes, labels = _classes(y, len(X), owner)
    return Separability.of(name, X, labels, len(classes))


def _classes(y: Any, count: int, owner: str) -> tuple[Array, Array]:
    classes, labels = encode_labels(y, count, owner)
    if len(classes) < 2:
        raise ValueError(f"{owner} needs two classes or more, but y has 1 class")
    return classes, labels


def _cross_validated(
    model: Any,
    table: Any,
    columns: list[int],
    y: Any,
    cv: Any,
    scoring: Any,
    groups: Any,
    owner: str,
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
    shortcut = find_shortcut(model, scoring, table, labels, folds)
    return Evaluated(refit, table, columns, y, shortcut.most_subsets if shortcut else 1e6, shortcut)


def _refit(model: Any, scorer: Any, folds: Folds, X: Any, y: Array) -> float:
    scores = [
        scorer(clone(model).fit(take(X, train, 0), y[train]), take(X, test, 0), y[test])
        for train, test in folds
    ]
    return float(np.mean(scores))


def _evaluate(pool: Workers, watch: Watch, subsets: list[list[int]]) -> list[float]:
    watch(0)
    return list(pool.run(subsets))


def _apply(
    subset: list[int], function: Callable[[Any, Any], Any], table: Any, columns: list[int], y: Any
) -> float:
    try:
        score = function(take(table, subset, 1), y)
    except Exception as error:
        error.add_note(f"The criterion was given columns {[columns[at] for at in subset]} of X.")
        raise
    if np.size(score) != 1 or np.asarray(score).dtype.kind not in "biuf":
        raise TypeError(f"criterion must return one number, not {score!r}")
    return float(np.asarray(score).item())
