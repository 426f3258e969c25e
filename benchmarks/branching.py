"""The nodes and time of branch and bound, on problems that no peer can finish."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patternkit.feature_selection import BranchAndBoundSelector

SEEDS = range(5)
TIME_LIMIT = 10


def correlated(rows: int, features: int, seed: int = 0) -> tuple[NDArray[Any], NDArray[Any]]:
    """Two Gaussian classes. Five factors give half the variance, and each feature tells some."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 2
    factors = rng.normal(size=(rows, 5)) @ rng.normal(size=(5, features)) / 5**0.5
    return factors + rng.normal(size=(rows, features)) + np.outer(
        y, rng.normal(0, 0.5, features)
    ), y


def main() -> None:
    for size, features in [(15, 40), (20, 60)]:
        for seed in SEEDS:
            X, y = correlated(500, features, seed)
            start = time.perf_counter()
            found = BranchAndBoundSelector(size, time_limit=TIME_LIMIT).fit(X, y)
            seconds, gap = time.perf_counter() - start, found.upper_bound_ / found.score_ - 1
            outcome = "optimal" if found.is_optimal_ else f"stopped within {gap:.1%} of the bound"
            print(
                f"{size} of {features}, seed {seed}: {found.n_nodes_:,} nodes, {seconds:.3f} s, "
                f"{outcome}"
            )


if __name__ == "__main__":
    main()
