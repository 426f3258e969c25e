"""k-means under any metric that has a mean: the arithmetic one, or the barycentre of DTW.

Each round gives every pattern to its nearest centre, and moves the centres to the means (Lloyd,
1982). A barycentre is moved by one round of DBA, which is enough to lower the sum.
Cost: n * k distances for a round, of which a search rules most out, and under DTW n paths.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._data import is_sparse
from .._metrics import Metric
from .arrays import Array
from .clustering import Sample, Show, spread_start, stage


class Partition(NamedTuple):
    #: As the metric reads them.
    centers: Array
    labels: Array
    inertia: float
    rounds: int
    has_converged: bool


def k_means(
    sample: Sample,
    count: int,
    random: np.random.RandomState,
    *,
    tries: int,
    max_rounds: int = 300,
    tol: float = 1e-5,
    show: Show = None,
) -> Partition:
    """The best of several starts. It has fewer centres if so many patterns are not distinct."""

    def costs_of(rows: Array) -> Array:
        return squared(sample.to_rows(rows), sample.metric)

    def attempt(number: int) -> Partition:
        own = stage(show, number / tries, (number + 1) / tries)
        start = sample.take(spread_start(costs_of, len(sample), count, random, stage(own, 0, 0.1)))
        return refine(sample, start.patterns, max_rounds, tol, stage(own, 0.1, 1))

    return min(map(attempt, range(tries)), key=lambda partition: partition.inertia)


def barycenters(sample: Sample, count: int, random: np.random.RandomState) -> list[Array]:
    """`count` means of series, or fewer. One is what `series.barycenter` gives."""
    if count > 1:
        return list(k_means(sample, count, random, tries=1).centers)
    metric: Any = sample.metric
    start = metric.most_central(sample.patterns, sample.n_jobs)
    return [metric.written(metric.barycenter(sample.patterns, start, n_jobs=sample.n_jobs))]


def refine(
    sample: Sample, centers: Any, max_rounds: int, tol: float, show: Show = None
) -> Partition:
    """Move centres until a round lowers the inertia by no more than the share `tol`."""
    metric, inertia = sample.metric, math.inf
    distances, labels = sample.nearest(centers)
    for rounds in range(1, max_rounds + 1):
        centers, owners = _without_empty(sample, centers, labels, distances)
        centers = _moved(sample, centers, owners)
        distances, labels = sample.nearest(centers)
        before, inertia = inertia, float(squared(distances, metric).sum())
        # Equal clusters have equal arithmetic means, but DBA goes on improving.
        is_fixed = metric.mean == "arithmetic" and (labels == owners).all()
        if has_converged := is_fixed or inertia >= before * (1 - tol):
            break
        if show:
            show(rounds / max_rounds)
    return Partition(as_given(metric, centers), labels, inertia, rounds, bool(has_converged))


def squared(distances: Array, metric: Metric[Any]) -> Array:
    """What patterns pay for these distances from their centres."""
    if metric.minkowski == (2, False):
        return distances
    largest = distances.max(initial=0)
    if largest and not 1e-145 < largest < 1e145:
        raise ValueError("the squared distances are out of float64's range; scale the data")
    return np.square(distances)


def as_given(metric: Any, centers: Any) -> Array:
    """Centres as an array that the metric can read: of objects, for series of unequal lengths."""
    if metric.mean == "arithmetic":
        return np.asarray(centers.matrix)
    return as_series_array([metric.written(centers[row]) for row in range(len(centers))])


def as_series_array(series: list[Array]) -> Array:
    """One series in each row if their lengths agree, and else an array of objects."""
    if len({np.shape(each) for each in series}) == 1:
        return np.stack(series)
    return np.fromiter(series, object, len(series))


def _without_empty(sample: Sample, centers: Any, labels: Array, distances: Array) -> Any:
    """Replace each centre that has no pattern by one of the farthest patterns, or else drop it."""
    metric, count = sample.metric, len(centers)
    empty = np.flatnonzero(np.bincount(labels, minlength=count) == 0)
    if len(empty) == 0:
        return centers, labels
    farthest = np.argsort(-distances, kind="stable")[: len(empty)]
    farthest = farthest[distances[farthest] > 0]
    sources, labels = np.arange(count), labels.copy()
    labels[farthest] = empty[: len(farthest)]
    sources[labels[farthest]] = count + np.arange(len(farthest))
    used, labels = np.unique(labels, return_inverse=True)
    if metric.mean == "barycenter":
        # Only DBA starts from the old centres.
        centers = metric.concatenate([centers, sample.take(farthest).patterns])
        centers = metric.take(centers, sources[used])
    return centers, labels


def _moved(sample: Sample, centers: Any, labels: Array) -> Any:
    metric: Any = sample.metric
    if metric.mean == "barycenter":
        return metric.averaged(sample.patterns, labels, centers, sample.n_jobs)[0]
    sizes, rows = np.bincount(labels), np.arange(len(labels) + 1)
    members = csr_array((np.ones(len(labels)), labels, rows), (len(labels), len(sizes)))
    sums = members.T @ sample.patterns.matrix
    means = (sums.toarray() if is_sparse(sums) else sums) / sizes[:, None]
    return metric.read(means, "the centres", "operand", sample.n_jobs)
