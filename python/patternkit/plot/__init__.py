"""Pictures of classifiers, projections, indexes, alignments and evaluations.

Each function draws on `ax`, or else on a new figure, and returns the axes. Labels and names are
shown as they are, and never read as mathematics. This module needs the extra ``plot``.
"""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    error.add_note("patternkit.plot needs matplotlib: pip install 'patternkit[plot]'")
    raise

from ._alignments import dtw_alignment, string_alignment
from ._evaluation import comparison, confusion_matrix, curve, distance_ratio, selection_path
from ._projections import eigenfaces, projection, scree
from ._regions import decision_regions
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
    "projection",
    "rtree",
    "scree",
    "selection_path",
    "string_alignment",
]
