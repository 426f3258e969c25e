"""Which of two classes is the positive one, and how a scorer of scikit-learn is told of it.

scikit-learn has no public way to read or change a scorer's arguments, so this uses its attributes.
"""

import copy
from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from ..._learning.arrays import Array
from ..._learning.codebook import as_list

#: These have a positive class, but no argument that names it.
_RATIOS = ("positive_likelihood_ratio", "negative_likelihood_ratio")


def choose_positive(classes: Array, labels: Array, pos_label: Any, scoring: Any) -> int | None:
    """Its position, or None unless there are two classes."""
    names = as_list(classes)
    if len(names) != 2:
        if pos_label is not None:
            raise ValueError(
                f"pos_label is for two classes, but y has {len(names)}; to set one class against "
                f"the rest, pass y == {pos_label!r} as the labels"
            )
        return None
    if _takes_positive(scoring) and (own := scoring._kwargs.get("pos_label")) is not None:
        if pos_label is not None and pos_label != own:
            raise ValueError(f"pos_label is {pos_label!r}, but that of the scorer is {own!r}")
        pos_label = own
    if pos_label is None:
        first, second = np.bincount(labels)
        is_conventional = classes.dtype.kind not in "mM" and names in ([0, 1], [-1, 1])
        return 1 if is_conventional or second <= first else 0
    if np.ndim(pos_label) or pos_label not in names:
        raise ValueError(f"pos_label must be {names[0]!r} or {names[1]!r}, not {pos_label!r}")
    return names.index(pos_label)


def with_positive(scorer: Any, label: Any) -> Any:
    """A copy of the scorer that measures this class, or None if it has no positive class."""
    is_ratio = getattr(getattr(scorer, "_score_func", None), "__name__", None) in _RATIOS
    if not (is_ratio or _takes_positive(scorer)):
        return None
    told = copy.copy(scorer)
    told._kwargs = scorer._kwargs | {"pos_label": label}
    if is_ratio:
        told._score_func = partial(_on_flags, scorer._score_func)
    return told


def _takes_positive(scorer: Any) -> bool:
    if not hasattr(scorer, "_score_func"):
        return False
    parameters = signature(scorer._score_func).parameters
    # Recall and its kin ignore pos_label when they average over the classes.
    may_average = "average" in parameters and parameters["average"].default == "binary"
    averages = may_average and scorer._kwargs.get("average", "binary") != "binary"
    return "pos_label" in parameters and not averages


def _on_flags(score: Callable[..., float], truth: Any, predicted: Any, *, pos_label: Any) -> float:
    return score(np.asarray(truth) == pos_label, np.asarray(predicted) == pos_label)
