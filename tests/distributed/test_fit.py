"""A fit from merged statistics equals a fit in one process, but for rounding."""

import pickle

import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from patternkit.classifiers import SVC, GaussianBayes, NaiveBayes
from patternkit.distributed import fit
from patternkit.projection import PCA, FisherLDA
from tests.distributed.inputs import array, parts


@pytest.fixture
def sample(rng):
    """Sorted by class, so that no part holds them all."""
    y = np.repeat([0, 1, 2], 60)
    X = rng.normal(size=(180, 4)) @ rng.normal(size=(4, 4)) + y[:, None]
    return X, np.array(["c", "a", "bb"])[y]


def assert_same_classifier(model, X, y, lazy_X, lazy_y, rtol=1e-8):
    expected = clone(model).fit(X, y)
    assert fit(model, lazy_X, lazy_y) is model
    assert vars(model).keys() == vars(expected).keys()
    assert_array_equal(model.classes_, expected.classes_, strict=True)
    restored = pickle.loads(pickle.dumps(model))
    assert_allclose(restored.predict_log_proba(X), expected.predict_log_proba(X), rtol, 1e-9)
    return expected


@pytest.mark.parametrize(
    "model",
    [
        GaussianBayes(),
        GaussianBayes("shared", "predictive", priors=[0.5, 0.5, 0]),
        GaussianBayes("spherical", "map"),
        NaiveBayes(priors=[0.5, 0.5, 0]),
        FisherLDA(shrinkage="auto"),
    ],
    ids=repr,
)
def test_classifiers_on_parts_that_are_cut_apart_from_their_labels(sample, model):
    X, y = sample
    assert_same_classifier(model, X, y, array(X, 0, 1, 50, 50, 130), array(y, 90))


def test_an_offset_costs_no_accuracy(sample):
    X, y = sample[0] + 1.7e9, sample[1]
    found = fit(GaussianBayes(), array(X, *range(10, 180, 10)), y)
    assert_allclose(found.covariances_, GaussianBayes().fit(X, y).covariances_, 1e-10)


@pytest.mark.parametrize("covariance", ["full", "shared", "diagonal"])
def test_missing_values_get_one_run_of_em(rng, sample, covariance):
    X, y = sample
    X[rng.random(X.shape) < 0.1] = X[:20, 0] = np.nan
    assert_same_classifier(GaussianBayes(covariance), X, y, array(X, 20, 100), y, 1e-6)


def test_naive_bayes_chooses_kinds_from_all_the_parts(rng):
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=60),
            "colour": pd.Series([None] * 20 + list(rng.choice(list("rgb"), 40)), dtype=object),
            "ripe": [*(rng.random(40) < 0.5).tolist(), *[None] * 20],
            "seeds": rng.poisson(3, 60),
        }
    )
    y, model = rng.integers(0, 3, 60), NaiveBayes({"seeds": "count"})
    expected = assert_same_classifier(model, frame, y, parts(frame, 20, 23, 40), y)
    assert model.kinds_ == ["gaussian", "categorical", "bernoulli", "count"]
    assert model.categories_ == expected.categories_
    with pytest.raises(ValueError, match="from row 1 on, X has 1 more"):
        fit(NaiveBayes(), parts([{"a": 1}, {"a": 2, "b": 3}], 1), [0, 1])


def test_dataframes_keep_their_names_and_a_fit_can_be_continued(sample):
    frame = pd.DataFrame(sample[0], columns=list("pqrs")).assign(label=sample[1])
    lazy, X = dask.dataframe.from_pandas(frame, npartitions=4), frame[list("pqrs")]
    model = FisherLDA().fit(sample[0][:, :2], sample[1] == "a")
    expected = assert_same_classifier(model, X, frame.label, lazy[list("pqrs")], lazy.label)
    assert model.feature_names_in_.tolist() == list("pqrs")
    for each in (model, expected):
        each.partial_fit(X[:9], frame.label[:9])
    assert_allclose(model.transform(X), expected.transform(X), atol=1e-9)


@pytest.mark.parametrize(
    ("shape", "units", "params", "solver"),
    [
        ((200, 5), 1, {"whiten": True}, "covariance"),
        ((200, 5), [1e6, 1, 1, 1, 1e-3], {}, "svd"),
        ((200, 5), 1, {"solver": "gram", "n_components": 0.9}, "gram"),
        ((12, 300), 1, {"n_components": 11}, "gram"),
    ],
)
def test_pca_takes_the_route_of_one_process(rng, shape, units, params, solver):
    X = (rng.normal(size=shape) * units) @ np.linalg.qr(rng.normal(size=(shape[1],) * 2))[0]
    found, expected = fit(PCA(**params), array(X, 1, 9)), PCA(**params).fit(X)
    assert found.solver_ == expected.solver_ == solver
    assert_allclose(found.explained_variance_, expected.explained_variance_, 1e-6)
    assert_allclose(found.components_, expected.components_, atol=1e-6)


def test_a_failed_fit_names_the_cause_and_changes_nothing(sample):
    X, y = sample
    model = FisherLDA().fit(X, y)
    before, holed = pickle.dumps(model), np.where(np.arange(180)[:, None] == 170, np.nan, X)
    for error, message, data in [
        (ValueError, "row 170", (array(holed, 99), y)),
        (ValueError, r"y\[179\] is missing", (X, [*y[1:], None])),
        (TypeError, "mixes labels", (X, parts([0] * 90 + ["a"] * 90, 90))),
        (ValueError, "X has 180 rows, but y has 179", (X, y[1:])),
        (ValueError, "y is None", (X,)),
        (ValueError, "two classes", (X, [0] * 180)),
        (ValueError, "no patterns", (X[:0], y[:0])),
        (ValueError, "X has 2 features", ([*parts(X[:90]), *parts(X[90:, :2])], y)),
    ]:
        with pytest.raises(error, match=message):
            fit(model, *data)
        assert pickle.dumps(model) == before
    with pytest.raises(ValueError, match="at least 2 samples"):
        fit(PCA(), X[:1])
    with pytest.raises(TypeError, match="statistics can be merged"):
        fit(SVC(), X, y)
