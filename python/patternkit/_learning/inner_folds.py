"""Carries groups and time order to the cross-validations within an estimator.

Anything with a parameter ``cv`` splits its own training rows: a grid search, a selector, a
calibrator. Left to itself it would mix a group's rows, or train on the future. One that was given
only a number of folds, or plain k-fold, therefore gets folds that respect them. Any other splitter
is told of the groups.

An outermost holder of ``cv`` sees all the training rows, so its splitter can carry their groups.
One within another sees only some, so their groups must travel with them as an argument of `fit`.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import BaseCrossValidator, TimeSeriesSplit, check_cv
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from .._data import count_rows, encode_labels
from .arrays import Array
from .folds import grouped_folds, plain_fold_count

_DEFAULT_FOLDS = 5
#: Before version 1.9 of scikit-learn, a `TargetEncoder` took only a number of folds.
_ENCODER_TAKES_SPLITTERS = TargetEncoder().get_params().get("shuffle") is not True


class _Grouped(BaseCrossValidator):  # type: ignore[misc]
    """Splits as `cv` does, but by the groups that it is sent or, failing those, that it holds."""

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, cv: Any, groups: Array | None, owner: str) -> None:
        self.cv, self.groups, self.owner = cv, groups, owner

    def _groups_of(self, X: Any, sent: Any) -> Array | None:
        for groups in (sent, self.groups):
            if groups is not None and (X is None or count_rows(X) == len(groups)):
                return np.unique(groups, return_inverse=True)[1]
        return None

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        groups = self._groups_of(X, groups)
        if not isinstance(self.cv, Integral):
            return int(self.cv.get_n_splits(X, y, groups))
        return int(self.cv) if groups is None else min(int(self.cv), int(groups.max()) + 1)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        if (groups := self._groups_of(X, groups)) is None:
            message = (
                f"the folds of {self.owner} ignore groups, because it is fitted to a part of the "
                "rows and nothing passes their groups on. The test is still sound, but what those "
                "folds choose may not be the best for new groups"
            )
            warnings.warn(message, stacklevel=1)
            yield from check_cv(self.cv, y, classifier=True).split(X, y)
        elif not groups.any():
            raise ValueError("an inner cross-validation needs two groups, but a split leaves one")
        elif isinstance(self.cv, Integral):
            labels = np.zeros_like(groups) if y is None else encode_labels(y, None, "cv")[1]
            count = self.get_n_splits(X, y, groups)
            yield from grouped_folds(labels, groups, count, np.random.RandomState(0))
        elif isinstance(self.cv, TimeSeriesSplit):
            for train, test in self.cv.split(X):
                yield train[~np.isin(groups[train], groups[test])], test
        else:
            yield from self.cv.split(X, y, groups)


def gap_in_time(splits: Iterable[tuple[Array, Array]]) -> int | None:
    """If the splits, two or more, all test after they train: the least gap, in rows."""
    gaps = []
    for train, test in splits:
        if not (len(train) and len(test) and test.min() > train.max()):
            return None
        gaps.append(int(test.min() - train.max()) - 1)
    return min(gaps) if len(gaps) > 1 else None


def fit_soundly(
    model: Any, X: Any, y: Array, params: dict[str, Any], groups: Array | None, gap: int | None
) -> None:
    """Fit `model`, with inner folds that respect the `groups` of these rows and their time order.

    `gap` is None unless the rows are in time order.
    """
    settings = {} if groups is None and gap is None else model.get_params()
    parts = {"": model} | {f"{name}__": part for name, part in settings.items()}
    holders = {path: part for path, part in parts.items() if settings and _splits_rows(part)}
    drawers = [path for path, part in parts.items() if _draws_rows(part)]
    given = {path: holder.cv for path, holder in holders.items()}
    for path, holder in holders.items():
        holder.cv = _sound_cv(holder, groups, gap, is_drawn=_lies_within(path, drawers))
    nested = [path for path in holders if _lies_within(path, [*holders, *drawers])]
    names = [] if groups is None else [_argument_for(path, parts) for path in nested]
    is_routing = get_config()["enable_metadata_routing"]
    # Routing reaches farther than the names of steps do, but would refuse the user's own `params`.
    if names and (is_routing or not (all(names) or params)) and _can_route(parts):
        with config_context(enable_metadata_routing=True):
            model.fit(X, y, **({"groups": groups} | params))
    else:
        model.fit(X, y, **({name: groups for name in names if name and not is_routing} | params))
    for path, holder in holders.items():
        holder.cv = given[path]


def _lies_within(path: str, others: list[str]) -> bool:
    return any(path.startswith(other) and path != other for other in others)


def _sound_cv(holder: Any, groups: Array | None, gap: int | None, is_drawn: bool) -> Any:
    cv = _DEFAULT_FOLDS if holder.cv is None else holder.cv
    # Unshuffled folds are runs of rows, which a user may have chosen for data in time order.
    if groups is not None or getattr(cv, "shuffle", False):
        cv = plain_fold_count(cv)
    if gap is not None and isinstance(cv, Integral) and not _predicts_every_row(holder):
        cv = TimeSeriesSplit(cv, gap=gap)
    if groups is None:
        return cv if isinstance(cv, TimeSeriesSplit) else holder.cv
    return _Grouped(cv, None if is_drawn else groups, type(holder).__name__)


def _splits_rows(part: Any) -> bool:
    if not (isinstance(part, BaseEstimator) and "cv" in vars(part)):
        return False
    is_open = isinstance(part.cv, Integral | None) or hasattr(part.cv, "get_n_splits")
    # A selector with a named criterion has no use for `cv`.
    is_used = hasattr(getattr(part, "criterion", part), "fit")
    is_old_encoder = isinstance(part, TargetEncoder) and not _ENCODER_TAKES_SPLITTERS
    # A ridge model that keeps each row's error allows only its own leave-one-out.
    is_fixed = is_old_encoder or getattr(part, "store_cv_results", False)
    return is_open and is_used and not is_fixed


def _draws_rows(part: Any) -> bool:
    """Bagging fits its estimator to other rows than its own, though perhaps to as many."""
    return hasattr(part, "max_samples") or isinstance(part, OneVsOneClassifier)


def _predicts_every_row(holder: Any) -> bool:
    """These need every row tested, which no folds in time order can do."""
    if hasattr(holder, "ensemble"):  # A calibrator.
        return not holder.ensemble or isinstance(holder.estimator, FrozenEstimator)
    return hasattr(holder, "final_estimator") or isinstance(holder, TargetEncoder)


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "refit") and hasattr(estimator, "error_score")


def _can_route(parts: dict[str, Any]) -> bool:
    """Whether scikit-learn's metadata routing would take groups to some splitter of the model."""

    def takes_groups(part: Any) -> bool:
        return bool(get_routing_for_object(part).consumes("fit", ["groups"]))

    # Stacking would hand them to its final estimator too, which would refuse them.
    stacks = [part for part in parts.values() if hasattr(part, "final_estimator")]
    with config_context(enable_metadata_routing=True), suppress(NotImplementedError):
        return takes_groups(parts[""]) and not any(map(takes_groups, stacks))
    return False


def _argument_for(path: str, parts: dict[str, Any]) -> str | None:
    """The argument of `fit` that takes groups to the holder at `path` without routing, if any."""
    holder, name, passed = parts[path], "", ""
    for step in path.split("__")[:-1]:
        parent, passed = parts[passed], f"{passed}{step}__"
        if isinstance(parent, Pipeline):
            name += f"{step}__"
        elif not _is_search(parent) or parts[passed] is holder:  # A search keeps "groups".
            return None
    return f"{name}groups" if _is_search(holder) or has_fit_parameter(holder, "groups") else None
