"""The nodes and time of branch and bound, on problems that no peer can finish."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patternkit.feature_selection import BranchAndBoundSelector

# The size of subset, and the numbers of features and classes.
PROBLEMS = [(15, 40, 2), (20, 60, 2), (15, 40, 5), (20, 60, 5)]
SEEDS = range(5)
TIME_LIMIT = 5


def correlated(
    rows: int, features: int, seed: int = 0, classes: int = 2
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Gaussian classes. Five factors give half the variance, and each feature tells some."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % classes
    factors = rng.normal(size=(rows, 5)) @ rng.normal(size=(5, features)) / 5**0.5
    noise = rng.normal(size=(rows, features))
    means = np.vstack([np.zeros(features), rng.normal(0, 0.5, (classes - 1, features))])
    return factors + noise + means[y], y


def main() -> None:
    for size, features, classes in PROBLEMS:
        for seed in SEEDS:
            X, y = correlated(500, features, seed, classes)
            start = time.perf_counter()
            found = BranchAndBoundSelector(size, time_limit=TIME_LIMIT).fit(X, y)
            seconds, gap = time.perf_counter() - start, found.upper_bound_ / found.score_ - 1
            outcome = "optimal" if found.is_optimal_ else f"stopped within {gap:.1%} of the bound"
            print(
                f"{size} of {features}, {classes} classes, seed {seed}: {found.n_nodes_:,} nodes, "
                f"{seconds:.3f} s, {outcome}"
            )


if __name__ == "__main__":
    main()
