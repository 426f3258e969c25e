"""What every statistical estimator promises about its input, its state and degenerate data."""

import pickle
import pickletools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from patternkit.classifiers import (
    GaussianBayes,
    HoKashyap,
    MinimumSquaredError,
    NaiveBayes,
    NearestPrototype,
    Perceptron,
)
from patternkit.projection import FisherLDA
from tests.support.estimators import CLASSIFIERS, ESTIMATORS, blobs, may_not_converge, output
from tests.support.stored import path_of

pytestmark = may_not_converge

MERGEABLE = [
    *(GaussianBayes(c, e) for c in ("shared", "diagonal", "full") for e in ("mle", "predictive")),
    NaiveBayes(),
    FisherLDA(),
]
UNIT_FREE = [
    *MERGEABLE,
    Perceptron(max_iter=5),
    MinimumSquaredError(),
    MinimumSquaredError(standardize=False),
    HoKashyap(),
    HoKashyap(standardize=False),
    NearestPrototype(metric="mahalanobis"),
]

each_estimator = pytest.mark.parametrize("kind", ESTIMATORS)


@each_estimator
def test_a_failed_fit_leaves_the_last_one_whole(kind):
    X, y = blobs()
    model = kind().fit(X, y)
    expected = output(model, X)
    with pytest.raises(ValueError, match="row 1"):
        model.fit([[0, 1], [np.inf, 2]], [0, 1])
    if kind in CLASSIFIERS:
        with pytest.raises(ValueError, match="labels"):
            model.fit(X[:, :2], y[1:])
    assert_array_equal(output(model, X), expected)


@each_estimator
def test_a_pickle_names_nothing_private_and_the_stored_one_still_opens(kind):
    X, y = blobs(24, 2)
    model = kind().fit(X, y)
    texts = [
        text for _, text, _ in pickletools.genops(pickle.dumps(model)) if isinstance(text, str)
    ]
    assert not [text for text in texts if text.startswith("patternkit") and "._" in text]
    stored = pickle.loads(path_of(f"0.1-{kind.__name__}").read_bytes())
    assert_allclose(output(stored, X), output(model, X), atol=1e-2)


@pytest.mark.parametrize("kind", [kind for kind in ESTIMATORS if hasattr(kind, "merge")])
def test_a_stored_model_learns_from_one_more_batch(kind):
    (X, y), batch = blobs(24, 2), blobs(12, 2, seed=1)
    stored = pickle.loads(path_of(f"0.1-{kind.__name__}").read_bytes())
    expected = output(kind().fit(X, y).partial_fit(*batch), X)
    assert_allclose(output(stored.partial_fit(*batch), X), expected, atol=1e-9)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_labels_of_any_type_are_recovered_when_no_class_varies(kind):
    X = [[2], [2], [5], [5]]
    for y in ([0, 0, 1, 1], ["b", "b", "a", "a"], [True, True, False, False]):
        assert kind().fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_data_that_says_nothing_gives_one_answer(kind):
    assert len(set(kind().fit(np.ones((5, 2)), [0, 0, 0, 1, 1]).predict(np.ones((3, 2))))) == 1


@pytest.mark.parametrize("model", UNIT_FREE, ids=repr)
def test_units_offsets_and_a_constant_column_change_nothing(model):
    X, y = blobs(gap=1)
    X = (X * 1024).round() / 1024
    expected = output(model.fit(X, y), X)
    for changed in (X * 1e-3, X * [1e-90, 1, 1e6, 1e90], X + 1.7e9, np.c_[X, np.full(len(X), 0.1)]):
        assert_allclose(output(model.fit(changed, y), changed), expected, atol=1e-4)


@pytest.mark.parametrize("model", UNIT_FREE, ids=repr)
@pytest.mark.parametrize(("scale", "message"), [(1e200, "overflow"), (1e-200, "underflow")])
def test_squares_out_of_range_are_an_error(model, scale, message):
    X, y = blobs()
    with pytest.raises(ValueError, match=f"column 2 .*{message}"):
        model.fit(X * [1, 1, scale, 1], y)


@pytest.mark.parametrize("model", [*MERGEABLE, GaussianBayes("spherical")], ids=repr)
@pytest.mark.parametrize("size", [1, 3, 25])
def test_batches_give_the_whole_even_if_classes_come_late(model, size):
    X, y = blobs(50, gap=1)
    X, y, batched = X[y.argsort()] + 1e6, np.sort(y), clone(model)
    for start in range(0, len(X), size):
        batched.partial_fit(X[start : start + size], y[start : start + size], classes=[0, 1, 2])
        assert batched.predict(X).max() <= y[: start + size].max()
    assert_allclose(batched.predict_proba(X), model.fit(X, y).predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("model", [*MERGEABLE[::2], FisherLDA()], ids=repr)
def test_constant_classes_stay_apart_beside_a_distant_one(model):
    X, y = [[0], [0], [0], [1], [1e9]], [0, 0, 0, 1, 2]
    assert model.fit(X, y).predict(X).tolist() == y
