"""Gaussian and Student class densities, at patterns that may have missing values.

Idea: a pattern's marginal distance is its full distance once each missing value is replaced by its
expectation given the others. The same completion is the E step of EM.
Source: Little and Rubin, Statistical Analysis with Missing Data.
Cost for a pattern and a class: d for a diagonal covariance, else d², and m³ for m missing values.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from .._learning.arrays import Array, blocks, has_missing, map_rows, require_in_range
from .._learning.covariance import Covariance, reciprocal
from ._mahalanobis import squared_distances


class Densities(NamedTuple):
    means: Array
    #: One for each class, or one for all.
    covariances: list[Covariance]
    #: None for Gaussians. For Student's t, the degrees of freedom of each class or, if features
    #: are independent, of each class and feature.
    freedom: Array | None = None

    def covariance(self, c: int) -> Covariance:
        return self.covariances[c % len(self.covariances)]

    def log_likelihoods(self, X: Array, *, relative: bool = False) -> Array:
        """A column for each class. If `relative`, a term that they share may be left out."""
        if not isinstance(X, np.ndarray) or not has_missing(X):
            return self._complete(X, relative)
        is_partial = np.isnan(X).any(axis=1)
        out, rows = np.empty((len(X), len(self.means))), np.flatnonzero(is_partial)
        with np.errstate(over="ignore", invalid="ignore"):
            out[~is_partial] = self._complete(X[~is_partial], relative)
            for c in range(len(self.means)):
                out[rows, c] = self._marginal(X, rows, c)
        return require_in_range(out)

    def _complete(self, X: Array, relative: bool) -> Array:
        classes, features = len(self.means), int(np.count_nonzero(self.covariances[0].scales))
        if self.freedom is not None and self.freedom.ndim == 2:
            return map_rows(self._independent_students, X, classes)
        relative = relative and self.freedom is None
        squares = squared_distances(X, self.means, self.covariances, relative)
        determinants = np.array([each.log_determinant() for each in self.covariances])
        return self._from_squares(squares, determinants, features, self.freedom)

    def _independent_students(self, rows: Array) -> Array:
        return np.column_stack([self._by_feature(rows, c) for c in range(len(self.means))])

    def _by_feature(self, rows: Array, c: int) -> Array:
        assert self.freedom is not None
        variances = self.covariance(c).diagonal()
        kept = variances > 0
        squares = (rows - self.means[c])[:, kept] ** 2 / variances[kept]
        terms = self._from_squares(squares, np.log(variances[kept]), 1, self.freedom[c, kept])
        total: Array = np.nansum(terms, axis=1)
        return total

    def _marginal(self, X: Array, rows: Array, c: int) -> Array:
        """The log density of class `c` at some rows, over the features that each has."""
        covariance, out = self.covariance(c), np.empty(len(rows))
        freedom = None if self.freedom is None else self.freedom[c]
        if freedom is not None and freedom.ndim:
            return self._by_feature(X[rows], c)
        features, whole = int(np.count_nonzero(covariance.scales)), covariance.log_determinant()
        for group in complete(X, rows, self.means[c], covariance):
            squares, known = covariance.squared_lengths(group.gaps), features - group.counts
            determinants = whole - group.log_determinants
            out[group.places] = self._from_squares(squares, determinants, known, freedom)
        return out

    @staticmethod
    def _from_squares(
        squares: Array, log_determinants: Array, features: Array | int, freedom: Array | None
    ) -> Array:
        if freedom is None:
            squares += log_determinants + features * np.log(2 * np.pi)
            squares *= -0.5
            return squares
        power = (freedom + features) / 2
        volume = (log_determinants + features * np.log(freedom * np.pi)) / 2
        constant = gammaln(power) - gammaln(freedom / 2) - volume
        logs: Array = constant - power * np.log1p(squares / freedom)
        return logs


class Completion(NamedTuple):
    """Some patterns, with their missing values filled in."""

    #: Their positions among the rows that were asked for.
    places: Array
    #: The completed patterns, less the mean.
    gaps: Array
    #: For each, how many values were filled, and the log determinant of their covariance.
    counts: Array | int
    log_determinants: Array
    #: Unless the covariance is diagonal: which features those were, and their precision matrix.
    columns: Array | None = None
    precisions: Array | None = None


def complete(X: Array, rows: Array, mean: Array, covariance: Covariance) -> Iterator[Completion]:
    """Complete some rows. Those that lack equally many values are solved together."""
    is_missing = np.isnan(X)[rows] & (covariance.scales > 0)
    counts = is_missing.sum(axis=1)

    def centered(places: Array) -> Array:
        gaps: Array = X[rows[places]] - mean
        gaps[np.isnan(gaps)] = 0
        return gaps

    if covariance.axes is None:
        logs = -np.log(np.where(covariance.scales > 0, reciprocal(covariance.diagonal()), 1))
        for block in blocks(len(rows), len(mean)):
            places = np.arange(block.start, block.stop)
            yield Completion(places, centered(places), counts[block], is_missing[block] @ logs)
        return
    precision = covariance.precision()
    for count in np.unique(counts).tolist():
        alike = np.flatnonzero(counts == count)
        for block in blocks(len(alike), max(len(mean), count**2), 1):
            places, gaps = alike[block], centered(alike[block])
            columns = np.nonzero(is_missing[places])[1].reshape(len(places), count)
            own = precision[columns[:, :, None], columns[:, None, :]]
            pulls = np.take_along_axis(gaps @ precision, columns, axis=1)
            np.put_along_axis(
                gaps, columns, -np.linalg.solve(own, pulls[..., None])[..., 0], axis=1
            )
            yield Completion(places, gaps, count, -np.linalg.slogdet(own)[1], columns, own)
