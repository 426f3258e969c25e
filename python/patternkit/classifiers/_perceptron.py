"""The perceptron (Rosenblatt, 1958). Its epochs run in Rust."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._data import as_flag
from .._learning.arguments import as_cap, as_choice, as_real, as_shaped
from .._learning.estimator import atomic
from .._native import perceptron
from .._typing import VectorsLike
from ._linear import ClassWeight, LinearRule


class Perceptron(LinearRule):
    """Correct a linear boundary by the patterns that it gets wrong, until there are none.

    A score of zero is a mistake. If the classes overlap, the fit runs all `max_iter` epochs and
    warns. ``Perceptron(standardize=False, shuffle=False, pocket=False)`` is the textbook rule.

    Parameters
    ----------
    rule : "single" or "batch"
        Correct after each mistake, or once an epoch by the sum of the mistakes.
    learning_rate : float
        Multiplies each correction.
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
    class_weight : dict or "balanced", optional
        Multiplies the weight of each pattern of a class.
    multi_class : "ovo" or "ovr"
        A boundary for each pair of classes, which then vote, or for each class against the rest.
    random_state : int, RandomState or None
        Seeds the shuffling.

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
        class_weight: ClassWeight = None,
        multi_class: Literal["ovo", "ovr"] = "ovo",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.rule = rule
        self.learning_rate = learning_rate
        self.margin = margin
        self.pocket = pocket
        self.standardize = standardize
        self.shuffle = shuffle
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.multi_class = multi_class
        self.random_state = random_state

    @atomic
    def fit(
        self,
        X: VectorsLike,
        y: ArrayLike,
        initial_weights: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn the boundaries.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            The training patterns.
        y : array-like of shape (patterns,)
            The class of each pattern.
        initial_weights : array-like of shape (1 + features,), optional
            Where each boundary starts, bias first. By default, at zero.
        sample_weight : array-like of shape (patterns,), optional
            Multiplies each pattern's corrections, and its errors in the pocket.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> Perceptron().fit([[1], [3]], [0, 1], initial_weights=[-2, 1]).n_updates_
        0
        """
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        settings = (
            as_choice(self.rule, "rule", ["single", "batch"]) == "batch",
            as_real(self.learning_rate, "learning_rate"),
            as_real(self.margin, "margin", "[0, inf)"),
            as_flag(self.pocket, "pocket"),
            seed if as_flag(self.shuffle, "shuffle") else None,
            as_cap(self.max_iter, "max_iter"),
        )
        problems, start = self._pose(X, y, sample_weight), np.zeros(1 + self.n_features_in_)
        if initial_weights is not None:
            start = as_shaped(initial_weights, "initial_weights", start.shape)
        results = []
        for problem in problems:
            weights = problem.from_raw(start)
            outcome = perceptron(problem.native_rows(), problem.importance, weights, settings)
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
