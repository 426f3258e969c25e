"""New representations of patterns, as scikit-learn transformers.

`MaxAbsScaler`, which divides each column by its largest magnitude, is scikit-learn's own.
"""

from sklearn.preprocessing import MaxAbsScaler

from .._learning.estimator import publish
from ._distances import DistanceFeatures
from ._length import LengthNormalizer
from ._neighbors import KNeighborsTransformer
from ._polynomial import KernelFeatureMap

__all__ = [
    "DistanceFeatures",
    "KNeighborsTransformer",
    "KernelFeatureMap",
    "LengthNormalizer",
    "MaxAbsScaler",
]

publish(__name__, DistanceFeatures, KNeighborsTransformer, KernelFeatureMap, LengthNormalizer)
