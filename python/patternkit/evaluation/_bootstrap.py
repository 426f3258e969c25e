"""Resampling with replacement, as a scikit-learn splitter (Efron, 1983)."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from .._data import as_flag, as_groups, as_integer, count_rows, encode_labels, require_aligned
from .._learning.arrays import Array, rows_by_class
from .._typing import ColumnLike, PatternsLike, Seed


class Bootstrap(BaseCrossValidator):  # type: ignore[misc]
    """Train on n patterns drawn with replacement, and test on those that were not drawn.

    Given `groups`, it draws whole groups. A draw that leaves nothing out is made again.

    It serves as `cv` wherever scikit-learn scores each split by itself: `cross_val_score`,
    `cross_validate`, searches and selectors. It does not where every pattern must be tested exactly
    once: `cross_val_predict`, stacking, or calibration with ``ensemble=False``.

    Parameters
    ----------
    n_splits : int
        The number of replicates. Only one is in memory at a time.
    stratify : bool
        Draw within each class, so that no training set lacks one. A class of one pattern would then
        never be tested, so it is drawn with the largest class. Groups are never stratified.
    random_state : int or RandomState, optional
        The same integer gives the same replicates.

    Examples
    --------
    >>> train, test = next(Bootstrap(random_state=0).split(range(6)))
    >>> train, test
    (array([2, 3, 3, 3, 3, 4]), array([0, 1, 5]))
    """

    # With scikit-learn's metadata routing, this asks for `groups`.
    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self, n_splits: int = 200, *, stratify: bool = False, random_state: Seed = None
    ) -> None:
        self.n_splits = as_integer(n_splits, "n_splits", 1)
        self.stratify = as_flag(stratify, "stratify")
        self.random_state = random_state

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """The number of replicates.

        Parameters
        ----------
        X, y, groups
            Ignored.

        Returns
        -------
        int
            It equals `n_splits`.

        Examples
        --------
        >>> Bootstrap(50).get_n_splits()
        50
        """
        return self.n_splits

    def split(
        self, X: PatternsLike, y: ColumnLike | None = None, groups: ColumnLike | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the rows of each replicate, and the rows that it omits, both in order.

        Parameters
        ----------
        X : collection of patterns
            Only their number matters.
        y : array-like, optional
            The labels, for `stratify`.
        groups : array-like, optional
            The group of each pattern, if whole groups are to be drawn.

        Yields
        ------
        train, test : ndarray
            Row numbers. Those of `train` repeat as often as they were drawn.

        Examples
        --------
        >>> [len(train) for train, test in Bootstrap(2).split(range(6))]
        [6, 6]
        """
        require_aligned(X=X, y=y, groups=groups)
        rows, random = np.arange(count_rows(X)), check_random_state(self.random_state)
        units = rows if groups is None else as_groups(groups, len(rows))
        if len(rows) < 2:
            raise ValueError("a bootstrap needs two patterns or more, to leave one out")
        is_stratified = self.stratify and groups is None
        strata = _strata(y, len(rows)) if is_stratified else [np.arange(units.max() + 1)]
        sizes = np.array(list(map(len, strata)))
        members, starts = np.concatenate(strata), np.repeat(sizes.cumsum() - sizes, sizes)
        limits = np.repeat(sizes, sizes)
        for _ in range(self.n_splits):
            copies = np.ones(1, int)
            while copies.all():
                drawn = members[starts + (random.random(len(limits)) * limits).astype(np.intp)]
                copies = np.bincount(drawn, minlength=len(members))[units]
            yield np.repeat(rows, copies), np.flatnonzero(copies == 0)


def _strata(y: Any, count: int) -> list[Array]:
    labels = encode_labels(y, count, "a stratified Bootstrap")[1]
    sizes = np.bincount(labels)
    return rows_by_class(np.where(sizes[labels] > 1, labels, sizes.argmax()), len(sizes))
