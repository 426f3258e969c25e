"""How KNeighborsClassifier counts votes, and which labels it takes."""

from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from patternkit.classifiers import KNeighborsClassifier

LINE = [[0], [1], [10], [11]]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("y", [["a", "b"], ["b", "a"]], ids="".join)
def test_a_tied_vote_goes_to_the_first_class(weights, y):
    model = KNeighborsClassifier(2, weights=weights).fit([[-1], [1]], y)
    assert model.predict([[0]]).tolist() == ["a"]
    assert model.predict_proba([[0]]).tolist() == [[0.5, 0.5]]


def test_equally_near_neighbours_are_taken_in_training_order():
    model = KNeighborsClassifier(1).fit([[1], [-1]], ["z", "a"])
    assert model.predict([[0]]).tolist() == ["z"]


@pytest.mark.parametrize("scale", [1, 1e-310, 1e300])
def test_distance_weights_are_reciprocals_at_any_scale(scale):
    model = KNeighborsClassifier(3, weights="distance")
    model.fit(np.array([[1], [4], [-4]]) * scale, [1, 0, 0])
    assert_allclose(model.predict_proba([[0]]), [[1 / 3, 2 / 3]], rtol=1e-9)


def test_exact_matches_outvote_all_others():
    model = KNeighborsClassifier(4, weights="distance").fit(
        [[0], [0], [1e-9], [1e-9]], list("bcaa")
    )
    assert model.predict_proba([[0]]).tolist() == [[0, 0.5, 0.5]]


LABELS = {
    "strings": ["b", "b", "a", "a"],
    "negative": [7, 7, -3, -3],
    "booleans": [True, True, False, False],
    "whole floats": [2.0, 2.0, 1.0, 1.0],
    "large integers": [2**62 + 1, 2**62 + 1, 2**62, 2**62],
    "64-bit hashes": [2**63 + 1, 2**63, 2**63 - 1, 5],
    "64-bit hashes and -1": [2**63 + 1, 2**63, -1, -1],
    "bytes": [b"b", b"b", b"a", b"a"],
    "pandas": pd.Series(["b", "b", "a", "a"], index=[3, 2, 1, 0]),
    "pandas category": pd.Series(["b", "b", "a", "a"], dtype="category"),
    "pandas nullable": pd.Series([2, 2, 1, 1], dtype="Int64"),
    "pandas nullable, large": pd.Series([2**62 + 1, 2**62 + 1, 2**62, 2**62], dtype="Int64"),
    "polars": pl.Series(["b", "b", "a", "a"]),
}


@pytest.mark.parametrize("y", LABELS.values(), ids=LABELS)
def test_labels_come_back_as_they_were_given(y):
    model = KNeighborsClassifier(1).fit(LINE, y)
    assert model.predict(LINE).tolist() == list(y)
    assert model.classes_.tolist() == sorted(set(y))


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (["a", "b", None, "a"], ValueError, r"y\[2\] is missing"),
        (["a", np.nan, "b", "a"], ValueError, r"y\[1\] is missing"),
        ([0, 1, 1, np.nan], ValueError, r"y\[3\] is missing"),
        (["a", 1, "b", 1], TypeError, "y mixes"),
        (list(Enum("Suit", "a b c d")), TypeError, "names or values"),
        ([0.5, 1, 1, 0], ValueError, "continuous"),
        ([0, 1], ValueError, "4 patterns, but y has 2"),
    ],
)
def test_a_refused_fit_says_why_and_keeps_the_last_one(y, error, message):
    model = KNeighborsClassifier(1).fit([[0, 0], [5, 5]], ["low", "high"])
    with pytest.raises(error, match=message):
        model.fit(LINE, y)
    assert model.predict([[4, 4]]).tolist() == ["high"]


def test_more_neighbours_than_patterns_names_both_counts():
    with pytest.raises(ValueError, match=r"n_neighbors=5 .* 4 training"):
        KNeighborsClassifier().fit(LINE, [0, 0, 1, 1]).predict(LINE)


def test_a_missing_string_cannot_be_classified():
    model = KNeighborsClassifier(1, "levenshtein").fit(["a", "b"], [0, 1])
    with pytest.raises(ValueError, match=r"X\[1\] is missing"):
        model.predict(["a", None])


def test_no_strings_give_no_predictions():
    model = KNeighborsClassifier(1, "levenshtein").fit(["a", "b"], [0, 1])
    assert model.predict([]).shape == (0,)
    assert model.predict_proba([]).shape == (0, 2)


def test_refitting_on_strings_forgets_the_features_of_vectors():
    model = KNeighborsClassifier(1).fit(pd.DataFrame({"x": [0, 1]}), [0, 1])
    model.set_params(metric="levenshtein").fit(["cat", "dog"], [0, 1])
    assert not hasattr(model, "n_features_in_")
    assert model.predict(["dig"]).tolist() == [1]
