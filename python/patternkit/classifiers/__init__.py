"""Classifiers that follow scikit-learn's estimator protocol."""

from .._learning.estimator import publish
from ._gaussian import GaussianBayes
from ._ho_kashyap import HoKashyap
from ._least_squares import MinimumSquaredError
from ._naive import NaiveBayes
from ._nearest_prototype import NearestPrototype
from ._neighbors import KNeighborsClassifier
from ._perceptron import Perceptron
from ._svc import SVC

__all__ = [
    "SVC",
    "GaussianBayes",
    "HoKashyap",
    "KNeighborsClassifier",
    "MinimumSquaredError",
    "NaiveBayes",
    "NearestPrototype",
    "Perceptron",
]

publish(__name__, *(globals()[name] for name in __all__))
