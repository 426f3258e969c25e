"""The Ho-Kashyap procedure.

Idea: alternate between the least-squares weights for some margins b, and raising each margin that
those weights exceed. Source: Ho and Kashyap (1965).
Cost: n·d² once, and n·d for each round.
"""

from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .._data import as_flag
from .._learning.arguments import as_cap, as_real
from .._learning.arrays import Array
from .._learning.estimator import atomic
from .._typing import VectorsLike
from ._linear import ClassWeight, LinearRule
from ._problem import Problem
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
    class_weight : dict or "balanced", optional
        Multiplies the weight of each pattern of a class.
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
        class_weight: ClassWeight = None,
        multi_class: Literal["ovo", "ovr"] = "ovo",
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.linear_program = linear_program
        self.standardize = standardize
        self.class_weight = class_weight
        self.multi_class = multi_class

    @atomic
    def fit(self, X: VectorsLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the boundaries, and whether they can separate the classes.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            The training patterns.
        y : array-like of shape (patterns,)
            The class of each pattern.
        sample_weight : array-like of shape (patterns,), optional
            Multiplies each pattern's squared error. It moves the boundary but not the verdict,
            except that a pattern of weight 0 is left out.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> HoKashyap().fit([[0], [1], [2]], [0, 1, 0], sample_weight=[1, 1, 0]).separable_
        True
        """
        findings = [self._examine(problem) for problem in self._pose(X, y, sample_weight)]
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
        system, roots = problem.least_squares(), np.sqrt(problem.importance)
        targets, coordinates = np.ones(len(roots)), None
        for rounds in range(1, cap + 1):
            coordinates = system.solve(targets * roots, coordinates)[0]
            margins = system.basis @ coordinates / roots
            errors = margins - targets
            # A margin that rounding could have made positive is no reason to stop.
            if margins.min() > 1e-9 or errors.max() <= tolerance or rounds == cap:
                break
            targets += rate * (errors + abs(errors))

        def spread_out(values: Array) -> Array:
            return np.bincount(problem.members, values, self._n_samples)

        found = _Finding(problem.to_raw(system.mapping @ coordinates), spread_out(targets), rounds)

        def prove(weights: Array, mixture: Array) -> _Finding | None:
            if separates(problem, weights):
                return found._replace(weights=weights, verdict=True, certificate=weights)
            if (common := common_point(problem, mixture)) is not None:
                return found._replace(verdict=False, certificate=spread_out(common))
            return None

        proof = prove(found.weights, -errors * problem.importance)
        if proof or not may_settle:
            return proof or found
        if problem.is_sparse:
            rows, uncentred = problem.uncentred()
            settled = settle(rows, margins, 1)
            return (settled and prove(uncentred.to_raw(settled[0]), settled[1])) or found
        settled = settle(system.basis, margins, len(margins) ** 0.5)
        return (
            settled and prove(problem.to_raw(system.mapping @ settled[0]), settled[1] * roots)
        ) or found
