"""The nearest and the farthest distance against dimension (Beyer and others, 1999)."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._data import as_matrix
from .._learning.arrays import Array, blocks
from .._metrics import MetricLike, VectorOptions, resolve
from .._typing import Seed, TableLike
from ..distance import cdist
from ._curves import as_counts
from ._display import Block, Result, frame

_UNIFORM_PATTERNS, _MOST_QUERIES = 1000, 200


@dataclass(frozen=True, repr=False, eq=False)
class DistanceCurve(Result):
    """The mean distance from a pattern to its nearest and farthest others, by dimension.

    Attributes
    ----------
    dimensions : ndarray
        How many columns were used.
    nearest, farthest : ndarray
        The two mean distances at each of those.

    Examples
    --------
    >>> curve = distance_curve(dimensions=[2, 100])
    >>> (curve.nearest / curve.farthest).round(1).tolist()
    [0.0, 0.7]
    """

    dimensions: Array
    nearest: Array
    farthest: Array

    @property
    def ratio(self) -> Array:
        """Nearest over farthest. Near 1, being nearest means little. NaN if all coincide."""
        undefined = np.full(len(self.nearest), np.nan)
        ratio: Array = np.divide(
            self.nearest, self.farthest, out=undefined, where=self.farthest != 0
        )
        return ratio

    def to_frame(self) -> Any:
        """The curve as a table.

        Returns
        -------
        pandas.DataFrame
            One row for each number of dimensions.

        Examples
        --------
        >>> list(distance_curve(dimensions=[2]).to_frame())
        ['nearest', 'farthest', 'ratio']
        """
        names = ["dimensions", "nearest", "farthest", "ratio"]
        return frame({name: getattr(self, name) for name in names}, "dimensions")

    def _blocks(self) -> list[Block]:
        points = zip(self.dimensions, self.nearest, self.farthest, self.ratio, strict=True)
        rows = ([str(count), *(f"{value:.3g}" for value in rest)] for count, *rest in points)
        return [[["dimensions", "nearest", "farthest", "ratio"], *rows]]


def distance_curve(
    X: TableLike | None = None,
    dimensions: ArrayLike | None = None,
    *,
    metric: MetricLike = "euclidean",
    random_state: Seed = 0,
    n_jobs: int | None = None,
    **params: Unpack[VectorOptions],
) -> DistanceCurve:
    """How the nearest and the farthest pattern draw together as dimensions are added.

    Up to 200 random rows of `X` are measured against all the others, in the first so many columns.

    Parameters
    ----------
    X : array-like of shape (patterns, features), optional
        By default, 1,000 uniform points of the unit cube.
    dimensions : list of int, optional
        By default eight, from one to all.
    metric, **params
        A metric of vectors, as in `distance.cdist`.
    random_state : int, RandomState or None
        Seeds the choice of rows, and the points if `X` is not given.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Returns
    -------
    DistanceCurve
        The two mean distances at each number of dimensions.

    Examples
    --------
    >>> distance_curve(dimensions=[2, 1000]).ratio.round(1)
    array([0. , 0.9])
    """
    random = check_random_state(random_state)
    if resolve(metric, params).kind == "strings":
        raise ValueError(f"metric must measure vectors, but {metric!r} is for strings")
    if fixed := sorted(params.keys() & {"w", "V", "VI"}):
        raise ValueError(f"{fixed[0]} fits one number of dimensions; transform X by it instead")
    points = None if X is None else as_matrix(X, "X")
    if points is not None and len(points) < 2:
        raise ValueError(f"X must hold two patterns or more, but holds {len(points)}")
    most = points.shape[1] if points is not None else 1000 if dimensions is None else np.inf
    counts = as_counts(dimensions, "dimensions", 1, most, "features of X")
    points = random.random((_UNIFORM_PATTERNS, counts[-1])) if points is None else points
    queries = random.permutation(len(points))[:_MOST_QUERIES]
    nearest, farthest = np.zeros((2, len(counts)))
    for place, count in enumerate(counts):
        part = np.ascontiguousarray(points[:, :count])
        for block in blocks(len(queries), len(part)):
            rows = queries[block]
            distances = cdist(part[rows], part, metric, n_jobs=n_jobs, **params)
            distances[np.arange(len(rows)), rows] = np.nan
            nearest[place] += np.nanmin(distances, axis=1).sum() / len(queries)
            farthest[place] += np.nanmax(distances, axis=1).sum() / len(queries)
    return DistanceCurve(counts, nearest, farthest)
