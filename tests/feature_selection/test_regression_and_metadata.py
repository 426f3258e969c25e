"""Best-subset regression, the score of one subset, and what `fit` takes beside X and y."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context, preprocessing
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    StratifiedGroupKFold,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline

from patternkit.classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.feature_selection import (
    BranchAndBoundSelector,
    ExhaustiveSelector,
    SequentialSelector,
    _criteria,
    score_subset,
)
from tests.feature_selection.samples import CRITERIA, correlated
from tests.support.estimators import blobs


def r2(X, y, subset):
    return LinearRegression().fit(X[:, subset], y).score(X[:, subset], y)


@settings(max_examples=15)
@given(seed=st.integers(0, 9999), rows=st.sampled_from([6, 40]), is_redundant=st.booleans())
def test_r2_finds_the_best_regression(seed, rows, is_redundant):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 7)) @ rng.normal(size=(7, 7))
    X[:, 6] = X[:, 0] - X[:, 1] if is_redundant else X[:, 6]
    y = X @ rng.normal(size=7) + 3 * rng.normal(size=rows) + 1e6
    best = max(r2(X, y, subset) for subset in combinations(range(7), 3))
    for kind in (BranchAndBoundSelector, ExhaustiveSelector):
        found = kind(3, criterion="r2").fit(X * 10.0 ** np.arange(7), y)
        assert found.score_ == pytest.approx(best, abs=1e-7) == r2(X, y, found.subset_)


@pytest.mark.parametrize("criterion", [*CRITERIA, "r2", KNeighborsClassifier()], ids=str)
def test_score_subset_is_the_score_of_a_search(criterion):
    X, y = correlated(60, 5)
    for features, score in (
        ExhaustiveSelector(2, criterion=criterion, n_best=3).fit(X, y).best_subsets_
    ):
        assert score_subset(X, y, features[::-1], criterion=criterion) == pytest.approx(score)


@pytest.mark.parametrize("criterion", ["fisher", KNeighborsClassifier()], ids=str)
def test_a_quantity_is_refused_with_the_remedy(criterion):
    X, y = load_diabetes(return_X_y=True)
    for targets in (y, y.astype(int), y / 7):
        with pytest.raises(ValueError, match='criterion="r2"'):
            SequentialSelector(3, criterion=criterion).fit(X, targets)


@pytest.mark.parametrize(("criterion", "most"), [("fisher", 36), ("divergence", 18), ("r2", 36)])
def test_more_features_than_the_rows_can_judge_are_refused(criterion, most, rng):
    X, y = rng.normal(size=(38, 100)), np.arange(38) % 2
    with pytest.raises(ValueError, match=f"any set of more than {most} fits any y"):
        SequentialSelector(50, criterion=criterion).fit(X, y)


@pytest.mark.parametrize("criterion", [*CRITERIA, "r2"])
def test_forward_search_on_wide_data_builds_no_square_matrix(criterion, rng):
    X, y = rng.normal(size=(38, 1500)), np.arange(38) % 2
    X[:, 8] = 1
    tracemalloc.start()
    found = SequentialSelector(4, criterion=criterion).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1500**2 * 8 / 2
    assert found.score_ == pytest.approx(
        score_subset(X, y, found.subset_, criterion=criterion), 1e-6
    )


@pytest.mark.parametrize("criterion", [*CRITERIA, "r2"])
def test_a_weight_counts_as_copies(criterion, rng):
    (X, y), weights = correlated(60, 5), rng.integers(0, 4, 60)
    selector = BranchAndBoundSelector(2, criterion=criterion)
    subset, score = selector.fit(X.repeat(weights, 0), y.repeat(weights)).best_subsets_[0]
    selector.fit(X, y, sample_weight=weights)
    assert (selector.subset_, selector.score_) == (subset, pytest.approx(score))


def test_a_classifier_is_fitted_and_scored_with_the_weights(rng):
    (X, y), weights = blobs(60, 2, gap=0.5), rng.random(60) ** 3
    with config_context(enable_metadata_routing=True):
        model = RidgeClassifier().set_fit_request(sample_weight=True)
        scorer = get_scorer("accuracy").set_score_request(sample_weight=True)
        expected = cross_val_score(model, X, y, scoring=scorer, params={"sample_weight": weights})
        selector = ExhaustiveSelector(2, criterion=model, scoring=scorer)
        make_pipeline(selector, model).fit(X, y, sample_weight=weights)
    assert selector.score_ == pytest.approx(expected.mean())
    plain = score_subset(X, y, [0, 1], criterion=RidgeClassifier(), sample_weight=weights)
    assert plain == selector.score_


def test_weights_that_a_criterion_cannot_take_are_refused():
    X, y = blobs(30)
    assert (
        score_subset(
            X, y, 0, criterion=lambda X, y, sample_weight: sample_weight.sum(), sample_weight=2
        )
        == 60
    )
    with pytest.raises(TypeError, match="does not take sample_weight"):
        score_subset(X, y, 0, criterion=lambda X, y: 0, sample_weight=2)


def test_groups_keep_a_selector_from_choosing_what_names_the_group(rng):
    groups = rng.permutation(np.arange(240) % 40)
    y = groups % 2
    X = np.c_[rng.normal(size=40)[groups], y + rng.normal(0, 0.4, 240)]
    selector = SequentialSelector(1, criterion=KNeighborsClassifier(1))
    assert (selector.fit(X, y).subset_, selector.fit(X, y, groups).subset_) == ((0,), (1,))
    with config_context(enable_metadata_routing=True):
        options = {
            "cv": StratifiedGroupKFold(2),
            "params": {"groups": groups},
            "return_estimator": True,
        }
        fitted = cross_validate(make_pipeline(selector, NaiveBayes()), X, y, **options)["estimator"]
    assert [pipeline[0].subset_ for pipeline in fitted] == [(1,), (1,)]


@settings(max_examples=25)
@given(
    seed=st.integers(0, 9999),
    model=st.sampled_from(
        [
            KNeighborsClassifier(3),
            KNeighborsClassifier(weights="distance"),
            GaussianBayes(),
            NaiveBayes(),
        ]
    ),
    scaler=st.sampled_from(
        ["StandardScaler"] * 3 + ["MinMaxScaler", "MaxAbsScaler", "RobustScaler"]
    ),
    scoring=st.sampled_from(["accuracy", "balanced_accuracy", "roc_auc"]),
    form=st.sampled_from([np.array, np.asfortranarray, np.float32, pd.DataFrame]),
)
def test_scores_behind_a_scaler_equal_refitting_despite_ties(seed, model, scaler, scoring, form):
    X, y = blobs(60, 2, 2, gap=1, seed=seed)
    X, model = (
        form((2 * X).round() * [1, 0.7]),
        make_pipeline(getattr(preprocessing, scaler)(), model),
    )
    options = {"cv": StratifiedKFold(2), "scoring": scoring}
    found = ExhaustiveSelector((1, 2), criterion=model, n_best=3, **options).fit(X, y)
    for features, score in found.best_subsets_:
        expected = cross_val_score(model, X.take(features, axis=1), y, **options).mean()
        assert score == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("model", [KNeighborsClassifier(), GaussianBayes()], ids=repr)
@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_a_scaler_and_an_area_need_no_refit(model, scoring, monkeypatch):
    monkeypatch.setattr(_criteria, "_refit", lambda *_: pytest.fail("it refitted"))
    criterion = make_pipeline(preprocessing.StandardScaler(), model)
    assert (
        SequentialSelector(3, criterion=criterion, scoring=scoring).fit(*correlated(200, 6)).score_
        > 0.5
    )


@pytest.mark.parametrize(
    "form", [pd.DataFrame, pa.table, lambda frame: pl.from_pandas(frame.astype(str))]
)
def test_categories_stay_categories(form, rng):
    codes = rng.integers(0, 6, (200, 3))
    frame, y = form(pd.DataFrame(codes, columns=list("abc")).astype("category")), codes[:, 1] % 3
    model = make_pipeline(SequentialSelector(1, criterion=NaiveBayes()), NaiveBayes()).fit(frame, y)
    assert (model[-1].kinds_, model.score(frame, y)) == (["categorical"], 1)


def test_pandas_labels_in_another_order_are_refused():
    X, y = blobs(30)
    with pytest.raises(ValueError, match="order"):
        SequentialSelector(1).fit(pd.DataFrame(X), pd.Series(y)[::-1])
