"""The built-in criteria, each as a sum of terms w·ln det M + tr(GᵀM⁻¹G) for the native searches.

Idea: every M is made positive definite once, for all subsets, which keeps a criterion monotone. A
constant feature stands apart and adds nothing. A feature that is constant in a class gets a tiny
variance there. If features are still linearly dependent, every covariance gets one ridge.
R² has the same form, with the features' covariance for M and their covariance with y for G.
Source: Fukunaga, Introduction to Statistical Pattern Recognition, chapters 3 and 10.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .._data import number_copies
from .._learning.arrays import Array, blocks, upper_triangle
from .._learning.covariance import FLOOR, reciprocal
from .._learning.statistics import add_scatters, as_dense, summarise
from .._native import SeparabilityCriterion

#: Correlations with a smaller eigenvalue count as singular.
_SINGULAR = 1e-8
#: The most numbers that the matrices of a criterion may hold: 1 GiB.
MOST_VALUES = 1 << 27
#: The most subsets, times the numbers updated for each, that a search takes on without a limit.
MOST_UPDATES = 4e11
#: Each matrix has a fixed cost too, and this many are those of the pairs of 500 classes.
_MOST_MATRICES = 500 * 501 // 2
#: Up to this many numbers in all, an exact search spells out matrices whose roots are smaller.
_DENSE_VALUES = 1 << 22


class _Spread(NamedTuple):
    """A covariance: a scatter, and the diagonal that overrides the scatter's own."""

    scatter: Array
    diagonal: Array

    def dense(self) -> Array:
        matrix = as_dense(self.scatter).copy()
        np.fill_diagonal(matrix, self.diagonal)
        return matrix

    def least_eigenvalue(self) -> float:
        """Of its correlations."""
        if len(self.scatter) < len(self.diagonal):
            return 0.0
        units = self.diagonal**-0.5
        return float(np.linalg.eigvalsh(self.dense() * units * units[:, None])[0])


class _Term(NamedTuple):
    scatter: Array
    diagonal: Array
    #: The columns of G, as rows.
    gaps: Array
    log_weight: float = 0.0

    def aligned(self) -> "_Term":
        """In C order too. An array that has been unpickled may lie at any address."""
        scatter, diagonal, gaps = (np.require(array, requirements=["C", "A"]) for array in self[:3])
        return _Term(scatter, diagonal, gaps, self.log_weight)


def _scaled(scatter: Array, factor: float) -> Array:
    scaled: Array = scatter * (factor if len(scatter) == scatter.shape[1] else factor**0.5)
    return scaled


def _contrasts(means: Array, weights: Array) -> Array:
    """Rows, one fewer than the classes, whose scatter is the weighted scatter of the means."""
    before, sums = weights.cumsum()[:-1, None], (weights[:, None] * means).cumsum(axis=0)[:-1]
    own = weights[1:, None]
    rows: Array = (means[1:] - sums / before) * np.sqrt(own * before / (own + before))
    return upper_triangle(rows) if len(rows) > rows.shape[1] else rows


def _fisher(spreads: list[_Spread], means: Array, priors: Array) -> list[_Term]:
    return [_Term(*spreads[0], _contrasts(means, priors))]


def _mahalanobis(spreads: list[_Spread], means: Array, _: Array) -> list[_Term]:
    return _fisher(spreads, means, np.full(len(means), 2 / (len(means) - 1)))


def _determinant(spreads: list[_Spread], means: Array, priors: Array) -> list[_Term]:
    """The logarithm of the ratio."""
    (scatter, diagonal), rows = spreads[0], _contrasts(means, priors)
    total = add_scatters([scatter], rows), diagonal + (rows**2).sum(axis=0)
    return [_Term(scatter, diagonal, rows[:0], -1.0), _Term(*total, rows[:0], 1.0)]


def _bhattacharyya(spreads: list[_Spread], means: Array, _: Array) -> list[_Term]:
    pairs = list(combinations(range(len(means)), 2))
    terms = [_Term(*spread, means[:0], -0.5 / len(means)) for spread in spreads]
    for a, b in pairs:
        scatter = _scaled(add_scatters([spreads[a].scatter, spreads[b].scatter]), 0.5)
        diagonal = (spreads[a].diagonal + spreads[b].diagonal) / 2
        gap = (means[a] - means[b]) / np.sqrt(8 * len(pairs))
        terms.append(_Term(scatter, diagonal, gap[None], 0.5 / len(pairs)))
    return terms


