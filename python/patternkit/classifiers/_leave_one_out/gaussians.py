"""Gaussian log likelihoods of each pattern, under maximum-likelihood estimates that omit it.

Idea: a pattern δ from the mean of a class of n takes n/(n - 1)·δδᵀ from its scatter, and the
inverse and determinant follow by Sherman and Morrison's formula. Shrinkage, and the floor under a
singular covariance, add a share of the pooled variances, which the pattern also moves. That is not
of rank one, so it is followed to first order, and the remainder goes into the error bound.
Source: Lachenbruch and Mickey (1968); Fukunaga and Kessell (1971).
Cost: about three predictions of all the patterns.
"""

from dataclasses import dataclass

import numpy as np

from ..._learning.arrays import EPSILON, Array, blocks
from ..._learning.covariance import FLOOR, Covariance, reciprocal
from ..._learning.statistics import ClassStatistics
from .._estimates import FLAT_VARIANCE
from .decision import ROUNDING, Bounded

# With less than this share of its squares left, a feature may be constant without the pattern.
_VANISHING = 1e-6
# Below this share of the total variance, rounding decides whether a class varies.
_FAINT = 1e-16


def has_steady_units(statistics: ClassStatistics) -> bool:
    """Whether each feature is constant, or has the deviation within classes as its unit."""
    squares, total = statistics.squares, statistics.overall()[2]
    is_faint = (squares > 0) & (squares < _FAINT * total * statistics.present.sum(axis=0))
    is_steady = ~is_faint.any(axis=0) & squares.any(axis=0) & statistics.present.all(axis=0)
    return bool((is_steady | (total == 0)).all())


def independent(
    X: Array,
    labels: Array,
    statistics: ClassStatistics,
    is_spherical: bool,
    shrinkage: float = 0,
    grain: Array | float = 0.0,
) -> Bounded:
    """For variances without correlations. Values may be missing."""
    is_kept = statistics.squares.sum(axis=0) > 0
    grain = np.broadcast_to(grain, is_kept.shape)[is_kept]
    kept = statistics.of_features(is_kept)
    means, squares, present, steps = kept.means, kept.squares, kept.present, kept.steps()
    within, total, classes = squares.sum(axis=0), present.sum(axis=0), len(means)
    scores, errors = np.empty((2, len(X), classes))
    for block in blocks(len(X), len(within)):
        rows, own = X[block][:, is_kept], labels[block]
        is_known = rows == rows
        own_present, own_gaps = present[own] - is_known, np.where(is_known, rows - means[own], 0)
        stretch = present[own] / own_present
        taken = stretch * own_gaps**2
        own_squares, pooled = squares[own] - taken, (within - taken) / (total - is_known)
        if is_spherical:
            pooled[:] = ((within - taken).sum(axis=1) / (total - is_known).sum(axis=1))[:, None]
        is_safe = (own_squares >= _VANISHING * squares[own]).all(axis=1)
        # A pattern that holds most of its class's squares leaves few digits in the rest.
        growth = 1 + np.nan_to_num(taken / own_squares).max(axis=1, initial=0)
        for c in range(classes):
            mine, gaps = own == c, np.where(is_known, rows - means[c], 0)
            gaps[mine] *= stretch[mine]
            variances = pooled
            if not is_spherical:
                variances = np.repeat([squares[c] / present[c]], len(rows), axis=0)
                variances[mine] = own_squares[mine] / own_present[mine]
                if shrinkage:
                    variances += shrinkage * (pooled - variances)
                if (is_flat := variances <= FLOOR**2 * pooled).any():
                    variances[is_flat] = FLAT_VARIANCE * np.minimum(steps**2, pooled)[is_flat]
            lengths = np.einsum("ij,ij->i", gaps, gaps / variances)
            volumes = np.einsum("ij,ij->i", np.log(variances), is_known)
            shifts = EPSILON * (abs(means[c]) + abs(means[own])).max(axis=0) + grain
            drift = np.sqrt(shifts**2 @ (1 / variances).T)
            scores[block, c] = -(lengths + volumes) / 2
            errors[block, c] = growth * _rounding(lengths, len(within), ROUNDING, drift)
        errors[block][~is_safe] = np.inf
    return Bounded(scores, errors)


