"""What loaders do by default: numbers left as text beside "NA", and columns that are relations."""

import csv
from datetime import date
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import GroupKFold

from patternkit._data import BlockNumbers, as_matrix
from patternkit.classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.distance import cdist, pdist
from patternkit.evaluation import evaluate
from patternkit.feature_selection import SequentialSelector
from patternkit.logic import Description, DescriptionClassifier
from patternkit.strings import StringIndex

Y = list("ab") * 10
READERS = {
    "rules": lambda X: DescriptionClassifier().fit(X, Y),
    "bayes": lambda X: NaiveBayes().fit(X, Y).predict(X),
    "gower": lambda X: pdist(X, "gower"),
    "neighbours": lambda X: KNeighborsClassifier(1, metric="gower").fit(X, Y).predict(X),
    "selector": lambda X: SequentialSelector(1, criterion=NaiveBayes(), cv=2).fit(X, Y),
    "description": Description.covering,
}


def table(values):
    return pl.DataFrame({"size": values * 5, "other": np.arange(20.0)})


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("load", [pl.read_csv, duckdb.read_csv])
@pytest.mark.parametrize("values", [["39.1", "40", "NA", "-1e3"], ["181", "186", "NA", "195"]])
def test_numbers_left_as_text_are_not_taken_for_categories(read, load, values, tmp_path):
    table(values).write_csv(path := str(tmp_path / "sizes.csv"))
    with pytest.raises(ValueError, match=r"column 'size'.*null_values='NA'"):
        read(load(path))


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_codes_and_declared_categories_are_taken(read):
    for codes in (["1", "2", "3+", "NA"], ["1", "2", "3", None], ["01067", "10115", "NA", "NA"]):
        read(table(codes))
    read(table(["1", "2", "3", "NA"]).cast({"size": pl.Categorical}))


COUNTS = [str(3000 + 25 * row) for row in range(30)]
MEASUREMENTS = {
    "fractions": ["39.1", "40"] * 15,
    "a word": [*COUNTS[1:], "unknown"],
    "a limit": [*COUNTS[1:], "<3000"],
    "decimal commas": [f"{row},5" for row in range(30)],
    "thousands": [f"{1000 * row + 1:,}" for row in range(30)],
    "lakhs": [f"{row + 1},50,000" for row in range(30)],
    "points and commas": [f"{row + 1}.250.000,75 €" for row in range(30)],
    "prices": [f"${row}.00" for row in range(30)],
    "percentages": [f"{row}%" for row in range(30)],
}


@pytest.mark.parametrize("values", MEASUREMENTS.values(), ids=MEASUREMENTS)
def test_measurements_in_any_spelling_are_not_taken_for_categories(values):
    X = pl.DataFrame({"size": values, "other": np.arange(30.0)})
    for read in (
        lambda X: NaiveBayes().fit(X, [0, 1] * 15),
        READERS["gower"],
        Description.covering,
    ):
        with pytest.raises(ValueError, match=r"column 'size' of . holds numbers"):
            read(X)
        read(X.cast({"size": pl.Categorical}))


def test_many_whole_numbers_are_refused_where_nothing_was_parsed():
    def kinds(values, other):
        return NaiveBayes().fit({"size": values, "other": [other] * 30}, [0, 1] * 15).kinds_

    rows = csv.DictReader(["size,other", *(f"{count},a" for count in COUNTS)])
    with pytest.raises(ValueError, match="column 'size' of X holds numbers as text"):
        NaiveBayes().fit(list(rows), [0, 1] * 15)
    assert kinds(COUNTS, 1.0) == ["categorical", "gaussian"]
    for codes in ([f"1{count}" for count in COUNTS], [*COUNTS[1:], "0150"], ["1.0", "2.0"] * 15):
        assert kinds(codes, "a") == ["categorical"] * 2


@pytest.mark.parametrize("form", ["1{} 55", "10.0.{}.120", "2.{}.1", "555 1{} 4567", "{}.05.2020"])
def test_codes_of_grouped_digits_are_categories(form):
    X = {"code": [form.format(row) for row in range(10, 40)], "other": np.arange(30.0)}
    assert NaiveBayes().fit(X, [0, 1] * 15).kinds_ == ["categorical", "gaussian"]


def test_a_parameter_declares_categories_too():
    X = table(["1", "2", "3", "NA"])
    for kinds in ({"size": "categorical"}, ["categorical", "gaussian"]):
        assert NaiveBayes(kinds).fit(X, Y).kinds_ == ["categorical", "gaussian"]
    expected = pdist(table(list("abcd")), "gower")
    assert np.array_equal(pdist(X, "gower", categorical=["size"]), expected)


def test_queries_are_read_as_the_fit_was():
    X = table(["1", "NA", "3+", "2"])
    for model in (NaiveBayes(), KNeighborsClassifier(1, metric="gower")):
        assert model.fit(X, Y).predict(X[:2]).tolist() == Y[:2]


def test_the_mark_of_a_gap_is_named_where_numbers_are_needed():
    with pytest.raises(TypeError, match="null_values='NA'"):
        GaussianBayes().fit(table(["1.5", "2", "NA", "3"]), Y)


@pytest.mark.filterwarnings("error")
def test_a_duckdb_column_serves_as_labels_and_groups():
    X = np.random.default_rng(0).normal(size=(20, 2))
    frame = pd.DataFrame({"y": Y, "year": np.arange(20) // 5})
    relation = duckdb.from_df(frame)
    found = []
    for held in (frame, relation):
        report = evaluate(NaiveBayes(), X, held["y"], groups=held["year"], cv=2)
        selector = SequentialSelector(1, criterion=NaiveBayes(), cv=GroupKFold(2))
        found.append((str(report), selector.fit(X, held["y"], groups=held["year"]).score_))
    assert found[0] == found[1]


@pytest.mark.parametrize("hold", [lambda column: column, pl.Series, lambda c: pa.table({"at": c})])
def test_times_of_day_in_keys_keep_their_nanoseconds(hold):
    def blocks(numbers, keys):
        return numbers.of(keys, "keys", np.ones(len(keys), bool)).tolist()

    numbers = BlockNumbers()
    first = blocks(numbers, hold(pa.array([1000, 1001, 1002, 1001, None], pa.time64("ns"))))
    assert len(set(first[:3])) == 3
    assert first[3:] == [first[1], -1]
    assert blocks(numbers, hold(pa.array([1], pa.time64("us")))) == first[:1]
    assert blocks(numbers, hold(pa.array([1002], pa.time64("ns")))) == [first[2]]


def test_equal_categories_of_other_types_are_one_under_gower():
    days = [date(2020, 1, 1), date(2020, 1, 2)]
    first = pl.DataFrame({"day": days, "code": [Decimal("1.0"), Decimal("2.5")]})
    second = pd.DataFrame({"day": pd.to_datetime(days), "code": [1, 2.5]})
    assert cdist(first, second, "gower", categorical=["day", "code"]).tolist() == [[0, 1], [1, 0]]


def test_a_relation_in_place_of_ids_names_the_remedy():
    relation = duckdb.sql("select 0 as id")
    with pytest.raises(ValueError, match=r"ids must be 1-D.*relation\.pl"):
        StringIndex(["a"], ids=relation)
    with pytest.raises(ValueError, match=r"allowed must be 1-D.*relation\.pl"):
        StringIndex(["a"]).query("a", allowed=relation)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_large_frame_is_copied_whole(dtype, rng):
    X = rng.random((700_001, 3), dtype)
    copy = as_matrix(pl.DataFrame(X), "X")
    assert copy.flags.carray
    np.testing.assert_array_equal(copy, X, strict=True)
