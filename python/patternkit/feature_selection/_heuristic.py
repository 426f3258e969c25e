"""The selectors that look at few subsets, and so cannot prove their answer."""

from typing import Any, Literal

import numpy as np

from .._data import as_flag, as_integer
from .._learning.arguments import as_cap, as_choice, as_real
from .._typing import ColumnLike, Seed, Splits
from ._criteria import CriterionLike, ScorerLike
from ._problem import Findings, Problem, Scope
from ._selector import Selector, published

#: The most bits that a population may hold.
_MOST_BITS = 1 << 27


class SequentialSelector(Selector):
    """Add the best feature, or remove the worst, one at a time: SFS, SBS, SFFS or SFBS.

    Parameters
    ----------
    direction : "forward" or "backward"
        Whether to start from no features, or from all.
    floating : bool
        After each step, step back for as long as that strictly beats the best subset of that size.
    {shared}
    path_ : list of Subset
        The subsets that the search moved to, in order. `best_per_size_` has all their sizes.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> selector = SequentialSelector(3, floating=True).fit(*load_wine(return_X_y=True))
    >>> [subset.features for subset in selector.path_]
    [(6,), (6, 9), (6, 9, 12)]
    """

    direction: str
    floating: bool

    def __init__(
        self,
        n_features_to_select: int | tuple[int, int] | None = None,
        *,
        direction: Literal["forward", "backward"] = "forward",
        floating: bool = False,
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
        self._store(locals())

    def _vet(self, scope: Scope) -> None:
        if as_choice(self.direction, "direction", ["forward", "backward"]) == "backward":
            scope.require_room("a backward search", 'direction="forward"')

    def _search(self, problem: Problem, n_jobs: int | None, progress: bool) -> Findings:
        is_forward, floats = self.direction == "forward", as_flag(self.floating, "floating")
        least, most = problem.sizes
        findings = problem.search(
            lambda search, means: search.sequential(means, is_forward, floats),
            n_jobs,
            progress,
            (1, most) if is_forward else (least, len(problem.columns)),
        )
        self.path_ = published(problem, findings.path)
        return findings


class GeneticSelector(Selector):
    """Evolve a population of bit strings, with a bit for each feature.

    Parents win tournaments of two, and the best distinct strings among parents and children
    survive. Scores are cached.

    Parameters
    ----------
    population_size, n_generations : int
        How many subsets live at a time, and how often they breed.
    crossover_rate : float
        The chance that a child takes each bit from either of two parents, and not all from one.
    mutation_rate : float, optional
        The chance that each bit flips. By default, one over the number of bits.
    random_state : int, NumPy generator or None
        The same integer gives the same answer, on any number of threads.
    {shared}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> GeneticSelector(3, random_state=0).fit(*load_wine(return_X_y=True)).subset_
    (6, 9, 12)
    """

    population_size: int
    n_generations: int
    crossover_rate: float
    mutation_rate: float | None
    random_state: Any

    def __init__(
        self,
        n_features_to_select: int | tuple[int, int] | None = None,
        *,
        criterion: CriterionLike = "fisher",
        population_size: int = 100,
        n_generations: int = 100,
        crossover_rate: float = 0.9,
        mutation_rate: float | None = None,
        random_state: Seed | np.random.Generator = 0,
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

    def _search(self, problem: Problem, n_jobs: int | None, progress: bool) -> Findings:
        bits = max(len(problem.columns) - len(problem.forced), 1)
        population = as_integer(self.population_size, "population_size", 2)
        if population * max(bits, 128) > _MOST_BITS:
            raise ValueError(f"population_size={population} is too large for memory; lower it")
        counts = population, as_cap(self.n_generations, "n_generations")
        mutation = 1 / bits if self.mutation_rate is None else self.mutation_rate
        rates = (
            as_real(self.crossover_rate, "crossover_rate", "[0, 1]"),
            as_real(mutation, "mutation_rate", "[0, 1]"),
        )
        seed = _as_seed(self.random_state)
        return problem.search(
            lambda search, means: search.genetic(means, counts, rates, seed), n_jobs, progress
        )


def _as_seed(random_state: Any) -> int:
    if not isinstance(random_state, np.random.Generator | np.random.RandomState):
        seed = None if random_state is None else as_integer(random_state, "random_state", 0)
        random_state = np.random.default_rng(seed)
    return int.from_bytes(random_state.bytes(8))
