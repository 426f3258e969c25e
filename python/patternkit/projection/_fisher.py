"""Fisher's linear discriminant, for any number of classes.

Idea: once the within-class scatter Sw is whitened, the directions that maximise the ratio of
between-class to within-class scatter are the principal axes of the class means.
Sources: Fisher (1936); Belhumeur, Hespanha and Kriegman (1997) for Fisherfaces; Chen, Wiesel, Eldar
and Hero (2010) for automatic shrinkage.
Cost: n·d·min(n, d).
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._data import as_integer
from .._learning.arguments import as_real
from .._learning.arrays import Array, blocks, map_affine, row_squares
from .._learning.covariance import FLOOR, from_scatter, reciprocal, shrunk
from .._learning.estimator import Transformer
from .._learning.incremental import StatisticalClassifier
from .._learning.statistics import ClassStatistics, add_scatters, as_dense, summarise
from .._learning.summaries import Summary
from .._learning.wide import axes_of, left_singular
from .._typing import TableLike
from ..distance import cdist
from ._temperature import temperature

# A trace of Sw is always kept, from which `temperature` reads its spectrum.
_MOST_SHRINKAGE = 1 - 1e-11


class FisherLDA(StatisticalClassifier, Transformer):
    """Project onto the directions that separate the classes best, and classify there.

    Sw may be singular. A direction in which no class varies but their means differ then comes
    first. With few samples for the features, `shrinkage` or `pca_components` generalises better.

    Parameters
    ----------
    n_components : int, optional
        At most, and by default, one less than the classes. Classification always uses them all.
    shrinkage : float or "auto"
        How far to move Sw towards its diagonal, from 0 to 1.
    pca_components : int or "fisherfaces", optional
        Work within this many principal components. ``"fisherfaces"`` takes few enough for Sw to be
        well estimated: about a quarter of the samples minus the classes.
    priors : array-like, optional
        For classification. By default, the class frequencies.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Unit directions, each pointing from the first class to the last. It is zero where the
        means do not differ.
    scalings_ : ndarray of shape (n_features, n_components)
        The same, scaled to a within-class variance of 1. `transform` uses these.
    direction_ : ndarray
        For two classes, Sw⁻¹(m₁ - m₀).
    eigenvalues_, explained_variance_ratio_ : ndarray
    criterion_ : float
        tr(Sw⁻¹Sb), the sum of all the eigenvalues.
    within_scatter_, between_scatter_ : ndarray
        Undivided, with Sb weighted by class size. They are built when they are read.
    classes_, class_count_, priors_, means_, mean_ : ndarray
    shrinkage_ : float
    temperature_ : float
        What the log likelihoods are divided by. It is 1 unless there are few samples for the
        features, when new patterns scatter more widely than those that Sw was measured on.

    Examples
    --------
    >>> lda = FisherLDA().fit([[1, 3], [5, 5], [3, 6], [2, 2], [4, 3], [5, 1]], [0, 0, 0, 1, 1, 1])
    >>> (97 * lda.direction_).round(6), lda.predict([[4, 2]])
    (array([ 16., -46.]), array([1]))
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        shrinkage: float | Literal["auto"] = 0.0,
        pca_components: int | Literal["fisherfaces"] | None = None,
        priors: ArrayLike | None = None,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.pca_components = pca_components
        self.priors = priors

    def _absorb(self, X: Array, labels: Array, weights: Array | None = None) -> None:
        self._adopt(self._merged(summarise(X, labels, len(self.classes_), "pooled", weights)))

    def _summary(self, X: Array, y: Any, weights: Array | None) -> Summary:
        labels = self._read_labels(y, len(X))
        statistics = summarise(X, labels, len(self.classes_), "pooled", weights)
        return Summary(self._schema(), self.classes_, "pooled", statistics)

    def _adopt_summary(self, summary: Summary) -> None:
        self._require_fitting(summary, "pooled", has_classes=True)
        if summary.incomplete:
            raise ValueError("the summaries hold missing values, which FisherLDA does not take")
        self.classes_ = np.asarray(summary.classes)
        self._adopt(summary.statistics)

    def _adopt(self, statistics: ClassStatistics) -> None:
        self._require_rivals()
        self._statistics, self.means_ = statistics, statistics.means
        self._set_priors(statistics.counts)
        self.mean_, gaps, _ = statistics.overall()
        samples, scatter, scales = (
            statistics.counts.sum(),
            statistics.scatters[0],
            statistics.scales(),
        )
        basis = self._principal_axes(statistics, gaps)
        if basis is not None:
            scatter, gaps, scales = _within(basis, scatter, gaps, samples)
        self.shrinkage_ = self._shrinkage(scatter, scales, statistics.samples)
        shrinkage = min(self.shrinkage_, _MOST_SHRINKAGE)
        within = shrunk(scatter, scales, samples, shrinkage)

        white = within.whiten(gaps)
        weighted = white * np.sqrt(statistics.counts / samples)[:, None]
        self.temperature_ = temperature(within, shrinkage, weighted, statistics)
        _, spreads, axes = np.linalg.svd(weighted, full_matrices=False)
        most = min(len(self.classes_) - 1, self.n_features_in_)
        rank = min(most, int((spreads > 1e-13 * spreads.max(initial=1)).sum()))
        axes = axes[:rank] * np.where(axes[:rank] @ (white[-1] - white[0]) < 0, -1, 1)[:, None]
        weights = within.pull_back(axes)
        weights = np.pad(weights if basis is None else weights @ basis, ((0, most - rank), (0, 0)))
        self._weights, self._centers = weights.T, np.pad(white @ axes.T, ((0, 0), (0, most - rank)))

        kept = self._n_features_out = self._count(most)
        eigenvalues = np.pad(spreads[:rank] ** 2, (0, most - rank))
        self.criterion_, self.eigenvalues_ = float(eigenvalues.sum()), eigenvalues[:kept]
        self.explained_variance_ratio_ = self.eigenvalues_ / (self.criterion_ or 1)
        self.scalings_ = self._weights[:, :kept]
        self.components_ = (weights * reciprocal(np.sqrt(row_squares(weights)))[:, None])[:kept]
        if len(self.classes_) == 2:
            self.direction_ = weights[0] * (self._centers[1, 0] - self._centers[0, 0]) / samples

    def _count(self, most: int) -> int:
        if self.n_components is None:
            return most
        if as_integer(self.n_components, "n_components", 1) > most:
            raise ValueError(
                f"n_components={self.n_components} is more than the {most} that "
                f"{len(self.classes_)} classes and {self.n_features_in_} features allow; lower it"
            )
        return int(self.n_components)

    def _principal_axes(self, statistics: ClassStatistics, gaps: Array) -> Any:
        """As the rows of a matrix or, for wide data, of an operator; None if none are wanted."""
        if self.pca_components is None:
            return None
        if self.pca_components == "fisherfaces":
            count = _fisherfaces(statistics.samples, int(np.count_nonzero(statistics.counts)))
        else:
            count = as_integer(self.pca_components, 'pca_components, unless "fisherfaces",', 1)
        samples, between = statistics.counts.sum(), gaps * np.sqrt(statistics.counts)[:, None]
        # In one unit for all features, the axes of a covariance are the principal components.
        unit = np.full(self.n_features_in_, np.sqrt(statistics.overall()[2].max()) or 1)
        parts = [statistics.scatters[0], between]
        if sum(map(len, parts)) < self.n_features_in_:
            values, vectors = left_singular(parts, 1 / unit)
            kept = np.flatnonzero(values[:count] ** 2 / samples > FLOOR)
            return axes_of(parts, 1 / unit, vectors[kept] / values[kept, None]).T
        spread = from_scatter(add_scatters(statistics.scatters, between), unit, samples)
        order = np.argsort(-spread.variances)[:count]
        return spread.explicit_axes().T[order[spread.variances[order] > FLOOR]]

    def _shrinkage(self, scatter: Array, scales: Array, samples: int) -> float:
        if self.shrinkage != "auto":
            return as_real(self.shrinkage, 'shrinkage, unless "auto",', "[0, 1]")
        units, features = reciprocal(scales), np.count_nonzero(scales)
        if len(scatter) == len(scales):
            standard = scatter * units * units[:, None]
        else:
            parts = (scatter[:, at] * units[at] for at in blocks(len(units), len(scatter), 512))
            standard = sum(part @ part.T for part in parts)
        squares, trace = (standard**2).sum(), standard.trace()
        excess = (samples + 1) * (squares - trace**2 / max(features, 1))
        return float((squares + trace**2) / excess) if excess > squares + trace**2 else 1.0

    @property
    def within_scatter_(self) -> Array:
        return as_dense(self._fitted_statistics().scatters[0]).copy()

    @property
    def between_scatter_(self) -> Array:
        gaps = self._fitted_statistics().overall()[1]
        scatter: Array = (gaps.T * self.class_count_) @ gaps
        return scatter

    def _fitted_statistics(self) -> ClassStatistics:
        check_is_fitted(self)
        assert self._statistics is not None
        return self._statistics

    def transform(self, X: TableLike) -> Array:
        """The coordinates of each pattern, measured from the mean of the training data.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns, n_components)
            The most discriminating direction comes first.

        Examples
        --------
        >>> FisherLDA().fit([[0], [2], [4], [6]], list("aabb")).transform([[5]]).round(6)
        array([[2.]])
        """
        return self._project(self._read(X), self.scalings_)

    def _project(self, X: Array, weights: Array) -> Array:
        return map_affine(X, self.mean_, weights.T)

    def _log_likelihoods(self, X: Array, rivals: Array | None = None) -> Array:
        scores = cdist(self._project(X, self._weights), self._centers, "sqeuclidean", n_jobs=1)
        # Fits of release 0.1 have no temperature.
        variance = getattr(self, "temperature_", 1.0)
        scores *= -0.5 / variance
        if rivals is None:
            scores -= self._weights.any(axis=0).sum() * np.log(2 * np.pi * variance) / 2
        return scores


def _fisherfaces(samples: int, classes: int) -> int:
    """How many principal components to keep.

    Sw has samples - classes degrees of freedom. With as many components it can be inverted, but its
    least eigenvalues are next to nothing, and noise then decides every class.
    """
    freedom = samples - classes
    return max(freedom // 4, min(classes - 1, freedom // 2), 1)


def _within(basis: Any, scatter: Array, gaps: Array, samples: int) -> tuple[Array, Array, Array]:
    """The scatter, the centred means and the scales in the coordinates of some axes."""
    parts = [scatter[at] @ basis.T for at in blocks(len(scatter), basis.shape[1])]
    reduced, gaps = np.vstack(parts), gaps @ basis.T
    reduced = (basis if len(scatter) == basis.shape[1] else reduced.T) @ reduced
    # Rounding leaves no axis exactly constant within classes, so the total scatter is the unit.
    return reduced, gaps, np.sqrt(reduced.diagonal().clip(0) / samples + (gaps**2).mean(axis=0))
