"""Feature selection. `python -m benchmarks.branching` times the searches that have no peer."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import chain, combinations
from typing import Any

import numpy as np
from mlxtend.feature_selection import ExhaustiveFeatureSelector, SequentialFeatureSelector
from numpy.typing import NDArray
from sklearn import neighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.branching import correlated
from benchmarks.case import Case, Contender, Contest
from patternkit.classifiers import KNeighborsClassifier
from patternkit.feature_selection import (
    BranchAndBoundSelector,
    ExhaustiveSelector,
    SequentialSelector,
)

PEERS = ["numpy", "scikit-learn", "mlxtend"]

BATCH = 2000


@cache
def all_subsets(features: int, size: int) -> NDArray[np.uint8]:
    flat = chain.from_iterable(combinations(range(features), size))
    return np.fromiter(flat, np.uint8).reshape(-1, size)


def by_solving(X: NDArray[Any], y: NDArray[Any], subsets: NDArray[Any], threads: int) -> Any:
    """For two classes, tr(Sw⁻¹Sb) takes one solve. NumPy releases the GIL for a batch of them."""
    means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
    within = (X - means[y]).T @ (X - means[y])
    gap = (means[1] - means[0]) * np.sqrt(y.sum() * (1 - y.mean()))

    def score(start: int) -> Any:
        batch = subsets[start : start + BATCH].astype(np.intp)
        matrices, gaps = within.take(batch[:, :, None] * len(gap) + batch[:, None, :]), gap[batch]
        return np.einsum("ij,ij->i", gaps, np.linalg.solve(matrices, gaps[..., None])[..., 0])

    with ThreadPoolExecutor(threads) as pool:
        scores = np.concatenate(list(pool.map(score, range(0, len(subsets), BATCH))))
    return [*subsets[scores.argmax()], scores.max()]


def ours(selector: Any, X: NDArray[Any], y: NDArray[Any]) -> Contender:
    return Contender(partial(selector.fit, X, y), lambda fitted: [*fitted.subset_, fitted.score_])


def fisher(threads: int, kind: Any) -> Contest:
    X, y = correlated(500, 24)
    peer = Contender(partial(by_solving, X, y, all_subsets(24, 12), threads))
    return Contest(ours(kind(12, n_jobs=threads), X, y), {"NumPy": peer}, 1e-9)


def exhaustive_neighbors(threads: int) -> Contest:
    X, y = correlated(500, 10)
    peer = ExhaustiveFeatureSelector(
        neighbors.KNeighborsClassifier(), 5, 5, print_progress=False, n_jobs=threads
    )
    return Contest(
        ours(ExhaustiveSelector(5, criterion=KNeighborsClassifier(), n_jobs=threads), X, y),
        {"mlxtend": Contender(partial(peer.fit, X, y), lambda p: [*p.best_idx_, p.best_score_])},
        1e-12,
    )


def floating_neighbors(threads: int, is_scaled: bool = False) -> Contest:
    X, y = correlated(500, 24)
    own, other = (
        make_pipeline(StandardScaler(), model) if is_scaled else model
        for model in (KNeighborsClassifier(), neighbors.KNeighborsClassifier())
    )
    peer = SequentialFeatureSelector(other, 8, floating=True, n_jobs=threads)
    selector = SequentialSelector(8, floating=True, criterion=own, n_jobs=threads)
    found = Contender(partial(peer.fit, X, y), lambda p: [*p.k_feature_idx_, p.k_score_])
    return Contest(ours(selector, X, y), {"mlxtend": found}, 1e-12)


def by_residuals(X: NDArray[Any], y: NDArray[Any], count: int) -> Any:
    """Forward selection for two classes, which projects each chosen feature out of the others."""
    means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
    rest, gaps = X - means[y], (means[1] - means[0]) * np.sqrt(y.sum() * (1 - y.mean()))
    chosen, score = list[int](), 0.0
    for _ in range(count):
        squares = np.einsum("ij,ij->j", rest, rest)
        squares[chosen] = np.inf
        best = int((gaps**2 / squares).argmax())
        chosen.append(best)
        score += gaps[best] ** 2 / squares[best]
        slopes = rest[:, best] @ rest / squares[best]
        rest -= np.outer(rest[:, best], slopes)
        gaps = gaps - gaps[best] * slopes
    return [*sorted(chosen), score]


def forward_wide(threads: int) -> Contest:
    X, y = correlated(38, 2000)
    peer = Contender(partial(by_residuals, X, y, 10))
    return Contest(ours(SequentialSelector(10, n_jobs=threads), X, y), {"NumPy": peer}, 1e-6)


CASES = [
    Case(
        "fisher-exhaustive",
        "Exhaustive search, 12 of 24 features by Fisher's criterion",
        200,
        partial(fisher, kind=ExhaustiveSelector),
    ),
    Case(
        "fisher-bounded",
        "The same, by branch and bound",
        1000,
        partial(fisher, kind=BranchAndBoundSelector),
    ),
    Case(
        "knn-exhaustive",
        "Exhaustive search, 5 of 10 by five-fold 5-NN accuracy, 500 rows",
        30,
        exhaustive_neighbors,
    ),
    Case("knn-floating", "Floating search, 8 of 24 by the same", 30, floating_neighbors),
    Case(
        "scaled-floating",
        "The same after StandardScaler",
        30,
        partial(floating_neighbors, is_scaled=True),
    ),
    Case(
        "wide-forward",
        "Forward search, 10 of 2,000 by Fisher's criterion, 38 rows",
        1,
        forward_wide,
    ),
]