def correlated(
    X: Array,
    labels: Array,
    statistics: ClassStatistics,
    covariances: list[Covariance],
    shrinkage: float,
    grain: Array | float,
) -> Bounded:
    """For one covariance matrix, or one for each class, as fitted to all the patterns."""
    means, counts, within = statistics.means, statistics.counts, statistics.squares.sum(axis=0)
    is_shared, total = len(covariances) == 1, len(X)
    sizes = [total] if is_shared else counts
    forms = [
        _Form.of(covariance, scatter, size, shrinkage)
        for covariance, scatter, size in zip(covariances, statistics.scatters, sizes, strict=True)
    ]
    scores, errors = np.empty((2, total, len(means)))
    for block in blocks(total, X.shape[1], 256):
        rows, own = X[block], labels[block]
        stretch, own_gaps = (counts / (counts - 1))[own, None], rows - means[own]
        # What each pooled variance is multiplied by when the pattern leaves.
        ratios = (1 - stretch * own_gaps**2 * reciprocal(within)) * (total / (total - 1))
        ratios[:, within == 0] = 1
        for c, mean in enumerate(means):
            form, mine = forms[c % len(forms)], own == c
            gaps = np.where(mine[:, None], stretch * own_gaps, rows - mean)
            leaves = np.ones(len(rows), bool) if is_shared else mine
            taken = own_gaps[leaves] * np.sqrt(stretch[leaves] * (1 - shrinkage) / form.size)
            for chosen, removed in [(leaves, taken), (~leaves, None)]:
                if chosen.any():
                    shifts = EPSILON * abs(mean) + grain
                    found = form.at(gaps[chosen], removed, ratios[chosen], shifts, is_shared)
                    scores[block, c][chosen], errors[block, c][chosen] = found
    return Bounded(scores, errors)


@dataclass
class _Form:
    """A fitted covariance, read as scatter / size plus a diagonal `ridge`."""

    covariance: Covariance
    size: int
    ridge: Array
    #: The diagonal of the inverse.
    precisions: Array
    #: A floor under eigenvalues is only nearly a ridge. These are the relative errors of reading it
    #: so, in the whole, and in the directions whose own slight variance the floor hides.
    slack: float
    hidden: float

    @classmethod
    def of(cls, covariance: Covariance, scatter: Array, size: int, shrinkage: float) -> "_Form":
        scales, variances, rest = covariance.scales, covariance.variances, covariance.rest
        axes = covariance.explicit_axes()
        inverse = Covariance(reciprocal(scales), axes, 1 / variances, rest and 1 / rest)
        slack = ROUNDING + FLOOR / variances[variances > FLOOR].min(initial=np.inf)
        hidden = 0.0
        if (floored := axes[:, variances <= FLOOR] * reciprocal(scales)[:, None]).size:
            image = scatter @ floored
            squares = image * floored if len(scatter) == len(scales) else image**2
            hidden = (abs(squares.sum(axis=0)).max() / size + shrinkage) / FLOOR
        ridge = max(shrinkage, FLOOR) * scales**2
        return cls(covariance, size, ridge, inverse.diagonal(), slack, hidden)

    def at(
        self, gaps: Array, removed: Array | None, ratios: Array, shifts: Array, is_shared: bool
    ) -> Bounded:
        """At `gaps` from the mean, once the outer product of each row of `removed` is taken out.

        Rounding may move each feature's values by its entry in `shifts`.
        """
        covariance, precisions, features = self.covariance, self.precisions, len(shifts)
        pulls, volumes = covariance.solve(gaps), covariance.log_determinant()
        room, growth = np.ones(len(gaps)), 1.0
        if removed is not None:
            growth, levers = self.size / (self.size - 1), covariance.solve(removed)
            room = (1 - _dot(levers, removed)).clip(0)
            pulls = (pulls + levers * (_dot(levers, gaps) / room)[:, None]) / growth
            precisions = precisions + levers**2 / room[:, None]
            volumes += np.log(room) + np.count_nonzero(covariance.scales) * np.log(growth)
            precisions, ratios = precisions / growth, ratios / growth
        changes, ridge = ratios - 1, self.ridge * growth
        changes[:, ridge == 0] = 0
        if is_shared:
            # Every class has the same determinant, so neither it nor its error matters.
            precisions, volumes = np.zeros(features), 0.0
        lengths, steps = _dot(pulls, gaps), changes * ridge
        first_order = _dot(steps, precisions - pulls**2)
        reach = (1 + changes.min(axis=1).clip(max=0)).clip(0)
        leeway = steps * changes + 2 * ridge * (self.hidden / room)[:, None]
        remainder = _dot(leeway, precisions + pulls**2) / reach
        drift = np.sqrt(self.precisions) @ shifts / room
        slack = self.slack / (room * reach)
        errors = remainder / 2 + _rounding(abs(lengths), features, slack, drift)
        is_safe = (slack + self.hidden / (room * reach) < 0.1) & (reach > _VANISHING)
        return Bounded(-(lengths + volumes + first_order) / 2, np.where(is_safe, errors, np.inf))


def _dot(first: Array, second: Array) -> Array:
    products: Array = np.einsum("ij,ij->i", first, second)
    return products


def _rounding(lengths: Array, features: int, slack: Array | float, drift: Array) -> Array:
    """The error of a score whose covariance is off by `slack`, and mean by `drift` deviations."""
    errors: Array = (slack + 4 * drift) * (1 + lengths + features) + 16 * drift**2
    return errors
