"""Edit distance between one pair of strings. For many, see `patternkit.distance`."""

# Exported directly: a Python wrapper would take longer than a short pair does.
from ._native import levenshtein

__all__ = ["levenshtein"]
