"""The measures of a set of predictions, and how they are shown."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from patternkit.evaluation import confusion, error_632, no_information_rate
from tests.support.estimators import worked


def test_the_worked_matrix():
    given, expected = worked("confusion_measures")
    counts = np.ravel(given["matrix"])
    found = confusion(np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts))
    assert found.matrix.tolist() == given["matrix"]
    assert (found.accuracy, found.error) == pytest.approx(
        (expected["accuracy"], expected["error_rate"])
    )
    for measure in ["sensitivity", "specificity", "precision"]:
        assert getattr(found, measure)[0] == pytest.approx(expected[measure])
    assert found.interval == pytest.approx(binomtest(185, 200).proportion_ci(method="wilson"))
    assert found.error_interval == (1 - found.interval.high, 1 - found.interval.low)


def test_the_worked_blends():
    given, expected = worked("bootstrap_632_and_632_plus")
    cases = list(zip(*given.values(), strict=True))
    assert [error_632(*case[:2]) for case in cases] == pytest.approx(expected["error_632"])
    assert [error_632(*case) for case in cases] == pytest.approx(expected["error_632_plus"])


def test_the_worked_no_information_rate():
    given, expected = worked("no_information_rate")
    assert no_information_rate(*given.values()) == pytest.approx(expected["gamma"])


@given(st.lists(st.tuples(st.sampled_from("bcd"), st.sampled_from("abc")), min_size=1))
def test_each_measure_is_its_definition_or_nan_with_a_reason(pairs):
    found = confusion(*zip(*pairs, strict=True))
    for place, label in enumerate(found.classes):
        trials = {
            "sensitivity": [said == label for true, said in pairs if true == label],
            "specificity": [said != label for true, said in pairs if true != label],
            "precision": [true == label for true, said in pairs if said == label],
        }
        for measure, hits in trials.items():
            expected = sum(hits) / len(hits) if hits else np.nan
            assert getattr(found, measure)[place] == pytest.approx(expected, nan_ok=True)
            assert ((measure, label) in found.undefined) == (not hits)


def test_the_reason_is_printed():
    assert "precision of b is undefined: this class was never predicted" in str(
        confusion(["a", "b"], ["a", "a"])
    )


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        (pd.Series(["a", "b", "b"], index=[2, 1, 0], dtype="category"), pl.Series(list("aab"))),
        ([False, True, True], np.array([0.0, 0.0, 1.0])),
        (pd.array([2**62, 2**62 + 1, 2**62 + 1]), np.array([0, 0, 1], np.uint64) + 2**62),
    ],
)
def test_labels_are_matched_by_value_and_position(truth, said):
    assert confusion(truth, said).matrix.tolist() == [[1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("truth", "said", "error", "cause"),
    [
        ([1, 2], ["1", "2"], TypeError, "use one type"),
        ([1, 2], [1], ValueError, "y_true has 2 labels, but y_pred has 1"),
        ([], [], ValueError, "empty"),
        ([1, 2], [1, None], ValueError, "y_pred"),
        ([0, 1], [0.2, 0.9], ValueError, "continuous"),
        ("ab", "ab", TypeError, "collection"),
    ],
)
def test_bad_labels_are_refused(truth, said, error, cause):
    with pytest.raises(error, match=cause):
        confusion(truth, said)


def test_labels_stay_text_in_a_notebook_and_a_terminal():
    found = confusion(["<script>x</script>", "\x1b[2J\n", "a&b"], ["a&b"] * 3)
    page = found._repr_html_()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "\x1b" not in str(found)
    assert r"\x1b[2J\n" in str(found)


def test_times_stay_times():
    days = np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]")
    found = confusion(days, days[[0, 0]])
    assert list(found.undefined) == [("precision", days[1])]
    assert "precision of 2020-01-02" in str(found)
    assert confusion(days[:1], days[1:]).classes.dtype == days.dtype


def test_the_dataframe_has_a_row_for_each_class():
    table = confusion(list("aab"), list("abb")).to_frame()
    assert table.loc["a"].to_dict() == {
        "support": 2,
        "sensitivity": 0.5,
        "specificity": 1,
        "precision": 1,
    }


def test_one_error_never_prints_as_a_perfect_score():
    assert "Accuracy 99.999% " in str(confusion(np.zeros(100_000), np.arange(100_000) == 0))


def test_very_many_classes_need_no_matrix():
    labels = np.arange(200_000)
    found = confusion(labels, labels - labels % 2)
    assert found.balanced_accuracy == 0.5
    assert len(str(found).splitlines()) < 65
