"""What the selectors share: reading a problem, and turning findings into attributes."""

import math
import warnings
from bisect import bisect_left
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .._data import (
    Table,
    as_array,
    as_flag,
    as_integer,
    as_jobs,
    as_matrix,
    as_table,
    in_library,
    is_empty_array,
    is_frame,
    is_sparse,
    library_of,
    require_aligned,
    take_columns,
)
from .._learning.arguments import as_real
from .._learning.arrays import Array
from .._learning.estimator import Estimator, atomic
from .._native import rank_subsets
from .._typing import ColumnLike, Splits, TableLike
from ._columns import all_but, as_positions, as_sizes
from ._criteria import CriterionLike, Scored, ScorerLike, Settings, prepare
from ._metadata import read_metadata, router_of
from ._problem import Findings, Problem, Scope
from ._separability import RECIPES, Separability

_MOST_BEST = 100_000
_SHARED_DOCS = """n_features_to_select : int or (int, int), optional
        The size of subset, or the least and the greatest, counting forced features. By default,
        half of the features or, if the rows are too few for that, half of what they allow.
    criterion : str, classifier or callable
        What to maximise: ``"fisher"``, ``"mahalanobis"``, ``"bhattacharyya"``, ``"divergence"`` or
        ``"determinant"``; ``"r2"``, for linear regression; a classifier's mean score over the
        folds; or ``criterion(X_subset, y)``.
    cv : int, splitter or list of splits
        For a classifier. An integer is that many stratified folds: unshuffled, or of whole groups
        if `fit` is given any.
    scoring : str or scorer, optional
        For a classifier, as in scikit-learn. By default, accuracy.
    forced, excluded : positions, names or a mask, optional
        The features that every subset has, and those that none has.
    n_best : int
        How many subsets `best_subsets_` lists.
    time_limit : float, optional
        The seconds after which the search stops and keeps the best that it has found.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use. Your own function, as the
        criterion, stays in this process unless this or ``joblib.parallel_config`` asks for more.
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
    """Columns of X in ascending order, and their criterion.

    Attributes
    ----------
    features : tuple of int
        The positions of the columns.
    score : float
        The value of the criterion.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> ExhaustiveSelector(1).fit(*load_iris(return_X_y=True)).best_subsets_[0].features
    (2,)
    """

    features: tuple[int, ...]
    score: float


class Selector(SelectorMixin, Estimator):  # type: ignore[misc]
    """A subclass searches in `_search`, and may refuse a problem in `_vet`."""

    _is_exact: ClassVar[bool] = False
    # With scikit-learn's metadata routing, groups arrive unasked, since without them folds leak.
    __metadata_request__fit: ClassVar = {"groups": True}
    subset_: tuple[int, ...]
    score_: float

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{shared}", _SHARED_DOCS)

    def __init__(
        self,
        n_features_to_select: int | tuple[int, int] | None = None,
        *,
        criterion: CriterionLike = "fisher",
        cv: Splits = 5,
        scoring: ScorerLike = None,
        forced: ColumnLike | None = None,
        excluded: ColumnLike | None = None,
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

    def get_metadata_routing(self) -> Any:
        """Where the arguments of `fit` go, if scikit-learn's metadata routing is enabled.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
            It routes to the criterion, the scorer and the splitter.

        Examples
        --------
        >>> from patternkit.feature_selection import SequentialSelector
        >>> SequentialSelector().get_metadata_routing().consumes("fit", ["groups"])
        {'groups'}
        """
        return router_of(self, deepcopy(super().get_metadata_routing()))

    @atomic
    def fit(
        self,
        X: TableLike,
        y: ColumnLike | None = None,
        groups: ColumnLike | None = None,
        sample_weight: ArrayLike | None = None,
        **params: object,
    ) -> Self:
        """Search for the best subset.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            The training patterns.
        y : array-like
            The labels or, for ``"r2"``, the targets.
        groups : array-like, optional
            For a criterion that is a classifier: no group is on both sides of a fold.
        sample_weight : array-like, optional
            For a named criterion, a weight of 2 counts as two copies. A classifier is fitted and
            scored with the weights, and a callable is passed them.
        **params
            For a classifier's `fit`, or for a callable.

        Returns
        -------
        self
            This estimator, now fitted.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from patternkit.feature_selection import BranchAndBoundSelector
        >>> BranchAndBoundSelector(3, criterion="r2").fit(*load_diabetes(return_X_y=True)).subset_
        (2, 3, 8)
        """
        n_jobs, progress = as_jobs(self.n_jobs), as_flag(self.progress, "progress")
        problem = self._pose(X, y, groups, sample_weight=sample_weight, **params)
        self._begin(X, problem.shape)
        self._adopt(problem, self._search(problem, n_jobs, progress))
        return self

    def transform(self, X: TableLike) -> Any:
        """Keep the chosen columns.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            It has the columns of the fit.

        Returns
        -------
        ndarray or dataframe
            A dataframe stays one if a chosen column holds categories, flags or times, whose type
            an array would lose.

        Examples
        --------
        >>> from patternkit.feature_selection import ExhaustiveSelector
        >>> X = [[0, 5], [1, 6], [8, 6], [9, 5]]
        >>> ExhaustiveSelector(1).fit(X, list("aabb")).transform([[3, 4]])
        array([[3]])
        """
        if is_empty_array(X):
            return np.empty((0, int(self._get_support_mask().sum())))
        if not is_frame(X):
            return super().transform(X if is_sparse(X) else as_table(X))
        self._require_same_names(X := as_table(X))
        self._require_same_features(X.shape)
        chosen = take_columns(X, self.subset_)
        if set(Table(chosen).kinds()) != {"number"}:
            return chosen if self._output() == "default" else in_library(chosen, self._output())
        if not get_tags(self).input_tags.allow_nan:
            as_matrix(chosen, "X")
        return chosen if library_of(X) == self._output() else as_array(chosen, "X")

    def _output(self) -> str:
        """What `set_output` asks for. A dataframe of that library can keep each column's dtype."""
        own = getattr(self, "_sklearn_output_config", {})
        return str(own.get("transform", get_config()["transform_output"]))

    def _pose(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Problem:
        """Check the parameters and prepare the criterion. The selector does not change."""
        require_aligned(X=X, y=y, groups=groups, **params)
        table = as_table(X)
        scope = self._read_scope(table)
        self._vet(scope)
        excludes = len(scope.columns) < table.shape[1]
        if excludes:
            table = take_columns(table, scope.columns)
        metadata = read_metadata(self, table.shape[0], groups, params)
        is_size_open, owner = self.n_features_to_select is None, type(self).__name__
        settings = Settings(self.cv, self.scoring, metadata, owner, self._is_exact, is_size_open)
        try:
            criterion, most = prepare(self.criterion, table, scope.columns, y, settings)
        except ValueError as error:
            if excludes and "column" in str(error):
                raise ValueError(f"{error} (excluded columns are not counted)") from None
            raise
        if scope.sizes[1] > most:
            if not is_size_open:
                raise ValueError(_too_many(scope, str(self.criterion), int(most)))
            size = max(int(most) // 2, len(scope.forced), 1)
            scope = replace(scope, sizes=(size, size))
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
        columns = all_but(features, excluded)
        sizes = as_sizes(self.n_features_to_select, len(forced), len(columns))
        n_best, limit = as_integer(self.n_best, "n_best", 1), self.time_limit
        if n_best > _MOST_BEST:
            raise ValueError(f"n_best must be at most {_MOST_BEST:,}, not {n_best}")
        limit = None if limit is None else as_real(limit, "time_limit", "(0, inf]")
        places = [bisect_left(columns, column) for column in forced]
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


def _too_many(scope: Scope, name: str, most: int) -> str:
    rows = "the smallest class" if RECIPES[name].is_by_class else f"{scope.shape[0]} samples"
    return (
        f"{scope.sizes[1]} features are too many for the rows of X: with {rows}, any set of more "
        f"than {max(most, 0)} fits any y perfectly under {name!r}, so "
        "its score means nothing. Lower n_features_to_select, or use a classifier as the criterion"
    )


def _may_take_missing(model: Any) -> bool:
    """A pipeline's tags do not tell whether it imputes."""
    return hasattr(model, "steps") or get_tags(model).input_tags.allow_nan
