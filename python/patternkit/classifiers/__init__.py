"""Classifiers that follow scikit-learn's estimator protocol."""

from ._neighbors import KNeighborsClassifier

__all__ = ["KNeighborsClassifier"]

# Pickles name the public path, so that private modules are free to move.
KNeighborsClassifier.__module__ = __name__
