"""A covariance matrix, factored so that it can be inverted even if it is singular or huge.

Idea: measure each feature in its own unit, and take the eigenvectors there. Directions in which
nothing varied get a tiny variance instead of none. They then decide a class, as they should, and
no result depends on the units. A constant feature has no unit and is ignored.
Cost: d³, or r²·d for a scatter of r rows.
"""

from typing import Any, NamedTuple

import numpy as np

from .._data import as_floats
from .arguments import as_shaped
from .arrays import EPSILON, Array, row_squares
from .statistics import add_scatters
from .wide import axes_of, left_singular

#: The least variance, in squared units. It stands well above the rounding of an eigenvalue.
FLOOR = 1e-10


class Covariance(NamedTuple):
    #: The unit of each feature, or 0 to ignore it. The other fields are in these units.
    scales: Array
    #: Orthonormal columns, or None for the features' own axes.
    axes: Array | None
    #: The variance along each axis.
    variances: Array
    #: The variance in all the other directions, if there are any.
    rest: float | None = None
    #: If given, `axes` holds the rows of a wide scatter instead, unscaled and not copied, and each
    #: axis is one of these mixtures of them. There is then a `rest`.
    mixtures: Array | None = None
    #: A few more rows, which follow those of `axes` in the mixtures.
    links: Array | None = None

    def as_operator(self) -> Any:
        """The axes, as columns to multiply by."""
        if self.axes is None or self.mixtures is None:
            return self.axes
        return axes_of(_parts(self.axes, self.links), reciprocal(self.scales), self.mixtures)

    def explicit_axes(self) -> Array:
        if self.mixtures is None:
            return np.asarray(self.axes)
        rows = self.axes if self.links is None else np.vstack([np.asarray(self.axes), self.links])
        return np.asarray((self.mixtures @ rows * reciprocal(self.scales)).T)

    def whiten(self, rows: Array) -> Array:
        """Differences, mapped so that their lengths are Mahalanobis distances."""
        units, gains = reciprocal(self.scales), self.variances**-0.5
        if self.axes is None:
            white: Array = rows * (units * gains)
        elif self.rest is None and len(rows) > len(units):
            white = rows @ (units[:, None] * self.axes * gains)
        elif self.rest is None:
            white = (rows * units) @ self.axes * gains
        else:
            white = self._whiten_scaled(rows * units)
        return white

    def _whiten_scaled(self, rows: Array) -> Array:
        """For rows that are already in units, where there is a `rest`."""
        axes, gain = self.as_operator(), float(self.rest or 1) ** -0.5
        # An operator cannot multiply a matrix of no rows or columns.
        if not (len(rows) and len(self.variances)):
            return np.asarray(rows * gain)
        return np.asarray(rows * gain + (rows @ axes * (self.variances**-0.5 - gain)) @ axes.T)

    def pull_back(self, directions: Array) -> Array:
        """The weights on the features that project as these rows do after `whiten`."""
        if self.axes is None:
            return self.whiten(directions)
        if self.rest is not None:
            white = self._whiten_scaled(directions * np.sign(self.scales))
            return np.asarray(white * reciprocal(self.scales))
        weights: Array = (directions * self.variances**-0.5) @ self.axes.T * reciprocal(self.scales)
        return weights

    def solve(self, rows: Array) -> Array:
        """Rows times the inverse."""
        return self.pull_back(self.whiten(rows))

    def squared_lengths(self, rows: Array) -> Array:
        return row_squares(self.whiten(rows))

    def log_determinant(self) -> float:
        """Over the features that are not ignored."""
        scales = self.scales[self.scales > 0]
        variances = self.variances[self.scales > 0] if self.axes is None else self.variances
        rest = (len(scales) - len(variances)) * np.log(self.rest or 1)
        return float(2 * np.log(scales).sum() + np.log(variances).sum() + rest)

    def diagonal(self) -> Array:
        rest = self.rest or 0
        own = (
            self.variances
            if self.axes is None
            else self.explicit_axes() ** 2 @ (self.variances - rest) + rest
        )
        diagonal: Array = own * self.scales**2
        return diagonal

    def dense(self) -> Array:
        if self.axes is None:
            return np.diag(self.diagonal())
        rest, axes = self.rest or 0, self.explicit_axes() * self.scales[:, None]
        dense: Array = (axes * (self.variances - rest)) @ axes.T + np.diag(rest * self.scales**2)
        return dense

    def precision(self) -> Array:
        return self.solve(np.eye(len(self.scales)))

    def times(self, factor: Any) -> "Covariance":
        """Multiplied by a number or, if it has no axes, by one for each feature."""
        rest = None if self.rest is None else self.rest * float(factor)
        return self._replace(variances=self.variances * factor, rest=rest)


