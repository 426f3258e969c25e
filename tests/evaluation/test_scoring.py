"""Each measure against scikit-learn's, with its interval, its baseline and its paired test."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from examples import score_coverage
from patternkit.classifiers import (
    GaussianBayes,
    KNeighborsClassifier,
    MinimumSquaredError,
    NaiveBayes,
)
from patternkit.evaluation import (
    _study,
    compare,
    confusion,
    evaluate,
    feature_curve,
    learning_curve,
    select_and_test,
)
from patternkit.evaluation._measures import Tests as Held
from patternkit.evaluation._measures import as_measure
from tests.support.estimators import blobs

FOLDS = StratifiedKFold(4, shuffle=True, random_state=0)
NAMES = ["balanced_accuracy", "f1", "matthews", "roc_auc", "average_precision", "log_loss"]
RARE = make_classification(300, 6, weights=[0.9], random_state=0)
MODEL = GaussianBayes("shared")


def pooled(name, y, said, scores):
    """scikit-learn's value, given a column of scores for each class."""
    is_binary, flags = scores.shape[1] == 2, np.eye(scores.shape[1])[y]
    ranked = (y, scores[:, 1]) if is_binary else (flags, scores)
    return {
        "balanced_accuracy": lambda: metrics.balanced_accuracy_score(y, said),
        "f1": lambda: metrics.f1_score(y, said, average="binary" if is_binary else "macro"),
        "matthews": lambda: metrics.matthews_corrcoef(y, said),
        "roc_auc": lambda: metrics.roc_auc_score(*ranked),
        "average_precision": lambda: metrics.average_precision_score(*ranked),
        "log_loss": lambda: metrics.log_loss(y, scores),
    }[name]()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", NAMES)
def test_a_measure_is_scikit_learns(name, classes):
    (X, y), model = blobs(90, 3, classes, gap=0.5), KNeighborsClassifier()
    scores = cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba")
    said, report = scores.argmax(axis=1), evaluate(model, X, y, cv=FOLDS, scoring=name)
    folds = [pooled(name, y[test], said[test], scores[test]) for _, test in FOLDS.split(X, y)]
    np.testing.assert_allclose(report.fold_scores, folds)
    expected = np.mean(folds) if name == "roc_auc" else pooled(name, y, said, scores)
    assert report.score == pytest.approx(expected)
    assert report.score_interval.low < report.score < report.score_interval.high
    assert report.accuracy == pytest.approx(np.mean(said == y))
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", [*NAMES, "cost"])
def test_an_influence_is_the_derivative_by_a_weight(name, classes, rng):
    scoring = rng.random((classes, classes)) if name == "cost" else name
    measure, scores = (
        as_measure(scoring, np.arange(classes), 1 if classes == 2 else None),
        rng.random((40, classes)),
    )
    tests = Held(np.arange(40), *rng.integers(0, classes, (2, 40)), rng.random(40), scores.round(1))
    value, influence = measure.linearise(tests)
    moved = [
        measure.value(tests._replace(weights=tests.weights * (1 + e))) for e in np.eye(40) / 1e6
    ]
    np.testing.assert_allclose(influence, (np.array(moved) - value) * 1e6, atol=1e-4)


def test_a_cost_matrix_has_true_classes_as_rows_and_the_least_wins():
    costs, models = [[0, 1], [20, 0]], {"plain": MODEL}
    models["wary"] = GaussianBayes("shared", loss=costs)
    result = compare(models, *RARE, scoring=costs)
    report = result.reports["plain"]
    assert report.score == pytest.approx((report.matrix * costs).sum() / 300)
    assert report.baseline_score == pytest.approx(np.mean(RARE[1] == 0))
    assert result.best == result.contenders[0] == "wary"
    assert result.tests["wary", "plain"].difference < 0


@pytest.mark.parametrize(
    "scoring",
    [
        "neg_brier_score",
        metrics.make_scorer(metrics.fbeta_score, beta=2),
        metrics.get_scorer("roc_auc"),
        lambda model, X, y: model.score(X + 1, y),
    ],
)
def test_any_scorer_gives_the_mean_of_scikit_learns_folds(scoring):
    report = evaluate(MODEL, *RARE, cv=FOLDS, scoring=scoring, n_jobs=1)
    expected = cross_val_score(MODEL, *RARE, cv=FOLDS, scoring=scoring)
    np.testing.assert_allclose(report.fold_scores, expected)
    assert report.score == pytest.approx(expected.mean())
    assert 0 < np.ptp(report.score_interval) < 1


