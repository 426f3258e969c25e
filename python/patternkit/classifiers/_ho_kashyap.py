"""The Ho-Kashyap procedure.

Idea: alternate between the least-squares weights for some margins b, and raising each margin that
those weights exceed. Source: Ho and Kashyap (1965).
Cost: n·d² once, and n·d for each round.
"""

from typing import Any, Literal, NamedTuple, Self

import numpy as np

from .._data import as_flag
from .._learning.arguments import as_cap, as_real
from .._learning.arrays import Array
from .._learning.estimator import atomic
from ._linear import LinearRule, Problem
from ._separability import common_point, separates, settle


class _Finding(NamedTuple):
    weights: Array
    margins: Array
    rounds: int
    verdict: bool | None = None
    certificate: Array | None = None


class HoKashyap(LinearRule):
    """Find a separating linear boundary, or prove that there is none.

    Parameters
    ----------
    learning_rate : float
        Between 0 and 1. Each round adds ``learning_rate * (e + abs(e))`` to the margins.
    max_iter : int
        The most rounds.
    tol : float
        The rounds also end when no error is above this. That alone never decides anything.
    linear_program : bool
        Settle by linear programming what the rounds leave open. Without, it is the textbook rule.
    standardize : bool
        Learn on features of mean 0 and variance 1. `coef_` is always in the units of `X`.
    multi_class : "ovo" or "ovr"
        A boundary for each pair of classes, which then vote, or for each class against the rest.

    Attributes
    ----------
    separable_ : bool or None
        True if every boundary separates its classes, False if one cannot, None if undecided.
    certificate_ : ndarray or None
        If separable: weights, bias first, that put each pattern on its own side. If not: a weight
        for each pattern, summing to 1 in each class, under which both classes have the same mean.
    margins_ : ndarray
        The final b, with 0 for a pattern that is not of the two classes.
    verdicts_ : list
        For each row of `coef_`. With three classes or more, the two above are such lists too.
    classes_, coef_, intercept_ : ndarray
    n_iter_, n_updates_ : int
        The rounds of the slowest boundary, and the changes to b in them, which are one fewer.

    Examples
    --------
    >>> xor = HoKashyap().fit([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, 0, 0])
    >>> xor.separable_, xor.certificate_.round(6)
    (False, array([0.5, 0.5, 0.5, 0.5]))
    """

    def __init__(
        self,
        learning_rate: float = 0.5,
        *,
        max_iter: int = 1000,
        tol: float = 1e-3,
        linear_program: bool = True,
        standardize: bool = True,
        multi_class: Literal["ovo", "ovr"] = "ovo",
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.linear_program = linear_program
        self.standardize = standardize
        self.multi_class = multi_class

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Learn the boundaries, and whether they can separate the classes."""
        findings = [self._examine(problem) for problem in self._pose(X, y)]
        weights, margins, rounds, verdicts, certificates = map(list, zip(*findings, strict=True))
        self._hold(weights)
        self.verdicts_, self.n_iter_, self.n_updates_ = verdicts, max(rounds), max(rounds) - 1
        self.separable_ = False if False in verdicts else None if None in verdicts else True
        self.certificate_ = certificates if len(findings) > 1 else certificates[0]
        self.margins_ = margins if len(findings) > 1 else margins[0]
        if self.separable_ is None:
            self._warn_unconverged(
                "separability is undecided; the classes may touch to within rounding, or the "
                "rounds need a higher max_iter, a lower tol or linear_program=True"
            )
        return self

    def _examine(self, problem: Problem) -> _Finding:
        rate = as_real(self.learning_rate, "learning_rate", "(0, 1]")
        tolerance, cap = as_real(self.tol, "tol", "[0, inf)"), as_cap(self.max_iter, "max_iter")
        may_settle = as_flag(self.linear_program, "linear_program")
        basis, mapping = problem.orthonormal_rows()
        targets = np.ones(len(basis))
        for rounds in range(1, cap + 1):
            coordinates = targets @ basis
            margins = basis @ coordinates
            errors = margins - targets
            # A margin that rounding could have made positive is no reason to stop.
            if margins.min() > 1e-9 or errors.max() <= tolerance or rounds == cap:
                break
            targets += rate * (errors + abs(errors))

        def spread_out(values: Array) -> Array:
            return np.bincount(problem.members, values, len(problem.X))

        found = _Finding(problem.to_raw(mapping @ coordinates), spread_out(targets), rounds)

        def prove(coordinates: Array | None, mixture: Array | None) -> _Finding | None:
            if coordinates is None or mixture is None:
                return None
            if separates(problem, weights := problem.to_raw(mapping @ coordinates)):
                return found._replace(weights=weights, verdict=True, certificate=weights)
            if (mixture := common_point(problem, mixture)) is not None:
                return found._replace(verdict=False, certificate=spread_out(mixture))
            return None

        proof = prove(coordinates, -errors)
        return proof or (prove(*settle(basis, margins)) if may_settle else None) or found
