"""Carries groups and time order to the cross-validations within an estimator.

Anything with a parameter ``cv`` splits its own training rows: a grid search, a selector, a
calibrator. Left to itself it would mix a group's rows, or train on the future. One that was given
only a number of folds therefore gets folds that respect them, and one with a splitter of its own
has that splitter told of the groups.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn import get_config
from sklearn.model_selection import BaseCrossValidator, StratifiedGroupKFold, TimeSeriesSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.validation import has_fit_parameter

from .._data import count_rows, encode_labels
from .arrays import Array
from .folds import grouped_folds


class _KnownGroups(BaseCrossValidator):  # type: ignore[misc]
    """Splits the rows whose groups it holds, in an estimator that cannot pass groups on."""

    # The user may send groups too.
    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, cv: Any, groups: Array) -> None:
        self.cv, self.groups = cv, groups

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if isinstance(self.cv, Integral):
            return min(int(self.cv), int(self.groups.max()) + 1)
        return int(self.cv.get_n_splits(X, y, self.groups))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        if count_rows(X) != len(self.groups):
            raise ValueError(
                "an inner cross-validation was given other rows than the estimator, so their "
                "groups are unknown; put it before the step that resamples, or outside it"
            )
        if not self.groups.any():
            raise ValueError("an inner cross-validation needs two groups, but a split leaves one")
        if isinstance(self.cv, Integral):
            labels, random = encode_labels(y, None, "cv")[1], np.random.RandomState(0)
            yield from grouped_folds(labels, self.groups, self.get_n_splits(), random)
        elif isinstance(self.cv, TimeSeriesSplit):
            for train, test in self.cv.split(X):
                yield train[~np.isin(self.groups[train], self.groups[test])], test
        else:
            yield from self.cv.split(X, y, self.groups)


@contextmanager
def inner_folds(model: Any, groups: Array | None, gap: int | None) -> Iterator[dict[str, Any]]:
    """Give `model` sound inner folds while it is fitted, and yield any arguments that `fit` needs.

    `groups` are those of the training rows. If these are in time order, `gap` is not None.
    """
    settings = {} if groups is None and gap is None else model.get_params()
    holders = {
        name[:-2]: settings.get(name[:-4], model)
        for name in settings
        if name.rpartition("__")[2] == "cv"
    }
    holders = {path: holder for path, holder in holders.items() if _splits_rows(holder)}
    given, params = {path: holder.cv for path, holder in holders.items()}, {}
    for path, holder in holders.items():
        cv = 5 if holder.cv is None else holder.cv
        if gap is not None and isinstance(cv, Integral) and not _predicts_every_row(holder):
            holder.cv = cv = TimeSeriesSplit(cv, gap=gap)
        if groups is None:
            continue
        if not any(path.startswith(outer) and path != outer for outer in holders):
            holder.cv = _KnownGroups(cv, np.unique(groups, return_inverse=True)[1])
        elif isinstance(cv, TimeSeriesSplit):
            continue
        elif name := _route(model, path, holder, settings):
            params[name] = groups
            holder.cv = StratifiedGroupKFold(cv) if isinstance(cv, Integral) else cv
        else:
            message = (
                f"the folds of {type(holder).__name__} ignore groups, because it lies within "
                "another cross-validation; use sklearn.set_config(enable_metadata_routing=True)"
            )
            warnings.warn(message, stacklevel=1)
    yield params
    for path, holder in holders.items():
        holder.cv = given[path]


def _splits_rows(holder: Any) -> bool:
    """A selector with a named criterion has no use for `cv`, and an encoder takes only a number."""
    criterion = getattr(holder, "criterion", holder)
    is_open = isinstance(holder.cv, Integral | None) or hasattr(holder.cv, "get_n_splits")
    return is_open and hasattr(criterion, "fit") and not isinstance(holder, TargetEncoder)


def _predicts_every_row(holder: Any) -> bool:
    """Stacking and calibration need every row tested. Their default folds are runs of rows."""
    return hasattr(holder, "final_estimator") or hasattr(holder, "ensemble")


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "refit") and hasattr(estimator, "error_score")


def _route(model: Any, path: str, holder: Any, settings: dict[str, Any]) -> str | None:
    """The argument of `model.fit` that reaches a nested holder's groups, if there is one."""
    if get_config()["enable_metadata_routing"]:
        return "groups"
    steps, prefix, parent = path.split("__")[:-1], "", model
    for depth, step in enumerate(steps, 1):
        child = settings["__".join(steps[:depth])]
        if isinstance(parent, Pipeline):
            prefix += f"{step}__"
        elif not _is_search(parent) or child is holder:  # A search keeps "groups" for itself.
            return None
        parent = child
    return f"{prefix}groups" if _is_search(holder) or has_fit_parameter(holder, "groups") else None
