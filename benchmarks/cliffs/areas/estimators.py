"""The estimators' solvers, on awkward data and on both sides of each choice between them."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn import decomposition, naive_bayes, svm

from benchmarks.cliffs.cell import Cell, Race
from benchmarks.tables import Data, blobs, clusters, documents, spectrum
from patternkit.classifiers import SVC, NaiveBayes
from patternkit.projection import PCA


def race(ours: Any, peer: Any, make: Callable[[int], Data], size: int) -> Race:
    X, y = make(size)

    def fit(model: Any) -> None:
        # liblinear seldom converges on noisy tables, and says so.
        with warnings.catch_warnings(action="ignore"):
            model.fit(X, y)

    return Race(partial(fit, ours), {"scikit-learn": partial(fit, peer)})


def unscaled(rows: int) -> Data:
    X, y = clusters(rows, 20, 2)
    return X * np.logspace(-2, 4, 20), y


def repeated(rows: int) -> Data:
    X, y = clusters(rows, 8, 2)
    return np.sign(X), y


def unlabelled(X: Any) -> Data:
    return X, np.zeros(X.shape[0])


linear = partial(race, SVC(kernel="linear"), svm.LinearSVC(loss="hinge"))
kernel = partial(race, SVC(), svm.SVC())
few = partial(race, PCA(5), decomposition.PCA(5, svd_solver="arpack"))
words = partial(race, NaiveBayes("multinomial"), naive_bayes.MultinomialNB())

CELLS = [
    Cell(
        "linear-rows", partial(linear, lambda rows: clusters(rows, 20, 2)), (256, 257, 4000, 16_000)
    ),
    Cell(
        "linear-features",
        partial(linear, lambda width: clusters(2000, width, 2)),
        (10, 60, 150, 300),
        3,
    ),
    Cell("linear-unscaled", partial(linear, unscaled), (1000, 4000)),
    Cell("linear-repeated", partial(linear, repeated), (2000, 8000)),
    Cell(
        "linear-words",
        partial(linear, lambda count: documents(4000, count, 2)),
        (200, 2048, 2049, 50_000),
    ),
    Cell("rbf-text", partial(kernel, lambda rows: documents(rows, classes=2)), (300, 1000), 2),
    Cell(
        "rbf-classes", partial(kernel, lambda count: blobs(20 * count, 10, count)), (10, 30, 60), 2
    ),
    Cell("multinomial", partial(words, documents), (1000, 16_000)),
    Cell(
        "pca-spectrum",
        partial(few, lambda side: unlabelled(spectrum(side, side, 50))),
        (399, 400, 899, 900),
        3,
    ),
    Cell(
        "pca-noise",
        partial(few, lambda side: unlabelled(spectrum(side, side, 0))),
        (399, 400, 899, 900),
        3,
    ),
    Cell("pca-text", partial(few, documents), (399, 400, 4000)),
]
