"""Several classifiers on the same splits, and one final test of the best."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Real
from typing import Any, Unpack

import numpy as np

from ._display import Block, Result, frame, inert, percent, span
from ._evaluate import Options, study_of
from ._plan import Plan, Split, as_rows, as_size, checked_split
from ._report import Report, draw_up
from ._sample import is_pairwise, require_classifier
from ._significance import PairTest, holm, paired_test
from ._study import Study
from ._tally import Tally
from ._trials import Trial


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Classifiers ranked by accuracy on shared splits, with a test of every pair."""

    #: By name, from the most accurate down. A tie keeps the order in which they were given.
    reports: dict[Any, Report]
    #: By pair of names, in either order.
    tests: dict[tuple[Any, Any], PairTest]
    test_name: str

    @property
    def best(self) -> Any:
        """The name of the most accurate. Having been picked for it, its figure is too hopeful."""
        return next(iter(self.reports))

    @property
    def contenders(self) -> list[Any]:
        """The best, and those that the tests do not show to be worse at the level of confidence."""
        limit = 1 - self.reports[self.best].confidence
        verdicts = {name: self._against_best(name) for name in self.reports}
        return [name for name, (gain, p) in verdicts.items() if gain >= 0 or p >= limit]

    def to_frame(self) -> Any:
        """The ranking as a pandas dataframe, with each classifier tested against the best."""
        rows = [
            (name, report.accuracy, *report.interval, *self._against_best(name))
            for name, report in self.reports.items()
        ]
        headings = ["name", "accuracy", "low", "high", "difference", "adjusted_p_value"]
        return frame(dict(zip(headings, zip(*rows, strict=True), strict=True)), "name")

    def _against_best(self, name: Any) -> tuple[float, float]:
        test = self.tests.get((name, self.best))
        return (0.0, np.nan) if test is None else (test.difference, test.adjusted_p_value)

    def _blocks(self) -> list[Block]:
        level = f"{100 * self.reports[self.best].confidence:g}% interval"
        table = [["classifier", "accuracy", level, "difference", "p"]]
        for name, report in self.reports.items():
            difference, p = self._against_best(name)
            shown = "<0.001" if p < 0.001 else f"{p:.3f}"
            verdict = ["", ""] if np.isnan(p) else [f"{difference:+.1%}", shown]
            table.append([inert(name), percent(report.accuracy), span(report.interval), *verdict])
        if not self.tests:
            return [table]
        pairs = len(self.tests) // 2
        adjusted = f", adjusted by Holm's method for {pairs} pairs" if pairs > 1 else ""
        note = f"p is against the best, by {self.test_name}{adjusted}."
        if self.reports[self.best].out_of_bag_error is not None:
            note += "\nDifferences and tests are of the out-of-bag part, which may rank otherwise."
        return [table, note]


@dataclass(frozen=True, repr=False, eq=False)
class FinalTest(Result):
    """A choice among classifiers, and the one test of it on patterns that played no part in it."""

    #: On the development patterns. Its row numbers count within those.
    comparison: Comparison
    #: The best, fitted to all the development patterns.
    estimator: Any
    #: On the test patterns.
    report: Report

    def _blocks(self) -> list[Block]:
        heading = f"Final test of {inert(self.comparison.best)}"
        return [*self.comparison._blocks(), heading, *self.report._blocks()]


def compare(
    estimators: Mapping[Any, Any], X: Any, y: Any, **options: Unpack[Options]
) -> Comparison:
    """Evaluate classifiers on the same splits, rank them, and test every pair.

    The options are those of `evaluate`. One split is judged by McNemar's test. More are judged by a
    t-test that allows for their overlapping training sets. Holm's method then allows for the
    number of pairs. ".632" and ".632+" are tested on their out-of-bag part.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.classifiers import GaussianBayes, KNeighborsClassifier
    >>> models = {"5-NN": KNeighborsClassifier(), "Bayes": GaussianBayes()}
    >>> comparison = compare(models, *load_wine(return_X_y=True), repeats=4)
    >>> comparison.best, comparison.tests["Bayes", "5-NN"].adjusted_p_value < 0.001
    ('Bayes', True)
    """
    return _compare(estimators, _study(estimators, X, y, options))


