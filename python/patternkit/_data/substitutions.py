"""Substitution matrices, whose rows and columns are labelled by letters."""

from collections.abc import Mapping
from typing import Any

from .containers import column_names, is_frame, row_labels
from .numbers import as_floats


def as_pair_scores(matrix: Any) -> Any:
    """A labelled table as a dict of scores by pair of letters. Anything else is left as it is."""
    if is_frame(matrix):
        columns, labels = column_names(matrix) or [], row_labels(matrix)
        is_labelled = labels is not None and all(isinstance(label, str) for label in labels)
        rows = list(labels) if is_labelled else columns
        values = matrix
    elif isinstance(matrix, tuple) and len(matrix) == 2 and isinstance(matrix[0], str):
        columns = rows = list(matrix[0])
        values = matrix[1]
    else:
        # Biopython's matrices are arrays that also have a mapping's methods.
        is_keyed = hasattr(matrix, "items") and not isinstance(matrix, Mapping)
        return dict(matrix.items()) if is_keyed else matrix
    scores = as_floats(values, "matrix")
    if scores.shape != (len(rows), len(columns)):
        raise ValueError(f"matrix has {len(columns)} letters, but scores of shape {scores.shape}")
    return {
        (x, y): score
        for x, row in zip(rows, scores.tolist(), strict=True)
        for y, score in zip(columns, row, strict=True)
    }
