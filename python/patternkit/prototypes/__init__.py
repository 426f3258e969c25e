"""A class summed up by a few typical patterns, and the patterns that are far from typical."""

from .._learning.estimator import publish
from ._outliers import MahalanobisOutliers
from ._representatives import ClassPrototypes, medoid

__all__ = ["ClassPrototypes", "MahalanobisOutliers", "medoid"]

publish(__name__, ClassPrototypes, MahalanobisOutliers, medoid)
