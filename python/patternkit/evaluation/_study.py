"""Runs any number of estimators through the same splits of one sample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._data import as_flag, as_jobs
from .._learning.arguments import as_real
from .._learning.held_out import UNSURE, leave_one_out
from ._drawing import draw_up
from ._measures import NEEDS_MODEL, Measure, as_measure, choose_positive
from ._plan import Plan
from ._report import Report
from ._sample import Sample, require_classifier
from ._scoring import in_doubt
from ._tally import Tally
from ._trials import Data, Outcome, Trial, fit_and_test, run_trials


@dataclass(frozen=True)
class Study:
    sample: Sample
    plan: Plan
    scoring: Any
    confidence: float
    keeps_models: bool
    n_jobs: int | None
    progress: bool

    @classmethod
    def of(cls, X: Any, y: Any, options: Mapping[str, Any]) -> Self:
        """`options` holds a value for every option."""
        sizes = {name: options[name] for name in ("cv", "repeats", "test_size")}
        sample = Sample.of(X, y, options["groups"], options["params"])
        stated = options["pos_label"], options["scoring"]
        return cls(
            replace(sample, positive=choose_positive(sample.classes, sample.labels, *stated)),
            Plan.of(options["method"], options["stratify"], options["random_state"], **sizes),
            options["scoring"],
            as_real(options["confidence"], "confidence", "(0, 1)"),
            as_flag(options["return_estimators"], "return_estimators"),
            as_jobs(options["n_jobs"]),
            as_flag(options["progress"], "progress"),
        )

    @cached_property
    def data(self) -> Data:
        sample = self.sample
        measure = as_measure(self.scoring, sample.classes, sample.positive)
        gap = self.plan.gap_in_time(sample)
        return Data(sample.X, sample.y, sample.params, sample.groups, gap, measure)

    def tally_for(self, estimator: Any, name: str = "estimator") -> Tally:
        """An empty tally, once the estimator is known to suit the sample and the measure."""
        require_classifier(estimator, name, self.sample.X)
        measure: Measure | None = self.data.measure
        response = measure.response_of(estimator) if measure else None
        return Tally(self.sample, measure, response, is_timed=self.data.gap is not None)

    def fill(self, estimators: Sequence[Any], tallies: Sequence[Tally]) -> None:
        """Run each estimator through all the splits, into its tally."""
        sample, plan = self.sample, self.plan
        needs_every_fit = sample.groups is not None or sample.params or self.keeps_models
        needs_every_fit = needs_every_fit or any(each.response == NEEDS_MODEL for each in tallies)
        if plan.method == "loo" and not needs_every_fit:
            for estimator, tally in zip(estimators, tallies, strict=True):
                self._each_alone(estimator, tally)
            return
        trials = (
            Trial(entrant, estimator, *split, self.keeps_models)
            for split in plan.splits(sample)
            for entrant, estimator in enumerate(estimators)
        )
        self.run(trials, tallies)

    def run(self, trials: Iterable[Trial], tallies: Sequence[Tally]) -> None:
        """Run trials, of which each tally has one for each split."""
        splits = self.plan.count(self.sample)
        asked = (trial._replace(response=tallies[trial.entrant].response) for trial in trials)
        for outcome in self._run(asked, splits and splits * len(tallies)):
            tallies[outcome.entrant].add(outcome)

    def report(self, estimator: Any, tally: Tally) -> Report:
        apparent = None
        if self.plan.method in (".632", ".632+"):
            rows = np.arange(len(self.sample))
            apparent = fit_and_test(
                Trial(0, estimator, rows, rows, response=tally.response), self.data
            )
        return draw_up(tally, self.plan.method, self.confidence, apparent)

    def _run(self, trials: Iterable[Trial], count: int | None) -> Iterable[Outcome]:
        return run_trials(trials, self.data, count, self.n_jobs, self.progress)

    def _each_alone(self, estimator: Any, tally: Tally) -> None:
        """Leave-one-out, with a refit only for the patterns that no formula settles."""
        sample, response, rows = self.sample, tally.response, np.arange(len(self.sample))
        predicted, found = leave_one_out(estimator, sample.X, sample.y, sample.labels, response)
        # The scores, and the least and the greatest that a refit could give.
        scores = (
            np.array(found)
            if found
            else np.zeros((3, len(rows), len(sample.classes) if response else 0))
        )
        unsure = np.flatnonzero(predicted == UNSURE)
        while True:
            trials = (
                Trial(0, estimator, np.delete(rows, row), np.array([row]), response=response)
                for row in unsure
            )
            for outcome in self._run(trials, len(unsure)) if len(unsure) else ():
                predicted[outcome.test] = tally.encode(outcome)
                scores[:, outcome.test] = outcome.scores if response else 0
            if not (found and tally.measure):
                break
            unsure = np.flatnonzero(in_doubt(tally.measure, sample.labels, *scores[1:]))
            if len(unsure) == 0:
                break
        tally.add_each_alone(predicted, scores[0] if response else None)
