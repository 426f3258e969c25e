"""Finds the scaler in front of a classifier, so that a fast path can take both into account."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

#: Each shifts and stretches every feature by itself. A subclass might not.
_SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)


def split_scaler(model: Any) -> tuple[Any, Any]:
    """The scaler and the last step of a pipeline of just those. Otherwise None and the model."""
    if type(model) is not Pipeline or not model.steps:
        return None, model
    *first, last = (step for _, step in model.steps)
    first = [step for step in first if step is not None and step != "passthrough"]
    if not first:
        return None, last
    # Without `copy`, a scaler would overwrite the caller's data.
    is_scaler = len(first) == 1 and type(first[0]) in _SCALERS and first[0].copy is True
    return (first[0], last) if is_scaler else (None, model)
