"""The .632 and .632+ estimates of error (Efron, 1983; Efron and Tibshirani, 1997)."""

import numpy as np
from numpy.typing import ArrayLike

from .._learning.arguments import as_real
from .._learning.arrays import Array
from .._learning.codebook import read_predictions


def error_632(apparent: float, out_of_bag: float, no_information: float | None = None) -> float:
    """The .632 estimate of error or, given the no-information rate, the .632+ estimate.

    Parameters
    ----------
    apparent : float
        The error of a model on all of its own training patterns.
    out_of_bag : float
        The mean over patterns of each one's error in the bootstrap replicates that omit it.
    no_information : float, optional
        The result of `no_information_rate`.

    Returns
    -------
    float
        The estimated error rate.

    Examples
    --------
    >>> error_632(0, 0.5), error_632(0, 0.5, no_information=0.5)
    (0.316, 0.5)
    """
    apparent = as_real(apparent, "apparent", "[0, 1]")
    out_of_bag = as_real(out_of_bag, "out_of_bag", "[0, 1]")
    if no_information is not None:
        no_information = as_real(no_information, "no_information", "[0, 1]")
    return blend(apparent, out_of_bag, no_information)


def blend(apparent: float, out_of_bag: float, worst: float | None) -> float:
    """`error_632`, for a loss on any scale."""
    plain = 0.368 * apparent + 0.632 * out_of_bag
    if worst is None or not (excess := min(out_of_bag, worst) - apparent) > 0:
        return plain
    overfitting = excess / (worst - apparent)
    return plain + excess * 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting)


def no_information_rate(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The error that these predictions would have if they were unrelated to the labels.

    Parameters
    ----------
    y_true, y_pred : array-like
        The true and the predicted label of each pattern.

    Returns
    -------
    float
        An error rate, from 0 to 1.

    Examples
    --------
    >>> no_information_rate(["a", "a", "b", "b"], ["a", "a", "a", "b"])
    0.5
    """
    _, truth, (predicted,) = read_predictions(y_true, y_pred=y_pred)
    return chance_error(truth, predicted)


def chance_error(truth: Array, predicted: Array) -> float:
    shares = np.bincount(predicted, minlength=truth.max() + 1) / len(predicted)
    return float(1 - shares[truth].mean())