def test_a_scorer_is_pooled_where_the_splits_are_too_small():
    own, scorer = (
        evaluate(MODEL, *RARE, method="loo", scoring=s) for s in ("f1_macro", "f1_weighted")
    )
    assert scorer.score == pytest.approx(
        metrics.f1_score(RARE[1], own.predictions, average="weighted")
    )


def test_one_split_gives_no_interval_for_a_scorer_that_needs_the_model():
    report = evaluate(MODEL, *RARE, method="holdout", scoring=lambda m, X, y: m.means_.sum())
    assert report.score_interval == (-np.inf, np.inf)


@pytest.mark.parametrize("groups", [None, np.arange(60) // 2])
@pytest.mark.parametrize("method", ["resubstitution", "holdout", "subsampling", "loo", ".632+"])
@pytest.mark.parametrize("scoring", [*NAMES, "neg_log_loss", "recall", [[0, 1], [5, 0]]])
def test_a_perfect_score_leaves_room_for_doubt(scoring, method, groups):
    options = {"method": method} | ({"repeats": 3} if method in ("subsampling", ".632+") else {})
    X, y = blobs(60, 2, 2, gap=99)
    report = evaluate(score_coverage.Linear(), X, y, scoring=scoring, groups=groups, **options)
    low, high = report.score_interval
    assert report.score == pytest.approx(0 if "log" in str(scoring) or type(scoring) is list else 1)
    assert low <= report.score <= high
    assert high - low > 0.02


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        GaussianBayes(shrinkage=0.2),
        NaiveBayes(),
        KNeighborsClassifier(),
        KNeighborsClassifier(weights="distance"),
        MinimumSquaredError(),
    ],
    ids=repr,
)
def test_scores_by_formula_equal_those_of_refitting(model, classes, scale):
    X, y = blobs(36, 3, classes, gap=0.6)
    X[3], model = X[4], make_pipeline(StandardScaler(), model) if scale else model
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    scores = cross_val_predict(model, X, y, cv=LeaveOneOut(), method=method)
    scores = np.c_[-scores, scores] if scores.ndim == 1 else scores
    for name in NAMES[3 : 6 if method == "predict_proba" else 5]:
        found = evaluate(model, X, y, method="loo", scoring=name).score
        assert found == pytest.approx(
            pooled(name, y, None, scores), abs=1e-5 if "log" in name else 1e-12
        )


@pytest.mark.parametrize("model", [GaussianBayes(), KNeighborsClassifier(), MinimumSquaredError()])
@pytest.mark.parametrize("scoring", ["roc_auc", "balanced_accuracy"])
def test_a_measure_keeps_leave_one_out_fast(model, scoring, monkeypatch):
    fits, run = [], _study.run_trials
    monkeypatch.setattr(_study, "run_trials", lambda *all: fits.append(all[2]) or run(*all))
    X, y = make_classification(400, 10, n_redundant=0, random_state=0)
    evaluate(make_pipeline(StandardScaler(), model), X, y, method="loo", scoring=scoring)
    assert sum(fits) <= 10


def test_splits_that_leave_patterns_out_need_no_wider_interval():
    (held, width), (_, wider) = score_coverage.sparse_splits(20)
    assert held >= 0.85
    assert width < 0.6 * wider


def test_the_intervals_hold_the_truth_at_five_percent_positives():
    assert score_coverage.coverage(200, 0.05, 25, ["kfold"]).min() >= 0.8


@pytest.mark.parametrize("scoring", [*NAMES, "recall"])
def test_a_paired_test_finds_a_real_gap_and_no_other(scoring):
    X, y = blobs(150, 2, 2, gap=3)
    models = {
        "guess": DummyClassifier(strategy="stratified", random_state=0),
        "a": MODEL,
        "b": MODEL,
    }
    result = compare(models, X, y, scoring=scoring, cv=10)
    assert list(result.reports) == ["a", "b", "guess"]
    assert result.contenders == ["a", "b"]
    assert result.tests["a", "b"] == (0, 0, 1, 1)


