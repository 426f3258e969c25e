"""Reads ``scoring=``."""

import math
from collections.abc import Callable, Mapping, Set
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring, get_scorer_names

from ..._data import as_matrix, column_names
from ..._learning.arrays import Array
from .decisions import F1, BalancedAccuracy, Cost, Matthews
from .measure import Measure
from .scorer import Scorer
from .scores import AveragePrecision, LogLoss, RocAuc

_NAMED: dict[str, Callable[[Array], Measure]] = {
    "balanced_accuracy": BalancedAccuracy,
    "matthews": Matthews,
    "matthews_corrcoef": Matthews,
    "mcc": Matthews,
    "roc_auc": RocAuc,
    "roc_auc_ovr": RocAuc,
    "log_loss": LogLoss,
    "neg_log_loss": partial(LogLoss, is_negated=True),
}
_NAMED_BY_CLASS: dict[str, Callable[[Array, int | None], Measure]] = {
    "f1": F1,
    "f1_macro": partial(F1, is_macro=True),
    "average_precision": AveragePrecision,
}


def as_measure(scoring: Any, classes: Array, positive: int | None) -> Measure | None:
    """None stands for accuracy, which needs only counts."""
    if scoring is None or (isinstance(scoring, str) and scoring == "accuracy"):
        return None
    if isinstance(scoring, str):
        if scoring in _NAMED:
            return _NAMED[scoring](classes)
        if scoring in _NAMED_BY_CLASS:
            return _NAMED_BY_CLASS[scoring](classes, positive)
        if scoring not in get_scorer_names():
            known = ", ".join([*_NAMED, *_NAMED_BY_CLASS])
            raise ValueError(
                f"scoring must be accuracy, {known} or another name that "
                f"scikit-learn's get_scorer takes, not {scoring!r}"
            )
    if isinstance(scoring, str) or callable(scoring):
        name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", "Score")
        return Scorer(classes, check_scoring(None, scoring), name, _best_of(scoring), positive)
    is_list = isinstance(scoring, list | tuple)
    if isinstance(scoring, Mapping | Set) or (is_list and any(np.ndim(s) == 0 for s in scoring)):
        raise TypeError(f"scoring must be one name, scorer or cost matrix, not {scoring!r}")
    names, order = list(map(str, column_names(scoring) or ())), list(map(str, classes))
    if names != order and sorted(names) == sorted(order):
        raise ValueError(f"the rows and columns of scoring must be in the classes' order: {order}")
    return Cost(classes, as_matrix(scoring, "scoring").astype(np.float64))


def _best_of(scoring: Any) -> float:
    """No interval goes above this. It is known only of the scorers that scikit-learn names."""
    if not isinstance(scoring, str) or scoring in (
        "positive_likelihood_ratio",
        "mutual_info_score",
    ):
        return math.inf
    return 0.0 if scoring.startswith("neg_") else 1.0
