"""Which class a measure of one class measures, and that it says so."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold

from patternkit.classifiers import GaussianBayes, NaiveBayes
from patternkit.evaluation import compare, evaluate, learning_curve, select_and_test

X, FLAGS = make_classification(200, 6, weights=[0.85], random_state=0)
NAMES = np.where(FLAGS, "Chinstrap", "other")
FOLDS = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, FLAGS))
MODEL = GaussianBayes("shared")
OF_ONE_CLASS = [
    "f1",
    "average_precision",
    "recall",
    "precision",
    "jaccard",
    "neg_negative_likelihood_ratio",
    metrics.make_scorer(metrics.fbeta_score, beta=2),
    metrics.get_scorer("average_precision"),
]


@pytest.mark.parametrize("pos_label", [None, "other"])
@pytest.mark.parametrize("scoring", OF_ONE_CLASS, ids=str)
def test_named_classes_score_as_flags_of_the_positive_do(scoring, pos_label):
    label, before = pos_label or "Chinstrap", repr(scoring)
    report = evaluate(MODEL, X, NAMES, cv=FOLDS, scoring=scoring, pos_label=pos_label)
    flagged = evaluate(MODEL, X, np.where(label == NAMES, 1, 0), cv=FOLDS, scoring=scoring)
    assert report.score == pytest.approx(flagged.score)
    assert report.baseline_score == pytest.approx(flagged.baseline_score, nan_ok=True)
    assert f" of {label} {report.score:.3f}" in str(report)
    assert pickle.loads(pickle.dumps(report)).pos_label == label
    assert repr(scoring) == before


@pytest.mark.parametrize(
    ("rare", "common", "expected"),
    [
        (0, 1, 1),
        (0.0, 1.0, 1.0),
        (-1, 1, 1),
        (False, True, True),
        (1, 2, 1),
        (2, 1, 2),
        (2, 4, 2),
        ("0", "1", "0"),
        ("z", "a", "z"),
    ],
)
def test_the_default_is_the_rarer_unless_the_labels_have_a_convention(rare, common, expected):
    y = np.where(FLAGS, rare, common)
    report = evaluate(MODEL, X, y, scoring="f1")
    assert (report.pos_label, report.score_name) == (expected, f"F1 of {expected}")
    assert report.score == pytest.approx(
        metrics.f1_score(y, report.predictions, pos_label=expected)
    )


def test_a_tie_goes_to_the_second():
    assert evaluate(MODEL, X, ["b", "a"] * 100, scoring="f1").pos_label == "b"


def test_roc_auc_and_means_over_classes_have_no_positive():
    for scoring in ("roc_auc", "f1_macro", "recall_macro"):
        a, b = (evaluate(MODEL, X, NAMES, scoring=scoring, pos_label=c) for c in set(NAMES))
        assert str(a) == str(b)


def test_comparisons_and_curves_name_the_class():
    for result in (
        compare({"a": MODEL, "b": NaiveBayes()}, X, NAMES, scoring="average_precision"),
        learning_curve(MODEL, X, NAMES, [60], scoring="average_precision"),
    ):
        assert "average precision of Chinstrap" in str(result)
        assert set(result.to_frame()["score_name"]) == {"Average precision of Chinstrap"}


def test_the_choice_and_its_final_test_measure_the_same_class():
    y = ["a", "b"] * 70 + ["a"] * 10 + ["b"] * 45 + ["a"] * 5
    final = select_and_test({"a": MODEL}, X, y, test=np.arange(150, 200), scoring="f1")
    assert final.comparison.reports["a"].score_name == final.report.score_name == "F1 of a"


def test_a_scorer_keeps_its_own_positive():
    scorer = metrics.make_scorer(metrics.f1_score, pos_label="other")
    assert evaluate(MODEL, X, NAMES, scoring=scorer).score_name == "Score of other"
    with pytest.raises(ValueError, match="that of the scorer is 'other'"):
        evaluate(MODEL, X, NAMES, scoring=scorer, pos_label="Chinstrap")


def test_a_positive_that_cannot_be_is_refused():
    with pytest.raises(ValueError, match="pos_label must be 'Chinstrap' or 'other', not 1"):
        evaluate(MODEL, X, NAMES, pos_label=1)
    with pytest.raises(ValueError, match="pos_label is for two classes, but y has 3"):
        evaluate(MODEL, X, np.arange(200) % 3, pos_label=1)
