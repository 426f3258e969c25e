"""The Bayes classifier for Gaussian classes (Duda, Hart and Stork, chapters 2 and 3)."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._data import as_matrix, in_place
from .._learning.arguments import as_cap, as_choice, as_real, as_shaped
from .._learning.arrays import Array, has_missing
from .._learning.covariance import Covariance, from_argument
from .._learning.held_out import HeldOut, Request
from .._learning.incremental import StatisticalClassifier
from .._learning.statistics import ClassStatistics, summarise
from .._learning.summaries import Rows, Summary
from ._densities import Densities
from ._em import expected_statistics
from ._estimates import Recipe
from ._leave_one_out import gaussian_bayes


class Boundary(NamedTuple):
    """``x @ quadratic @ x + linear @ x + constant`` is the log odds of one class over another."""

    quadratic: Array
    linear: Array
    constant: float


class GaussianBayes(StatisticalClassifier):
    """Model each class as a Gaussian, and choose the class of least risk.

    Missing values (NaN) are handled by EM in `fit`, and marginalised at prediction. A constant
    feature is ignored, and a covariance may be singular.

    Parameters
    ----------
    covariance : "spherical", "shared", "diagonal" or "full"
        One variance for everything, one matrix for all classes, or variances or a matrix for each.
    estimate : "mle", "map" or "predictive"
        Maximum likelihood (divisor n); the posterior mode under a conjugate prior; or the density
        averaged over the posterior, which is Student's t if the covariance is unknown.
    priors : array-like, optional
        The probability of each class. By default, its frequency.
    loss : array-like of shape (classes, classes), optional
        ``loss[i, j]`` is the cost of predicting class j when the truth is class i.
    shrinkage : float
        For ``"mle"``: how far to move each covariance towards the pooled variances, from 0 to 1.
    known_covariance : float or array-like, optional
        The class covariance, which is then not estimated: a variance, one for each feature, a
        matrix, or a matrix for each class.
    prior_mean : float or array-like, optional
        Where the class means are expected, for all or for each. By default, the mean of `X`.
    prior_covariance : float or array-like, optional
        The covariance of that expectation, in the forms of `known_covariance`. By default, the
        class covariance divided by `mean_strength`.
    mean_strength, covariance_strength : float
        How many patterns the prior is worth. It expects uncorrelated features.
    max_iter, tol
        EM stops when no standardised mean or covariance moves by more than `tol`.

    Attributes
    ----------
    classes_, class_count_, priors_, means_ : ndarray
    variances_ : ndarray of shape (classes, features)
    covariances_ : ndarray of shape (classes, features, features)
        Built when it is read. For Student's t, these are the scale matrices.
    degrees_of_freedom_ : ndarray or None
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> X = [[2, 6], [3, 4], [3, 8], [4, 6], [1, -2], [3, 0], [3, -4], [5, -2]]
    >>> model = GaussianBayes().fit(X, list("aaaabbbb"))
    >>> model.predict_proba([[3, 2], [float("nan"), 2]]).round(3)
    array([[0.667, 0.333],
           [0.5  , 0.5  ]])
    """

    _takes_missing = True

    def __init__(
        self,
        covariance: Literal["spherical", "shared", "diagonal", "full"] = "full",
        estimate: Literal["mle", "map", "predictive"] = "mle",
        *,
        priors: ArrayLike | None = None,
        loss: ArrayLike | None = None,
        shrinkage: float = 0.0,
        known_covariance: ArrayLike | None = None,
        prior_mean: ArrayLike | None = None,
        prior_covariance: ArrayLike | None = None,
        mean_strength: float = 0.01,
        covariance_strength: float = 1.0,
        max_iter: int = 1000,
        tol: float = 1e-6,
    ) -> None:
        self.covariance = covariance
        self.estimate = estimate
        self.priors = priors
        self.loss = loss
        self.shrinkage = shrinkage
        self.known_covariance = known_covariance
        self.prior_mean = prior_mean
        self.prior_covariance = prior_covariance
        self.mean_strength = mean_strength
        self.covariance_strength = covariance_strength
        self.max_iter = max_iter
        self.tol = tol

    @classmethod
    def from_parameters(
        cls,
        means: ArrayLike,
        covariance: ArrayLike,
        *,
        priors: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        loss: ArrayLike | None = None,
    ) -> Self:
        """A classifier for known Gaussians, ready to predict.

        Parameters
        ----------
        means : array-like of shape (classes, features)
            The mean of each class.
        covariance : float or array-like
            In any of the forms of `known_covariance`.
        priors : array-like, optional
            By default, the classes are equally likely.
        classes : array-like, optional
            Their labels, whose order is kept. By default 0, 1, and so on.
        loss : array-like of shape (classes, classes), optional
            As for the constructor.

        Returns
        -------
        GaussianBayes
            As if it had been fitted.

        Examples
        --------
        >>> GaussianBayes.from_parameters([[0], [4]], 1, classes=["a", "b"]).predict([[3]]).tolist()
        ['b']
        """
        model = cls(priors=priors, loss=loss, known_covariance=covariance)
        centers = as_matrix(means, "means").astype(np.float64)
        model._begin(means, centers.shape)
        count, features = centers.shape
        positions = model._read_labels(np.arange(count) if classes is None else classes, count)
        if len(model.classes_) < count:
            raise ValueError("classes must name each row of means differently")
        model.classes_, model._statistics = model.classes_[positions], None
        model._set_priors(np.ones(count), loss)
        model._hold(Densities(centers, from_argument(covariance, "covariance", count, features)))
        return model

    def _recipe(self) -> Recipe:
        shape = len(self.classes_), self.n_features_in_

        def covariances(name: str) -> list[Covariance] | None:
            value = getattr(self, name)
            return None if value is None else from_argument(value, name, *shape)

        mean = self.prior_mean
        recipe = Recipe(
            as_choice(self.covariance, "covariance", ["spherical", "shared", "diagonal", "full"]),
            as_choice(self.estimate, "estimate", ["mle", "map", "predictive"]),
            as_real(self.shrinkage, "shrinkage", "[0, 1]"),
            None if mean is None else as_shaped(mean, "prior_mean", (), shape[1:], shape),
            covariances("prior_covariance"),
            covariances("known_covariance"),
            as_real(self.mean_strength, "mean_strength"),
            as_real(self.covariance_strength, "covariance_strength"),
        )
        if recipe.shrinkage and (recipe.estimate != "mle" or recipe.known_covariances):
            raise ValueError(
                'shrinkage is for covariances that estimate="mle" finds; under a prior, raise '
                "covariance_strength instead"
            )
        return recipe

    def _learn(self, X: Any, y: Any, sample_weight: Any) -> None:
        # One pass over floats where they lie usually does. Whatever it refuses is read in full.
        if sample_weight is None and (table := in_place(X)) is not None:
            with suppress(ValueError):
                self._begin(X, table.shape)
                labels, detail = self._read_labels(y, len(table)), self._recipe().detail
                self._limits()
                self._adopt(summarise(table, labels, len(self.classes_), detail))
                self.n_iter_, self.converged_ = 1, True
                return
        super()._learn(X, y, sample_weight)

    def _limits(self) -> tuple[int, float]:
        return as_cap(self.max_iter, "max_iter"), as_real(self.tol, "tol")

    def _absorb(self, X: Array, labels: Array, weights: Array | None = None) -> None:
        recipe, classes = self._recipe(), len(self.classes_)
        limits = self._limits()
        # For independent features, the values that are present already give what EM would.
        if recipe.detail == "diagonal" or not has_missing(X):
            statistics = self._merged(summarise(X, labels, classes, recipe.detail, weights))
            self.n_iter_, self.converged_ = 1, True
        else:
            earlier = self._statistics and self._merged(
                summarise(X[:0], labels[:0], classes, recipe.detail)
            )
            statistics, self.n_iter_, self.converged_ = expected_statistics(
                X, labels, weights, classes, recipe, earlier, limits
            )
        self._adopt(statistics)
        if not self.converged_:
            self._warn_unconverged(
                "EM is slow when the data hardly determines what is missing; raise max_iter or "
                'tol, or use covariance="diagonal"'
            )

    def _summary(self, X: Array, y: Any, weights: Array | None) -> Summary:
        labels, detail = self._read_labels(y, len(X)), self._recipe().detail
        incomplete: tuple[Rows, ...] = ()
        if detail != "diagonal" and has_missing(X):
            lacks = np.isnan(X).any(axis=1)
            incomplete = (
                Rows(
                    X[lacks],
                    labels[lacks],
                    (np.ones(len(X)) if weights is None else weights)[lacks],
                ),
            )
            X, labels, weights = (
                X[~lacks],
                labels[~lacks],
                None if weights is None else weights[~lacks],
            )
        statistics = summarise(X, labels, len(self.classes_), detail, weights)
        return Summary(self._schema(), self.classes_, detail, statistics, incomplete=incomplete)

    def _adopt_summary(self, summary: Summary) -> None:
        self.classes_, self._statistics = np.ravel(np.asarray(summary.classes)), summary.statistics
        self._require_fitting(summary, self._recipe().detail, has_classes=True)
        # The statistics stand for earlier batches, and the rows that they leave out for the last.
        nothing = Rows(np.empty((0, self.n_features_in_)), np.empty(0, np.intp), np.empty(0))
        X, labels, weights = map(np.concatenate, zip(nothing, *summary.incomplete, strict=True))
        self._absorb(X, labels, None if (weights == 1).all() else weights)

    def _adopt(self, statistics: ClassStatistics) -> None:
        self._statistics = statistics
        self._set_priors(statistics.counts, self.loss)
        self._hold(self._recipe().densities(statistics))

    def _leave_one_out(self, request: Request) -> HeldOut | None:
        return gaussian_bayes(self, request)

    def _hold(self, densities: Densities) -> None:
        self.means_, self._covariances, self.degrees_of_freedom_ = densities

    def _densities(self) -> Densities:
        check_is_fitted(self)
        return Densities(self.means_, self._covariances, self.degrees_of_freedom_)

    @property
    def covariances_(self) -> Array:
        densities = self._densities()
        return np.array([densities.covariance(c).dense() for c in range(len(self.means_))])

    @property
    def variances_(self) -> Array:
        densities = self._densities()
        return np.array([densities.covariance(c).diagonal() for c in range(len(self.means_))])

    def _log_likelihoods(self, X: Array, rivals: Array | None = None) -> Array:
        return self._densities().log_likelihoods(X, relative=rivals is not None)

    def boundary(self, positive: Hashable = None, negative: Hashable = None) -> Boundary:
        """The log odds of two classes, as a named tuple (quadratic, linear, constant).

        Parameters
        ----------
        positive, negative : labels, optional
            Needed for three classes or more. Of two, the second is the positive.

        Returns
        -------
        Boundary
            ``x @ quadratic @ x + linear @ x + constant`` is zero where the two are equally likely.

        Examples
        --------
        >>> GaussianBayes.from_parameters([[0], [4]], 1).boundary()
        Boundary(quadratic=array([[0.]]), linear=array([4.]), constant=-8.0)
        """
        densities = self._densities()
        if densities.freedom is not None:
            raise ValueError("the boundary between Student densities is not a quadratic; use map")
        terms = []
        for c in self._pair(positive, negative):
            covariance, mean = densities.covariance(c), self.means_[c]
            linear = covariance.solve(mean[None])[0]
            constant = self._log_priors[c] - (mean @ linear + covariance.log_determinant()) / 2
            terms.append((covariance.precision() / -2, linear, constant))
        quadratic, linear, constant = (a - b for a, b in zip(*terms, strict=True))
        return Boundary(quadratic, linear, float(constant))
