"""Evaluation and wrapper selection run on the cluster through joblib's Dask back end."""

import os

import joblib
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier

from patternkit.classifiers import GaussianBayes, KNeighborsClassifier
from patternkit.evaluation import compare, evaluate
from patternkit.feature_selection import SequentialSelector

X, y = load_wine(return_X_y=True)


class Traced(GaussianBayes):
    def fit(self, X, y):
        super().fit(X, y)
        self.process_ = os.getpid()
        return self


def assert_fitted_by_workers(report, client):
    assert {model.process_ for model in report.estimators} <= {*client.run(os.getpid).values()}


@pytest.mark.parametrize("method", ["kfold", ".632+"])
def test_evaluate(client, method):
    options = {"method": method, "repeats": 4, "return_estimators": True}
    expected = evaluate(Traced(), X, y, n_jobs=1, **options)
    with joblib.parallel_config("dask"):
        found = evaluate(Traced(), X, y, **options)
    assert_fitted_by_workers(found, client)
    assert_array_equal(found.fold_scores, expected.fold_scores)
    assert_array_equal(found.matrix, expected.matrix)


def test_compare(client):
    models = {"Bayes": Traced(), "5-NN": KNeighborsClassifier()}
    expected = compare(models, X, y, n_jobs=1)
    with joblib.parallel_config("dask"):
        found = compare(models, X, y, return_estimators=True)
    assert_fitted_by_workers(found.reports["Bayes"], client)
    assert found.tests == expected.tests


def test_wrapper_selection(client):
    selector = SequentialSelector(2, criterion=DecisionTreeClassifier(random_state=0), cv=2)
    expected = selector.fit(X, y).best_per_size_
    with joblib.parallel_config("dask"):
        assert selector.fit(X, y).best_per_size_ == expected
        process = SequentialSelector(1, criterion=lambda X, y: os.getpid()).fit(X, y).score_
    assert process in client.run(os.getpid).values()
