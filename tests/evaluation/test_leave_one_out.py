"""Leave-one-out by formula equals refitting, on tidy data and on data that is anything but."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.pipeline import make_pipeline

from patternkit._learning.held_out import UNSURE, leave_one_out
from patternkit.classifiers import (
    GaussianBayes,
    KNeighborsClassifier,
    MinimumSquaredError,
    NaiveBayes,
)
from patternkit.distance import cdist
from patternkit.evaluation import evaluate
from tests.support.estimators import blobs, may_not_converge, worked

LOSS = [[0, 1, 4], [2, 0, 1], [1, 1, 0]]
STRUCTURES = ["spherical", "shared", "diagonal", "full"]
MODELS = [
    *(GaussianBayes(kind, shrinkage=share) for kind in STRUCTURES for share in (0, 0.3)),
    GaussianBayes(shrinkage=1),
    GaussianBayes(priors=[0.2, 0.3, 0.5], loss=LOSS),
    NaiveBayes(),
    NaiveBayes(priors=[0, 0.5, 0.5], loss=LOSS),
    MinimumSquaredError(),
    MinimumSquaredError(multi_class="ovr", standardize=False),
    KNeighborsClassifier(1),
    KNeighborsClassifier(4, "manhattan"),
    KNeighborsClassifier(3, weights="distance"),
]


def with_outlier(X, y, rng):
    X[0] *= 10.0 ** rng.integers(1, 9)
    return X


FLAWS = {
    "none": lambda X, y, rng: X,
    "ties": lambda X, y, rng: (X / 2).round().clip(-1, 1),
    "duplicates": lambda X, y, rng: X[rng.integers(0, 6, len(X))],
    "redundant": lambda X, y, rng: np.c_[X, X[:, 0] - 3 * X[:, -1]],
    "redundant float32": lambda X, y, rng: np.c_[X, X[:, 0] - 3 * X[:, -1]].astype(np.float32),
    "nearly redundant": lambda X, y, rng: np.c_[
        X, X[:, 0] + 10.0 ** -rng.integers(3, 16) * rng.normal(size=len(X))
    ],
    "constant": lambda X, y, rng: np.c_[X, np.full(len(X), 0.1)],
    "constant in a class": lambda X, y, rng: np.c_[X, (y > 0) * rng.normal(size=len(X))],
    "rare flags": lambda X, y, rng: np.c_[X, rng.random((len(X), 3)) < 0.08],
    "the label itself": lambda X, y, rng: np.c_[X, y == 0],
    "offset": lambda X, y, rng: X + 10.0 ** rng.integers(6, 15),
    "units": lambda X, y, rng: X * 10.0 ** rng.integers(-9, 9, X.shape[1]),
    "outlier": with_outlier,
    "wide": lambda X, y, rng: np.c_[X, rng.normal(size=(len(X), rng.integers(4, 40)))],
}


def refitted(model, X, y):
    predictions = []
    for row in range(len(y)):
        rest = [other for other in range(len(y)) if other != row]
        pick = X.take if hasattr(X, "iloc") else lambda rows: [X[each] for each in rows]
        train, test = (X[rest], X[[row]]) if isinstance(X, np.ndarray) else map(pick, (rest, [row]))
        predictions.append(clone(model).fit(train, [y[each] for each in rest]).predict(test)[0])
    return predictions


def assert_equals_refitting(model, X, y):
    found = evaluate(model, X, y, method="loo", n_jobs=1).predictions
    np.testing.assert_array_equal(found, refitted(model, X, y))


def refits(model, X, y):
    labels = np.unique(y, return_inverse=True)[1]
    return np.count_nonzero(leave_one_out(model, X, np.asarray(y), labels).labels == UNSURE)


@pytest.mark.parametrize("flaw", FLAWS)
@settings(max_examples=12)
@given(model=st.sampled_from(MODELS), seed=st.integers(0, 9999))
def test_it_equals_refitting_whatever_the_data(flaw, model, seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(rng.integers(12, 30), rng.integers(1, 5), gap=0.5, seed=seed)
    assert_equals_refitting(model, FLAWS[flaw](X, y, rng), y)


SCALERS = [
    preprocessing.StandardScaler(),
    preprocessing.StandardScaler(with_mean=False),
    preprocessing.MinMaxScaler(clip=True),
    preprocessing.MaxAbsScaler(),
    preprocessing.RobustScaler(),
]


@pytest.mark.parametrize("flaw", FLAWS)
@settings(max_examples=8)
@given(
    model=st.sampled_from(MODELS + MODELS[-3:] * 3),
    scaler=st.sampled_from(SCALERS + SCALERS[:1] * 3),
    seed=st.integers(0, 9999),
)
def test_it_equals_refitting_behind_a_scaler(flaw, model, scaler, seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(rng.integers(12, 30), rng.integers(1, 5), gap=0.5, seed=seed)
    assert_equals_refitting(make_pipeline(scaler, model), FLAWS[flaw](X, y, rng), y)


@pytest.mark.parametrize("model", [*MODELS[2:7:2], MODELS[12], MODELS[-1]], ids=repr)
def test_float32_behind_a_scaler_is_fast_and_equals_refitting_on_a_grid(model):
    model, (X, y) = make_pipeline(SCALERS[0], model), blobs(300, 8, gap=0.5)
    assert refits(model, X.astype(np.float32), y) <= 10
    assert_equals_refitting(model, X[:30, :2].round().astype(np.float32), y[:30])


@pytest.mark.parametrize("model", [*MODELS[2:13:2], *MODELS[-3:]], ids=repr)
def test_a_scaler_costs_next_to_no_refits(model):
    X, y = make_classification(500, 18, n_informative=8, n_classes=3, random_state=0)
    assert refits(make_pipeline(SCALERS[0], model), X * np.arange(1, 19) + 100, y) <= 5


@pytest.mark.parametrize("model", [*MODELS[2:13:2], *MODELS[-3:]], ids=repr)
def test_a_timestamp_behind_a_scaler_costs_next_to_no_refits(model):
    model, (X, y) = make_pipeline(SCALERS[0], model), blobs(300, 4, gap=0.5)
    X[:, 0] += 1.7e9
    assert refits(model, X, y) <= 5
    assert_equals_refitting(model, X[:24], y[:24])


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_ordinary_data_needs_next_to_no_refits(model):
    # Two of these features are combinations of others, so every covariance is singular.
    X, y = make_classification(500, 30, n_informative=8, n_classes=3, random_state=0)
    assert refits(model, X, y) <= 5


@pytest.mark.parametrize("model", [*MODELS[2:8:2], MinimumSquaredError()], ids=repr)
def test_refits_stay_few_as_the_sample_grows(model):
    X, y = make_classification(40_000, 12, n_informative=5, n_classes=3, random_state=0)
    assert refits(model, X, y) <= 5


def test_the_breast_cancer_data_gives_the_errors_of_refitting():
    X, y = load_breast_cancer(return_X_y=True)
    assert refits(GaussianBayes(), X, y) == 0
    assert_equals_refitting(GaussianBayes(), X[::4], y[::4])


@may_not_converge
@pytest.mark.parametrize(
    "model",
    [
        GaussianBayes(estimate="map"),
        GaussianBayes("diagonal", "predictive"),
        GaussianBayes(known_covariance=2),
        MinimumSquaredError("widrow-hoff", max_iter=5),
        KNeighborsClassifier(1, "mahalanobis"),
    ],
    ids=repr,
)
def test_a_setting_without_a_formula_is_refitted(model):
    assert_equals_refitting(model, *blobs(24, 3, gap=0.5))


def test_a_subclass_is_refitted():
    class Contrary(GaussianBayes):
        def predict(self, X):
            return 1 - super().predict(X)

    assert evaluate(Contrary(), *blobs(30, 2, 2, gap=50), method="loo").accuracy == 0


@pytest.mark.parametrize("model", [*MODELS[:8], NaiveBayes()], ids=repr)
def test_missing_values(model, rng):
    X, y = blobs(30, 2, gap=0.5)
    X[rng.random(X.shape) < 0.1] = np.nan
    assert_equals_refitting(model, X, y)


@pytest.mark.parametrize("model", [GaussianBayes(), *MODELS[-7::2]], ids=repr)
def test_a_class_of_one_pattern(model):
    X, y = blobs(20, 2, gap=0.5)
    assert_equals_refitting(model, X, np.where(np.arange(20) == 7, -1, y))


def mixed_table(rng, count):
    y = rng.permutation(np.arange(count) % 3)
    table = pd.DataFrame(
        {
            "colour": rng.choice(list("rgb"), count),
            "name": rng.integers(0, count, count).astype(str),
            "flag": (rng.random(count) < 0.3 + 0.2 * y).astype(float),
            "pips": rng.poisson(1 + y),
            "word": rng.poisson(2, count),
            "other word": rng.poisson(1 + y),
            "weight": rng.normal(y / 2),
        }
    )
    return table.mask(rng.random(table.shape) < 0.15), y


KINDS = {"flag": "bernoulli", "pips": "count", "word": "multinomial", "other word": "multinomial"}


@settings(max_examples=12)
@given(seed=st.integers(0, 9999), alpha=st.sampled_from([1e-12, 0.1, 1]))
def test_naive_bayes_on_columns_of_every_kind(seed, alpha):
    rng = np.random.default_rng(seed)
    table, y = mixed_table(rng, 18)
    table = table.loc[:, rng.random(7) < 0.6].assign(word=table.word, **{"other word": 1})
    kinds = {name: kind for name, kind in KINDS.items() if name in table}
    assert_equals_refitting(NaiveBayes(kinds, alpha=alpha), table, y)


def test_a_mixed_table_needs_next_to_no_refits(rng):
    assert refits(NaiveBayes(KINDS), *mixed_table(rng, 300)) <= 3


def test_dict_rows_with_keys_and_types_that_only_one_row_has(rng):
    rows = [{"a": int(a), "b": float(b)} for a, b in rng.integers(0, 4, (16, 2))]
    rows[3]["rare"] = "x"
    assert_equals_refitting(NaiveBayes(), rows, [0, 1] * 8)
    rows[5]["a"] = "text"
    with pytest.raises(TypeError, match="must hold numbers"):
        evaluate(NaiveBayes(), rows, [0, 1] * 8, method="loo")


def test_neighbours_among_strings_series_and_given_distances(rng):
    y = rng.integers(0, 3, 30)
    words = ["".join(rng.choice(list("ab"), rng.integers(0, 4))) for _ in y]
    series = [rng.integers(0, 3, rng.integers(2, 6)) for _ in y]
    assert_equals_refitting(KNeighborsClassifier(2, "levenshtein"), words, y)
    assert_equals_refitting(KNeighborsClassifier(3, "dtw", {"band": 1}), series, y)
    given = evaluate(
        KNeighborsClassifier(2, "precomputed"), cdist(words, words, "levenshtein"), y, method="loo"
    )
    assert given.predictions.tolist() == refitted(KNeighborsClassifier(2, "levenshtein"), words, y)


def test_as_many_neighbours_as_patterns_is_refused():
    with pytest.raises(ValueError, match="n_neighbors=4 is more than the 3"):
        evaluate(KNeighborsClassifier(4), [[0], [1], [2], [3]], [0, 0, 1, 1], method="loo")


def test_an_added_feature_can_ruin_the_nearest_neighbour():
    given, expected = worked("cross_validated_accuracy_is_not_monotone")
    X, model = np.array(given["X"]), KNeighborsClassifier(1)
    found = [evaluate(model, X[:, s], given["y"], method="loo").accuracy for s in given["subsets"]]
    assert found == expected["leave_one_out_1nn_accuracy"]
