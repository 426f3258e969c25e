"""Each method against its definition, on data as users hold it."""

import tracemalloc
from functools import partial
from types import SimpleNamespace
from typing import get_args

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context, model_selection
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_val_score

from patternkit.classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.distance import cdist
from patternkit.evaluation import (
    Bootstrap,
    error_632,
    evaluate,
    learning_curve,
    no_information_rate,
)
from patternkit.evaluation._plan import Method
from tests.support.estimators import blobs, worked

METHODS = get_args(Method)
X, y = blobs(61, gap=0.7)
MODEL = KNeighborsClassifier(3)


def quick(method):
    return {"method": method} | ({"repeats": 8} if "6" in method or method == "bootstrap" else {})


@pytest.mark.parametrize(
    ("options", "splitter"),
    [
        ({}, model_selection.StratifiedKFold(shuffle=True, random_state=0)),
        ({"cv": 3, "stratify": False}, model_selection.KFold(3, shuffle=True, random_state=0)),
        ({"repeats": 2}, model_selection.RepeatedStratifiedKFold(n_repeats=2, random_state=0)),
        ({"method": "loo"}, model_selection.LeaveOneOut()),
        (
            {"method": "holdout"},
            model_selection.StratifiedShuffleSplit(1, test_size=0.25, random_state=0),
        ),
        (
            {"method": "subsampling", "repeats": 4, "test_size": 9, "random_state": 3},
            model_selection.StratifiedShuffleSplit(4, test_size=9, random_state=3),
        ),
        ({"cv": model_selection.TimeSeriesSplit()}, model_selection.TimeSeriesSplit()),
    ],
)
def test_the_scores_are_scikit_learns(options, splitter):
    report = evaluate(RidgeClassifier(), X, y, **options)
    scores = cross_val_score(RidgeClassifier(), X, y, cv=splitter)
    np.testing.assert_allclose(report.fold_scores, scores)
    assert report.accuracy == pytest.approx(np.average(scores, weights=report.fold_sizes))


def test_held_out_predictions_are_in_the_order_of_the_rows():
    names, folds = np.array(list("zyx"))[y], model_selection.KFold(4, shuffle=True, random_state=1)
    report = evaluate(MODEL, X, names, cv=folds)
    np.testing.assert_array_equal(report.predictions, cross_val_predict(MODEL, X, names, cv=folds))
    assert report.matrix.dtype == np.int64


def test_resubstitution_is_only_an_upper_bound():
    report = evaluate(KNeighborsClassifier(1), X, y, method="resubstitution")
    assert (report.accuracy, report.interval) == (1, (0, 1))


def test_the_bootstraps_follow_efron():
    draws, errors = Bootstrap(6, random_state=0), [[] for _ in y]
    for train, test in draws.split(X):
        for row, said in zip(
            test, clone(MODEL).fit(X[train], y[train]).predict(X[test]), strict=True
        ):
            errors[row].append(said != y[row])
    out_of_bag = np.mean([np.mean(each) for each in errors if each])
    seen = clone(MODEL).fit(X, y).predict(X)
    blend = np.mean(seen != y), out_of_bag
    expected = [out_of_bag, error_632(*blend), error_632(*blend, no_information_rate(y, seen))]
    reports = [evaluate(MODEL, X, y, method=m, cv=draws) for m in ["bootstrap", ".632", ".632+"]]
    assert [report.error for report in reports] == pytest.approx(expected)
    assert reports[0].votes.sum(axis=1).tolist() == [len(each) for each in errors]
    assert (reports[1].apparent_error, reports[1].out_of_bag_error) == pytest.approx(blend)


@pytest.mark.parametrize("method", METHODS)
def test_a_report_agrees_with_itself(method):
    report = evaluate(MODEL, X, y, **quick(method))
    assert report.matrix.trace() / report.matrix.sum() == pytest.approx(report.accuracy)
    assert report.matrix.sum() == pytest.approx(len(report.rows))
    assert 0 <= report.interval.low < report.accuracy < report.interval.high <= 1
    commonest = report.classes[report.votes.toarray().argmax(axis=1)]
    np.testing.assert_array_equal(report.predictions, commonest[report.rows])
    assert f"{report.accuracy:.1%}" in str(report)
    assert f"{report.accuracy:.1%}" in report._repr_html_()
    assert not hasattr(MODEL, "classes_")


@pytest.mark.parametrize("method", METHODS)
def test_a_perfect_score_leaves_room_for_doubt(method):
    report = evaluate(MODEL, *blobs(40, gap=99), **quick(method))
    assert report.accuracy == report.interval.high == 1
    assert report.interval.low < 0.95


