"""Every statistical estimator, and data to fit them to.

`python -m tests.support.estimators` writes those of their pickles that are not stored yet.
"""

import json
import pickle
import warnings

import numpy as np
import pytest

from patternkit import classifiers, logic, preprocessing, projection, prototypes
from tests.support.inputs import DATA
from tests.support.stored import path_of

CASES = {case["name"]: case for case in json.loads((DATA / "worked_examples.json").read_text())}

CLASSIFIERS = [
    classifiers.GaussianBayes,
    classifiers.NaiveBayes,
    classifiers.Perceptron,
    classifiers.MinimumSquaredError,
    classifiers.HoKashyap,
    classifiers.SVC,
    classifiers.NearestPrototype,
    projection.FisherLDA,
    logic.DescriptionClassifier,
]
ESTIMATORS = [
    *CLASSIFIERS,
    projection.PCA,
    prototypes.ClassPrototypes,
    prototypes.MahalanobisOutliers,
    preprocessing.DistanceFeatures,
    preprocessing.KernelFeatureMap,
]

may_not_converge = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def worked(name):
    """The input and the answers of a worked example."""
    return CASES[name]["input"], CASES[name]["expected"]


def two_classes(name):
    """X, y and the answers of a worked example, whose first class is the positive one."""
    given, expected = worked(name)
    first, second = given["class_1"], given["class_2"]
    return np.array(first + second, float), np.repeat([1, 0], [len(first), len(second)]), expected


def blobs(count=90, features=4, classes=3, gap=2.0, seed=0):
    """Gaussian classes of unequal sizes, each with correlations of its own."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(count) % (classes + 1) % classes)
    mixing = np.eye(features) + rng.normal(size=(classes, features, features)) / (2 * features**0.5)
    noise = np.einsum("ij,ijk->ik", rng.normal(size=(count, features)), mixing[y])
    return noise + gap * rng.normal(size=(classes, features))[y], y


def output(model, X):
    """The most detailed thing that a fitted estimator says about patterns."""
    methods = ["predict_proba", "decision_function", "transform", "predict"]
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for kind in ESTIMATORS:
        if not (path := path_of(f"0.1-{kind.__name__}")).exists():
            path.write_bytes(pickle.dumps(kind().fit(*blobs(24, 2)), protocol=5))
