"""A selection problem that can be pickled, and the running of a native search on it."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._native import SubsetSearch
from .._runtime import Settings, drive
from ._columns import all_but
from ._criteria import Criterion, OutOfTime, Scored
from ._separability import MOST_UPDATES, MOST_VALUES, Separability

#: Past this many numbers, the matrices of all the features take long to factor for a bound.
_MOST_BOUND_VALUES = 1 << 20
_MOST_INVERTED = 2000


class Findings(NamedTuple):
    """What a search found, in the problem's numbering of features and in its criterion's scale."""

    #: The subsets that may be among the best of their size, even once merged with others.
    contenders: list[Scored]
    path: list[Scored]
    evaluations: int
    nodes: int
    #: No subset that was not reached scores more.
    bound: float
    is_complete: bool

    @classmethod
    def merged(cls, parts: Sequence["Findings"]) -> "Findings":
        return cls(
            [each for part in parts for each in part.contenders],
            [],
            sum(part.evaluations for part in parts),
            sum(part.nodes for part in parts),
            max((part.bound for part in parts if not part.is_complete), default=-math.inf),
            all(part.is_complete for part in parts),
        )


@dataclass(frozen=True)
class Scope:
    """What is asked for. Its limits are those of the cheapest criterion, so that a hopeless search
    is refused before any is prepared."""

    #: The shape of X.
    shape: tuple[int, int]
    #: The columns of X that are not excluded. Searches number features by their places here.
    columns: list[int]
    forced: list[int]
    #: The least and the greatest size of subset.
    sizes: tuple[int, int]
    n_best: int
    time_limit: float | None

    @property
    def most_subsets(self) -> float:
        return MOST_UPDATES / 2

    @property
    def state_rows(self) -> int:
        return 0

    @property
    def n_subsets(self) -> int:
        free, least, most = (count - len(self.forced) for count in (len(self.columns), *self.sizes))
        total = ways = math.comb(free, least)
        for size in range(least, most):
            ways = ways * (free - size) // (size + 1)
            total += ways
        return total

    def require_room(self, search: str, alternative: str, depth: int | None = None) -> None:
        """Refuse a search that adds `depth` features, or else starts from all, if it cannot fit."""
        features = len(self.columns)
        is_too_wide = depth is None and features > _MOST_INVERTED
        if is_too_wide or self.state_rows * features * (depth or features) > MOST_VALUES:
            raise ValueError(
                f"{features} features are too many for {search} under this criterion; exclude "
                f"some, or use {alternative}"
            )


@dataclass(frozen=True)
class Problem(Scope):
    criterion: Criterion

    @property
    def most_subsets(self) -> float:
        return self.criterion.most_subsets

    @property
    def state_rows(self) -> int:
        return self.criterion.state_rows

    def search_part(
        self, part: int, parts: int, n_jobs: int | None = None, progress: bool = False
    ) -> Findings:
        """Search exhaustively one of `parts` parts, which between them hold every subset once."""
        if not 0 <= part < parts:
            raise ValueError(f"part must lie in [0, {parts}), not {part}")

        def start(search: SubsetSearch, means: Any) -> None:
            if self.time_limit is not None and isinstance(self.criterion, Separability):
                values = len(self.criterion.terms) * len(self.columns) ** 2
                if values <= _MOST_BOUND_VALUES:
                    search.bound_by_all(means)
            search.exhaustive(means, part, parts)

        return self.search(start, n_jobs, progress)

    def search(
        self,
        start: Callable[[SubsetSearch, Any], None],
        n_jobs: int | None,
        progress: bool,
        recorded: tuple[int, int] | None = None,
    ) -> Findings:
        """Run a search, which keeps subsets of the `recorded` sizes or else of those wanted."""
        free = all_but(len(self.columns), self.forced)
        least, most = recorded or self.sizes
        kept = (least, most), self.n_best, self.criterion.ties
        search = SubsetSearch(self.forced, free, self.sizes, *kept)
        deadline = time.monotonic() + (self.time_limit or math.inf)

        def is_late() -> bool:
            return time.monotonic() > deadline and not search.is_empty

        def run(settings: Settings) -> None:
            show = settings[2]

            def watch(_: float) -> None:
                if show:
                    show(min(max(search.done, 0), 1))
                if is_late():
                    raise OutOfTime

            if isinstance(self.criterion, Separability):
                start(search, (self.criterion.native(), 1, n_jobs, watch))
            else:
                with ExitStack() as stack:
                    scorer = self.criterion.bind(n_jobs, watch, is_late, stack)
                    start(search, (*scorer, n_jobs, watch))

        try:
            drive(run, math.inf, n_jobs, progress)
        except OutOfTime as stop:
            found = Findings(*search.findings(), is_complete=False)
            found.contenders.extend(
                each for each in stop.unreported if least <= len(each[0]) <= most
            )
            return found._replace(evaluations=found.evaluations + len(stop.unreported))
        return Findings(*search.findings(), is_complete=True)