def test_a_majority_rule_that_wins_is_called_what_it_is(rng):
    X, y = rng.normal(size=(200, 3)), (np.arange(200) < 20).astype(int)
    result = compare({"1-NN": KNeighborsClassifier(1), "majority": DummyClassifier()}, X, y)
    assert (result.best, result.reports["majority"].baseline) == ("majority", 0.9)
    for text in map(str, [result, result.reports["1-NN"], confusion(y, 0 * y)]):
        assert "Majority baseline 90.0%" in text
        assert "balanced accuracy" in text.lower()
        assert "not better than the baseline" in text
    assert "better than" not in str(evaluate(MODEL, *blobs(gap=3)))


@pytest.mark.parametrize("scoring", [*NAMES[::2], "roc_auc", "log_loss", "neg_brier_score"])
def test_the_baseline_is_the_score_of_ignoring_the_features(scoring):
    report = evaluate(DummyClassifier(), *RARE, method="resubstitution", scoring=scoring)
    assert report.baseline_score == pytest.approx(report.score)


def test_the_final_test_and_the_curves_take_a_measure():
    final = select_and_test({"ridge": RidgeClassifier(), "bayes": MODEL}, *RARE, scoring="roc_auc")
    X, y = (each[final.report.rows] for each in RARE)
    assert final.report.score == pytest.approx(metrics.get_scorer("roc_auc")(final.estimator, X, y))
    whole = evaluate(MODEL, *RARE, scoring="log_loss")
    for curve in (
        learning_curve(MODEL, *RARE, [12, 240], scoring="log_loss"),
        feature_curve(MODEL, *RARE, [1, 6], scoring="log_loss"),
    ):
        assert (curve.score[-1], curve.low[-1]) == pytest.approx(
            (whole.score, whole.score_interval.low)
        )
        assert curve.peak == curve.sizes[curve.score.argmin()]
        assert curve.training_score[-1] < curve.score[-1]


def test_the_curves_of_a_report_are_scikit_learns():
    report = evaluate(MODEL, *RARE, cv=FOLDS, scoring="roc_auc")
    scores = cross_val_predict(MODEL, *RARE, cv=FOLDS, method="predict_proba")[:, 1]
    expected = metrics.roc_curve(RARE[1], scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(report.roc_curve(), expected)
    precision, recall, _ = metrics.precision_recall_curve(RARE[1], scores)
    np.testing.assert_allclose(report.precision_recall_curve(), [precision[-2::-1], recall[-2::-1]])


def test_many_classes_print_their_commonest_confusions():
    truth = np.arange(260) % 26
    measures = confusion(truth, np.where(truth == 7, 3, np.where(np.arange(260) == 1, 2, truth)))
    assert measures.confusions == [(7, 3, 10), (1, 2, 1)]
    assert "too wide to print" in str(measures)
    assert ["7", "3", "10", "100.0%"] in [line.split() for line in str(measures).splitlines()]


@pytest.mark.parametrize(
    ("scoring", "error", "cause"),
    [
        ("auc", ValueError, "scoring must be accuracy, balanced_accuracy"),
        (["f1", "roc_auc"], TypeError, "one name, scorer or cost matrix"),
        (np.eye(3), ValueError, "y has 2 classes"),
        (np.ones((2, 2)), ValueError, "all equal"),
        (pd.DataFrame({1: [0, 1], 0: [5, 0]}), ValueError, "classes' order"),
        ("log_loss", TypeError, "needs predict_proba, which RidgeClassifier lacks"),
        (metrics.f1_score, ValueError, "make_scorer"),
        (lambda model, X, y: "good", TypeError, "one number"),
    ],
)
def test_a_mistake_is_named(scoring, error, cause):
    with pytest.raises(error, match=cause):
        evaluate(RidgeClassifier(), *RARE, scoring=scoring)


@pytest.mark.parametrize(("scoring", "best"), [("roc_auc_ovo", 1), ("neg_brier_score", 0)])
def test_a_named_scorers_interval_ends_at_its_best_value(scoring, best):
    y = np.arange(40) % 2
    report = evaluate(NaiveBayes(), (y + np.arange(40) / 400)[:, None], y, scoring=scoring)
    assert report.score_interval.low < report.score_interval.high == best


def test_an_unknown_baseline_is_not_printed():
    def of_model(model, X, y):
        return model.score(np.array(X, float), y)

    y = np.arange(40) % 2
    comparison = compare({"a": NaiveBayes()}, np.c_[y + np.arange(40) / 9], y, scoring=of_model)
    assert np.isnan(comparison.reports["a"].baseline_score)
    assert "baseline of" not in f"{comparison} {comparison.reports['a']}"
