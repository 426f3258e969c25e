"""Several classifiers on the same splits, and one final test of the best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .._data import require_aligned
from .._text import figure, inert, percent, span
from .._typing import ColumnLike, PatternsLike
from ._display import Block, Result, frame, in_sentence
from ._drawing import draw_up, estimate_of
from ._evaluate import Options, study_of
from ._plan import Plan, Split, as_rows, as_size, checked_split
from ._report import Report
from ._sample import Sample, is_pairwise
from ._scoring import loss
from ._significance import PairTest, holm, paired_score_test, paired_test
from ._study import Study
from ._tally import Tally
from ._trials import Trial, fit_and_test


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Classifiers ranked by their score on shared splits, with a test of every pair.

    Attributes
    ----------
    reports : dict of Report
        By name, from the best down. A tie keeps the order in which they were given.
    tests : dict of PairTest
        By pair of names, in either order.
    test_name : str
        The statistical test that was used.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from patternkit.classifiers import GaussianBayes
    >>> X, y = load_iris(return_X_y=True)
    >>> from sklearn.dummy import DummyClassifier
    >>> models = {"guess": DummyClassifier(), "bayes": GaussianBayes()}
    >>> list(compare(models, X, y).reports)
    ['bayes', 'guess']
    """

    reports: dict[Any, Report]
    tests: dict[tuple[Any, Any], PairTest]
    test_name: str

    @property
    def best(self) -> Any:
        """The name of the first. Having been picked for it, its figure is too hopeful."""
        return next(iter(self.reports))

    @property
    def contenders(self) -> list[Any]:
        """The best, and those that the tests do not show to be worse at the level of confidence."""
        best = self.reports[self.best]
        limit, sign = 1 - best.confidence, 1 if best.greater_is_better else -1
        verdicts = {name: self._against_best(name) for name in self.reports}
        return [name for name, (gain, p) in verdicts.items() if sign * gain >= 0 or p >= limit]

    def to_frame(self) -> Any:
        """The ranking as a table, with each classifier's score tested against the best's.

        Returns
        -------
        pandas.DataFrame
            `low` and `high` are the ends of the interval of `score`. Unless that is the accuracy,
            `score_name` says what it measures.

        Examples
        --------
        >>> from sklearn.datasets import load_wine
        >>> from patternkit.classifiers import NaiveBayes
        >>> compare({"naive": NaiveBayes()}, *load_wine(return_X_y=True)).to_frame().shape
        (1, 7)
        """
        rows = [
            (
                name,
                r.accuracy,
                *r.score_interval,
                *self._against_best(name),
                r.score,
                r.balanced_accuracy,
            )
            for name, r in self.reports.items()
        ]
        headings = ["name", "accuracy", "low", "high", "difference", "adjusted_p_value"]
        headings += ["score", "balanced_accuracy"]
        columns: dict[str, Any] = dict(zip(headings, zip(*rows, strict=True), strict=True))
        if (best := self.reports[self.best]).scoring != "accuracy":
            columns["score_name"] = best.score_name
        return frame(columns, "name")

    def _against_best(self, name: Any) -> tuple[float, float]:
        test = self.tests.get((name, self.best))
        return (0.0, np.nan) if test is None else (test.difference, test.adjusted_p_value)

    def _blocks(self) -> list[Block]:
        best = self.reports[self.best]
        scoring = best.scoring
        others = [name for name in ("accuracy", "balanced_accuracy") if name != scoring]
        title = in_sentence(best.score_name)
        table = [["classifier", title, best._level(), "difference", "p"]]
        table[0] += [name.replace("_", " ") for name in others]
        for name, report in self.reports.items():
            difference, p = self._against_best(name)
            gap = f"{difference:+.1%}" if len(others) == 1 else f"{difference:+.3f}"
            tested = ["", ""] if np.isnan(p) else [gap, "<0.001" if p < 0.001 else f"{p:.3f}"]
            own = figure(report.score, scoring), span(report.score_interval, scoring)
            table.append(
                [inert(name), *own, *tested, *(percent(getattr(report, m)) for m in others)]
            )
        return [table, "\n".join(self._notes())]

    def _notes(self) -> list[str]:
        best, pairs = self.reports[self.best], len(self.tests) // 2
        notes = [f"{best._baseline()}."]
        if best.scoring != "accuracy" and not math.isnan(best.baseline_score):
            notes.append(
                f"{best.score_name} has a baseline of {figure(best.baseline_score, best.scoring)}."
            )
        if said := best._verdict():
            notes.append(f"The best, {inert(self.best)}, is {said}.")
        notes += best._cautions()
        if pairs:
            adjusted = f", adjusted by Holm's method for {pairs} pairs" if pairs > 1 else ""
            notes.append(f"p is against the best, by {self.test_name}{adjusted}.")
        if pairs and best.out_of_bag_error is not None:
            notes.append(
                "Differences and tests are of the out-of-bag part, which may rank otherwise."
            )
        return notes


