"""Groups, time order, copies and absent classes never flatter or spoil a score in silence."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline

from patternkit._data import number_copies
from patternkit._learning.folds import grouped_folds
from patternkit.classifiers import KNeighborsClassifier, NaiveBayes
from patternkit.evaluation import compare, evaluate, select_and_test
from patternkit.feature_selection import SequentialSelector
from tests.support.estimators import blobs

NEAREST = KNeighborsClassifier(1)


def test_in_time_order_the_final_test_is_of_the_last_rows(rng):
    def accuracy(_):
        X, y = rng.normal(size=(800, 8)).cumsum(axis=0), np.repeat(rng.integers(0, 2, 40), 20)
        final = select_and_test({"1-NN": NEAREST}, X, y, cv=TimeSeriesSplit(5, gap=7))
        assert final.report.rows.tolist() == list(range(600, 800))
        assert final.estimator.n_samples_fit_ == 593
        return final.report.accuracy

    assert np.mean(list(map(accuracy, range(8)))) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "recall_macro"])
def test_neighbours_in_time_are_not_counted_as_independent_tests(scoring, rng):
    def holds_truth(_):
        X, y = rng.normal(size=(800, 8)).cumsum(axis=0), np.repeat(rng.integers(0, 2, 80), 10)
        models, cv = {"bayes": NaiveBayes()}, TimeSeriesSplit(2)
        low, high = select_and_test(models, X, y, cv=cv, scoring=scoring).report.score_interval
        return low <= 0.5 <= high

    assert sum(map(holds_truth, range(15))) >= 13


class Guard(ClassifierMixin, BaseEstimator):
    """Every feature is a pattern's group, or time. It fails if it is tested on a leak."""

    def __init__(self, is_timed=False):
        self.is_timed = is_timed

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), X[:, 0]
        return self

    def predict(self, X):
        assert not np.isin(X[:, 0], self.seen_).any()
        assert not self.is_timed or X[:, 0].min() > self.seen_.max()
        return np.zeros(len(X), int)

    def predict_proba(self, X):
        return np.eye(len(self.classes_))[self.predict(X)]


def search(model, cv=3):
    return GridSearchCV(model, {}, cv=cv, error_score="raise")


def selecting(guard):
    return make_pipeline(SequentialSelector(1, criterion=guard, cv=2), guard)


NESTS = {
    "search": search,
    "search with shuffled folds": lambda guard: search(guard, KFold(2, shuffle=True)),
    "selector": selecting,
    "search in a pipeline": lambda guard: make_pipeline("passthrough", search(guard, None)),
    "selector in a search": lambda guard: search(selecting(guard)),
    "search in a search": lambda guard: search(search(guard, 2), 2),
    "search in a selector": lambda guard: selecting(search(guard, 2)),
    "calibration": CalibratedClassifierCV,
    "calibration in a search": lambda guard: search(CalibratedClassifierCV(guard, cv=2), 2),
    "search in a vote": lambda guard: search(VotingClassifier([("one", search(guard, 2))]), 2),
}
GROUPS = np.arange(120) % 30
TABLE, LABELS = np.c_[GROUPS, GROUPS], np.arange(120) // 30 % 2


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("nest", [*NESTS.values(), lambda guard: search(guard, GroupKFold(2))])
def test_groups_reach_every_inner_split(nest, routing):
    model = nest(Guard())
    with config_context(enable_metadata_routing=routing):
        final = select_and_test({"model": model}, TABLE, LABELS, groups=GROUPS, cv=2)
    assert final.report.accuracy == 0.5
    assert repr(final.estimator) == repr(model)


