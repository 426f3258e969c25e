"""What the selectors share: reading a problem, and turning findings into attributes."""

import math
import warnings
from collections import defaultdict
from copy import copy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .._data import as_flag, as_integer, as_jobs
from .._learning.arguments import as_real
from .._learning.arrays import Array
from .._learning.estimator import Estimator, atomic
from .._native import rank_subsets
from ._columns import as_positions, as_sizes, as_table, is_frame, take
from ._criteria import prepare
from ._problem import Findings, Problem, Scope, Scored
from ._separability import Separability

_MOST_BEST = 100_000
_SHARED_DOCS = """n_features_to_select : int or (int, int), optional
        The size of subset, or the least and the greatest, counting forced features. By default,
        half of the features.
    criterion : str, classifier or callable
        What to maximise: ``"fisher"``, ``"mahalanobis"``, ``"bhattacharyya"``, ``"divergence"`` or
        ``"determinant"``; a classifier's mean score over the folds; or ``criterion(X_subset, y)``.
    cv : int, splitter or list of splits
        For a classifier. An integer is that many stratified folds, unshuffled.
    scoring : str or scorer, optional
        For a classifier, as in scikit-learn. By default, accuracy.
    forced, excluded : positions, names or a mask, optional
        The features that every subset has, and those that none has.
    n_best : int
        How many subsets `best_subsets_` lists.
    time_limit : float, optional
        The seconds after which the search stops and keeps the best that it has found.
    n_jobs : int, optional
        The number of threads, by default every core. For a criterion that runs in Python, the
        number of joblib's workers, by default one or as ``joblib.parallel_config`` says.
    progress : bool
        Whether to show a progress bar.

    Attributes
    ----------
    subset_ : tuple of int
        The chosen columns. Ties go to the fewest features, and then to the lowest.
    score_ : float
    best_subsets_ : list of Subset
    best_per_size_ : dict from int to Subset
    is_optimal_ : bool
        Whether it is proved that no subset scores more, for this criterion on this sample.
    upper_bound_ : float
        No subset of a wanted size scores more. It is infinite if nothing is known.
    n_evaluations_ : int
        How many sets of features were scored or bounded."""


class Subset(NamedTuple):
    """Columns of X in ascending order, and their criterion."""

    features: tuple[int, ...]
    score: float


