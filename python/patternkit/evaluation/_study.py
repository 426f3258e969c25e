"""Runs any number of estimators through the same splits of one sample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._data import as_flag, as_jobs
from .._learning.arguments import as_real
from .._learning.held_out import UNSURE, leave_one_out
from ._plan import Plan
from ._report import Report, draw_up
from ._sample import Sample
from ._tally import Tally
from ._trials import Outcome, Trial, fit_and_test, run_trials


@dataclass(frozen=True)
class Study:
    sample: Sample
    plan: Plan
    confidence: float
    keeps_models: bool
    n_jobs: int | None
    progress: bool

    @classmethod
    def of(cls, X: Any, y: Any, options: Mapping[str, Any]) -> Self:
        """`options` holds a value for every option."""
        sizes = {name: options[name] for name in ("cv", "repeats", "test_size")}
        return cls(
            Sample.of(X, y, options["groups"], options["params"]),
            Plan.of(options["method"], options["stratify"], options["random_state"], **sizes),
            as_real(options["confidence"], "confidence", "(0, 1)"),
            as_flag(options["return_estimators"], "return_estimators"),
            as_jobs(options["n_jobs"]),
            as_flag(options["progress"], "progress"),
        )

    def tallies(self, estimators: Sequence[Any]) -> list[Tally]:
        sample, plan = self.sample, self.plan
        needs_every_fit = sample.groups is not None or sample.params or self.keeps_models
        if plan.method == "loo" and not needs_every_fit:
            return [self._each_alone(estimator) for estimator in estimators]
        trials = (
            Trial(entrant, estimator, *split, self.keeps_models)
            for split in plan.splits(sample)
            for entrant, estimator in enumerate(estimators)
        )
        return self.tally(trials, len(estimators))

    def tally(self, trials: Iterable[Trial], entrants: int) -> list[Tally]:
        """Run trials, of which each entrant has one for each split."""
        tallies = [Tally(self.sample) for _ in range(entrants)]
        splits = self.plan.count(self.sample)
        for outcome in self._run(trials, splits and splits * entrants):
            tallies[outcome.entrant].add(outcome)
        return tallies

    def report(self, estimator: Any, tally: Tally) -> Report:
        apparent = None
        if self.plan.method in (".632", ".632+"):
            everything = np.arange(len(self.sample))
            apparent = tally.encode(self.run_here(Trial(0, estimator, everything, everything)))
        return draw_up(tally, self.plan.method, self.confidence, apparent)

    def run_here(self, trial: Trial) -> Outcome:
        return fit_and_test(trial, self.sample.X, self.sample.y, self.sample.params)

    def _run(self, trials: Iterable[Trial], count: int | None) -> Iterable[Outcome]:
        return run_trials(trials, self.sample, count, self.n_jobs, self.progress)

    def _each_alone(self, estimator: Any) -> Tally:
        """Leave-one-out, with a refit only for the patterns that no formula settles."""
        sample, tally = self.sample, Tally(self.sample)
        predicted = leave_one_out(estimator, sample.X, sample.y, sample.labels).labels
        rows, unsure = np.arange(len(sample)), np.flatnonzero(predicted == UNSURE)
        if len(unsure):
            trials = (Trial(0, estimator, np.delete(rows, row), np.array([row])) for row in unsure)
            for outcome in self._run(trials, len(unsure)):
                predicted[outcome.test] = tally.encode(outcome)
        tally.add_each_alone(predicted)
        return tally
