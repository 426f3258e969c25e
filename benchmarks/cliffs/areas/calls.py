"""The public calls that have no area of their own, each at a small size and a large one."""

import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn import discriminant_analysis, linear_model, metrics, preprocessing

from benchmarks import texts
from benchmarks.branching import correlated
from benchmarks.cliffs.areas.vectors import normal
from benchmarks.cliffs.cell import Cell, Race
from patternkit import classifiers, evaluation, prototypes, sequences, series
from patternkit.classifiers import GaussianBayes, NaiveBayes
from patternkit.distance import cdist
from patternkit.feature_selection import GeneticSelector
from patternkit.logic import DescriptionClassifier
from patternkit.preprocessing import (
    DistanceFeatures,
    KernelFeatureMap,
    LengthNormalizer,
    MaxAbsScaler,
)
from patternkit.projection import FisherLDA

# Each has its peer beside it, if one does the same work.
MODELS: dict[str, tuple[Any, Any]] = {
    "ho-kashyap": (classifiers.HoKashyap(max_iter=100, linear_program=False), None),
    "perceptron": (
        classifiers.Perceptron(max_iter=20),
        linear_model.Perceptron(max_iter=20, tol=None),
    ),
    "least-squares": (classifiers.MinimumSquaredError(), linear_model.RidgeClassifier()),
    "nearest-prototype": (classifiers.NearestPrototype(), None),
    "descriptions": (DescriptionClassifier(max_depth=4), None),
    "outliers": (prototypes.MahalanobisOutliers(), None),
    "class-prototypes": (prototypes.ClassPrototypes(), None),
    "fisher": (FisherLDA(), discriminant_analysis.LinearDiscriminantAnalysis()),
    "distance-features": (DistanceFeatures(normal(10, 8)), None),
    "kernel-map": (KernelFeatureMap(2), preprocessing.PolynomialFeatures(2)),
    "max-abs": (MaxAbsScaler(), preprocessing.MaxAbsScaler()),
    "genetic": (GeneticSelector(3, n_generations=5, random_state=0), None),
}
CANDIDATES = {"naive": NaiveBayes(), "full": GaussianBayes()}
STUDIES: dict[str, Any] = {
    "compare": partial(evaluation.compare, CANDIDATES),
    "select_and_test": partial(evaluation.select_and_test, CANDIDATES),
    "learning_curve": partial(evaluation.learning_curve, NaiveBayes(), sizes=[50, 500]),
    "feature_curve": partial(evaluation.feature_curve, NaiveBayes(), counts=[2, 8]),
    "bootstrap": lambda X, y: list(evaluation.Bootstrap(20).split(X, y)),
    "distance_curve": lambda X, _: evaluation.distance_curve(X, dimensions=[2, 8]),
}


def modelling(ours: Any, peer: Any, rows: int) -> Race:
    X, y = correlated(rows, 8, classes=3)

    def fit_and_apply(model: Any) -> Any:
        # The classes overlap, and the rules that seek a separating plane say so.
        with warnings.catch_warnings(action="ignore"):
            model.fit(X, y)
        return model.predict(X) if hasattr(model, "predict") else model.transform(X)

    rivals = {} if peer is None else {"scikit-learn": partial(fit_and_apply, peer)}
    return Race(partial(fit_and_apply, ours), rivals)


def studying(study: Any, rows: int) -> Race:
    return Race(partial(study, *correlated(rows, 8)))


def labels(count: int, columns: int) -> Any:
    return np.random.default_rng(0).integers(10, size=(columns, count))


def confusion(count: int) -> Race:
    pair = labels(count, 2)
    peer = partial(metrics.confusion_matrix, *pair)
    return Race(partial(evaluation.confusion, *pair), {"scikit-learn": peer})


def medoid(rows: int) -> Race:
    X = normal(rows, 8)
    return Race(partial(prototypes.medoid, X), {"the matrix": lambda: cdist(X, X).sum(1).argmin()})


def walks(count: int, length: int = 100) -> Any:
    return normal(count, length).cumsum(axis=1)


def ragged(count: int) -> list[Any]:
    return [walk[: 50 + row % 50] for row, walk in enumerate(walks(count))]


def reading(count: int) -> Race:
    folder = TemporaryDirectory()
    records = texts.codes(count, 150)
    Path(folder.name, "reads.fa").write_text("".join(f">read\n{text}\n" for text in records))
    # The call holds the folder, which is deleted along with it.
    return Race(lambda: list(sequences.read(Path(folder.name, "reads.fa"))))


ROWS = (1_000, 10_000)
CELLS = [
    *(Cell(name, partial(modelling, *pair), ROWS, 1.1) for name, pair in MODELS.items()),
    *(Cell(name, partial(studying, study), ROWS) for name, study in STUDIES.items()),
    Cell("confusion", confusion, (1_000, 100_000)),
    Cell("mcnemar", lambda n: Race(partial(evaluation.mcnemar, *labels(n, 3))), ROWS),
    Cell(
        "no_information_rate",
        lambda n: Race(partial(evaluation.no_information_rate, *labels(n, 2))),
        ROWS,
    ),
    Cell("medoid", medoid, (300, 3_000), 2),
    Cell("barycenter", lambda n: Race(partial(series.barycenter, walks(n))), (20, 200)),
    Cell("resample", lambda n: Race(partial(series.resample, walks(1, n)[0], n // 3)), ROWS),
    Cell(
        "tune_band",
        lambda n: Race(partial(series.tune_band, walks(n), np.arange(n) % 2)),
        (30, 120),
        2,
    ),
    Cell("lengths", lambda n: Race(partial(LengthNormalizer().fit_transform, ragged(n))), ROWS),
    Cell("read", reading, ROWS),
]
