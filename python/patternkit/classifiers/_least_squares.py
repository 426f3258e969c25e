"""The linear boundary of least squared error (Duda, Hart and Stork, section 5.8)."""

import math
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .._learning.arguments import as_cap, as_choice, as_real, as_shaped
from .._learning.arrays import Array, row_squares
from .._learning.estimator import atomic
from .._learning.held_out import HeldOut, Request
from .._native import widrow_hoff
from .._typing import VectorsLike
from ._leave_one_out import least_squares
from ._linear import ClassWeight, LinearRule
from ._problem import Problem

# The curvature of the flattest direction of sparse rows is guessed as this share of the mean.
_FLATTEST = 0.1


class MinimumSquaredError(LinearRule):
    """Find the weights whose signed scores are nearest to given margins, in squared error.

    There is always a solution, but it need not separate classes that are separable.

    Parameters
    ----------
    solver : "pseudoinverse" or "widrow-hoff"
        In closed form, or a pattern at a time by the least-mean-squares rule.
    learning_rate : float, optional
        For Widrow-Hoff. By default a safe rate is chosen, and dense features are decorrelated. With
        a rate and ``standardize=False``, it is the textbook rule.
    schedule : "inverse" or "constant"
        Whether the k-th update uses `learning_rate` / k, or `learning_rate` itself.
    standardize : bool
        Learn on features of mean 0 and variance 1. `coef_` is always in the units of `X`.
    max_iter, tol
        Widrow-Hoff stops after `max_iter` epochs, or when the relative gradient is below `tol`.
    class_weight : dict or "balanced", optional
        Multiplies the weight of each pattern of a class.
    multi_class : "ovo" or "ovr"
        A boundary for each pair of classes, which then vote, or for each class against the rest.

    Attributes
    ----------
    classes_, coef_, intercept_ : ndarray
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> model = MinimumSquaredError().fit([[1, 2], [2, 0], [3, 1], [2, 3]], [1, 1, 0, 0])
    >>> (3 * model.intercept_).round(6), (3 * model.coef_).round(6)
    (array([11.]), array([[-4., -2.]]))
    """

    def __init__(
        self,
        solver: Literal["pseudoinverse", "widrow-hoff"] = "pseudoinverse",
        *,
        learning_rate: float | None = None,
        schedule: Literal["inverse", "constant"] = "inverse",
        standardize: bool = True,
        max_iter: int = 10_000,
        tol: float = 1e-4,
        class_weight: ClassWeight = None,
        multi_class: Literal["ovo", "ovr"] = "ovo",
    ) -> None:
        self.solver = solver
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.standardize = standardize
        self.max_iter = max_iter
        self.tol = tol
        self.class_weight = class_weight
        self.multi_class = multi_class

    @atomic
    def fit(
        self,
        X: VectorsLike,
        y: ArrayLike,
        margins: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn the boundaries.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            The training patterns.
        y : array-like of shape (patterns,)
            The class of each pattern.
        margins : array-like of shape (patterns,), optional
            Each pattern's positive target. By default, 1.
        sample_weight : array-like of shape (patterns,), optional
            Multiplies each pattern's squared error.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> MinimumSquaredError().fit([[0], [4]], [0, 1], margins=[1, 3]).coef_.round(6)
        array([[1.]])
        """
        solver = as_choice(self.solver, "solver", ["pseudoinverse", "widrow-hoff"])
        problems, targets = self._pose(X, y, sample_weight), np.ones(self._n_samples)
        if margins is not None:
            targets = as_shaped(margins, "margins", targets.shape)
        if (targets <= 0).any():
            raise ValueError(f"margins must be positive, but margins[{targets.argmin()}] is not")
        solve = _pseudoinverse if solver == "pseudoinverse" else self._widrow_hoff
        results = [solve(problem, targets[problem.members]) for problem in problems]
        solutions, epochs, statuses = zip(*results, strict=True)
        self._hold(solutions)
        self.n_iter_, self.converged_ = max(epochs), all(statuses)
        if not self.converged_:
            self._warn_unconverged(
                "the features are nearly dependent; drop some, or the rarest"
                if solver == "pseudoinverse"
                else "raise max_iter, or leave learning_rate to be chosen"
            )
        return self

    def _leave_one_out(self, request: Request) -> HeldOut | None:
        return least_squares(self, request)

    def _widrow_hoff(self, problem: Problem, targets: Array) -> tuple[Array, int, bool]:
        is_constant = as_choice(self.schedule, "schedule", ["inverse", "constant"]) == "constant"
        mapping, importance, rate = None, problem.importance, self.learning_rate
        if rate is None and not problem.is_sparse:
            rows, mapping = problem.least_squares()
            targets, importance = targets * np.sqrt(importance), np.ones(len(rows))
        else:
            rows = problem.native_rows()
        lengths = importance * (
            problem.sparse_lengths() if problem.is_sparse else row_squares(rows)
        )
        width = 1 + len(problem.center) if mapping is None else mapping.shape[1]
        if rate is None:
            # The first step cannot overshoot. Late ones are twice the ideal for a direction of this
            # curvature, which is that of every direction if the features are decorrelated.
            curvature = (
                1 if mapping is not None else _FLATTEST * lengths.sum() / min(len(lengths), width)
            )
            rate = 1 / lengths.max()
            half_life = 2 * len(lengths) / rate / curvature
        else:
            rate, half_life = as_real(rate, "learning_rate"), math.inf if is_constant else 1.0
        scale = math.sqrt(lengths.sum() / width * (importance @ targets**2))
        limits = as_real(self.tol, "tol", "[0, inf)") * scale, as_cap(self.max_iter, "max_iter")
        weights = np.zeros(width)
        epochs, _, converged = widrow_hoff(
            rows, targets, importance, weights, (rate, half_life, *limits)
        )
        with np.errstate(over="ignore", invalid="ignore"):
            raw = problem.to_raw(weights if mapping is None else mapping @ weights)
        return raw, epochs, converged


def _pseudoinverse(problem: Problem, targets: Array) -> tuple[Array, int, bool]:
    system = problem.least_squares()
    coordinates, converged = system.solve(targets * np.sqrt(problem.importance))
    return problem.to_raw(system.mapping @ coordinates), 1, converged
