"""The options that say how an alignment is scored."""

import os
from typing import Any

from .. import _native
from .._data import as_pair_scores
from .._metrics import ScoringOptions, StringMetric
from .._sources import Sequences, sequence_source


def scorer(options: ScoringOptions, caller: str, **own: bool) -> StringMetric:
    """The metric ``"alignment"`` under users' options, and the parameters that `caller` sets."""
    if unknown := sorted(options.keys() - ScoringOptions.__optional_keys__):
        known = ", ".join(ScoringOptions.__annotations__)
        raise TypeError(f"{caller} has no option {unknown[0]!r}; scoring takes {known}")
    params = {**options, "matrix": as_pair_scores(options.get("matrix")), **own}
    return StringMetric(_native.Metric("strings", "alignment", params, True))


def read_scored(metric: StringMetric, sequences: Sequences, name: str) -> _native.Strings:
    strings = metric.read(as_collection(sequences, name), name, "query", None)
    metric.require_present(strings, name)
    return strings


def as_collection(sequences: Any, name: str) -> Any:
    is_alone = isinstance(sequences, str | bytes | os.PathLike)
    return sequence_source([sequences] if is_alone else sequences, name)
