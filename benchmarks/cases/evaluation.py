"""Whole evaluations, from an estimator and its data to an accuracy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray
from sklearn import config_context, neighbors
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.case import Case, Contender, Contest
from patternkit.classifiers import (
    GaussianBayes,
    KNeighborsClassifier,
    MinimumSquaredError,
    NaiveBayes,
)
from patternkit.evaluation import Bootstrap, evaluate

PEERS = ["numpy", "scipy", "scikit-learn", "joblib"]

Data = tuple[NDArray[Any], NDArray[Any]]


def cancer() -> Data:
    X, y = load_breast_cancer(return_X_y=True)
    return X, y


def clusters(rows: int) -> Data:
    X, y = make_classification(rows, 30, n_informative=15, n_redundant=0, random_state=0)
    return np.ascontiguousarray(X), y


def unscaled() -> Data:
    X, y = make_classification(800, 18, n_informative=9, n_redundant=0, scale=None, random_state=0)
    return np.ascontiguousarray(X), y


def unshared_cores() -> Any:
    """Workers would otherwise inherit the benchmark's thread count, and fight for the cores."""
    return parallel_config("loky", inner_max_num_threads=1)


def at_each_setting(threads: int, scores: Callable[..., Any]) -> dict[str, Contender]:
    """scikit-learn with and without worker processes, which stay warm from call to call."""

    def call(jobs: int) -> Any:
        with config_context(assume_finite=True, skip_parameter_validation=True), unshared_cores():
            return scores(n_jobs=jobs)

    return {f"scikit-learn n_jobs={n}": Contender(partial(call, n)) for n in sorted({1, threads})}


def fold_scores(model: Any, X: Any, y: Any, **options: Any) -> Contender:
    def call() -> Any:
        with unshared_cores():
            return evaluate(model, X, y, **options)

    return Contender(call, lambda report: report.fold_scores)


def leave_one_out(threads: int, ours: Any, peer: Any, data: Callable[[], Data] = cancer) -> Contest:
    X, y = data()
    theirs = partial(cross_val_score, peer, X, y, cv=LeaveOneOut())
    return Contest(fold_scores(ours, X, y, method="loo"), at_each_setting(threads, theirs))


def resampled(
    threads: int,
    model: Any,
    data: Callable[[], Data],
    cv: Any,
    method: str = "kfold",
) -> Contest:
    """Both sides fit the same scikit-learn estimator to the same splits, with the same workers."""
    X, y = data()

    def theirs(n_jobs: int) -> Any:
        return cross_validate(model, X, y, cv=cv, n_jobs=n_jobs)["test_score"]

    ours = fold_scores(model, X, y, method=method, cv=cv, n_jobs=threads)
    return Contest(ours, at_each_setting(threads, theirs), tolerance=1e-12)


def grouped(threads: int) -> Contest:
    """Both sides hold every group out once, so they test the same rows."""
    (X, y), groups = clusters(30_000), np.random.default_rng(0).integers(0, 10_000, 30_000)
    ours, plain = (
        Contender(
            partial(evaluate, NaiveBayes(), X, y, groups=groups, stratify=each),
            lambda report: report.rows,
        )
        for each in (True, False)
    )
    return Contest(ours, {"patternkit with stratify=False": plain})


FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
FORMULAS = {
    "knn": ("5-NN", KNeighborsClassifier(), neighbors.KNeighborsClassifier(algorithm="brute")),
    "shared": ("Linear Bayes", GaussianBayes("shared"), LinearDiscriminantAnalysis("lsqr")),
    "full": ("Quadratic Bayes", GaussianBayes(), QuadraticDiscriminantAnalysis(tol=0)),
    "naive": ("Naive Bayes", NaiveBayes(), GaussianNB(var_smoothing=0)),
    "squares": ("Least squares", MinimumSquaredError(), RidgeClassifier(0, solver="cholesky")),
}

CASES = [
    *(
        Case(
            f"loo-{name}",
            f"{work}, leave-one-out of 569 x 30",
            100,
            partial(leave_one_out, ours=ours, peer=peer),
        )
        for name, (work, ours, peer) in FORMULAS.items()
    ),
    *(
        Case(
            f"scaled-loo-{name}",
            f"{work} after StandardScaler, leave-one-out of 800 x 18",
            50,
            partial(
                leave_one_out,
                ours=make_pipeline(StandardScaler(), ours),
                peer=make_pipeline(StandardScaler(), peer),
                data=unscaled,
            ),
        )
        for name, (work, ours, peer) in FORMULAS.items()
        if name in ("knn", "full", "squares")
    ),
    Case("groups", "Stratified folds of 10,000 groups, 30,000 x 30", 0.5, grouped),
    Case(
        "kfold-small",
        "Ten folds of scikit-learn's logistic pipeline, 569 x 30",
        1,
        partial(
            resampled,
            model=make_pipeline(StandardScaler(), LogisticRegression()),
            data=cancer,
            cv=FOLDS,
        ),
    ),
    Case(
        "kfold-large",
        "Ten folds of scikit-learn's decision tree, 5,000 x 30",
        1,
        partial(
            resampled,
            model=DecisionTreeClassifier(random_state=0),
            data=partial(clusters, 5000),
            cv=FOLDS,
        ),
    ),
    Case(
        "bootstrap",
        "200 replicates of scikit-learn's naive Bayes, 10,000 x 30",
        None,
        partial(
            resampled,
            model=GaussianNB(),
            data=partial(clusters, 10_000),
            cv=Bootstrap(random_state=0),
            method="bootstrap",
        ),
    ),
]
