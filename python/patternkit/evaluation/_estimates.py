"""The .632 and .632+ estimates of error (Efron, 1983; Efron and Tibshirani, 1997)."""

from typing import Any

import numpy as np

from .._learning.arguments import as_real
from .._learning.arrays import Array
from ._labels import read_predictions


def error_632(apparent: float, out_of_bag: float, no_information: float | None = None) -> float:
    """The .632 estimate of error or, given the no-information rate, the .632+ estimate.

    `apparent` is the error of a model on all of its own training patterns. `out_of_bag` is the mean
    over patterns of each one's error in the bootstrap replicates that omit it.

    Examples
    --------
    >>> error_632(0, 0.5), error_632(0, 0.5, no_information=0.5)
    (0.316, 0.5)
    """
    apparent = as_real(apparent, "apparent", "[0, 1]")
    out_of_bag = as_real(out_of_bag, "out_of_bag", "[0, 1]")
    plain = 0.368 * apparent + 0.632 * out_of_bag
    if no_information is None:
        return plain
    worst = as_real(no_information, "no_information", "[0, 1]")
    excess = min(out_of_bag, worst) - apparent
    if excess <= 0:
        return plain
    overfitting = excess / (worst - apparent)
    return plain + excess * 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting)


def no_information_rate(y_true: Any, y_pred: Any) -> float:
    """The error that these predictions would have if they were unrelated to the labels.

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
