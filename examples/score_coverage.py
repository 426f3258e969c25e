"""How often the 95% intervals of each `scoring` hold the truth, and its paired tests cry wolf.

The truth is the score of the classifier, fitted to the whole sample, on 20,000 new patterns.
"""

import warnings
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import ShuffleSplit

from patternkit.classifiers import GaussianBayes
from patternkit.evaluation import compare, evaluate

Array = NDArray[Any]

FEATURES, GAP, NEW_PATTERNS = 4, 2.0, 20_000
COSTS = np.array([[0, 1], [10, 0]])
#: The number of patterns, and the share of them that is positive.
PROBLEMS = [(200, 0.5), (200, 0.05), (1000, 0.05)]
METHODS = ["holdout", "kfold", "loo"]


def recall(model: Any, X: Array, y: Array) -> float:
    return float(model.predict(X)[y == 1].mean())


#: A value of `scoring`, and the same measure of labels and probabilities.
MEASURES: dict[str, tuple[Any, Callable[[Array, Array], Any]]] = {
    "accuracy": ("accuracy", lambda y, p: np.mean(y == (p > 0.5))),
    "balanced accuracy": (
        "balanced_accuracy",
        lambda y, p: np.mean([np.mean((p[y == c] > 0.5) == c) for c in (0, 1)]),
    ),
    "F1": ("f1", lambda y, p: 2 * y[p > 0.5].sum() / (y.sum() + np.sum(p > 0.5))),
    "Matthews": ("matthews", lambda y, p: metrics.matthews_corrcoef(y, p > 0.5)),
    "ROC AUC": ("roc_auc", metrics.roc_auc_score),
    "average precision": ("average_precision", metrics.average_precision_score),
    "log loss": ("log_loss", lambda y, p: -np.log(np.where(y, p, 1 - p)).mean()),
    "costs of 1 and 10": (COSTS, lambda y, p: COSTS[y, (p > 0.5).astype(int)].mean()),
    "a scorer of recall": (recall, lambda y, p: np.mean(p[y == 1] > 0.5)),
}


class Linear(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`GaussianBayes("shared")` on some columns, without the checks that would slow a
    simulation."""

    def __init__(self, first: int = 0, last: int = FEATURES) -> None:
        self.first, self.last = first, last

    def fit(self, X: Array, y: Array) -> Self:
        X, self.classes_ = X[:, self.first : self.last], np.arange(2)
        means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
        within = X - means[y]
        self.coef_ = np.linalg.solve(within.T @ within / len(X), means[1] - means[0])
        self.intercept_ = np.log(y.mean() / (1 - y.mean())) - self.coef_ @ means.mean(axis=0)
        return self

    def predict_proba(self, X: Array) -> Array:
        odds = X[:, self.first : self.last] @ self.coef_ + self.intercept_
        return np.column_stack([expit(-odds), expit(odds)])

    def predict(self, X: Array) -> Array:
        return np.asarray(self.predict_proba(X).argmax(axis=1))


def draw(random: np.random.Generator, count: int, share: float) -> tuple[Array, Array]:
    """With at least five positives, so that every fold can have one."""
    while (y := (random.random(count) < share).astype(int)).sum() < 5:
        pass
    return random.normal(size=(count, FEATURES)) + y[:, None] * GAP / FEATURES**0.5, y


def coverage(count: int, share: float, samples: int, methods: Iterable[str] = METHODS) -> Array:
    """By measure and method, the share of the intervals that hold the truth."""
    random, held = np.random.default_rng(0), []
    new, labels = draw(random, NEW_PATTERNS, share)
    for seed in range(samples):
        X, y = draw(random, count, share)
        probabilities = Linear().fit(X, y).predict_proba(new)[:, 1]
        for scoring, measure in MEASURES.values():
            truth = measure(labels, probabilities)
            for method in methods:
                model = GaussianBayes("shared") if method == "loo" else Linear()
                options: Any = {"scoring": scoring, "method": method, "random_state": seed}
                low, high = evaluate(model, X, y, **options).score_interval
                held.append(low <= truth <= high)
    return np.asarray(np.reshape(held, (samples, len(MEASURES), -1)).mean(axis=0))


def false_alarms(count: int, share: float, samples: int) -> Array:
    """By measure, under a holdout and under folds: how often equal classifiers differ at 5%."""
    random, models, found = np.random.default_rng(0), {0: Linear(0, 2), 1: Linear(2, 4)}, []
    for seed in range(samples):
        X, y = draw(random, count, share)
        for scoring, _ in MEASURES.values():
            for method in METHODS[:2]:
                options: Any = {"scoring": scoring, "method": method, "random_state": seed}
                found.append(compare(models, X, y, **options).tests[0, 1].p_value < 0.05)
    return np.asarray(np.reshape(found, (samples, len(MEASURES), -1)).mean(axis=0))


def sparse_splits(samples: int) -> Array:
    """For 20 splits that train on 15% and test on 15%, under test/(n - test) and under test/train:
    the share of the intervals that hold the mean accuracy of such a model, and their mean width."""
    random, found = np.random.default_rng(0), []
    new, labels = draw(random, NEW_PATTERNS, 0.5)
    truth = np.mean([Linear().fit(*draw(random, 45, 0.5)).score(new, labels) for _ in range(200)])
    for seed in range(samples):
        splits = ShuffleSplit(20, train_size=0.15, test_size=0.15, random_state=seed)
        report = evaluate(Linear(), *draw(random, 300, 0.5), cv=splits)
        radius = 1.96 * np.sqrt((1 / 20 + 1) * report.fold_scores.var(ddof=1))
        ends = report.interval, (report.accuracy - radius, report.accuracy + radius)
        found.append([(low <= truth <= high, high - low) for low, high in ends])
    return np.asarray(np.mean(found, axis=0))


if __name__ == "__main__":
    print("Coverage and width under test/(n - test), and test/train:", sparse_splits(200).round(3))
    warnings.simplefilter("ignore")
    for simulate in (coverage, false_alarms):
        columns = [simulate(*problem, 200) for problem in PROBLEMS]
        print("| Measure |", " | ".join(f"{n:,} at {share:.0%}" for n, share in PROBLEMS), "|")
        for place, name in enumerate(MEASURES):
            cells = (
                " / ".join(f"{100 * each:.0f}" for each in column[place]) for column in columns
            )
            print(f"| {name} |", " | ".join(cells), "|")
