"""The class statistics that data with missing values is expected to have.

Idea: fill each gap with its expectation under the present Gaussians, add the doubt that remains to
the scatter, estimate again, and repeat. Source: Dempster, Laird and Rubin (1977).
If the complete patterns do not span the features, the likelihood may have no maximum, and EM drifts
towards a singular covariance. Gaps are then filled under weakened correlations, as by the ridge
prior of Schafer (1997).
Cost: for each round, n·d², and m³ for each pattern with m missing values.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._learning.arrays import Array, or_one, rows_by_class
from .._learning.covariance import FLOOR, Covariance, from_scatter, from_variances, reciprocal
from .._learning.statistics import ClassStatistics, as_dense, summarise
from ._densities import Densities, complete
from ._estimates import Recipe


def expected_statistics(
    X: Array,
    labels: Array,
    weights: Array | None,
    classes: int,
    recipe: Recipe,
    earlier: ClassStatistics | None,
    limits: tuple[int, float],
) -> tuple[ClassStatistics, int, bool]:
    """The statistics of a batch and any `earlier` ones, the rounds, and whether EM settled."""
    max_rounds, tolerance = limits
    if recipe.estimate == "predictive":
        recipe = replace(recipe, estimate="map")
    known = summarise(X, labels, classes, "diagonal", weights)
    known = earlier._replace(scatters=[]).merge(known) if earlier else known
    scales = known.scales()
    means = Recipe("diagonal").densities(known).means
    # Where nothing has varied there is no doubt, and adding the floor would invent a variance.
    varies = (known.squares > 0) | (known.present == 0) | bool(recipe.known_covariances)
    varies = (varies if recipe.detail == "full" else varies | varies.any(axis=0)) & (scales > 0)
    is_partial = (np.isnan(X) & varies[labels]).any(axis=1)

    def part(is_chosen: Array) -> tuple[Array, Array, Array | None]:
        """A copy of some rows, in which only the values that are in doubt are missing."""
        values, own = X[is_chosen].astype(np.float64, copy=False), labels[is_chosen]
        rows, columns = np.nonzero(np.isnan(values) & ~varies[own])
        values[rows, columns] = means[own[rows], columns]
        return values, own, None if weights is None else weights[is_chosen]

    def summary(values: Array, own: Array, own_weights: Array | None) -> ClassStatistics:
        return summarise(values, own, classes, recipe.detail, own_weights)

    fixed = summary(*part(~is_partial))
    fixed = earlier.merge(fixed) if earlier else fixed
    expect = _expectation(*part(is_partial), classes, recipe)
    shares = _shares_of_correlation(fixed, known.counts, varies * scales)

    start = from_variances(scales**2, scales)._replace(axes=np.eye(len(scales)))
    densities, last = Densities(means, [start]), None
    for rounds in range(1, max_rounds + 1):
        statistics = fixed.merge(expect(densities))
        state = _standardised(statistics, known, scales)
        if last is not None and abs(state - last).max() <= tolerance:
            return statistics, rounds, True
        weakened = [
            np.where(np.eye(len(scales), dtype=bool), scatter, share * scatter)
            for scatter, share in zip(statistics.scatters, shares, strict=True)
        ]
        densities, last = recipe.densities(statistics._replace(scatters=weakened)), state
    return statistics, max_rounds, False


def _shares_of_correlation(whole: ClassStatistics, counts: Array, scales: Array) -> list[float]:
    """For each scatter, 1 if the `whole` patterns span its d varying features, or n / (n + d)."""
    if len(whole.scatters) < len(counts):
        counts, scales = counts.sum(keepdims=True), scales.max(axis=0, keepdims=True)
    shares = []
    for scatter, count, own in zip(whole.scatters, or_one(counts), scales, strict=True):
        features = np.count_nonzero(own)
        rank = (from_scatter(as_dense(scatter), own, count).variances > FLOOR).sum()
        shares.append(1.0 if rank == features else count / (count + features))
    return shares


def _expectation(
    X: Array, labels: Array, weights: Array | None, classes: int, recipe: Recipe
) -> Callable[[Densities], ClassStatistics]:
    """The E step for rows that all lack something. It fills them in place."""
    members, is_missing = rows_by_class(labels, classes), np.isnan(X)

    def fill(rows: Array, mean: Array, covariance: Covariance) -> Array:
        doubt = np.zeros((len(mean), len(mean)))
        for group in complete(X, rows, mean, covariance):
            assert group.columns is not None
            assert group.precisions is not None
            own = rows[group.places]
            X[own] = np.where(is_missing[own], group.gaps + mean, X[own])
            cells = group.columns[:, :, None], group.columns[:, None, :]
            spreads = np.linalg.inv(group.precisions)
            np.add.at(
                doubt, cells, spreads if weights is None else spreads * weights[own, None, None]
            )
        return doubt

    def expect(densities: Densities) -> ClassStatistics:
        X[is_missing] = np.nan
        doubts = [
            fill(rows, densities.means[c], densities.covariance(c))
            for c, rows in enumerate(members)
        ]
        statistics = summarise(X, labels, classes, recipe.detail, weights)
        extras = doubts if recipe.detail == "full" else [np.sum(doubts, axis=0)]
        return statistics._replace(
            squares=statistics.squares + [doubt.diagonal() for doubt in doubts],
            scatters=[as_dense(a) + b for a, b in zip(statistics.scatters, extras, strict=True)],
        )

    return expect


def _standardised(statistics: ClassStatistics, start: ClassStatistics, scales: Array) -> Array:
    """Every mean and covariance, in units that make their changes comparable."""
    units, counts = reciprocal(scales), or_one(statistics.counts)
    divisors = counts if len(statistics.scatters) == len(counts) else [counts.sum()]
    moves = (statistics.origins - start.origins + statistics.offsets) * units
    parts = zip(statistics.scatters, divisors, strict=True)
    return np.vstack([moves, *(each * units * units[:, None] / n for each, n in parts)])
