"""The selectors that prove their answer."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Self

from .._data import as_flag
from .._learning.estimator import atomic
from .._native import SubsetSearch
from .._typing import ColumnLike, Splits
from ._criteria import CriterionLike, ScorerLike
from ._problem import Findings, Problem, Scope
from ._selector import Selector


class ExhaustiveSelector(Selector):
    """Score every subset of the wanted sizes, under any criterion.

    A search that is too large to finish is refused, unless it has a `time_limit`. That may be
    infinite.

    Parameters
    ----------
    {shared}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> selector = ExhaustiveSelector(3).fit(*load_wine(return_X_y=True))
    >>> selector.subset_, round(selector.score_, 3), selector.n_evaluations_
    ((6, 9, 12), 7.967, 286)
    """

    _is_exact = True

    def _vet(self, scope: Scope) -> None:
        if scope.time_limit is None and (count := scope.n_subsets) > scope.most_subsets:
            shown = f"{count:,}" if count < 10**30 else f"{Decimal(count):.2e}"
            raise ValueError(
                f"an exhaustive search of {shown} subsets is too large to finish; use "
                "BranchAndBoundSelector (exact, for a named criterion), "
                "SequentialSelector(floating=True) or GeneticSelector, or set a time_limit"
            )
        most = scope.sizes[1]
        starts_from_all = 2 * most > len(scope.columns) + len(scope.forced) + 1
        search = f"an exhaustive search for {most}"
        scope.require_room(search, "SequentialSelector", None if starts_from_all else most)

    def _search(self, problem: Problem, n_jobs: int | None, progress: bool) -> Findings:
        return problem.search_part(0, 1, n_jobs, progress)

    @atomic
    def _merge(self, X: Any, problem: Problem, parts: Sequence[Findings]) -> Self:
        """Become fitted from every `search_part(i, n)` of the problem that `_pose(X, y)` gave."""
        self._begin(X, problem.shape)
        self._adopt(problem, Findings.merged(parts))
        return self


class BranchAndBoundSelector(Selector):
    """Find what exhaustive search would, passing over the subsets of any set that scores too low.

    That is sound only if the criterion is monotone: adding a feature never lowers it. The named
    criteria are, and a classifier's score is not.

    Parameters
    ----------
    assume_monotone : bool
        Vouch that a callable criterion is monotone. If it is not, the answer may not be the best.
    {shared}
    n_nodes_ : int
        How many nodes of the tree were opened. Both counts vary a little with threads.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> selector = BranchAndBoundSelector(10).fit(*load_breast_cancer(return_X_y=True))
    >>> selector.subset_, selector.is_optimal_
    ((5, 6, 14, 16, 17, 20, 21, 23, 28, 29), True)
    """

    _is_exact = True
    assume_monotone: bool

    def __init__(
        self,
        n_features_to_select: int | tuple[int, int] | None = None,
        *,
        criterion: CriterionLike = "fisher",
        assume_monotone: bool = False,
        cv: Splits = 5,
        scoring: ScorerLike = None,
        forced: ColumnLike | None = None,
        excluded: ColumnLike | None = None,
        n_best: int = 1,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self._store(locals())

    def _pose(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Problem:
        need = "branch and bound needs a monotone criterion, which no added feature can lower"
        others = "use ExhaustiveSelector or SequentialSelector(floating=True)"
        if hasattr(self.criterion, "fit"):
            raise ValueError(
                f"{need}, but a noisy feature can lower a classifier's score; {others}"
            )
        if not as_flag(self.assume_monotone, "assume_monotone") and callable(self.criterion):
            raise ValueError(
                f"{need}, and cannot tell that of a callable; pass assume_monotone=True if it is, "
                f"or else {others}"
            )
        return super()._pose(X, y, groups, **params)

    def _vet(self, scope: Scope) -> None:
        scope.require_room("branch and bound", "ExhaustiveSelector or SequentialSelector")

    def _search(self, problem: Problem, n_jobs: int | None, progress: bool) -> Findings:
        findings = problem.search(SubsetSearch.branch_and_bound, n_jobs, progress)
        self.n_nodes_ = findings.nodes
        return findings
