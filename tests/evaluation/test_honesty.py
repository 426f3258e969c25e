"""Intervals hold the truth, tests keep their level, and nothing is learnt from noise."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from examples import interval_coverage
from patternkit.classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.distance import cdist
from patternkit.evaluation import compare, evaluate, mcnemar, select_and_test
from patternkit.feature_selection import SequentialSelector
from tests.support.estimators import blobs

CANCER = load_breast_cancer(return_X_y=True)
MODELS = {"k-NN": KNeighborsClassifier(), "naive": NaiveBayes(), "shared": GaussianBayes("shared")}


@pytest.mark.parametrize("problem", ["Linear Bayes", "1-NN on noise"])
def test_the_intervals_hold_the_truth(problem):
    methods = {name: {"method": name} for name in ["holdout", "kfold", "loo"]}
    methods |= {name: {"method": name, "repeats": 6} for name in ["subsampling", ".632+"]}
    for held, width in interval_coverage.coverage(problem, 60, methods).values():
        assert held >= 0.88
        assert width < 0.4


def test_repeats_do_not_shrink_the_interval_as_a_naive_one_would():
    report = evaluate(NaiveBayes(), *CANCER, cv=10, repeats=5)
    naive = 2 * 1.96 * stats.sem(report.fold_scores)
    assert 2.5 < np.ptp(report.interval) / naive < 3.2


def test_selection_and_tuning_on_pure_noise_score_at_chance(rng):
    X, y = rng.normal(size=(100, 300)), np.arange(100) % 2
    leaked = evaluate(NaiveBayes(), SequentialSelector(15).fit_transform(X, y), y)
    pipeline = make_pipeline(SequentialSelector(), NaiveBayes())
    grid = {"sequentialselector__n_features_to_select": [3, 15]}
    nested = evaluate(GridSearchCV(pipeline, grid, cv=2), X, y, n_jobs=1)
    assert leaked.accuracy > 0.7
    assert nested.interval.low < 0.5 < nested.interval.high
    assert nested.accuracy < 0.62


def on_column(place):
    return make_pipeline(FunctionTransformer(lambda X: X[:, [place]]), KNeighborsClassifier(1))


def test_the_final_test_is_free_of_the_winners_luck(rng):
    X, y = rng.normal(size=(1040, 30)), np.arange(1040) % 2
    candidates = {place: on_column(place) for place in range(30)}
    final = select_and_test(candidates, X, y, test=1000, method="holdout")
    assert final.comparison.reports[final.comparison.best].accuracy >= 0.7
    assert final.report.accuracy == pytest.approx(0.5, abs=0.05)


def test_the_final_test_sees_rows_that_the_comparison_never_did():
    (X, y), is_test = CANCER, np.arange(569) >= 400
    final = select_and_test(MODELS, X, y, test=is_test)
    assert str(final.comparison) == str(compare(MODELS, X[:400], y[:400]))
    assert final.estimator.class_count_.sum() == 400
    assert final.report.accuracy == final.estimator.score(X[400:], y[400:])
    assert "Final test of shared" in str(final)


def test_the_final_test_with_groups_and_given_distances():
    (X, y), groups = blobs(80, gap=0.7), np.arange(80) // 4
    direct = select_and_test({k: KNeighborsClassifier(k) for k in (1, 5)}, X, y, groups=groups)
    models = {k: KNeighborsClassifier(k, "precomputed") for k in (1, 5)}
    assert str(select_and_test(models, cdist(X, X), y, groups=groups)) == str(direct)
    assert set(np.bincount(groups[direct.report.rows])) == {0, 4}


def test_equally_good_classifiers_are_seldom_told_apart(rng):
    def p_value(seed):
        y = np.arange(60) % 2
        X, pair = rng.normal(size=(60, 2)) + y[:, None], {0: on_column(0), 1: on_column(1)}
        return compare(pair, X, y, repeats=2, random_state=seed).tests[0, 1].p_value

    assert np.mean([p_value(seed) < 0.05 for seed in range(50)]) <= 0.1


def test_the_corrected_t_test_and_holm():
    X, y = CANCER[0][:560], CANCER[1][:560]
    result = compare(MODELS, X, y, repeats=2, stratify=False)
    assert list(result.reports) == sorted(MODELS, key=lambda name: result.reports[name].error)
    pairs = [pair for pair in result.tests if pair[0] < pair[1]]
    for a, b in pairs:
        first, second = result.reports[a], result.reports[b]
        gaps, test = first.fold_scores - second.fold_scores, result.tests[a, b]
        gains = (first.votes - second.votes).toarray()[np.arange(560), y] / 2
        variance = max((1 / 10 + 1 / 4) * gaps.var(ddof=1), gains @ gains / 560**2)
        assert test.difference == pytest.approx(gaps.mean())
        assert test.p_value == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / variance**0.5, 9))
        assert result.tests[b, a].difference == -test.difference
    raw, adjusted = np.transpose(sorted(result.tests[pair][2:] for pair in pairs))
    np.testing.assert_allclose(adjusted, np.maximum.accumulate(raw * [3, 2, 1]).clip(max=1))


def test_a_holdout_is_judged_by_mcnemar():
    result = compare(MODELS, *CANCER, method="holdout", test_size=0.5)
    first, second = result.reports["shared"], result.reports["k-NN"]
    truth = CANCER[1][first.rows]
    gains = (first.predictions == truth).astype(int) - (second.predictions == truth)
    expected = stats.binomtest(int((gains > 0).sum()), np.count_nonzero(gains)).pvalue
    assert result.tests["shared", "k-NN"].p_value == pytest.approx(expected)
    assert mcnemar(truth, first.predictions, second.predictions).p_value == pytest.approx(expected)
    assert "McNemar" in str(result)


@pytest.mark.parametrize("groups", [None, np.arange(90) // 3])
@pytest.mark.parametrize("method", ["holdout", "kfold", "loo", ".632+"])
def test_twins_tie_even_on_unseeded_splits(method, groups):
    twins = {"<b>": NaiveBayes(), "a": NaiveBayes()}
    options = {"method": method, "groups": groups, "random_state": None}
    result = compare(twins, *blobs(gap=0.5), **options, **({"repeats": 5} if "6" in method else {}))
    assert result.tests["<b>", "a"] == (0, 0, 1, 1)
    assert result.contenders == list(result.to_frame().index) == ["<b>", "a"]
    assert "<b>" not in result._repr_html_()


def test_a_blend_that_flatters_the_best_does_not_rule_out_a_better_one(rng):
    y = np.arange(2000) % 2
    X, models = rng.normal(size=(2000, 2)) + 0.6 * y[:, None], {1: KNeighborsClassifier(1)}
    result = compare(models | {"naive": NaiveBayes()}, X, y, method=".632", repeats=10)
    assert result.tests["naive", 1].difference > 0
    assert result.tests["naive", 1].p_value < 0.05
    assert result.contenders == [1, "naive"]
    assert "out-of-bag part" in str(result)


def test_folds_that_agree_by_luck_prove_nothing():
    X = (
        np.array([[0, 0], [1, 1], [0, 0], [1, 1], [0, 0.6], [1, 1]] * 2)
        + np.repeat([0, 1e-3], 6)[:, None]
    )
    X[10, 1], y = 1.4, [0, 1] * 6
    result = compare({0: on_column(0), 1: on_column(1)}, X, y, cv=KFold(2))
    assert np.ptp(result.reports[0].fold_scores - result.reports[1].fold_scores) == 0
    assert result.tests[0, 1].difference > 0
    assert result.tests[0, 1].p_value > 0.2


@pytest.mark.parametrize(
    ("models", "options", "error", "cause"),
    [
        ([NaiveBayes()], {}, TypeError, "dict of classifiers"),
        ({}, {}, ValueError, "empty"),
        (MODELS, {"folds": 3}, TypeError, "unknown option 'folds'"),
        ({"a": "svm"}, {}, TypeError, r"estimators\['a'\]"),
        (MODELS, {"method": "resubstitution"}, ValueError, "cannot rank"),
    ],
)
def test_a_mistake_is_named(models, options, error, cause):
    with pytest.raises(error, match=cause):
        compare(models, *CANCER, **options)