def test_a_bootstrap_omits_the_worked_share():
    given, expected = worked("bootstrap_omission_probability")
    for count, share in zip(given["n"][1:], expected["probability"][1:], strict=True):
        splits = list(Bootstrap(100_000 // count, random_state=0).split(range(count)))
        assert np.mean([len(test) / count for _, test in splits]) == pytest.approx(share, abs=0.004)
        assert all(len(train) == count for train, _ in splits)
    # Of two patterns, a replicate that omits neither is drawn again.
    assert all(len(test) == 1 for _, test in Bootstrap(random_state=0).split([0, 1]))


def test_scikit_learn_accepts_the_bootstrap():
    draws = Bootstrap(3, stratify=True, random_state=0)
    assert GridSearchCV(MODEL, {"n_neighbors": [1, 5]}, cv=draws).fit(X, y).n_splits_ == 3
    assert repr(draws) == "Bootstrap(n_splits=3, random_state=0, stratify=True)"
    for train, test in draws.split(X, y):
        assert np.bincount(y[train]).tolist() == np.bincount(y).tolist()
        assert set(test) == set(range(len(y))) - set(train)


def test_the_bootstrap_takes_groups_by_metadata_routing():
    draws, groups = Bootstrap(3, random_state=0), np.arange(len(y)) % 9
    expected = cross_val_score(MODEL, X, y, cv=draws, groups=groups)
    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(MODEL, X, y, cv=draws, params={"groups": groups})
    np.testing.assert_array_equal(routed, expected)


def test_a_stratified_bootstrap_tests_classes_of_one_pattern():
    points, labels = np.r_[[0] * 10, [9] * 10, 20:40][:, None], np.r_[[0] * 10, [1] * 10, 20:40]
    report = evaluate(KNeighborsClassifier(1), points, labels, method="bootstrap", repeats=30)
    assert (len(report.rows), report.accuracy) == (40, 0.5)


@pytest.mark.parametrize("call", [evaluate, partial(learning_curve, sizes=[9])])
def test_the_memory_of_a_bootstrap_does_not_grow_with_its_replicates(call):
    def peak(repeats):
        tracemalloc.start()
        labels = np.arange(10_000) % 2
        options = {"method": "bootstrap", "repeats": repeats, "n_jobs": 1}
        call(DummyClassifier(), labels[:, None], labels, **options)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(100) < 1.2 * peak(20)


@pytest.mark.parametrize("method", METHODS[1:])
def test_no_group_is_on_both_sides(method):
    class Stranger(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.seen_ = set(X[:, 0])
            return self

        def predict(self, X):
            assert len(X) == 60 or self.seen_.isdisjoint(X[:, 0])
            return X[:, 0] % 4 == 0

    people = np.arange(60) % 12
    named = pd.Series([f"person {each}" for each in people], index=range(60, 0, -1))
    assert (
        evaluate(Stranger(), people[:, None], people % 2, groups=named, **quick(method)).error > 0
    )


@pytest.mark.parametrize("method", ["holdout", "kfold", "loo", "bootstrap"])
def test_copies_within_a_group_do_not_narrow_the_interval(method):
    rows, model = np.repeat(np.arange(len(y)), 10), GaussianBayes("shared")
    copied = evaluate(model, X[rows], y[rows], groups=rows, **quick(method)).interval
    # That is the width for 61 independent patterns; for 610 it would be 0.07.
    assert np.ptp(copied) > 0.2


def test_arguments_of_fit_follow_their_rows():
    groups, weights = np.arange(len(y)) % 9, 1.0 + 9 * (y == 1)
    search = GridSearchCV(RidgeClassifier(), {"alpha": [1, 100]}, cv=GroupKFold(2))
    shared = {"groups": groups, "cv": GroupKFold(3)}
    params = {"groups": groups, "sample_weight": weights}
    report = evaluate(search, X, y, params=params, return_estimators=True, **shared)
    for (train, _), model in zip(shared["cv"].split(X, y, groups), report.estimators, strict=True):
        own = clone(search).fit(X[train], y[train], **{k: v[train] for k, v in params.items()})
        np.testing.assert_array_equal(model.best_estimator_.coef_, own.best_estimator_.coef_)


COLUMNS = {name: X[:, place] for place, name in enumerate("abcd")}


@pytest.mark.parametrize("method", ["kfold", "loo"])
@pytest.mark.parametrize(
    "form",
    [
        lambda: X.tolist(),
        lambda: iter(X.tolist()),
        lambda: np.asfortranarray(X).astype(">f8"),
        lambda: pd.DataFrame(COLUMNS, index=np.arange(len(y))[::-1] // 2),
        lambda: pl.DataFrame(COLUMNS),
        lambda: COLUMNS,
        lambda: pd.DataFrame(COLUMNS).to_dict("records"),
    ],
)
def test_any_form_of_table_gives_the_same(form, method):
    labels = pd.Series(np.array(list("abc"))[y], index=np.arange(len(y))[::-1], dtype="category")
    found = evaluate(NaiveBayes(), form(), labels, method=method)
    np.testing.assert_array_equal(found.matrix, evaluate(NaiveBayes(), X, y, method=method).matrix)


def test_sparse_matrices():
    model = RidgeClassifier(solver="lsqr", tol=1e-9)
    assert evaluate(model, sparse.coo_array(X), y).accuracy == evaluate(model, X, y).accuracy


@pytest.mark.parametrize("method", METHODS)
def test_strings_and_series_equal_their_distance_matrices(method, rng):
    words = pd.Series(["".join(rng.choice(list("abc"), 3 + label)) for label in y])
    series = [rng.normal(label, size=(rng.integers(3, 7), 2)) for label in y]
    for metric, patterns in [("levenshtein", words), ("dtw", series)]:
        direct = evaluate(KNeighborsClassifier(3, metric), patterns, y, **quick(method))
        matrix = cdist(patterns, patterns, metric)
        given = evaluate(KNeighborsClassifier(3, "precomputed"), matrix, y, **quick(method))
        np.testing.assert_array_equal(direct.matrix, given.matrix)


def test_a_class_that_a_fold_lacks_keeps_its_place():
    rare = np.where(np.arange(len(y)) == 0, 9, y)
    report = evaluate(MODEL, X, rare, cv=4, stratify=False)
    assert report.classes.tolist() == [0, 1, 2, 9]
    assert report.sensitivity[3] == 0
    assert list(report.undefined) == [("precision", 9)]


def test_a_predicted_label_that_y_lacks_is_an_error_with_a_column_of_its_own():
    class Abstainer(DummyClassifier):
        def predict(self, X):
            return np.full(len(X), "no idea")

    report = evaluate(Abstainer(), X, np.array(list("abc"))[y])
    assert (report.accuracy, report.classes.tolist()) == (0, ["a", "b", "c", "no idea"])


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"method": "cv"}, ValueError, "method must be one of"),
        ({"method": "loo", "cv": 3}, ValueError, 'cv has no meaning with method="loo"'),
        ({"test_size": 0.3}, ValueError, "test_size has no meaning"),
        ({"cv": GroupKFold(), "repeats": 2}, ValueError, "repeats has no meaning with a splitter"),
        ({"cv": 1}, ValueError, "cv must be at least 2"),
        ({"cv": 40}, ValueError, "more than the .* patterns of the largest class"),
        ({"cv": 2.5}, TypeError, "cv must be an integer"),
        ({"cv": object()}, TypeError, "a splitter or"),
        ({"cv": []}, ValueError, "no splits"),
        ({"cv": [([0, 1, 2], [2, 3])]}, ValueError, "tests row 2, but also trains on it"),
        ({"cv": [([0, 1, 2], [4, 3, 4])]}, ValueError, "lists a test row twice"),
        ({"cv": [([0, 1, 2], [99])]}, ValueError, "row numbers from 0 to 60"),
        ({"cv": [([0, 1, 2], [7])], "groups": np.arange(61) % 7}, ValueError, "its group"),
        ({"method": "holdout", "cv": model_selection.KFold()}, ValueError, "one split"),
        ({"method": "holdout", "test_size": 1.5}, ValueError, "test_size must lie in"),
        ({"method": "holdout", "y": [9, *y[1:]]}, ValueError, "class 9 has one pattern"),
        ({"method": "bootstrap", "repeats": 0}, ValueError, "repeats must be at least 1"),
        ({"confidence": 95}, ValueError, "confidence must lie in"),
        ({"groups": X}, ValueError, "groups must be one column"),
        ({"groups": [1, 2]}, ValueError, "groups has 2 entries"),
        ({"groups": [None, *y[1:]]}, ValueError, r"groups\[0\] is missing"),
        ({"y": y[1:]}, ValueError, "61 patterns, but y has 60"),
        ({"y": 0 * y}, ValueError, "two classes or more"),
        ({"y": X[:, 0]}, ValueError, "continuous"),
        ({"X": SimpleNamespace(shape=(np.nan, 4))}, TypeError, "does not know its number of rows"),
        ({"X": "word"}, TypeError, "must be a collection"),
        ({"X": np.where(X > 2, np.nan, X)}, ValueError, "row number above counts within"),
        ({"estimator": GaussianBayes}, TypeError, "pass an instance"),
        ({"estimator": LinearRegression()}, TypeError, "is a regressor"),
        ({"estimator": KNeighborsClassifier(metric="precomputed")}, ValueError, "must be square"),
    ],
)
def test_a_mistake_is_named(changes, error, cause):
    with pytest.raises(error, match=cause):
        evaluate(**{"estimator": MODEL, "X": X, "y": y} | changes)
