"""Outliers by Mahalanobis distance, whose square is chi-square distributed for Gaussian data."""

from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri
from sklearn.base import OutlierMixin

from .._learning.arguments import as_real
from .._learning.arrays import Array, map_rows
from .._learning.covariance import FLOOR, from_scatter
from .._learning.estimator import Estimator, atomic
from .._learning.statistics import summarise
from .._typing import TableLike


class MahalanobisOutliers(OutlierMixin, Estimator):  # type: ignore[misc]
    """Flag the patterns that lie outside the ellipsoid holding most of a Gaussian fitted to `X`.

    The mean and covariance (divisor n) are not robust: many outliers in `X` can hide each other.
    The threshold assumes many more samples than features. If `X` lies in a subspace, as it does
    with a constant column, a pattern outside that subspace is an outlier.

    Parameters
    ----------
    alpha : float
        The share of Gaussian patterns that will be flagged.

    Attributes
    ----------
    mean_ : ndarray
    degrees_of_freedom_ : int
        The rank of the covariance.
    threshold_ : float
        The distance beyond which a pattern is an outlier: the root of the chi-square quantile.
    offset_ : float
        Minus the threshold.

    Examples
    --------
    >>> model = MahalanobisOutliers().fit([[0, 0], [1, 1.2], [2, 1.8], [3, 3.1], [4, 3.9]])
    >>> model.predict([[4.5, 4.4], [1, 3]])
    array([ 1, -1])
    """

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = alpha

    @atomic
    def fit(self, X: TableLike, y: object = None) -> Self:
        """Estimate the Gaussian.

        Parameters
        ----------
        X : array-like of shape (count, features)
            The training patterns.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            This estimator, now fitted.

        Examples
        --------
        >>> MahalanobisOutliers().fit([[-1], [1]]).mean_
        array([0.])
        """
        alpha, X = as_real(self.alpha, "alpha", "(0, 1)"), self._read_training(X)
        statistics = summarise(X, None, 1, "pooled")
        self.mean_, scales = statistics.means[0], statistics.scales()
        if len(X) <= max(int(np.count_nonzero(scales)), 1):
            raise ValueError(
                f"X has {len(X)} sample(s), too few for a covariance of its {X.shape[1]} features; "
                "reduce them first, as with PCA"
            )
        scales = np.where(scales > 0, scales, np.where(self.mean_, abs(self.mean_), 1))
        self._covariance = from_scatter(statistics.scatters[0], scales, len(X))
        self.degrees_of_freedom_ = max(int((self._covariance.variances > FLOOR).sum()), 1)
        self.threshold_ = float(np.sqrt(chdtri(self.degrees_of_freedom_, alpha)))
        self.offset_ = -self.threshold_
        return self

    def mahalanobis(self, X: TableLike) -> Array:
        """The distance of each pattern from the mean. It is not squared.

        Parameters
        ----------
        X : array-like of shape (count, features)
            The patterns to judge.

        Returns
        -------
        ndarray of shape (count,)
            In standard deviations along the pattern's own direction.

        Examples
        --------
        >>> MahalanobisOutliers().fit([[-1], [1]]).mahalanobis([[3]])
        array([3.])
        """

        def squares(rows: Array) -> Array:
            return self._covariance.squared_lengths(rows - self.mean_)[:, None]

        distances: Array = np.sqrt(map_rows(squares, self._read(X), 1)[:, 0])
        return distances

    def p_values(self, X: TableLike) -> Array:
        """For each pattern, the chance that one from the Gaussian lies at least as far out.

        Parameters
        ----------
        X : array-like of shape (count, features)
            The patterns to judge.

        Returns
        -------
        ndarray of shape (count,)
            From 0 to 1. A small value marks an outlier.

        Examples
        --------
        >>> MahalanobisOutliers().fit([[-1], [1]]).p_values([[1.96]]).round(2)
        array([0.05])
        """
        squares = self.mahalanobis(X) ** 2
        chances: Array = chdtrc(self.degrees_of_freedom_, squares)
        return chances

    def score_samples(self, X: TableLike) -> Array:
        """Minus the distance, so that the more normal pattern scores higher.

        Parameters
        ----------
        X : array-like of shape (count, features)
            The patterns to judge.

        Returns
        -------
        ndarray of shape (count,)
            At most 0.

        Examples
        --------
        >>> MahalanobisOutliers().fit([[-1], [1]]).score_samples([[3]])
        array([-3.])
        """
        return -self.mahalanobis(X)

    def decision_function(self, X: TableLike) -> Array:
        """The threshold less the distance: negative for an outlier.

        Parameters
        ----------
        X : array-like of shape (count, features)
            The patterns to judge.

        Returns
        -------
        ndarray of shape (count,)
            A margin for each pattern.

        Examples
        --------
        >>> MahalanobisOutliers().fit([[-1], [1]]).decision_function([[3]]).round(2)
        array([-1.04])
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: TableLike) -> Array:
        """-1 for an outlier, and 1 for any other pattern.

        Parameters
        ----------
        X : array-like of shape (count, features)
            The patterns to judge.

        Returns
        -------
        ndarray of shape (count,)
            A verdict for each pattern.

        Examples
        --------
        >>> MahalanobisOutliers().fit([[-1], [1]]).predict([[1], [3]])
        array([ 1, -1])
        """
        return np.where(self.decision_function(X) < 0, -1, 1)
