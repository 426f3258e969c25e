"""What a classifier would say of each pattern had it been fitted without it, from a single fit.

A formula and a refit round differently, and a refit may change regime: a class, a feature or a
direction can vanish with one pattern. So every formula also says which of its answers are certain.
The caller refits for the rest, and the whole then equals refitting, ties included.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from ..._learning.arrays import Array
from .._gaussian import GaussianBayes
from .._least_squares import MinimumSquaredError
from .._naive import NaiveBayes
from .._neighbors import KNeighborsClassifier
from .bayes import gaussian_bayes, naive_bayes
from .decision import UNSURE
from .least_squares import least_squares
from .neighbors import neighbors

__all__ = ["UNSURE", "leave_one_out"]

# By exact type: a subclass may fit or predict in a way of its own.
_FORMULAS: dict[type, Callable[[Any, Any, Array, Array], Array | None]] = {
    GaussianBayes: gaussian_bayes,
    KNeighborsClassifier: neighbors,
    MinimumSquaredError: least_squares,
    NaiveBayes: naive_bayes,
}


def leave_one_out(estimator: Any, X: Any, y: Array, labels: Array) -> Array:
    """For each pattern, a position among the classes, or `UNSURE` if only a refit can tell.

    `labels` are the positions of `y` among its sorted classes.
    """
    formula = _FORMULAS.get(type(estimator))
    # An infinity or a NaN fails every test of certainty.
    with np.errstate(all="ignore"):
        found = formula(clone(estimator), X, y, labels) if formula else None
    return np.full(len(labels), UNSURE) if found is None else found
