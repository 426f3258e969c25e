"""The selectors as estimators: input, errors, limits and pickles."""

import math
import pickle
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from patternkit.classifiers import GaussianBayes, KNeighborsClassifier
from patternkit.feature_selection import (
    BranchAndBoundSelector,
    ExhaustiveSelector,
    GeneticSelector,
    SequentialSelector,
)
from tests.feature_selection.samples import CRITERIA, assert_same, correlated, fisher
from tests.support.estimators import blobs
from tests.support.processes import PRELUDE, needs_posix, run_python
from tests.support.stored import path_of

SELECTORS = [ExhaustiveSelector, BranchAndBoundSelector, SequentialSelector, GeneticSelector]

each_selector = pytest.mark.parametrize("kind", SELECTORS)


@parametrize_with_checks([kind() for kind in SELECTORS])
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)


@each_selector
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_go_by_name_and_excluded_ones_may_hold_anything(kind, frame):
    X, y = correlated(60, 4)
    table = frame({"id": [f"row {i}" for i in range(60)], **dict(zip("abcd", X.T, strict=True))})
    expected = kind(2, forced=[False, False, False, True]).fit(X, y)
    found = kind(2, forced="d", excluded=["id"]).fit(table, np.array(["no", "yes"])[y])
    assert found.get_support().tolist() == [False, *expected.get_support()]
    assert found.get_feature_names_out().tolist() == ["abcd"[i] for i in expected.subset_]
    assert np.array_equal(found.transform(table), expected.transform(X))
    assert found.transform(table).dtype == np.float64
    with pytest.raises(TypeError, match=r"column 'id'.*excluded"):
        kind(2).fit(table, y)


def test_an_excluded_column_of_dates_does_not_hinder_transform():
    X, y = correlated(60, 3)
    table = pd.DataFrame(X, range(7, 67), list("abc")).assign(day=pd.Timestamp(0))
    selector = ExhaustiveSelector(3, excluded="day").fit(table, y)
    assert np.array_equal(selector.transform(table), X)
    assert selector.set_output(transform="pandas").transform(table).equals(table[list("abc")])
    with pytest.raises(ValueError, match="feature names should match"):
        selector.transform(table[["day", "a", "b", "c"]])


def test_an_error_of_the_criterion_names_the_columns_that_it_was_given():
    X, y = correlated(60, 4)
    X[5, 3] = np.nan
    with pytest.raises(ValueError, match=r"(?s)row 5, column 1.*columns \[1, 3\] of X"):
        ExhaustiveSelector(
            2, criterion=KNeighborsClassifier(), excluded=0, cv=[(range(30), [40])]
        ).fit(X, y)


def test_a_ratio_that_overflows_says_so(rng):
    y = np.arange(120) % 60
    X = rng.normal(size=(60, 46))[y] + 1e-4 * rng.normal(size=(120, 46))
    with pytest.warns(RuntimeWarning, match="overflows"):
        assert ExhaustiveSelector(45, criterion="determinant").fit(X, y).score_ == math.inf


@pytest.mark.parametrize("criterion", CRITERIA)
def test_units_offsets_and_layouts_change_nothing(criterion):
    X, y = correlated(80, 4, 3)
    X, selector = (X * 8 + 128).round(), ExhaustiveSelector(2, criterion=criterion, n_best=6)
    expected = selector.fit(X, y).best_subsets_
    for changed in (X * [1e-90, 1, 1e6, 1e90], X + 1.7e9, X.astype(np.uint8), X.T.astype(">f4").T):
        assert_same(selector.fit(changed, y).best_subsets_, expected)


def test_a_selector_can_be_tuned_in_a_pipeline():
    pipeline = make_pipeline(BranchAndBoundSelector(), GaussianBayes())
    grid = {"branchandboundselector__n_features_to_select": [1, 4]}
    search = GridSearchCV(pipeline, grid).fit(*correlated(200, 6))
    assert search.best_estimator_[-1].n_features_in_ == 4


@each_selector
def test_a_stored_pickle_opens_and_none_names_anything_private(kind):
    fitted = kind(2).fit(*blobs())
    assert b"feature_selection._" not in pickle.dumps(fitted)
    stored = pickle.loads(path_of(f"0.1-{kind.__name__}").read_bytes())
    assert_same(stored.best_per_size_.values(), fitted.best_per_size_.values())
    assert np.array_equal(stored.transform(blobs()[0]), fitted.transform(blobs()[0]))


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"n_features_to_select": 5}, ValueError, "X has 4 feature"),
        ({"n_features_to_select": 0}, ValueError, "at least 1"),
        ({"n_features_to_select": 0.5}, TypeError, "integer"),
        ({"n_features_to_select": (3, 2)}, ValueError, "least size first"),
        ({"n_features_to_select": [1, 2, 3]}, ValueError, "one size or a pair"),
        ({"forced": [0, 1, 2]}, ValueError, "3 forced"),
        ({"forced": [1], "excluded": [1]}, ValueError, "both forced and excluded"),
        ({"excluded": ["age"]}, ValueError, "excluded holds 'age'"),
        ({"forced": [True]}, ValueError, "mask"),
        ({"criterion": "fischer"}, ValueError, "'fisher'"),
        ({"criterion": 3}, TypeError, "a name, a classifier or a callable"),
        ({"criterion": GaussianBayes}, TypeError, r"GaussianBayes\(\)"),
        ({"criterion": Ridge()}, TypeError, "must be a classifier"),
        ({"criterion": lambda X, y: X}, TypeError, "one number"),
        ({"criterion": lambda X, y: math.nan}, ValueError, "NaN"),
        ({"criterion": lambda X, y: 1 / 0}, ZeroDivisionError, "division"),
        ({"scoring": "accuracy"}, ValueError, "scoring is for"),
        ({"time_limit": 0}, ValueError, "time_limit"),
        ({"n_best": 0}, ValueError, "n_best"),
    ],
)
def test_a_bad_setting_is_named_and_the_last_fit_stays(settings, error, message):
    selector = SequentialSelector(2).fit(*blobs())
    before = selector.best_subsets_
    with pytest.raises(error, match=message):
        selector.set_params(**settings).fit(*blobs(seed=1))
    assert selector.best_subsets_ == before


