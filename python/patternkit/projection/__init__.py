"""Linear projections: onto the directions of most variance, or of best class separation."""

from .._learning.estimator import publish
from ._fisher import FisherLDA
from ._pca import PCA

__all__ = ["PCA", "FisherLDA"]

publish(__name__, PCA, FisherLDA)
