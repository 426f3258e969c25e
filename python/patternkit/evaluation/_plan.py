"""Turns a method and its options into scikit-learn's splits."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from sklearn import model_selection
from sklearn.utils import check_random_state

from .._data import as_array, as_flag, as_integer
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import Array
from .._learning.folds import grouped_folds
from .._learning.inner_folds import gap_in_time
from ._bootstrap import Bootstrap
from ._sample import Sample

Method: TypeAlias = Literal[
    "resubstitution", "holdout", "subsampling", "kfold", "loo", "bootstrap", ".632", ".632+"
]
Split: TypeAlias = tuple[Array, Array]

BOOTSTRAPS = ("bootstrap", ".632", ".632+")
# The options that each method has a use for, and their defaults.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "resubstitution": {},
    "holdout": {"test_size": 0.25},
    "subsampling": {"test_size": 0.25, "repeats": 30},
    "kfold": {"cv": 5, "repeats": 1},
    "loo": {},
    **{method: {"repeats": 200} for method in BOOTSTRAPS},
}


@dataclass(frozen=True)
class Plan:
    method: str
    stratify: bool
    random_state: Any
    #: A number of folds, or the user's own splitter or splits.
    cv: Any = None
    repeats: int = 1
    test_size: Any = None

    @classmethod
    def of(cls, method: str, stratify: bool, random_state: Any, **options: Any) -> Self:
        method = as_choice(method, "method", get_args(Method))
        given = {name: value for name, value in options.items() if value is not None}
        if isinstance(given.get("cv"), Iterator):
            given["cv"] = list(given["cv"])
        defaults, context = _DEFAULTS[method], f'method="{method}"'
        if defaults and not isinstance(given.get("cv", 0), Real | str):
            defaults, context = {"cv": None}, "a splitter or splits in cv"
        if unused := sorted(given.keys() - defaults.keys()):
            raise ValueError(f"{unused[0]} has no meaning with {context}; leave it out")
        if isinstance(given.get("cv"), Real | str):
            as_integer(given["cv"], "cv", 2)
        if "repeats" in given:
            as_integer(given["repeats"], "repeats", 1)
        if "test_size" in given:
            as_size(given["test_size"], "test_size")
        return cls(method, as_flag(stratify, "stratify"), random_state, **(defaults | given))

    @property
    def has_given_splits(self) -> bool:
        return not isinstance(self.cv, Integral | None)

    def repeatable(self, sample: Sample) -> Self:
        """A plan whose splits are the same each time that they are made."""
        if self.has_given_splits:
            return replace(self, cv=list(self._given_splits(sample)))
        if isinstance(self.random_state, Integral):
            return self
        return replace(self, random_state=check_random_state(self.random_state).randint(2**31 - 1))

    def splits(self, sample: Sample) -> Iterator[Split]:
        """Made one at a time, so that memory does not grow with their number."""
        if self.method == "resubstitution":
            yield np.arange(len(sample)), np.arange(len(sample))
        elif self.has_given_splits:
            yield from self._given_splits(sample)
        elif self.method == "kfold" and self.stratify and sample.groups is not None:
            random = check_random_state(self.random_state)
            for _ in range(self.repeats):
                yield from grouped_folds(sample.labels, sample.groups, self.cv, random)
        else:
            splitter, random = self._splitter(sample), check_random_state(self.random_state)
            for _ in range(self.repeats if self.method == "kfold" else 1):
                splitter.random_state = random
                yield from splitter.split(sample.labels, sample.labels, sample.groups)

    def gap_in_time(self, sample: Sample) -> int | None:
        """The gap of the user's splits, if they are in time order."""
        if not self.has_given_splits:
            return None
        # A copy leaves a splitter's random state alone. Faulty splits are reported when they are
        # used.
        plan = replace(self, cv=deepcopy(self.cv)) if _draws_at_random(self.cv) else self
        with suppress(TypeError, ValueError), warnings.catch_warnings(action="ignore"):
            return gap_in_time(plan._given_splits(sample))
        return None

    def count(self, sample: Sample) -> int | None:
        """How many splits there will be, if that is known."""
        if self.method == "loo":
            return len(sample) if sample.groups is None else int(sample.groups.max()) + 1
        return None if self.has_given_splits else int(self.cv or 1) * self.repeats

    def _splitter(self, sample: Sample) -> Any:
        is_grouped, counts = sample.groups is not None, np.bincount(sample.labels)
        if self.method == "loo" and is_grouped:
            return model_selection.LeaveOneGroupOut()
        if self.method == "loo":
            return model_selection.LeaveOneOut()
        if self.method in BOOTSTRAPS:
            return Bootstrap(self.repeats, stratify=self.stratify)
        if self.method == "kfold":
            if self.stratify and counts.max() < self.cv:
                raise ValueError(
                    f"cv={self.cv} is more than the {counts.max()} patterns of the largest class; "
                    'lower it, or pass stratify=False or method="loo"'
                )
            if self.stratify:
                return model_selection.StratifiedKFold(self.cv, shuffle=True)
            kind = model_selection.GroupKFold if is_grouped else model_selection.KFold
            return kind(self.cv, shuffle=True)
        if is_grouped:
            return model_selection.GroupShuffleSplit(self.repeats, test_size=self.test_size)
        if not self.stratify:
            return model_selection.ShuffleSplit(self.repeats, test_size=self.test_size)
        if counts.min() < 2:
            raise ValueError(
                f"class {sample.classes.tolist()[counts.argmin()]!r} has one pattern, which cannot "
                "be on both sides of a split; drop it, or pass stratify=False"
            )
        return model_selection.StratifiedShuffleSplit(self.repeats, test_size=self.test_size)

    def _given_splits(self, sample: Sample) -> Iterator[Split]:
        splits, number = self.cv, 0
        if hasattr(splits, "split"):
            # That one warns of groups. They are still checked below.
            is_timed = isinstance(splits, model_selection.TimeSeriesSplit)
            splits = splits.split(sample.X, sample.y, None if is_timed else sample.groups)
        if not isinstance(splits, Iterable):
            raise TypeError(
                f"cv must be an integer, a splitter or (train, test) pairs, not {splits!r}"
            )
        for number, split in enumerate(splits, 1):
            try:
                train, test = split
            except (TypeError, ValueError):
                raise TypeError(f"split {number} of cv must be a (train, test) pair") from None
            if number > 1 and self.method == "holdout":
                raise ValueError('a holdout is one split, but cv has more; use "subsampling"')
            yield checked_split(train, test, sample, f"split {number} of cv")
        if number == 0:
            raise ValueError("cv gave no splits; a generator can be used only once")


