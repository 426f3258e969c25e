"""The parameters of the metrics, as types from which an editor can offer them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from .._data import Layout

Cost: TypeAlias = Literal["squared", "absolute"]


class VectorOptions(TypedDict, total=False):
    """The parameters that one metric of vectors or tables or another takes."""

    p: float
    w: ArrayLike | None
    V: ArrayLike | None
    VI: ArrayLike | None
    k: int | None
    base: float | None
    centered: bool
    packed: bool
    categorical: Iterable[Hashable] | None
    min_overlap: float


class FoldOptions(TypedDict, total=False):
    """What a comparison of whole strings may ignore."""

    fold_case: bool
    fold_accents: bool
    fold_unicode: bool
    fold_punctuation: bool
    sort_words: bool


class MetricParams(TypedDict, total=False):
    """The parameters that one string metric or another takes."""

    weights: Sequence[float] | None
    substitutions: Mapping[tuple[Any, Any], float] | None
    transpose: bool | float
    normalize: bool
    prefix_weight: float


class StringOptions(FoldOptions, MetricParams):
    """Both of those."""


class ScoringOptions(TypedDict, total=False):
    """How an alignment of sequences is scored."""

    mode: Literal["global", "local", "semiglobal", "infix"]
    matrix: Any
    match: float | None
    mismatch: float | None
    gap_open: float | None
    gap_extend: float | None


class SeriesOptions(TypedDict, total=False):
    """What every elastic distance takes."""

    band: int | None
    band_fraction: float | None
    derivative: bool
    normalize: bool
    layout: Layout | None


class WarpingOptions(SeriesOptions, total=False):
    """What DTW takes."""

    cost: Cost
    penalty: float | None


class ElasticOptions(WarpingOptions, total=False):
    """The parameters that one elastic distance or another takes."""

    c: float
    nu: float
    lmbda: float
    g: float
    epsilon: float


class MetricOptions(VectorOptions, StringOptions, ScoringOptions, ElasticOptions):
    """The parameters of any named metric."""
