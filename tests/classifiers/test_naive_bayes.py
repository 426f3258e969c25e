"""NaiveBayes, kind by kind and mixed."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn import naive_bayes

from patternkit.classifiers import NaiveBayes
from tests.support.estimators import blobs, two_classes

TABLE = {
    "colour": ["red", "red", None, "green", "yellow", "yellow"],
    "weight": [150.0, None, 170.0, 160.0, 120.0, 110.0],
    "is_sour": [False, False, True, None, True, True],
}
FRUIT = ["apple"] * 4 + ["lemon"] * 2


def test_the_worked_example():
    X, y, expected = two_classes("gaussian_naive_bayes")
    assert_allclose(
        NaiveBayes().fit(X, y).predict_proba([[3.5, 2.5]])[0, ::-1], expected["posterior"]
    )


def test_a_huge_column_does_not_drown_a_small_one():
    X = [[0, -1e6], [0.1, 1e6], [1, -1e6], [1.1, 1e6]]
    assert NaiveBayes().fit(X, [0, 0, 1, 1]).predict_proba([[1.05, 0]])[0, 1] > 0.999


def test_a_mixed_model_is_the_product_of_scikit_learn_s(rng):
    X, y = blobs(200, 2, gap=0.5)
    parts = {
        "gaussian": (X, naive_bayes.GaussianNB(var_smoothing=0)),
        "bernoulli": (X > 0, naive_bayes.BernoulliNB(alpha=0.5)),
        "multinomial": (rng.poisson(abs(X)), naive_bayes.MultinomialNB(alpha=0.5)),
        "categorical": (np.digitize(X, [-1, 0, 1]), naive_bayes.CategoricalNB(alpha=0.5)),
    }
    table = np.hstack([columns for columns, _ in parts.values()])
    model = NaiveBayes(np.repeat(list(parts), 2).tolist(), alpha=0.5).fit(table, y)
    logs = sum(peer.fit(own, y).predict_log_proba(own) for own, peer in parts.values())
    assert_allclose(
        model.predict_proba(table), special.softmax(logs - 3 * np.log(model.priors_), 1)
    )


def test_counts_are_poisson():
    model = NaiveBayes("count").fit([[0], [2], [5], [8], [np.nan]], [0, 0, 1, 1, 1])
    joint = stats.poisson.pmf(3, [1.5, 7]) * [0.4, 0.6]
    assert_allclose(model.predict_proba([[3], [np.nan]]), [joint / joint.sum(), [0.4, 0.6]])


@pytest.mark.parametrize(
    "hold",
    [
        dict,
        pd.DataFrame,
        lambda table: pd.DataFrame(table).convert_dtypes().astype({"colour": "category"}),
        pl.DataFrame,
        lambda table: pl.DataFrame(table).cast({"colour": pl.Categorical}),
        lambda table: list(zip(*table.values(), strict=True)),
        lambda table: pl.DataFrame(table).to_dicts(),
    ],
)
def test_every_kind_of_table_gives_the_same_model(hold):
    model = NaiveBayes().fit(hold(TABLE), FRUIT)
    assert model.kinds_ == ["categorical", "gaussian", "bernoulli"]
    # The third row has no colour, and the apples' weights are 150, 170 and 160.
    joint = stats.norm.pdf(170, [160, 115], [(200 / 3) ** 0.5, 5]) * [2 / 5, 3 / 4] * [4, 2]
    assert_allclose(model.predict_proba(hold(TABLE))[2], joint / joint.sum())


def test_an_unseen_category_says_nothing():
    model = NaiveBayes().fit(TABLE, FRUIT)
    assert_allclose(model.predict_proba([{"colour": "blue"}, {}]), [model.priors_] * 2)


def test_batches_may_bring_new_categories_and_classes():
    frame, model = pd.DataFrame(TABLE), NaiveBayes({"is_sour": "categorical"})
    expected = model.fit(frame, FRUIT).predict_log_proba(frame)
    model = NaiveBayes({"is_sour": "categorical"})
    for rows in (slice(0, 2), slice(2, 5), slice(5, 6)):
        model.partial_fit(frame[rows], FRUIT[rows], classes=["apple", "lemon"])
    assert_allclose(model.predict_log_proba(frame), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("kinds", "error", "message"),
    [
        ({"weight": "bernoulli"}, ValueError, "'weight' of X is bernoulli.*row 0"),
        ({"weight": "multinomial"}, ValueError, "alone"),
        ({"size": "count"}, ValueError, "no column 'size'"),
        (["gaussian"], ValueError, "must list 3"),
        ("gaussian", TypeError, "'colour' of X must hold numbers"),
    ],
)
def test_a_fault_is_named(kinds, error, message):
    with pytest.raises(error, match=message):
        NaiveBayes(kinds).fit(TABLE, FRUIT)


def test_named_columns_are_matched_by_name_and_need_no_numbers():
    table = {"colour": TABLE["colour"], "skin": ["smooth"] * 4 + ["rough"] * 2}
    model = NaiveBayes().fit(table, FRUIT)
    assert model.predict(pd.DataFrame(table)[["skin", "colour"]]).tolist() == FRUIT


def test_a_dict_row_of_only_unknown_keys_is_refused():
    model = NaiveBayes().fit(
        [{"colour": "red"}, {"colour": "green"}, {"colour": "green"}], [0, 1, 1]
    )
    with pytest.raises(ValueError, match=r"row 1 of X has only keys .* \['color'\].* \['colour'\]"):
        model.predict([{"colour": "red"}, {"color": "red"}])
    assert model.predict([{"colour": "red", "note": "x"}, {}]).tolist() == [0, 1]


def test_without_smoothing_the_estimates_are_the_frequencies():
    X = [["sun", True], ["sun", False], ["rain", True], ["snow", False], ["rain", False]]
    model = NaiveBayes(alpha=0).fit(X, list("aaabb"))
    joint = np.exp(model.log_discriminants([["rain", False], ["sun", False], ["snow", True]]))
    assert_allclose(joint, [[3 / 5 / 3 / 3, 2 / 5 / 2], [3 / 5 * 2 / 3 / 3, 0], [0, 0]])
    assert model.predict_proba([["sun", False]]).tolist() == [[1, 0]]
    assert_allclose(model.likelihood_ratio([["rain", False]]), 4.5)


@pytest.mark.parametrize("kind", ["categorical", "bernoulli", "count", "multinomial"])
def test_no_smoothing_is_the_limit_of_little(rng, kind):
    X, queries, y = rng.random((9, 6)) < 0.3, rng.random((40, 6)) < 0.5, np.arange(9) % 3
    exact, near = (NaiveBayes(kind, alpha=alpha).fit(X, y) for alpha in (0, 1e-12))
    assert_allclose(exact.predict_proba(queries), near.predict_proba(queries), atol=1e-6)


def test_the_discriminants_of_counts_are_poisson_probabilities():
    model = NaiveBayes("count", alpha=0).fit([[1], [3], [8], [8]], [0, 0, 1, 1])
    assert_allclose(np.exp(model.log_discriminants([[3]])), [np.exp([-2, -8]) * [8, 512] / 6 / 2])
