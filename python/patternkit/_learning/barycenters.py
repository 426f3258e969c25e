"""The means of series under DTW: one barycentre, or several by k-means from medoids."""

from typing import Any

import numpy as np

from .._metrics.series import SeriesMetric
from ..series import barycenter
from .arrays import Array
from .medoids import find_medoids
from .patterns import Measure

_MAX_ROUNDS = 30


def find_barycenters(
    patterns: Array, count: int, measure: Measure, random: np.random.RandomState
) -> list[Array]:
    """`count` barycentres, or fewer if so many series are not distinct."""
    rule = measure.rule
    assert isinstance(rule, SeriesMetric)

    def mean(members: Array, init: Array | None) -> Array:
        params: dict[str, Any] = {
            key: rule.params.get(key) for key in ("band", "band_fraction", "penalty", "layout")
        }
        return barycenter(members, init=init, n_jobs=measure.n_jobs, **params)

    if count == 1:
        return [mean(patterns, None)]
    centers = list(patterns[find_medoids(patterns, count, measure, random)])
    owners = np.full(len(patterns), -1)
    for _ in range(_MAX_ROUNDS):
        before, (_, owners) = owners, measure.nearest(patterns, as_series_array(centers))
        if (owners == before).all():
            break
        centers = [mean(patterns[owners == own], centers[own]) for own in np.unique(owners)]
    return centers


def as_series_array(series: list[Array]) -> Array:
    """One series in each row if their lengths agree, and else an array of objects."""
    if len({np.shape(each) for each in series}) == 1:
        return np.stack(series)
    return np.fromiter(series, object, len(series))
