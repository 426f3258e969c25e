"""What a classifier would say of each pattern had it been fitted without it, from a single fit.

A classifier with a formula for that has the method ``_leave_one_out(request) -> HeldOut | None``.
A formula and a refit round differently, and a refit may change regime: a class, a feature or a
direction can vanish with one pattern. So a formula also says which of its answers are certain. The
caller refits for the rest, and the whole then equals refitting, ties included.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from .._data import as_floats, is_sparse
from .arrays import EPSILON, Array
from .scalers import split_scaler

UNSURE = -1

# With less than this share of its variance left, a feature may be constant without the pattern.
_VANISHING = 1e-6
# Farther from zero, in standard deviations, a scaler that does not centre rounds too coarsely.
_FARTHEST_MEAN = 1e6
# A scaler takes a feature for a constant if it deviates by one rounding of its mean for each
# pattern. This many leave no doubt.
_LEAST_ROUNDINGS = 100


class Request(NamedTuple):
    X: Any
    y: Array
    #: The positions of `y` among its sorted classes.
    labels: Array
    #: "predict_proba" or "decision_function", if scores are wanted too.
    response: str | None = None
    #: Whether `X` has been scaled, and each refit would shift and stretch it a little differently.
    is_rescaled: bool = False
    #: If so, and if it is known: by pattern and feature, the factor by which that refit stretches.
    stretches: Array | None = None


class HeldOut(NamedTuple):
    #: For each pattern, a position among the classes, or `UNSURE` if only a refit can tell.
    labels: Array
    #: If they were wanted: the scores by pattern and class, and the least and greatest of a refit.
    scores: tuple[Array, Array, Array] | None = None


def leave_one_out(
    estimator: Any, X: Any, y: Array, labels: Array, response: str | None = None
) -> HeldOut:
    """The answers of a classifier, which may stand behind a scaler. It is not changed."""
    (scaler, model), request, found = split_scaler(estimator), Request(X, y, labels, response), None
    # Not if it is inherited: a subclass may fit or predict in a way of its own.
    if "_leave_one_out" in vars(type(model)) and not (scaler is not None and is_sparse(X)):
        # An infinity or a NaN fails every test of certainty.
        with np.errstate(all="ignore"):
            if scaler is None:
                found = clone(model)._leave_one_out(request)
            else:
                found = _behind(clone(scaler), clone(model), request)
    return HeldOut(np.full(len(labels), UNSURE)) if found is None else found


def _behind(scaler: Any, model: Any, request: Request) -> HeldOut | None:
    values = as_floats(request.X, "X").astype(np.float64)
    request = request._replace(X=scaler.fit_transform(request.X))
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    if isinstance(scaler, MinMaxScaler | MaxAbsScaler):
        # The scale depends on the extremes alone, so only a pattern that alone holds one moves it.
        ends = [values == end for end in (low, high)]
        is_unsure = np.any([(end & (end.sum(axis=0) == 1)).any(axis=1) for end in ends], axis=0)
    else:
        present, gaps = (values == values).sum(axis=0), values - np.nanmean(values, axis=0)
        # Far from zero, the first mean is too coarse.
        gaps -= np.nanmean(gaps, axis=0)
        squares, varies = np.nansum(gaps**2, axis=0), low < high
        is_centred = scaler.with_mean if type(scaler) is StandardScaler else scaler.with_centering
        farthest = 1 / (_LEAST_ROUNDINGS * EPSILON * present) if is_centred else _FARTHEST_MEAN
        # The share of its variance that a feature must keep, to stay that near to zero.
        needed = np.where(varies, (np.maximum(-low, high) / farthest) ** 2 * present / squares, 0)
        if not (needed <= 1).all():
            return None
        left = np.where(varies, 1 - gaps**2 * present / (present - 1) / squares, 1)
        is_unsure, stretches = (left < needed.clip(_VANISHING)).any(axis=1), None
        if isinstance(scaler, StandardScaler):
            stretches = np.sqrt((present - 1) / present / left.clip(_VANISHING))
            stretches = stretches if scaler.with_std else np.ones(left.shape)
        request = request._replace(is_rescaled=True, stretches=stretches)
    found: HeldOut | None = model._leave_one_out(request)
    return found and found._replace(labels=np.where(is_unsure, UNSURE, found.labels))
