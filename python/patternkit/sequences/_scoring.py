"""The options that say how an alignment is scored."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from .. import _native
from .._data import as_floats, column_names, is_frame, row_labels
from .._metrics import StringMetric
from .._sources import Sequences, without_names


class ScoringOptions(TypedDict, total=False):
    mode: Literal["global", "local", "semiglobal", "infix"]
    matrix: Any
    match: float | None
    mismatch: float | None
    gap_open: float | None
    gap_extend: float | None


def scorer(options: ScoringOptions, caller: str, **own: bool) -> StringMetric:
    """The metric ``"alignment"`` under users' options, and the parameters that `caller` sets."""
    if unknown := sorted(options.keys() - ScoringOptions.__optional_keys__):
        known = ", ".join(ScoringOptions.__annotations__)
        raise TypeError(f"{caller} has no option {unknown[0]!r}; scoring takes {known}")
    params = {**options, "matrix": _as_table(options.get("matrix")), **own}
    return StringMetric(_native.Metric("strings", "alignment", params, True))


def read_scored(metric: StringMetric, sequences: Sequences, name: str) -> _native.Strings:
    strings = metric.read(as_collection(sequences), name, "query", None)
    metric.require_present(strings, name)
    return strings


def as_collection(sequences: Any) -> Any:
    return [sequences] if isinstance(sequences, str | bytes) else without_names(sequences)[1]


def _as_table(matrix: Any) -> Any:
    """A labelled table as a dict of scores by pair of letters. Anything else is left as it is."""
    if is_frame(matrix):
        columns, labels = column_names(matrix) or [], row_labels(matrix)
        rows = list(labels) if labels is not None and set(labels) == set(columns) else columns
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
