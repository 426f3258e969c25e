"""The metric and the cutoff of a join or a clustering of strings, from the caller's arguments."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, cast

from .._native import as_cutoff
from .lookup import resolve
from .strings import StringMetric

# 1 - 0.8 is just under 0.2 in floating point, and one edit in five must still pass.
_ROUNDING = 1e-12


def resolve_matching(
    metric: str | StringMetric,
    params: Mapping[str, Any],
    max_distance: float | None,
    min_similarity: float | None,
) -> tuple[StringMetric, float]:
    """A `metric` that is already resolved, as in a task on a cluster, is taken as it is."""
    if isinstance(metric, StringMetric):
        return metric, as_cutoff(max_distance, "max_distance")
    params = {"fold_unicode": True, **params}
    resolved = cast(StringMetric, resolve(metric, params, kind="strings"))
    if min_similarity is None:
        return resolved, as_cutoff(max_distance, "max_distance")
    if max_distance is not None:
        raise ValueError("pass either max_distance or min_similarity, not both")
    if not isinstance(min_similarity, Real) or not 0 <= min_similarity <= 1:
        raise ValueError(f"min_similarity must be a number from 0 to 1, not {min_similarity!r}")
    if not resolved.is_normalized:
        resolved = cast(StringMetric, resolve(metric, params | {"normalize": True}, kind="strings"))
    return resolved, 1 - float(min_similarity) + _ROUNDING
