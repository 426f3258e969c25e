"""How often the 95% intervals of `evaluate` hold the truth, in a seeded simulation.

The truth is the accuracy of the classifier, fitted to the whole sample, on 10,000 new patterns.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patternkit.classifiers import GaussianBayes, KNeighborsClassifier
from patternkit.evaluation import evaluate

PATTERNS, FEATURES, NEW_PATTERNS = 100, 5, 10_000

# A classifier, and the distance between the means of two Gaussian classes of unit variance.
PROBLEMS: dict[str, tuple[Any, float]] = {
    "Linear Bayes": (GaussianBayes("shared"), 2.0),
    "1-NN": (KNeighborsClassifier(1), 2.0),
    "Linear Bayes on noise": (GaussianBayes("shared"), 0.0),
    "1-NN on noise": (KNeighborsClassifier(1), 0.0),
}
METHODS: dict[str, dict[str, Any]] = {
    "holdout": {"method": "holdout"},
    "subsampling": {"method": "subsampling"},
    "kfold": {"method": "kfold"},
    "kfold, 10 x 5": {"method": "kfold", "cv": 10, "repeats": 5},
    "loo": {"method": "loo"},
    "bootstrap": {"method": "bootstrap", "repeats": 50},
    ".632": {"method": ".632", "repeats": 50},
    ".632+": {"method": ".632+", "repeats": 50},
}


def draw(random: np.random.Generator, count: int, gap: float) -> tuple[NDArray[Any], NDArray[Any]]:
    y = random.integers(0, 2, count)
    return random.normal(size=(count, FEATURES)) + y[:, None] * gap / FEATURES**0.5, y


def coverage(
    problem: str, samples: int, methods: Mapping[str, dict[str, Any]] = METHODS
) -> dict[str, NDArray[Any]]:
    """For each method, the share of its intervals that hold the truth, and their mean width."""
    (model, gap), random = PROBLEMS[problem], np.random.default_rng(0)
    new, totals = draw(random, NEW_PATTERNS, gap), {name: np.zeros(2) for name in methods}
    for seed in range(samples):
        X, y = draw(random, PATTERNS, gap)
        truth = model.fit(X, y).score(*new)
        for name, options in methods.items():
            low, high = evaluate(model, X, y, random_state=seed, **options).interval
            totals[name] += low <= truth <= high, high - low
    return {name: total / samples for name, total in totals.items()}


if __name__ == "__main__":
    columns = [coverage(problem, 400) for problem in PROBLEMS]
    print("| Method |", " | ".join(PROBLEMS), "|")
    for name in METHODS:
        cells = (f"{column[name][0]:.1%} (±{50 * column[name][1]:.0f})" for column in columns)
        print(f"| {name} |", " | ".join(cells), "|")