def _divergence(spreads: list[_Spread], means: Array, _: Array) -> list[_Term]:
    """Plus one for each feature."""
    classes, roots, terms = len(means), [_root(spread) for spread in spreads], []
    for c, spread in enumerate(spreads):
        rows = np.vstack([*roots[:c], *roots[c + 1 :], means - means[c]])
        terms.append(_Term(*spread, upper_triangle(rows) / np.sqrt(classes * (classes - 1))))
    return terms


def _root(spread: _Spread) -> Array:
    """Rows whose scatter is the covariance, to the accuracy of each feature's own variance."""
    if len(spread.scatter) < len(spread.diagonal):
        # Only a search that needs no bounds keeps roots, so the ridge can be left out.
        lacks = spread.diagonal - np.einsum("ij,ij->j", spread.scatter, spread.scatter)
        flat = np.flatnonzero(lacks > spread.diagonal / 2)
        extra = np.zeros((len(flat), len(lacks)))
        extra[np.arange(len(flat)), flat] = np.sqrt(lacks[flat])
        return np.vstack([spread.scatter, extra])
    units = np.sqrt(spread.diagonal)
    values, axes = np.linalg.eigh(spread.dense() / units / units[:, None])
    rows: Array = axes.T * np.sqrt(values.clip(0))[:, None] * units
    return rows


def _r2(spreads: list[_Spread], covariances: Array, _: Array) -> list[_Term]:
    return [_Term(*spreads[0], covariances)]


def _covariances(X: Array, means: Array, y: Array, weights: Array | None) -> Array:
    """Of each feature with the standardised target, as one row."""
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    if np.ptp(y[shares > 0]) == 0:
        raise ValueError(
            'y is constant, or there is only one sample, so "r2" has nothing to explain'
        )
    gaps = y / abs(y).max()
    for _ in range(2):  # The second pass removes the rounding of a large mean.
        gaps = gaps - shares @ gaps
    pulls = shares * gaps / np.sqrt(shares @ gaps**2)
    return np.array([sum(pulls[rows] @ (X[rows] - means) for rows in blocks(*X.shape))])


class _Recipe(NamedTuple):
    terms: Callable[[list[_Spread], Array, Array], list[_Term]]
    #: For a number of classes, how many matrices it needs.
    matrices: Callable[[int], int]
    is_by_class: bool = False
    per_feature: float = 0.0
    #: Below this size, the errors of a score are absolute.
    floor: float = 1.0


