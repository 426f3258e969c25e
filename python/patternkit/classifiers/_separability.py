"""Proofs that two classes are linearly separable, or that they are not.

Idea: either some weights put every pattern on its own side, or some mixture of one class equals a
mixture of the other (Gordan, 1873). A linear programme for the widest margin yields one or the
other. It is solved on a few rows, to which the worst of the rest are added until none is left.
A proof counts only after it has been checked against the patterns as they were given.
"""

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsqr

from .._learning.arrays import EPSILON, Array
from .._learning.sparse import Vectors
from ._problem import Problem

#: Two mixtures are equal if they differ by less than this share of their patterns' spread.
_MIXTURE_TOLERANCE = 1e-11
_MAX_PROGRAMMES = 200


def separates(problem: Problem, weights: Array) -> bool:
    """Whether raw weights, bias first, give every pattern a margin beyond doubt of rounding."""
    for block, patterns in problem.pattern_blocks():
        margins = (patterns @ weights[1:] + weights[0]) * problem.signs[block]
        sizes = abs(patterns) @ abs(weights[1:]) + abs(weights[0])
        if not (margins > len(weights) * EPSILON * sizes).all():
            return False
    return True


def common_point(problem: Problem, mixture: Array) -> Array | None:
    """The mixture, with a total of 1 in each class, if both classes then give the same point."""
    mixture = np.where(mixture > 1e-13 * abs(mixture).max(), mixture, 0)
    is_positive = problem.signs > 0
    totals = np.bincount(is_positive, mixture, 2)
    if not totals.all():
        return None
    mixture /= totals[is_positive.astype(np.intp)]
    origin = problem.patterns(problem.members[[mixture.argmax()]])[0]
    difference, spread = np.zeros((2, len(origin)))
    for block, patterns in problem.pattern_blocks():
        patterns = patterns if problem.is_sparse else patterns - origin
        difference += (mixture[block] * problem.signs[block]) @ patterns
        spread += mixture[block] @ abs(patterns)
    return mixture if (abs(difference) <= _MIXTURE_TOLERANCE * spread).all() else None


def settle(basis: Vectors, margins: Array, gain: float) -> tuple[Array, Array] | None:
    """Candidates for weights on some signed rows, and for a mixture of the rows.

    `margins` are those of a good guess, and choose the first rows. `gain` brings the rows' values
    near 1.
    """
    count, width = basis.shape
    batch = 2 * width + 20
    chosen = np.argsort(margins, kind="stable")[:batch]
    for _ in range(_MAX_PROGRAMMES):
        rows = basis[chosen] * gain
        # Maximise t, where every margin is at least t and no weight is larger than 1.
        result = linprog(
            np.append(np.zeros(width), -1),
            hstack([csr_array(-rows), csr_array(np.ones((len(chosen), 1)))]),
            np.zeros(len(chosen)),
            bounds=[(-1, 1)] * width + [(None, None)],
            options={"maxiter": 100 * (len(chosen) + width), "presolve": False},
        )
        if not result.success:
            break
        weights, margins = result.x[:-1], basis @ result.x[:-1]
        margins[chosen] = np.inf
        wrong = np.flatnonzero(margins <= 0)
        if result.x[-1] < 1e-9 or not len(wrong):
            mixture = np.zeros(count)
            mixture[chosen] = _polished(rows, -result.ineqlin.marginals)
            return weights, mixture
        chosen = np.append(chosen, wrong[np.argsort(margins[wrong], kind="stable")[:batch]])
    return None


def _polished(rows: Vectors, mixture: Array) -> Array:
    """Remove what the solver's tolerance left of the sum of the mixed rows."""
    used = mixture > 1e-11
    mixture = np.where(used, mixture, 0)
    own = rows[np.flatnonzero(used)]
    if isinstance(own, np.ndarray):
        mixture[used] -= own @ np.linalg.lstsq(own, mixture[used], rcond=1e-12)[0]
    else:
        mixture[used] -= lsqr(own.T, own.T @ mixture[used], atol=1e-6, btol=1e-6)[0]
    return mixture
