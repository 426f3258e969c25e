"""The perceptron (Rosenblatt, 1958). Its epochs run in Rust."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import check_random_state

from .._data import as_flag
from .._learning.arguments import as_cap, as_choice, as_real, as_shaped
from .._learning.estimator import atomic
from .._native import perceptron
from ._linear import LinearRule


class Perceptron(LinearRule):
    """Correct a linear boundary by the patterns that it gets wrong, until there are none.

    A score of zero is a mistake. If the classes overlap, the fit runs all `max_iter` epochs and
    warns. ``Perceptron(standardize=False, shuffle=False, pocket=False)`` is the textbook rule.

    Parameters
    ----------
    rule : "single" or "batch"
        Correct after each mistake, or once an epoch by the sum of the mistakes.
    learning_rate : float
    margin : float
        A pattern is also corrected for while it scores no more than this.
    pocket : bool
        If the fit does not converge, keep the weights that made the fewest errors among those
        tested, which is one set for each epoch.
    standardize : bool
        Learn on features of mean 0 and variance 1. `coef_` is always in the units of `X`.
    shuffle : bool
        Visit the patterns in a new order in each epoch.
    max_iter : int
        The most epochs.
    multi_class : "ovo" or "ovr"
        A boundary for each pair of classes, which then vote, or for each class against the rest.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_, coef_, intercept_ : ndarray
    n_iter_, n_updates_ : int
        The epochs of the slowest boundary, with the last, clean one; and all the corrections.
    converged_ : bool

    Examples
    --------
    >>> X, y = [[1, 1], [0, 0], [0, 1], [1, 0]], [1, 0, 0, 0]
    >>> gate = Perceptron(standardize=False, shuffle=False).fit(X, y)
    >>> gate.intercept_, gate.coef_, gate.n_updates_
    (array([-4.]), array([[3., 2.]]), 20)
    """

    def __init__(
        self,
        rule: Literal["single", "batch"] = "single",
        *,
        learning_rate: float = 1.0,
        margin: float = 0.0,
        pocket: bool = True,
        standardize: bool = True,
        shuffle: bool = True,
        max_iter: int = 1000,
        multi_class: Literal["ovo", "ovr"] = "ovo",
        random_state: Any = 0,
    ) -> None:
        self.rule = rule
        self.learning_rate = learning_rate
        self.margin = margin
        self.pocket = pocket
        self.standardize = standardize
        self.shuffle = shuffle
        self.max_iter = max_iter
        self.multi_class = multi_class
        self.random_state = random_state

    @atomic
    def fit(self, X: Any, y: Any, initial_weights: Any = None) -> Self:
        """Learn the boundaries. Each starts from `initial_weights`, bias first, or from zero."""
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        settings = (
            as_choice(self.rule, "rule", ["single", "batch"]) == "batch",
            as_real(self.learning_rate, "learning_rate"),
            as_real(self.margin, "margin", "[0, inf)"),
            as_flag(self.pocket, "pocket"),
            seed if as_flag(self.shuffle, "shuffle") else None,
            as_cap(self.max_iter, "max_iter"),
        )
        problems, start = self._pose(X, y), np.zeros(1 + self.n_features_in_)
        if initial_weights is not None:
            start = as_shaped(initial_weights, "initial_weights", start.shape)
        results = []
        for problem in problems:
            weights = problem.from_raw(start)
            outcome = perceptron(problem.signed_rows(), weights, settings)
            results.append((problem.to_raw(weights), *outcome))
        solutions, epochs, updates, statuses = zip(*results, strict=True)
        self._hold(solutions)
        self.n_iter_, self.n_updates_, self.converged_ = max(epochs), sum(updates), all(statuses)
        if not self.converged_:
            self._warn_unconverged(
                "the classes may not be linearly separable, which HoKashyap can tell; if they are, "
                "raise max_iter"
            )
        return self