def _draws_at_random(splitter: Any) -> bool:
    return getattr(splitter, "random_state", None) is not None


def checked_split(train: Any, test: Any, sample: Sample, name: str) -> Split:
    """Rows or masks as row numbers, of two sets that share no pattern and no group."""
    train, test = as_rows(train, len(sample), name), as_rows(test, len(sample), name)
    units, is_trained = sample.groups, np.zeros(len(sample), bool)
    is_trained[train if units is None else units[train]] = True
    if (leaks := is_trained[test if units is None else units[test]]).any():
        shared = "it" if units is None else "its group"
        raise ValueError(f"{name} tests row {test[leaks.argmax()]}, but also trains on {shared}")
    if not np.diff(np.sort(test)).all():
        raise ValueError(f"{name} lists a test row twice")
    return train, test


def as_size(size: Any, name: str) -> float:
    """A count, or else a share."""
    is_count = isinstance(size, Integral)
    return as_integer(size, name, 1) if is_count else as_real(size, name, "(0, 1)")


def as_rows(rows: Any, count: int, name: str) -> Array:
    chosen = as_array(rows, name)
    if chosen.dtype == bool and chosen.shape == (count,):
        chosen = np.flatnonzero(chosen)
    if chosen.size == 0:
        raise ValueError(f"{name} leaves nothing to train or to test on")
    if (
        chosen.ndim != 1
        or chosen.dtype.kind not in "iu"
        or chosen.min() < 0
        or chosen.max() >= count
    ):
        raise ValueError(
            f"{name} must hold row numbers from 0 to {count - 1}, or a mask of the rows"
        )
    return chosen.astype(np.intp)