RECIPES = {
    "fisher": _Recipe(_fisher, lambda _: 1, floor=1e-12),
    "mahalanobis": _Recipe(_mahalanobis, lambda _: 1, floor=1e-12),
    "bhattacharyya": _Recipe(_bhattacharyya, lambda c: c * (c + 1) // 2, is_by_class=True),
    "divergence": _Recipe(_divergence, lambda c: c, is_by_class=True, per_feature=-1.0),
    "determinant": _Recipe(_determinant, lambda _: 2),
    "r2": _Recipe(_r2, lambda _: 1, floor=1e-12),
}


def most_features(name: str, X: Array, y: Array, counts_copies: bool) -> int:
    """More features than this fit any labels or targets perfectly."""
    # A few columns are enough to show that most samples have no copies.
    may_have_copies = not counts_copies and number_copies(X[:, :8]) is not None
    if may_have_copies and (numbers := number_copies(X)) is not None:
        firsts = np.unique(numbers, return_index=True)[1]
        # Among few features, copies arise by chance.
        y = y[firsts] if len(firsts) < X.shape[1] else y
    if name == "r2":
        return len(y) - 2
    sizes = np.bincount(y)
    return int(sizes.min()) - 1 if RECIPES[name].is_by_class else len(y) - len(sizes)


@dataclass(frozen=True)
class Separability:
    """A built-in criterion, prepared for one sample."""

    name: str
    terms: list[_Term]
    #: If `terms` have a ridge: those without it, and the term of "fisher".
    unridged: tuple[list[_Term], _Term] | None
    least_eigenvalue: float

    @classmethod
    def of(
        cls, name: str, X: Array, y: Array, weights: Array | None, is_exact: bool
    ) -> "Separability":
        """`y` holds the positions of the classes or, for "r2", the targets."""
        labels, classes = (None, 1) if name == "r2" else (y, int(y.max()) + 1)
        recipe, (count, features) = RECIPES[name], X.shape
        matrices = recipe.matrices(classes)
        if matrices > _MOST_MATRICES:
            raise ValueError(f'{classes} classes are too many for criterion={name!r}; use "fisher"')
        rows = min(features, count * 2 // classes if recipe.is_by_class else count)
        spells_out = is_exact and (name == "divergence" or matrices * features**2 <= _DENSE_VALUES)
        height = (
            2 * (features if is_exact else min(count, features)) if name == "divergence" else rows
        )
        if matrices * height * features > MOST_VALUES:
            raise MemoryError(
                f"criterion={name!r} needs more than 1 GiB for {features} features and {classes} "
                "classes; exclude some features first"
            )
        statistics = summarise(
            X, labels, classes, "full" if recipe.is_by_class else "pooled", weights
        )
        (center, means, variances), total = statistics.overall(), statistics.counts.sum()
        if labels is None:
            means = _covariances(X, center, y, weights)
        # The ridge must also outweigh the rounding of the total scatter, where that is used.
        scales = np.sqrt(variances) if name == "determinant" else statistics.scales(variances)
        units = reciprocal(scales)

        def spread(scatter: Array, size: float) -> _Spread:
            if spells_out:
                scatter = as_dense(scatter)
            if len(scatter) == features:
                scatter = scatter * units * units[:, None] / size
                diagonal = scatter.diagonal()
            else:
                scatter = scatter * (units / np.sqrt(size))
                diagonal = np.einsum("ij,ij->j", scatter, scatter)
            return _Spread(scatter, np.where(diagonal > FLOOR**2, diagonal, FLOOR) + (units == 0))

        sizes = statistics.counts if recipe.is_by_class else [total]
        spreads = list(map(spread, statistics.scatters, sizes))
        sample = means * units, statistics.counts / total
        terms = recipe.terms(spreads, *sample)
        # An average of covariances is conditioned no worse than they are.
        inverted = spreads if recipe.is_by_class else [_Spread(*term[:2]) for term in terms]
        least = 0.0 if count < features else min(each.least_eigenvalue() for each in inverted)
        if least > _SINGULAR:
            return cls(name, terms, None, least)
        ridged = [each._replace(diagonal=each.diagonal + FLOOR) for each in spreads]
        within = (
            [spread(add_scatters(statistics.scatters), total)] if recipe.is_by_class else spreads
        )
        pooled = terms if name in ("fisher", "r2") else _fisher(within, *sample)
        least = FLOOR / max(1, *(each.diagonal.max() for each in inverted))
        return cls(name, recipe.terms(ridged, *sample), (terms, pooled[0]), least)

    @property
    def ties(self) -> tuple[float, float]:
        """Among dependent features, sets of the same span may differ widely in conditioning."""
        return 1e-8 if self.unridged else 1e-11, RECIPES[self.name].floor

    @property
    def state_rows(self) -> int:
        """How many numbers a search updates for each feature."""
        return sum(len(term.gaps) + 1 for term in self.terms)

    @property
    def most_subsets(self) -> float:
        return MOST_UPDATES / self.state_rows

    def native(self) -> SeparabilityCriterion:
        recipe, unridged = RECIPES[self.name], None
        if self.unridged:
            plain, pooled = self.unridged
            unridged = [term.aligned() for term in plain], pooled.aligned()
        settings = recipe.per_feature, self.least_eigenvalue, recipe.floor
        return SeparabilityCriterion([term.aligned() for term in self.terms], unridged, *settings)

    def report(self, score: float) -> float:
        """A score of the search, as the user knows it."""
        if self.name == "r2":
            return min(score, 1.0)
        with np.errstate(over="ignore"):
            return float(np.exp(score)) if self.name == "determinant" else score
