"""Pictures of classifiers, projections, indexes, alignments and evaluations.

Each function draws on `ax`, or else on a new figure, and returns the axes. Labels and names are
shown as they are, and never read as mathematics. This module needs the extra ``plot``.
"""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    error.add_note('patternkit.plot needs matplotlib: in a clone, pip install ".[plot]"')
    raise

from ._alignments import dtw_alignment, string_alignment
from ._confusion import confusion_matrix
from ._evaluation import comparison, curve, distance_ratio
from ._projections import eigenfaces, projection, scree
from ._regions import decision_regions
from ._selection import selection_path
from ._thresholds import precision_recall_curve, roc_curve
from ._trees import kd_cells, rtree

__all__ = [
    "comparison",
    "confusion_matrix",
    "curve",
    "decision_regions",
    "distance_ratio",
    "dtw_alignment",
    "eigenfaces",
    "kd_cells",
    "precision_recall_curve",
    "projection",
    "roc_curve",
    "rtree",
    "scree",
    "selection_path",
    "string_alignment",
]
