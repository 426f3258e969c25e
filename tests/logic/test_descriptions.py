"""Descriptions, and the classifier made of them."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score

from patternkit.logic import Description, DescriptionClassifier, Range
from tests.support.estimators import two_classes
from tests.support.processes import run_python

BALLS = {
    "colour": ["red", "white", "red", None, "green"],
    "shape": ["sphere", "sphere", "cube", "sphere", "sphere"],
    "weight": [156, 163, 160, 160, None],
}
WORLD = [{"a": a, "b": b} for a, b in product([*"xyz", None], [*np.arange(0, 4.5, 0.5), None])]

whole = st.integers(0, 4)
ranges = st.tuples(whole, whole).map(lambda ends: Range(*sorted(ends)))
conditions = {
    "a": st.sets(st.sampled_from("xyz"), min_size=1),
    "b": ranges | st.sets(whole, min_size=1),
}
descriptions = st.fixed_dictionaries({}, optional=conditions).map(Description)


@pytest.mark.parametrize(
    "hold", [dict, pd.DataFrame, pl.DataFrame, lambda t: pl.DataFrame(t).to_dicts()]
)
def test_a_missing_value_matches_no_condition(hold):
    ball = Description(colour=["red", "white"], shape="sphere")
    assert ball.matches(hold(BALLS)).tolist() == [True, True, False, False, False]
    assert Description(weight=(160, 163)).matches(hold(BALLS)).tolist() == [0, 1, 1, 1, 0]
    assert Description().matches(hold(BALLS)).all()


def test_columns_of_an_array_go_by_position():
    description = Description({0: "a", 1: Range(high=2)})
    assert description.matches([["a", 2], ["a", 3], ["b", 1]]).tolist() == [True, False, False]
    assert str(description) == "(x[0] is a) and (x[1] <= 2)"


@given(descriptions, descriptions)
def test_subsumption_is_inclusion_of_what_matches(first, second):
    assert first.subsumes(second) == (first.matches(WORLD) >= second.matches(WORLD)).all()


@given(descriptions, descriptions, descriptions)
@example(Description(b=Range(0, 0)), Description(b={0, 1}), Description(b={0, 1}))
def test_a_generalisation_subsumes_both_and_is_the_least(first, second, other):
    joined = first.generalize(second)
    assert joined.subsumes(first)
    assert joined.subsumes(second)
    assert joined == second.generalize(first) == pickle.loads(pickle.dumps(joined))
    # Two ranges make the least range, although a set could hold two single numbers.
    kinds = [type(each.conditions.get("b")) for each in (first, second, other)]
    if other.subsumes(first) and other.subsumes(second) and kinds != [Range, Range, frozenset]:
        assert other.subsumes(joined)


def test_the_covering_of_rows_is_the_least():
    table = pd.DataFrame(BALLS)
    expected = Description(colour={"red", "white"}, shape="sphere", weight=(156, 163))
    assert Description.covering(table[:2]) == expected
    assert Description.covering(table) == Description(shape={"sphere", "cube"})


@pytest.mark.parametrize("condition", [set(), None, (3, 1), (np.nan, 1)])
def test_a_condition_that_nothing_meets_is_refused(condition):
    with pytest.raises(ValueError, match="needs"):
        Description(weight=condition)


def test_an_unknown_column_is_named():
    with pytest.raises(ValueError, match="no column 'size'"):
        Description(size=1).matches(pd.DataFrame(BALLS))


def test_descriptions_load_no_heavy_library():
    loaded = run_python("import json, sys, patternkit.logic; print(json.dumps([*sys.modules]))")
    assert {"scipy", "sklearn", "pandas"}.isdisjoint(loaded)


def test_a_class_in_two_places_gets_two_descriptions():
    X, y, _ = two_classes("checkerboard_with_equal_means")
    found = DescriptionClassifier().fit(X, y).descriptions_
    for label, own in found.items():
        assert np.any([each.matches(X) for each in own], axis=0).tolist() == (y == label).tolist()
    assert all(len(own) >= 2 for own in found.values())


def test_learnt_descriptions_generalise():
    assert cross_val_score(DescriptionClassifier(), *load_wine(return_X_y=True)).mean() > 0.88


def test_given_descriptions_apply_in_order_and_else_by_nearness():
    given = {
        "white": Description(colour="white"),
        "ball": Description(shape="sphere", weight=(0, 159)),
    }
    model = DescriptionClassifier(given).fit(BALLS)
    rows = [("white", "sphere", 150), ("red", "sphere", 160), ("red", "cube", 170)]
    assert model.predict(rows).tolist() == ["white", "ball", "white"]


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_times_match_in_any_unit(unit):
    days = pd.to_datetime(["2020-01-01", "2020-01-02", None]).as_unit(unit)
    table = pd.DataFrame({"day": days, "wait": days - days[0]})
    assert Description(day=days[0]).matches(table).tolist() == [True, False, False]
    assert Description(wait=pd.Timedelta(days=1)).matches(table).tolist() == [False, True, False]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_narrow_float_meets_a_condition_at_its_own_precision(dtype):
    X = np.array([[0.1], [0.7], [0.101], [0]], dtype)
    assert Description({0: Range(0, 0.1)}).matches(X).tolist() == [True, False, False, True]
    assert Description({0: Range(0.7, 1e300)}).matches(X).tolist() == [False, True, False, False]
    assert Description({0: {0.1, 0.7, 1e-60}}).matches(X).tolist() == [True, True, False, False]
    assert X[0, 0] in Range(0, 0.1)
    rules = {"low": Description({0: (0, 0.1)}), "other": Description()}
    assert DescriptionClassifier(rules).fit(X).predict(X[:2]).tolist() == ["low", "other"]
