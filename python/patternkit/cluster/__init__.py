"""Clusters of vectors, strings, series or places, under any metric."""

from .._learning.estimator import publish
from ._dbscan import DBSCAN
from ._kmeans import KMeans
from ._kmedoids import KMedoids

__all__ = ["DBSCAN", "KMeans", "KMedoids"]

publish(__name__, DBSCAN, KMeans, KMedoids)
