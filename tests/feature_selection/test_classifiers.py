"""A classifier as the criterion: scored natively or refitted, it gives what refitting gives."""

from itertools import combinations

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, ShuffleSplit, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from patternkit.classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.feature_selection import ExhaustiveSelector, _criteria
from tests.feature_selection.samples import correlated
from tests.support.estimators import worked

GAUSSIANS = [
    *map(GaussianBayes, ["full", "shared", "diagonal", "spherical"]),
    GaussianBayes(shrinkage=0.3, priors=[0.5, 0.5, 0]),
    GaussianBayes("diagonal", shrinkage=0.5),
    GaussianBayes("spherical", shrinkage=0.5),
    NaiveBayes(priors=[0.2, 0.3, 0.5]),
]


@pytest.fixture
def refits(monkeypatch):
    """The subsets that have been refitted."""
    seen, apply = [], _criteria._apply
    monkeypatch.setattr(_criteria, "_apply", lambda *args: seen.append(args[-1]) or apply(*args))
    return seen


def assert_scores_are_those_of_refitting(model, X, y, sizes, groups=None, **settings):
    found = ExhaustiveSelector(sizes, criterion=model, n_best=999, **settings).fit(X, y, groups)
    table = pd.DataFrame(X)
    subsets = [s for k in range(sizes[0], sizes[1] + 1) for s in combinations(range(X.shape[1]), k)]
    columns = (lambda s: table.iloc[:, list(s)]) if hasattr(X, "iloc") else (lambda s: X[:, s])
    assert dict(found.best_subsets_) == {
        subset: cross_val_score(model, columns(subset), y, groups=groups, **settings).mean()
        for subset in subsets
    }


@settings(max_examples=12)
@given(
    st.integers(0, 2**32),
    st.integers(1, 14),
    st.sampled_from(["euclidean", "sqeuclidean", "manhattan", "chebyshev"]),
    st.sampled_from(["uniform", "distance"]),
    st.sampled_from([2, ShuffleSplit(2, test_size=0.4, random_state=0)]),
)
def test_neighbours_on_a_grid_of_ties(simd_level, refits, seed, k, metric, weights, cv):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(5, size=(rng.integers(40, 200), 3)) * 0.1, rng.integers(3, size=200)
    model = KNeighborsClassifier(k, metric, weights=weights)
    assert_scores_are_those_of_refitting(model, X, y[: len(X)], (2, 3), cv=cv)
    assert not refits


@pytest.mark.parametrize("model", GAUSSIANS, ids=repr)
def test_gaussians_are_scored_without_refitting(model, refits):
    X, y = correlated(120, 4, 3)
    X = X * [1, 1e-3, 50, 0] + [0, 0, 1e4, 0.1]
    assert_scores_are_those_of_refitting(model, X, y, (2, 4), cv=3)
    assert not refits


@pytest.mark.parametrize("model", GAUSSIANS, ids=repr)
@settings(max_examples=4)
@given(st.integers(0, 2**32))
def test_gaussians_with_ties_and_singular_covariances(model, seed):
    rng, y = np.random.default_rng(seed), np.arange(18) % 3
    a, b = rng.integers(2, size=(2, 18))
    X = np.c_[a, np.where(y == 0, 1, b), a + 1.7e9 * (seed % 2)]
    assert_scores_are_those_of_refitting(model, X, y, (1, 3), cv=2)


@pytest.mark.parametrize("model", GAUSSIANS, ids=repr)
def test_timestamps_are_scored_without_refitting(model, refits):
    X, y = correlated(150, 3, 3)
    X = X * [1, 1e3, 1] + [1.7e9, 1.7e9, -1e14]
    X[:, 1] = X[:, 1].round()
    assert_scores_are_those_of_refitting(model, X, y, (1, 2), cv=3)
    assert not refits


def test_gaussians_agree_at_every_simd_level(simd_level):
    assert_scores_are_those_of_refitting(GaussianBayes(), *correlated(200, 10, 3), (10, 10))


class Contrary(KNeighborsClassifier):
    def predict(self, X):
        return 1 - super().predict(X)


@pytest.mark.parametrize(
    ("model", "scale"),
    [
        (KNeighborsClassifier(metric="cosine"), 1),
        (KNeighborsClassifier(3, "minkowski", {"p": 3}), 1),
        (KNeighborsClassifier(3, "euclidean", {"w": [1, 9]}), 1),
        (KNeighborsClassifier(), 1e-170),
        (KNeighborsClassifier(), 1e170),
        (Contrary(), 1),
        (GaussianBayes(estimate="predictive"), 1),
        (GaussianBayes(loss=[[0, 1], [9, 0]]), 1),
        (GaussianBayes(), np.where(np.eye(40, 3), np.nan, 1)),
        (NaiveBayes("count"), 1),
        (DecisionTreeClassifier(random_state=0), 1),
    ],
)
def test_other_settings_are_refitted(model, scale, refits):
    X, y = correlated(40, 3)
    assert_scores_are_those_of_refitting(model, abs(X) * scale, y, (2, 2), cv=2)
    assert len(refits) == 3


@pytest.mark.parametrize("model", [KNeighborsClassifier(3), GaussianBayes()])
@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"])
def test_groups_scorers_and_named_classes(model, scoring):
    X, y = correlated(150, 3)
    y, groups = np.array(["b", "a"])[y], np.arange(150) % 10
    assert_scores_are_those_of_refitting(
        model, X, y, (2, 2), groups, cv=GroupKFold(10), scoring=scoring
    )


@pytest.mark.parametrize("model", [KNeighborsClassifier(3), GaussianBayes()])
def test_a_fold_may_lack_a_class(model):
    X, y = correlated(30, 2, 3)
    assert_scores_are_those_of_refitting(model, X[y.argsort()], np.sort(y), (1, 2), cv=KFold(2))


def test_a_dataframe_keeps_its_kinds_of_column():
    X, y = correlated(60, 3)
    table = pd.DataFrame({"size": X[:, 0], "flag": X[:, 1] > 0})
    assert_scores_are_those_of_refitting(NaiveBayes(), table, y, (1, 2), cv=2)
    table["colour"] = np.where(X[:, 2] > 0, "red", "blue")
    assert_scores_are_those_of_refitting(NaiveBayes(), table, y, (2, 2), cv=2)


def test_a_feature_can_ruin_the_accuracy():
    given, expected = worked("cross_validated_accuracy_is_not_monotone")
    selector = ExhaustiveSelector((1, 2), criterion=KNeighborsClassifier(1), cv=LeaveOneOut())
    found = selector.fit(given["X"], given["y"]).best_per_size_.values()
    assert [list(subset) for subset, _ in found] == given["subsets"]
    assert [score for _, score in found] == expected["leave_one_out_1nn_accuracy"]


def test_a_bad_classifier_gives_its_own_error():
    with pytest.raises(ValueError, match="n_neighbors=50 is more than"):
        ExhaustiveSelector(1, criterion=KNeighborsClassifier(50)).fit(*correlated(40, 2))


def test_refits_go_to_the_back_end_of_joblib():
    batches = []

    class Watched(joblib.parallel.ThreadingBackend):
        def compute_batch_size(self):
            batches.append(1)
            return 1

    X, y = correlated(40, 4)
    selector = ExhaustiveSelector(2, criterion=DecisionTreeClassifier(random_state=0), n_best=6)
    with joblib.parallel_config(Watched(), n_jobs=2):
        spread = clone(selector).fit(X, y)
    assert batches
    assert spread.best_subsets_ == selector.fit(X, y).best_subsets_
