"""The estimators' solvers, on awkward data and on both sides of each choice between them."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import hstack
from sklearn import decomposition, discriminant_analysis, linear_model, naive_bayes, svm

from benchmarks.cliffs.cell import Cell, Race
from benchmarks.tables import Data, blobs, clusters, documents, spectrum
from patternkit.classifiers import SVC, GaussianBayes, MinimumSquaredError, NaiveBayes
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


def framed(data: Data) -> Data:
    return pd.DataFrame(data[0]), data[1]


def beside_a_full_column(rows: int) -> Data:
    X, y = documents(rows, classes=2)
    return hstack([X, 1 + np.random.default_rng(0).random((rows, 1))], format="csr"), y


def projecting(shape: tuple[int, int, int], dtype: type) -> Race:
    rows, features, count = shape
    X = spectrum(rows, features, 1, dtype)
    sample = spectrum(count + 1, features, 1, dtype)
    ours, peer = PCA(count).fit(sample), decomposition.PCA(count).fit(sample)
    return Race(partial(ours.transform, X), {"scikit-learn": partial(peer.transform, X)})


linear = partial(race, SVC(kernel="linear"), svm.LinearSVC(loss="hinge"))
kernel = partial(race, SVC(), svm.SVC())
few = partial(race, PCA(5), decomposition.PCA(5, svd_solver="arpack"))
words = partial(race, NaiveBayes("multinomial"), naive_bayes.MultinomialNB())
many = partial(race, PCA(30), decomposition.PCA(30, svd_solver="covariance_eigh"))
every = partial(race, PCA(), decomposition.PCA(svd_solver="covariance_eigh"))
shared = partial(
    race, GaussianBayes("shared"), discriminant_analysis.LinearDiscriminantAnalysis("lsqr")
)
full = partial(
    race,
    GaussianBayes(),
    discriminant_analysis.QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1),
)
diagonal = partial(race, GaussianBayes("diagonal"), naive_bayes.GaussianNB())
squares = partial(
    race, MinimumSquaredError(standardize=False), linear_model.LinearRegression(tol=1e-12)
)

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
        (199, 200, 899, 900),
        3,
    ),
    Cell(
        "pca-noise",
        partial(few, lambda side: unlabelled(spectrum(side, side, 0))),
        (199, 200, 899, 900),
        3,
    ),
    Cell("pca-text", partial(few, documents), (399, 400, 3500, 4500)),
    Cell(
        "pca-scatter",
        partial(many, lambda width: unlabelled(spectrum(3000, width, 0))),
        (33, 200, 700, 1500),
        3,
    ),
    Cell(
        "pca-single",
        partial(many, lambda rows: unlabelled(spectrum(rows, 200, 50, np.float32))),
        (24_999, 25_000, 100_000),
    ),
    Cell(
        "pca-every",
        partial(every, lambda width: unlabelled(spectrum(2000, width, 0))),
        (23, 24, 300, 1023, 1024),
        3,
    ),
    Cell(
        "project-rows", lambda rows: projecting((rows, 500, 20), np.float64), (1, 33, 1000, 20_000)
    ),
    Cell(
        "project-features",
        lambda width: projecting((2_000_000 // width, width, 2), np.float32),
        (3, 272, 273, 100_000),
    ),
    Cell(
        "project-components",
        lambda count: projecting((2000, 1000, count), np.float32),
        (1, 17, 49, 900),
    ),
    Cell(
        "shared-features",
        partial(shared, lambda width: blobs(10_000, width, 3)),
        (2, 9, 65, 600),
        2,
    ),
    Cell("shared-classes", partial(shared, lambda count: blobs(20_000, 30, count)), (2, 50, 1000)),
    Cell("full-classes", partial(full, lambda count: blobs(20_000, 30, count)), (2, 50, 400, 1000)),
    Cell(
        "diagonal-features",
        partial(diagonal, lambda width: blobs(100, width, 10)),
        (10, 1000, 30_000),
    ),
    Cell(
        "frame-rows",
        partial(shared, lambda rows: framed(blobs(rows, 300, 2))),
        (4095, 4096, 20_000),
    ),
    Cell(
        "frame-classes",
        partial(shared, lambda count: framed(blobs(20_480, 40, count))),
        (20, 21, 200),
    ),
    Cell("linear-full-column", partial(linear, beside_a_full_column), (1000, 4000)),
    Cell(
        "squares-words",
        partial(squares, lambda count: documents(4000, count, 2)),
        (100, 512, 513, 20_000),
        2,
    ),
]