def _parts(rows: Array, links: Array | None) -> list[Array]:
    return [rows] if links is None else [rows, links]


def from_scatter(
    scatter: Array, scales: Array, divisor: float, ridge: float = 0, links: Array | None = None
) -> Covariance:
    """The covariance (scatter + linksᵀ·links) / divisor + ridge · diag(scales²)."""
    is_kept, units = scales > 0, reciprocal(scales)
    least = max(ridge, FLOOR)
    if links is not None and not 0 < len(scatter) < is_kept.sum() - len(links):
        scatter, links = add_scatters([scatter], links), None
    if len(scatter) == len(scales):
        standard = (scatter * units * units[:, None])[np.ix_(is_kept, is_kept)]
        values, kept_axes = np.linalg.eigh(standard)
        axes = np.zeros((len(scales), len(values)))
        axes[is_kept] = kept_axes
    elif 0 < len(scatter) < is_kept.sum():
        singular, vectors = left_singular(_parts(scatter, links), units)
        variances = singular**2 / divisor + ridge
        # A fainter axis could not be mixed accurately, and gets the rest's variance anyway.
        is_real = (variances > least) & (singular > EPSILON**0.75 * singular[0])
        mixtures = vectors[is_real] / singular[is_real, None]
        return Covariance(scales, scatter, variances[is_real], least, mixtures, links)
    else:
        _, singular, rows = np.linalg.svd(scatter * units, full_matrices=False)
        is_real = singular > EPSILON**0.75 * singular.max(initial=0)
        values, axes = singular[is_real] ** 2, rows[is_real].T
    variances = np.maximum(values / divisor + ridge, least)
    return Covariance(scales, axes, variances, least if len(values) < is_kept.sum() else None)


def shrunk(scatter: Array, scales: Array, count: float, shrinkage: float) -> Covariance:
    """The covariance scatter / count, moved a share of the way to diag(scales²)."""
    divisor = count / (1 - shrinkage) if shrinkage < 1 else np.inf
    return from_scatter(scatter, scales, divisor, shrinkage)


def from_variances(variances: Array, scales: Array, floors: Array | float = FLOOR) -> Covariance:
    """A diagonal covariance. Only a variance that is next to nothing is raised to its floor."""
    standard = variances * reciprocal(scales) ** 2
    return Covariance(scales, None, np.where(standard > FLOOR**2, standard, floors))


def from_argument(value: Any, name: str, classes: int, features: int) -> list[Covariance]:
    """A user's variance, variances or matrix for all classes, or a matrix for each."""
    square = (features, features)
    given = as_shaped(as_floats(value, name), name, (), (features,), square, (classes, *square))
    return [_given(each, name, features) for each in (given if given.ndim == 3 else [given])]


def _given(value: Array, name: str, features: int) -> Covariance:
    variances = value.diagonal() if value.ndim == 2 else value * np.ones(features)
    if (variances <= 0).any():
        raise ValueError(f"{name} must be positive definite, but holds a variance of 0 or less")
    scales = np.sqrt(variances)
    if value.ndim < 2:
        return Covariance(scales, None, np.ones(features))
    standard = value / scales / scales[:, None]
    values, axes = np.linalg.eigh(standard)
    if values[0] <= features * EPSILON or not np.allclose(standard, standard.T, atol=1e-6):
        raise ValueError(f"{name} must be symmetric and positive definite")
    return Covariance(scales, axes, values)


def reciprocal(values: Array) -> Array:
    """1 / value, or 0 for 0."""
    result: Array = np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)
    return result
