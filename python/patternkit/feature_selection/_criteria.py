"""Turns ``criterion=`` into an object that can be pickled, and bound to a native search."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from numbers import Integral
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags

from .._data import (
    as_integer,
    as_label_array,
    as_targets,
    encode_labels,
    take_columns,
    take_rows,
)
from .._learning.arguments import as_choice
from .._learning.arrays import Array
from .._learning.codebook import looks_measured
from .._learning.folds import grouped_folds, plain_fold_count, take_params
from .._learning.inner_folds import fit_soundly, gap_in_time
from .._learning.workers import Workers, workers, workers_as_needed
from .._typing import EstimatorLike
from ._columns import as_numbers
from ._metadata import Metadata
from ._separability import RECIPES, Separability, most_features
from ._shortcuts import Folds, Shortcut, Watch, find_shortcut

CriterionName: TypeAlias = Literal[
    "fisher", "mahalanobis", "bhattacharyya", "divergence", "determinant", "r2"
]
CriterionLike: TypeAlias = CriterionName | EstimatorLike | Callable[..., float]
ScorerLike: TypeAlias = str | Callable[..., float] | None
Scorer: TypeAlias = Callable[[list[list[int]]], list[float]]
Scored: TypeAlias = tuple[list[int], float]

#: With fewer in a batch, workers would often wait for the slowest.
_SUBSETS_PER_WORKER = 8


class OutOfTime(Exception):
    """Ends a search, with any scores of a batch that it was never given."""

    def __init__(self, unreported: Iterable[Scored] = ()) -> None:
        self.unreported = list(unreported)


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
    #: A user's own function may keep state, so it leaves this process only when asked to.
    is_stateless: bool = False

    ties: ClassVar = 1e-12, 0.0
    state_rows: ClassVar = 0

    def bind(
        self, n_jobs: int | None, watch: Watch, is_late: Callable[[], bool], stack: ExitStack
    ) -> tuple[Scorer, int]:
        """A function that scores subsets, and the fewest that are worth a call."""
        data = self.function, self.table, self.columns, self.y
        if self.shortcut is None:
            hire = workers_as_needed if self.is_stateless else workers
            pool = stack.enter_context(hire(_apply, data, n_jobs))
            least = _SUBSETS_PER_WORKER * pool.size if pool.size > 1 else 1
            return partial(_evaluate, pool, watch, is_late), least
        score_natively = self.shortcut.open(n_jobs, watch)

        def score(subsets: list[list[int]]) -> list[float]:
            watch(0)
            scores = score_natively(subsets)
            if doubtful := [subsets[i] for i in np.flatnonzero(np.isnan(scores))]:
                # A few refits do not repay starting workers.
                jobs = n_jobs if len(doubtful) > _SUBSETS_PER_WORKER else 1
                with workers_as_needed(_apply, data, jobs, len(doubtful)) as pool:
                    try:
                        scores[np.isnan(scores)] = _evaluate(pool, watch, is_late, doubtful)
                    except OutOfTime as stop:
                        known = zip(subsets, scores.tolist(), strict=True)
                        stop.unreported += [each for each in known if not math.isnan(each[1])]
                        raise
            return list(scores.tolist())

        return score, 4

    def report(self, score: float) -> float:
        return score


Criterion: TypeAlias = Separability | Evaluated


class Settings(NamedTuple):
    """What a selector says of its criterion."""

    cv: Any
    scoring: Any
    metadata: Metadata
    owner: str
    #: Whether the search reads rows of the matrices so often that they are worth spelling out.
    is_exact: bool
    #: Whether the size of subset was left to the selector.
    is_size_open: bool


def prepare(
    criterion: Any, table: Any, columns: list[int], y: Any, settings: Settings
) -> tuple[Criterion, float]:
    """The criterion, and the most features that it can judge on these rows."""
    if isinstance(criterion, type):
        raise TypeError(f"criterion must be an instance: write {criterion.__name__}()")
    if hasattr(criterion, "fit"):
        return _cross_validated(criterion, table, columns, y, settings), math.inf
    if settings.scoring is not None:
        raise ValueError(f"scoring is for a criterion that is a classifier, not {criterion!r}")
    params = settings.metadata.fit
    if callable(criterion):
        y = None if y is None else as_label_array(y, "y")
        if y is not None and len(y) != table.shape[0]:
            raise ValueError(f"X has {table.shape[0]} patterns, but y has {len(y)} labels")
        return Evaluated(partial(criterion, **params), table, columns, y, 1e7), math.inf
    if not isinstance(criterion, str):
        raise TypeError(f"criterion must be a name, a classifier or a callable, not {criterion!r}")
    name, X = as_choice(criterion, "criterion", list(RECIPES)), as_numbers(table)
    is_regression, weights = name == "r2" and y is not None, params.get("sample_weight")
    y = as_targets(y, len(X)) if is_regression else _classes(y, len(X), settings.owner)[1]
    if weights is not None:
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        # A class without weight is no class.
        y = y if is_regression else _classes(y, len(X), settings.owner)[1]
    most = most_features(name, X, y, counts_copies=not settings.is_size_open)
    return Separability.of(name, X, y, weights, settings.is_exact), most


def _classes(y: Any, count: int, owner: str) -> tuple[Array, Array]:
    advice = 'to select for a regression, pass criterion="r2"'
    try:
        classes, labels = encode_labels(y, count, owner)
    except ValueError as error:
        if "continuous" in str(error):
            raise ValueError(f"{error}; {advice}") from None
        raise
    if len(classes) < 2:
        raise ValueError(f"{owner} needs two classes or more, but y has 1 class")
    if looks_measured(classes, labels):
        raise ValueError(
            f"y holds {len(classes)} different numbers, many of them only once, so it looks like a "
            f"quantity; {advice}. If they are classes, pass them as text"
        )
    return classes, labels


def _folds(cv: Any, table: Any, labels: Array, metadata: Metadata) -> Folds:
    if metadata.groups is not None and isinstance(cv := plain_fold_count(cv), Integral | None):
        count = as_integer(5 if cv is None else cv, "cv", 2)
        return list(grouped_folds(labels, metadata.groups, count, np.random.RandomState(0)))
    splits, rows = check_cv(cv, labels, classifier=True), np.arange(len(labels))
    folds = [
        (rows[train], rows[test]) for train, test in splits.split(table, labels, **metadata.split)
    ]
    if not folds:
        raise ValueError("cv gave no folds; if it is a generator, it may have been used already")
    return folds


def _cross_validated(
    model: Any, table: Any, columns: list[int], y: Any, settings: Settings
) -> Evaluated:
    cv, scoring, metadata, owner, *_ = settings
    if not is_classifier(model):
        raise TypeError(
            f"criterion must be a classifier, but {type(model).__name__} is not; for linear "
            'regression pass "r2", and wrap any other model in a callable'
        )
    if get_tags(model).input_tags.pairwise:
        raise ValueError("a classifier of precomputed distances or kernels has no features to use")
    if isinstance(scoring, list | tuple | set | dict):
        raise TypeError(f"scoring must be one name or scorer, not {scoring!r}")
    classes, labels = _classes(y, table.shape[0], owner)
    y, folds = classes[labels], _folds(cv, table, labels, metadata)
    refit = partial(_refit, model, check_scoring(model, scoring), folds, metadata)
    is_plain = not (metadata.fit or metadata.score)
    shortcut = find_shortcut(model, scoring, table, labels, folds) if is_plain else None
    most_subsets = shortcut.most_subsets if shortcut else 1e6
    return Evaluated(refit, table, columns, y, most_subsets, shortcut, is_stateless=True)


def _refit(model: Any, scorer: Any, folds: Folds, metadata: Metadata, X: Any, y: Array) -> float:
    scores, gap = [], gap_in_time(folds)
    for train, test in folds:
        fitted, groups = clone(model), None if metadata.groups is None else metadata.groups[train]
        params = take_params(metadata.fit, train, len(y))
        fit_soundly(fitted, take_rows(X, train), y[train], params, groups, gap)
        params = take_params(metadata.score, test, len(y))
        scores.append(scorer(fitted, take_rows(X, test), y[test], **params))
    return float(np.mean(scores))


def _evaluate(
    pool: Workers, watch: Watch, is_late: Callable[[], bool], subsets: list[list[int]]
) -> list[float]:
    watch(0)
    scores = list(pool.run(takewhile(lambda _: not is_late(), subsets)))
    if len(scores) < len(subsets):
        raise OutOfTime(zip(subsets, scores, strict=False))
    return scores


def _apply(
    subset: list[int], function: Callable[[Any, Any], Any], table: Any, columns: list[int], y: Any
) -> float:
    try:
        score = function(take_columns(table, subset), y)
    except Exception as error:
        error.add_note(f"The criterion was given columns {[columns[at] for at in subset]} of X.")
        raise
    if np.size(score) != 1 or np.asarray(score).dtype.kind not in "biuf":
        raise TypeError(f"criterion must return one number, not {score!r}")
    return float(np.asarray(score).item())
