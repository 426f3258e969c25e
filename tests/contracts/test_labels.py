"""Labels of any type, in any container, name the same classes and come back as they were given."""

from datetime import date
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import accuracy_score

from tests.support.answers import assert_alike, noting
from tests.support.catalogue import each_entry

#: Each holds three names in ascending order, and a container.
LABELS = {
    "strings": ("abc", list),
    "trailing NULs": (["a", "a\0", "b"], list),
    "bytes": ([b"", b"\0", b"\xff"], tuple),
    "members of a str Enum": (list(Enum("Suit", {"a": "x", "b": "y", "c": "z"}, type=str)), list),
    "huge integers": ([2**63 - 1, 2**63, 2**64 + 5], list),
    "dates": ([date(2020, 1, day) for day in (1, 2, 3)], list),
    "pandas": ("abc", lambda y: pd.Series(y, range(len(y), 0, -1), "category")),
    "pandas nullable": ([2**60, 2**60 + 1, 2**60 + 2], lambda y: pd.Series(y, dtype="Int64")),
    "polars": (["a", "a\0", "b"], pl.Series),
}
GAPPED = {
    "Arrow dictionary": lambda y: pa.chunked_array([pa.array(y, mask=y < 0).dictionary_encode()]),
    "masked": lambda y: np.ma.masked_less(y, 0),
    "None": lambda y: np.where(y < 0, None, y).tolist(),
    "NaN": lambda y: np.where(y < 0, np.nan, y),
    "NaT": lambda y: np.where(y < 0, np.datetime64("NaT", "D"), y.astype("M8[D]")),
    "NA": lambda y: pd.Series(y, dtype="Int64").mask(y < 0),
    "null": lambda y: pl.Series(y).replace(-1, None),
}

each_supervised = each_entry(where=lambda entry: entry.is_supervised)
each_classifier = each_entry(where=lambda entry: entry.has("score") and entry.is_supervised)


def run(entry, relabel):
    X, y = entry.sample()
    return entry.run(relabel(X) if entry.data == "labels" else X, relabel(y))


@each_supervised
def test_the_type_and_container_of_labels_do_not_matter(entry):
    numbered = run(entry, np.array)
    labelled = [
        name for name in numbered if name.endswith((".predict", ".predictions", ".classes"))
    ]
    for case, (names, hold) in LABELS.items():
        named = np.fromiter(names, object)
        expected = numbered | {name: named[numbered[name]] for name in labelled}
        with noting(case):
            assert_alike(
                run(entry, lambda y, named=named, hold=hold: hold(named[y].tolist())), expected
            )


@each_supervised
def test_a_missing_label_is_refused_by_position(entry):
    for case, hold in GAPPED.items():
        with noting(case), pytest.raises(ValueError, match=r"y(_true)?\[17\] is missing"):
            run(entry, lambda y, hold=hold: hold(np.where(np.arange(len(y)) == 17, -1, y)))


@each_classifier
def test_the_score_is_the_accuracy_for_labels_of_any_type(entry):
    X, y = entry.sample()
    weights = np.arange(len(y))
    expected = accuracy_score(y, entry.make(X, y).predict(X), sample_weight=weights)
    for case, (names, hold) in LABELS.items():
        named = hold([names[label] for label in y])
        with noting(case):
            assert entry.make(X, named).score(X, named, weights) == pytest.approx(expected)
    with pytest.raises(ValueError, match="labels such as"):
        entry.make(X, y).score(X, y.astype(str))


def votes_by_pairs(entry):
    return bool({"multi_class", "decision_function_shape"} & entry.defaults.keys())


@each_entry(where=votes_by_pairs)
def test_a_machine_for_each_pair_of_very_many_classes_is_refused(entry):
    X, _ = entry.sample(5001)
    with pytest.raises(ValueError, match="5,001 classes"):
        entry.make(X, np.arange(len(X)))