def select_and_test(
    estimators: Mapping[Any, Any], X: Any, y: Any, *, test: Any = 0.25, **options: Unpack[Options]
) -> FinalTest:
    """Set patterns aside, `compare` classifiers on the rest, and test only the best, once.

    `test` is the share or number of patterns (or groups) to set aside, or their rows, or a mask.
    The options are those of `evaluate`, and apply to the comparison.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from patternkit.classifiers import GaussianBayes, KNeighborsClassifier
    >>> models = {"5-NN": KNeighborsClassifier(), "Bayes": GaussianBayes()}
    >>> final = select_and_test(models, *load_wine(return_X_y=True))
    >>> final.comparison.best, len(final.report.rows)
    ('Bayes', 45)
    """
    study = _study(estimators, X, y, options)
    kinds = {is_pairwise(estimator) for estimator in estimators.values()}
    if len(kinds) > 1:
        raise ValueError("either all the estimators must be precomputed, or none")
    development, held_out = _set_aside(test, study)
    part = study.sample.part(development, is_pairwise=kinds.pop())
    comparison = _compare(estimators, replace(study, sample=part))
    best = estimators[comparison.best]
    outcome = study.run_here(Trial(0, best, development, held_out, keeps_model=True))
    tally = Tally(study.sample)
    tally.add(outcome._replace(model=None))
    return FinalTest(comparison, outcome.model, draw_up(tally, "holdout", study.confidence))


def _study(estimators: Mapping[Any, Any], X: Any, y: Any, options: Options) -> Study:
    if not isinstance(estimators, Mapping):
        raise TypeError(f"estimators must be a dict of classifiers by name, not {estimators!r}")
    if not estimators:
        raise ValueError("estimators is empty, so there is nothing to compare")
    study = study_of(X, y, options)
    if study.plan.method == "resubstitution":
        raise ValueError('"resubstitution" rewards overfitting, so it cannot rank; use "kfold"')
    for name, estimator in estimators.items():
        require_classifier(estimator, f"estimators[{name!r}]", study.sample.X)
    return study


def _compare(estimators: Mapping[Any, Any], study: Study) -> Comparison:
    tallies = dict(zip(estimators, study.tallies(list(estimators.values())), strict=True))
    reports = {name: study.report(estimators[name], tally) for name, tally in tallies.items()}
    # Rounded, so that equal accuracies tie in whatever order they were summed.
    ranking = sorted(reports, key=lambda name: -round(reports[name].accuracy, 12))
    pairs, tests = list(combinations(ranking, 2)), {}
    results = [paired_test(tallies[a], tallies[b], study.plan.method) for a, b in pairs]
    adjusted = holm(np.array([test.p_value for _, test in results])).tolist()
    for (a, b), (_, test), p in zip(pairs, results, adjusted, strict=True):
        tests[a, b] = test._replace(adjusted_p_value=p)
        tests[b, a] = tests[a, b]._replace(difference=0.0 - test.difference)
    ranked = {name: reports[name] for name in ranking}
    return Comparison(ranked, tests, results[0][0] if results else "")


def _set_aside(test: Any, study: Study) -> Split:
    if not isinstance(test, Real):
        rows = as_rows(test, len(study.sample), "test")
        rest = np.delete(np.arange(len(study.sample)), rows)
        return checked_split(rest, rows, study.sample, "test")
    size = as_size(test, "test")
    plan = Plan.of("holdout", study.plan.stratify, study.plan.random_state, test_size=size)
    development, held_out = next(plan.splits(study.sample))
    return np.sort(development), np.sort(held_out)