@pytest.mark.parametrize("groups", [None, np.arange(120) // 4])
@pytest.mark.parametrize("nest", NESTS.values())
def test_time_order_reaches_every_inner_split(nest, groups):
    times, options = np.c_[:120, :120], {"cv": TimeSeriesSplit(2), "groups": groups}
    assert evaluate(nest(Guard(True)), times, np.arange(120) % 2, **options).accuracy == 0.5


@pytest.mark.parametrize("options", [{"groups": GROUPS, "cv": 2}, {"cv": TimeSeriesSplit(2)}])
def test_stacking_is_evaluated_by_groups_and_in_time_order(options):
    model, y = StackingClassifier([("naive", NaiveBayes())], cv=2), np.arange(120) % 2
    assert evaluate(model, (y + GROUPS / 99)[:, None], y, scoring="roc_auc", **options).score == 1


@pytest.mark.parametrize(
    "ensemble", [partial(BaggingClassifier, n_estimators=2), OneVsOneClassifier]
)
def test_groups_follow_the_rows_that_an_ensemble_draws(ensemble):
    model, y = ensemble(search(Guard(), 2)), np.arange(120) // 30 % 3
    assert evaluate(model, TABLE, y, groups=GROUPS, cv=2).accuracy > 0


def test_a_selector_given_groups_does_not_let_plain_folds_ignore_them():
    selector = SequentialSelector(1, criterion=Guard(), cv=KFold(3))
    assert selector.fit(TABLE, LABELS, GROUPS).score_ == 0.5


def test_a_ridge_that_keeps_its_own_errors_keeps_its_own_folds():
    model = RidgeClassifierCV(store_cv_results=True)
    assert evaluate(model, LABELS[:, None], LABELS, groups=GROUPS).accuracy == 1


def test_a_selector_keeps_its_own_time_order_within_its_criterion():
    selector = SequentialSelector(1, criterion=search(Guard(True), 2), cv=TimeSeriesSplit(2))
    assert selector.fit(np.c_[:120, :120], np.arange(120) % 2).score_ == 0.5


@pytest.mark.parametrize("routing", [False, True])
def test_an_inner_split_that_groups_cannot_reach_is_named(routing):
    def stacked(model):
        return StackingClassifier([("one", model)], cv=2)

    plain = DummyClassifier()
    for model in search(stacked(plain), 2), stacked(search(plain, 2)):
        with (
            config_context(enable_metadata_routing=routing),
            pytest.warns(UserWarning, match=r"folds of (Stacking|GridSearch)\w+ ignore groups"),
        ):
            evaluate(model, TABLE, LABELS, groups=GROUPS, cv=2)


def test_grouped_folds_are_balanced_and_differ_by_seed(rng):
    groups = rng.permutation(np.repeat(np.arange(20), 6))
    assert evaluate(DummyClassifier(), groups[:, None], groups % 2, groups=groups).accuracy == 0.5
    groups = np.repeat(np.arange(200), rng.integers(1, 30, 200))
    labels = np.where(rng.random(len(groups)) < 0.2, 2, groups % 10 == 0)
    draws = [list(grouped_folds(labels, groups, 5, np.random.RandomState(s))) for s in (0, 1)]
    for train, test in draws[0]:
        assert not np.isin(groups[test], groups[train]).any()
        np.testing.assert_allclose(np.bincount(labels[test]) / np.bincount(labels), 0.2, atol=0.03)
    assert all(set(draws[0][0][1]) != set(test) for _, test in draws[1])


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy"])
def test_copies_are_counted_and_the_score_is_given_without_them(scoring, rng):
    rows = np.repeat(np.arange(400), [3, 1] * 200)
    X, y, folds = (
        rng.normal(size=(400, 5))[rows],
        rng.integers(0, 2, 400)[rows],
        KFold(5, shuffle=True, random_state=0),
    )
    report, is_copy = evaluate(NEAREST, X, y, cv=folds, scoring=scoring), np.zeros(800, bool)
    for train, test in folds.split(X):
        is_copy[test] = np.isin(rows[test], rows[train])
    assert report.copied_share == pytest.approx(is_copy.mean())
    fresh = np.mean((report.predictions == y)[~is_copy])
    assert report.score_without_copies == pytest.approx(
        fresh, abs=1e-9 if scoring == "accuracy" else 0.02
    )
    assert report.score > 0.8 > 0.6 > fresh
    assert "have a copy in training" in str(compare({"1-NN": NEAREST}, X, y))
    assert evaluate(NEAREST, X, y, method="loo").copied_share == 0.75
    assert "copy" not in str(evaluate(NEAREST, X, y, groups=rows))


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        list,
        sparse.csr_array,
        pd.DataFrame,
        lambda rows: pl.DataFrame(rows, orient="row").cast(pl.Int8).cast(pl.String),
        lambda rows: pa.table(dict(zip("ab", np.transpose(rows), strict=True))),
        lambda rows: pd.Series([f"{a + 0} {b}" for a, b in rows]),
        lambda rows: [dict(zip("ab", row, strict=True)) for row in rows],
        lambda rows: [np.array([a + 0, b, b]) for a, b in rows],
    ],
)
def test_copies_are_found_in_any_container(form):
    rows = [[0.0, 1.0], [1.0, 0.0], [-0.0, 1.0], [1.0, 1.0], [0.0, 0.0]]
    numbers = number_copies(form(rows))
    assert (len(set(numbers)), numbers[0]) == (4, numbers[2])
    assert number_copies(form(rows[1:])) is None


def test_a_class_that_training_lacks_is_named():
    X, y = blobs(60, gap=9)
    order = np.argsort(y)
    with pytest.warns(UserWarning, match="absent from training.*sorted by class"):
        report = evaluate(NEAREST, X[order], np.repeat(list("abc"), 20), cv=KFold(3))
    assert (report.unseen_share, report.unseen_classes.tolist()) == (1, ["a", "b", "c"])
    assert "absent from training" in str(report)


def test_a_quantity_is_not_taken_for_classes():
    with pytest.raises(ValueError, match="look like a quantity"):
        evaluate(NEAREST, *load_diabetes(return_X_y=True))


def test_arrow_batches_and_weights():
    X, y = blobs(60, gap=0.5)
    batch, weights = pa.record_batch(dict(zip("abcd", X.T, strict=True))), 1.0 + 9 * (y == 1)
    assert str(evaluate(NaiveBayes(), batch, pa.array(y))) == str(evaluate(NaiveBayes(), X, y))
    plain, arrow = (
        evaluate(RidgeClassifier(), X, y, params={"sample_weight": each})
        for each in (weights, pa.chunked_array([weights]))
    )
    assert str(plain) == str(arrow) != str(evaluate(RidgeClassifier(), X, y))


@pytest.mark.parametrize("name", ["y", "groups", "params"])
def test_pandas_labels_in_another_order_are_refused(name):
    X, y = blobs(60)
    turned = pd.Series(y + 1)[::-1]
    given = {"y": y, name: {"sample_weight": turned} if name == "params" else turned}
    with pytest.raises(ValueError, match="order"):
        evaluate(RidgeClassifier(), pd.DataFrame(X), **given)