@pytest.mark.parametrize("kind", [ExhaustiveSelector, SequentialSelector, GeneticSelector])
def test_an_undefined_score_never_wins(kind):
    found = kind(2, criterion=lambda X, _: math.nan if 0 in X else -X.sum()).fit([range(5)])
    assert found.best_subsets_ == [((1, 2), -3)]


def test_a_search_too_large_is_refused_with_its_count():
    with pytest.raises(ValueError, match=r"4,191,844,505,805,495 subsets.*BranchAndBound.*limit"):
        ExhaustiveSelector(20).fit(*correlated(100, 60))
    with pytest.raises(ValueError, match="2,704,156 subsets"):
        ExhaustiveSelector(12, criterion=KNeighborsClassifier(metric="cosine")).fit(
            *correlated(100, 24)
        )
    with pytest.raises(ValueError, match="2,704,156 subsets"):
        ExhaustiveSelector(12, criterion=KNeighborsClassifier()).fit(*correlated(10_000, 24))
    with pytest.raises(ValueError, match="2001 features are too many"):
        BranchAndBoundSelector(3).fit(*correlated(10, 2001))
    with pytest.raises(ValueError, match="501 classes are too many"):
        ExhaustiveSelector(1, criterion="bhattacharyya").fit(*correlated(1100, 2, 501))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (ExhaustiveSelector, {}),
        (ExhaustiveSelector, {"criterion": KNeighborsClassifier()}),
        (BranchAndBoundSelector, {}),
        (BranchAndBoundSelector, {"criterion": fisher, "assume_monotone": True}),
        (GeneticSelector, {"n_generations": 10**30}),
    ],
)
def test_a_stopped_search_keeps_its_best_and_a_true_bound(kind, settings):
    X, y = correlated(300, 120)
    found = kind(40, time_limit=0.05, **settings).fit(X, y)
    assert (len(found.subset_), found.is_optimal_) == (40, False)
    if not isinstance(found.criterion, KNeighborsClassifier):
        assert found.score_ == pytest.approx(fisher(X[:, found.subset_], y))
        assert found.upper_bound_ > SequentialSelector(40, floating=True).fit(X, y).score_
        assert kind is GeneticSelector or found.upper_bound_ < fisher(X, y) * 1.000001


@pytest.mark.filterwarnings("ignore:time_limit stopped")
@pytest.mark.parametrize("kind", [ExhaustiveSelector, SequentialSelector, GeneticSelector])
def test_a_time_limit_does_not_wait_for_a_whole_list_of_subsets(kind):
    calls = []
    selector = kind(2, criterion=lambda X, _: calls.append(X) or X.sum(), time_limit=1e-9)
    assert selector.fit([range(50)]).n_evaluations_ == len(calls) == 1
    selector = kind(2, criterion=KNeighborsClassifier(), time_limit=1e-9)
    assert selector.fit(*correlated(50, 50)).n_evaluations_ == 1


def test_a_path_that_is_cut_short_says_so():
    def slow(X, _):
        time.sleep(0.01)
        return X.sum()

    with pytest.warns(ConvergenceWarning, match="time_limit stopped the search at 1 features"):
        found = SequentialSelector(8, criterion=slow, time_limit=0.02).fit([range(20)])
    assert len(found.subset_) == 1


@each_selector
def test_progress_reaches_the_end(kind, capsys):
    kind(2, progress=True).fit(*blobs())
    assert "100%" in capsys.readouterr().err


@needs_posix
def test_ctrl_c_stops_each_search_and_leaves_it_unfitted():
    script = """
        from patternkit.classifiers import KNeighborsClassifier
        from patternkit.feature_selection import *
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X, y, outcomes = rng.normal(size=(2000, 150)), rng.integers(2, size=2000), []
        for selector in [
            ExhaustiveSelector(50, time_limit=np.inf),
            BranchAndBoundSelector(50),
            SequentialSelector(50, criterion=KNeighborsClassifier()),
            GeneticSelector(50, n_generations=10**9),
        ]:
            try:
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                selector.fit(X, y)
            except KeyboardInterrupt:
                outcomes.append(hasattr(selector, "n_features_in_"))
        report(outcomes)
    """
    assert run_python(PRELUDE, script) == [False] * 4