@dataclass(frozen=True, repr=False, eq=False)
class FinalTest(Result):
    """A choice among classifiers, and the one test of it on patterns that played no part in it.

    Attributes
    ----------
    comparison : Comparison
        On the development patterns. Its row numbers count within those.
    estimator : classifier
        The best, fitted to all the development patterns.
    report : Report
        On the test patterns.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from patternkit.classifiers import GaussianBayes
    >>> X, y = load_iris(return_X_y=True)
    >>> from sklearn.dummy import DummyClassifier
    >>> models = {"guess": DummyClassifier(), "bayes": GaussianBayes()}
    >>> select_and_test(models, X, y).estimator
    GaussianBayes()
    """

    comparison: Comparison
    estimator: Any
    report: Report

    def _blocks(self) -> list[Block]:
        heading = f"Final test of {inert(self.comparison.best)}"
        return [*self.comparison._blocks(), heading, *self.report._blocks()]


def compare(
    estimators: Mapping[Any, Any], X: PatternsLike, y: ColumnLike, **options: Unpack[Options]
) -> Comparison:
    """Evaluate classifiers on the same splits, rank them, and test every pair.

    The accuracies of one split are judged by McNemar's test, and other scores by a t-test that
    allows for the splits' overlapping training sets. Holm's method then allows for the number of
    pairs. ".632" and ".632+" are tested on their out-of-bag part.

    Parameters
    ----------
    estimators : dict
        Classifiers or pipelines, by name.
    X, y, **options
        As in `evaluate`. The ranking is by `scoring`.

    Returns
    -------
    Comparison
        The ranking, each classifier's report and the test of each pair. Print it.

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
    estimators: Mapping[Any, Any],
    X: PatternsLike,
    y: ColumnLike,
    *,
    test: float | ArrayLike = 0.25,
    **options: Unpack[Options],
) -> FinalTest:
    """Set patterns aside, `compare` classifiers on the rest, and test only the best, once.

    Parameters
    ----------
    estimators : dict
        Classifiers or pipelines, by name.
    X, y, **options
        As in `evaluate`. They apply to the comparison, and the final test keeps their `scoring`,
        `groups` and any time order that `cv` declares.
    test : float, int or array-like
        The share or number of patterns (or groups) to set aside, or their rows, or a mask. In time
        order, a share or number takes the last.

    Returns
    -------
    FinalTest
        The comparison, the chosen model and its report on the test patterns.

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
    tallies = _tallies(estimators, study)
    require_aligned(X=X, y=y, test=test)
    kinds = {is_pairwise(estimator) for estimator in estimators.values()}
    if len(kinds) > 1:
        raise ValueError("either all the estimators must be precomputed, or none")
    development, held_out = _set_aside(test, study)
    part = study.sample.part(development, is_pairwise=kinds.pop())
    comparison = _compare(estimators, replace(study, sample=part))
    best, tally = estimators[comparison.best], tallies[comparison.best]
    trial = Trial(0, best, development, held_out, keeps_model=True, response=tally.response)
    outcome = fit_and_test(trial, study.data)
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
    return study


def _tallies(estimators: Mapping[Any, Any], study: Study) -> dict[Any, Tally]:
    return {
        name: study.tally_for(each, f"estimators[{name!r}]") for name, each in estimators.items()
    }


def _compare(estimators: Mapping[Any, Any], study: Study) -> Comparison:
    tallies, method = _tallies(estimators, study), study.plan.method
    study.fill(list(estimators.values()), list(tallies.values()))
    reports = {name: study.report(estimators[name], tally) for name, tally in tallies.items()}
    losses = {name: loss(r.score, r.greater_is_better) for name, r in reports.items()}
    ranking = sorted(reports, key=lambda name: losses[name])
    pairs, tests = list(combinations(ranking, 2)), {}
    if study.data.measure:
        estimates = {name: estimate_of(tally, method) for name, tally in tallies.items()}
        results = [paired_score_test(estimates[a], estimates[b]) for a, b in pairs]
    else:
        results = [paired_test(tallies[a], tallies[b], method) for a, b in pairs]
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
    if study.data.gap is not None:
        return _last_rows(size, study.data.gap, study.sample)
    plan = Plan.of("holdout", study.plan.stratify, study.plan.random_state, test_size=size)
    development, held_out = next(plan.splits(study.sample))
    return np.sort(development), np.sort(held_out)


def _last_rows(size: float, gap: int, sample: Sample) -> Split:
    """The last patterns, or the groups that begin last, and what comes wholly before them."""
    units = np.arange(len(sample)) if sample.groups is None else sample.groups
    total = int(units.max()) + 1
    # Groups are numbered in order of their first rows.
    is_test = units >= total - (size if isinstance(size, Integral) else math.ceil(size * total))
    return checked_split(np.arange(is_test.argmax() - gap), is_test, sample, "test")