class Selector(SelectorMixin, Estimator):  # type: ignore[misc]
    """A subclass searches in `_search`, and may refuse a problem in `_vet`."""

    _is_exact: ClassVar[bool] = False
    subset_: tuple[int, ...]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{shared}", _SHARED_DOCS)

    def __init__(
        self,
        n_features_to_select: int | tuple[int, int] | None = None,
        *,
        criterion: Any = "fisher",
        cv: Any = 5,
        scoring: Any = None,
        forced: Any = None,
        excluded: Any = None,
        n_best: int = 1,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.criterion = criterion
        self.cv = cv
        self.scoring = scoring
        self.forced = forced
        self.excluded = excluded
        self.n_best = n_best
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.progress = progress

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep the arguments of a subclass's constructor."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        is_model = hasattr(self.criterion, "fit")
        is_function = callable(self.criterion) and not is_model
        tags.target_tags.required = not is_function
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.allow_nan = (
            is_function
            or self.excluded is not None
            or (is_model and _may_take_missing(self.criterion))
        )
        return tags

    @atomic
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Search for the best subset. `groups` is for a splitter that needs them."""
        n_jobs, progress = as_jobs(self.n_jobs), as_flag(self.progress, "progress")
        problem = self._pose(X, y, groups)
        self._begin(X, problem.shape)
        self._adopt(problem, self._search(problem, n_jobs, progress))
        return self

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns."""
        if isinstance(X, list | tuple | np.ndarray) and len(X) == 0:
            return np.empty((0, int(self._get_support_mask().sum())))
        if self.excluded is None or not is_frame(X):
            return super().transform(X)
        # scikit-learn would first convert the whole frame, and excluded columns may hold anything.
        self._require_same_names(X)
        self._require_same_features(X.shape)
        chosen, narrow = take(X, self.subset_, 1), copy(self)
        narrow._begin(chosen, (1, len(self.subset_)))
        narrow.subset_ = tuple(range(len(self.subset_)))
        return super(Selector, narrow).transform(chosen)

    def _pose(self, X: Any, y: Any, groups: Any = None) -> Problem:
        """Check the parameters and prepare the criterion. The selector does not change."""
        table = as_table(X)
        scope = self._read_scope(table)
        self._vet(scope)
        excludes = len(scope.columns) < table.shape[1]
        if excludes:
            table = take(table, scope.columns, 1)
        try:
            settings = self.cv, self.scoring, groups, type(self).__name__
            criterion = prepare(self.criterion, table, scope.columns, y, *settings)
        except ValueError as error:
            if excludes and "column" in str(error):
                raise ValueError(f"{error} (excluded columns are not counted)") from None
            raise
        problem = Problem(**vars(scope), criterion=criterion)
        self._vet(problem)
        return problem

    def _read_scope(self, table: Any) -> Scope:
        count, features = table.shape
        if count == 0:
            raise ValueError("X holds no patterns to learn from")
        forced = as_positions(self.forced, "forced", table)
        excluded = set(as_positions(self.excluded, "excluded", table))
        if both := excluded.intersection(forced):
            raise ValueError(f"feature {min(both)} is both forced and excluded")
        columns = [column for column in range(features) if column not in excluded]
        sizes = as_sizes(self.n_features_to_select, len(forced), len(columns))
        n_best, limit = as_integer(self.n_best, "n_best", 1), self.time_limit
        if n_best > _MOST_BEST:
            raise ValueError(f"n_best must be at most {_MOST_BEST:,}, not {n_best}")
        limit = None if limit is None else as_real(limit, "time_limit", "(0, inf]")
        places = np.searchsorted(columns, forced).tolist()
        return Scope((count, features), columns, places, sizes, n_best, limit)

    def _vet(self, scope: Scope) -> None:
        pass

    def _search(self, problem: Problem, n_jobs: int | None, progress: bool) -> Findings:
        raise NotImplementedError

    def _adopt(self, problem: Problem, findings: Findings) -> None:
        ties, (least, most) = problem.criterion.ties, problem.sizes
        by_size = defaultdict(list)
        for each in findings.contenders:
            if each[1] > -math.inf:
                by_size[len(each[0])].append(each)
        sizes = [size for size in by_size if least <= size <= most]
        if not sizes and (findings.is_complete or not by_size):
            raise ValueError(
                "the criterion is NaN or -inf for every subset that was tried; with a classifier, "
                "check that every fold has every class"
            )
        if not sizes:
            sizes = [min(by_size, key=lambda size: abs(size - least))]
            message = f"time_limit stopped the search at {sizes[0]} features; raise it"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        wanted = [each for size in sizes for each in by_size[size]]
        self.best_subsets_ = published(problem, rank_subsets(wanted, problem.n_best, ties))
        self.best_per_size_ = {
            size: published(problem, rank_subsets(by_size[size], 1, ties))[0]
            for size in sorted(by_size)
        }
        self.subset_, self.score_ = self.best_subsets_[0]
        if math.isinf(self.score_) and isinstance(problem.criterion, Separability):
            message = "score_ overflows float64; the subsets were still ranked by its logarithm"
            warnings.warn(message, RuntimeWarning, stacklevel=4)
        self.is_optimal_ = self._is_exact and findings.is_complete
        bound = problem.criterion.report(findings.bound)
        self.upper_bound_ = self.score_ if self.is_optimal_ else max(bound, self.score_)
        self.n_evaluations_ = findings.evaluations

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, bool)
        mask[list(self.subset_)] = True
        return mask


def published(problem: Problem, subsets: list[Scored]) -> list[Subset]:
    return [
        Subset(tuple(problem.columns[place] for place in places), problem.criterion.report(score))
        for places, score in subsets
    ]


def _may_take_missing(model: Any) -> bool:
    """A pipeline's tags do not tell whether it imputes."""
    return hasattr(model, "steps") or get_tags(model).input_tags.allow_nan
