"""Class densities from class statistics: maximum likelihood, posterior mode or predictive.

Idea: the conjugate prior is worth some imaginary patterns. A mean has `mean_strength` of them at
the prior mean; a covariance has `covariance_strength` of them, with uncorrelated features of the
variance that they have within classes. That is a normal-inverse-Wishart prior with p + 1 + strength
degrees of freedom, where p is the number of features for a matrix and 1 for a variance.
Source: Gelman and others, Bayesian Data Analysis, chapter 3.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._learning.arrays import EPSILON, Array, or_one
from .._learning.covariance import Covariance, from_scatter, from_variances, shrunk
from .._learning.statistics import ClassStatistics, Detail
from ._densities import Densities

# The variance, as a share of the pooled one, of a feature that is constant in a class. Rare values
# make many such features, and with much less each could overrule all the others.
FLAT_VARIANCE = 1e-4


@dataclass(frozen=True)
class Recipe:
    """The checked parameters of a Gaussian classifier."""

    structure: str
    estimate: str = "mle"
    shrinkage: float = 0.0
    prior_mean: Array | None = None
    prior_covariances: list[Covariance] | None = None
    known_covariances: list[Covariance] | None = None
    mean_strength: float = 0.0
    covariance_strength: float = 0.0

    @property
    def detail(self) -> Detail:
        if self.known_covariances:
            # Only EM needs more than the means, and only when features are correlated.
            return "diagonal" if self.known_covariances[0].axes is None else "pooled"
        details: dict[str, Detail] = {"shared": "pooled", "full": "full"}
        return details.get(self.structure, "diagonal")

    def densities(self, statistics: ClassStatistics) -> Densities:
        center = statistics.overall()[0]
        # What a class has never shown is assumed to be ordinary.
        means = np.where(statistics.present > 0, statistics.means, center)
        if self.estimate == "mle":
            return Densities(means, self.known_covariances or self._likeliest(statistics))
        gaps = means - (center if self.prior_mean is None else self.prior_mean)
        if self.known_covariances or self.prior_covariances:
            known = self.known_covariances or self._modal_covariances(statistics)
            return self._with_known_covariance(Densities(means, known), gaps, statistics.present)
        return self._conjugate(statistics, means, gaps)

    def _likeliest(self, statistics: ClassStatistics) -> list[Covariance]:
        scales, kept = statistics.scales(), 1 - self.shrinkage
        squares, present = self._pool(statistics, statistics.squares)
        if self.detail != "diagonal":
            parts = zip(statistics.scatters, or_one(present[:, 0]), strict=True)
            return [shrunk(each, scales, count, self.shrinkage) for each, count in parts]
        variances = np.where(present > 0, squares / or_one(present), statistics.overall()[2])
        scales = self._units(statistics)
        variances = kept * variances + (1 - kept) * scales**2
        floors = (
            FLAT_VARIANCE * np.minimum(statistics.steps() / np.where(scales, scales, 1), 1) ** 2
        )
        return [from_variances(row, scales, floors) for row in variances]

    def _pool(self, statistics: ClassStatistics, squares: Array) -> tuple[Array, Array]:
        """The squares and the number of values behind each covariance, for each feature."""
        present = statistics.present
        if self.structure in ("diagonal", "full"):
            return squares, present
        if self.structure == "shared":
            return squares.sum(axis=0)[None], present.sum(axis=0)[None]
        is_kept, ones = statistics.scales() > 0, np.ones((1, present.shape[1]))
        return squares[:, is_kept].sum() * ones, present[:, is_kept].sum() * ones

    def _units(self, statistics: ClassStatistics) -> Array:
        scales = statistics.scales()
        if self.structure != "spherical" or not scales.any():
            return scales
        squares, present = self._pool(statistics, statistics.squares)
        variance = squares[0, 0] / present[0, 0] or np.mean(scales[scales > 0] ** 2)
        units: Array = np.sign(scales) * np.sqrt(variance)
        return units

    def _modal_covariances(self, statistics: ClassStatistics) -> list[Covariance]:
        """The covariances by themselves, for a prior on the mean that does not scale with them."""
        vague = replace(self, estimate="map", mean_strength=0.0)
        return vague._conjugate(statistics, statistics.means, 0 * statistics.means).covariances

    def _conjugate(self, statistics: ClassStatistics, means: Array, gaps: Array) -> Densities:
        scales, strength = self._units(statistics), self.covariance_strength
        weights = (statistics.present + self.mean_strength).clip(EPSILON)
        links = gaps * np.sqrt(self.mean_strength * statistics.present / weights)
        squares, present = self._pool(statistics, statistics.squares + links**2)
        features, classes = int(np.count_nonzero(scales)), len(means)
        order = 1 if self.detail == "diagonal" else features
        # The posterior's degrees of freedom less p - 1, which are those of the predictive t.
        freedom = present + strength + 2
        means_served = {"shared": classes, "spherical": classes * features}.get(self.structure, 1)
        divisors = freedom + (2 * order + means_served if self.estimate == "map" else 0)
        if self.detail == "diagonal":
            variances = (squares + strength * scales**2) / divisors
            covariances = [from_variances(row, scales) for row in variances]
        else:
            shares = np.split(links, len(statistics.scatters))
            covariances = [
                from_scatter(each, scales, n, strength / n, own[own.any(axis=1)])
                for each, own, n in zip(statistics.scatters, shares, divisors[:, 0], strict=True)
            ]
        modal = Densities(means - gaps * self.mean_strength / weights, covariances)
        if self.estimate == "map":
            return modal
        spreads = 1 + 1 / (weights if self.detail == "diagonal" else weights[:, 0])
        covariances = [modal.covariance(c).times(spreads[c]) for c in range(classes)]
        freedom = freedom if self.structure == "diagonal" else freedom[:, 0] * np.ones(classes)
        return Densities(modal.means, covariances, freedom)

    def _with_known_covariance(self, sample: Densities, gaps: Array, present: Array) -> Densities:
        """Precisions add, and the predictive covariance adds the doubt about the mean."""
        means, covariances = sample.means.copy(), []
        for c, counts in enumerate(present):
            noise = sample.covariance(c)
            priors = self.prior_covariances or [noise.times(1 / self.mean_strength)]
            prior, is_kept = priors[c % len(priors)], noise.scales > 0
            if noise.axes is None and prior.axes is None:
                variances = np.where(is_kept, prior.diagonal(), 1)
                doubt = 1 / (1 / variances + counts / np.where(is_kept, noise.diagonal(), 1))
                means[c] -= gaps[c] * doubt / variances
                covariances.append(from_variances(noise.diagonal() + doubt, noise.scales))
                continue
            roots, kept = np.sqrt(counts), np.ix_(is_kept, is_kept)
            precision = prior.precision() + noise.precision() * roots * roots[:, None]
            doubt = np.zeros(precision.shape)
            doubt[kept] = np.linalg.inv(precision[kept])
            means[c] -= prior.solve(gaps[c, None])[0] @ doubt
            if self.estimate == "predictive":
                covariances.append(from_scatter(noise.dense() + doubt, noise.scales, 1))
        return Densities(
            means, covariances if self.estimate == "predictive" else sample.covariances
        )
