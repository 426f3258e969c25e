"""Evaluation and selection: each measure, each fast path, and the data that they like least."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.branching import correlated
from benchmarks.cliffs.cell import Cell, Race
from patternkit.classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.evaluation import evaluate
from patternkit.feature_selection import BranchAndBoundSelector, SequentialSelector, score_subset

Prepare = Callable[[int], Race]


def scaled(model: Any) -> Any:
    return make_pipeline(StandardScaler(), model)


def evaluating(model: Any, classes: int = 2, **options: Any) -> Prepare:
    return lambda n: Race(partial(evaluate, model, *correlated(n, 8, classes=classes), **options))


def grouped(rows: int) -> Race:
    (X, y), groups = correlated(rows, 8), np.arange(rows) // 3
    call = partial(evaluate, NaiveBayes(), X, y, groups=groups)
    return Race(call, {"unstratified": partial(call, stratify=False)})


def copies(rows: int) -> Race:
    X, y = correlated(rows, 8)
    return Race(partial(evaluate, NaiveBayes(), X[np.arange(rows) % 100], y))


def selecting(model: Any, step: float, scoring: str) -> Prepare:
    """A coarse `step` rounds the features, and so makes many ties."""

    def prepare(rows: int) -> Race:
        (X, y), selector = (
            correlated(rows, 8),
            SequentialSelector(3, criterion=model, scoring=scoring),
        )
        return Race(partial(selector.fit, (X / step).round(), y))

    return prepare


def wide(criterion: Any) -> Prepare:
    return lambda n: Race(
        partial(SequentialSelector(5, criterion=criterion).fit, *correlated(38, n))
    )


def regression(features: int) -> Race:
    X = correlated(500, features)[0]
    y = X[:, :4].sum(axis=1) + np.random.default_rng(1).normal(size=500)
    return Race(partial(BranchAndBoundSelector(4, criterion="r2").fit, X, y))


MEASURES = ["balanced_accuracy", "f1", "matthews", "roc_auc", "average_precision", "log_loss"]
CELLS = [
    *(Cell(name, evaluating(NaiveBayes(), scoring=name), (5000, 20_000)) for name in MEASURES),
    Cell("scorer", evaluating(NaiveBayes(), scoring="recall"), (1000, 4000)),
    Cell("area-of-26-classes", evaluating(NaiveBayes(), 26, scoring="roc_auc"), (1000, 4000)),
    Cell("groups", grouped, (5000, 20_000)),
    Cell("copies", copies, (5000, 20_000)),
    Cell(
        "loo-scaled-knn", evaluating(scaled(KNeighborsClassifier()), method="loo"), (1000, 4000), 2
    ),
    Cell(
        "loo-scaled-area",
        evaluating(scaled(GaussianBayes()), method="loo", scoring="roc_auc"),
        (1000, 4000),
    ),
    Cell("select-knn", selecting(scaled(KNeighborsClassifier()), 1e-6, "accuracy"), (500, 2000), 2),
    Cell(
        "select-knn-ties", selecting(scaled(KNeighborsClassifier()), 2, "roc_auc"), (500, 2000), 2
    ),
    Cell("select-bayes-area", selecting(scaled(GaussianBayes()), 1e-6, "roc_auc"), (500, 2000)),
    *(Cell(f"wide-{name}", wide(name), (2000, 8000)) for name in ["fisher", "divergence", "r2"]),
    Cell("best-regression", regression, (250, 260), 3),
    Cell(
        "score-subset",
        lambda n: Race(partial(score_subset, *correlated(n, 20), range(10))),
        (20_000, 80_000),
    ),
]
