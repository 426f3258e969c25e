"""The elastic distances that edit one series into another, for one pair."""

from typing import Unpack

from numpy.typing import ArrayLike

from .._metrics import SeriesOptions
from ._pair import measure


def msm(
    a: ArrayLike,
    b: ArrayLike,
    *,
    c: float = 1.0,
    max_distance: float | None = None,
    n_jobs: int | None = None,
    **options: Unpack[SeriesOptions],
) -> float:
    """Move-split-merge distance: the cheapest edits that turn one series into the other.

    Parameters
    ----------
    a, b : array-like of shape (time,) or (time, channels)
        Each channel is edited on its own, and their costs add.
    c : float
        The cost of splitting a step in two, or of merging two. Moving a value costs the change.
    max_distance, n_jobs, **options
        As for `dtw`. The options are `band`, `band_fraction`, `derivative`, `normalize` and
        `layout`.

    Returns
    -------
    float
        The distance, or ``inf`` past `max_distance`.

    Examples
    --------
    >>> msm([0, 3, 3, 0], [0, 3, 1], c=0.5)
    1.5
    """
    return measure(a, b, "msm", {"c": c, **options}, max_distance, n_jobs)


def twe(
    a: ArrayLike,
    b: ArrayLike,
    *,
    nu: float = 0.001,
    lmbda: float = 1.0,
    max_distance: float | None = None,
    n_jobs: int | None = None,
    **options: Unpack[SeriesOptions],
) -> float:
    """Time warp edit distance: the cheapest way to match or delete the segments between steps.

    Parameters
    ----------
    a, b : array-like of shape (time,) or (time, channels)
        Steps are compared by Euclidean distance. Both series start from an unseen step of 0.
    nu : float
        The stiffness: the cost of each step by which an end of a matched segment is shifted.
    lmbda : float
        The cost of deleting a segment, besides its length and `nu`.
    max_distance, n_jobs, **options
        As for `dtw`. The options are `band`, `band_fraction`, `derivative`, `normalize` and
        `layout`.

    Returns
    -------
    float
        The distance, or ``inf`` past `max_distance`.

    Examples
    --------
    >>> twe([0, 3, 3, 0], [0, 3, 0], nu=0.25)
    1.75
    """
    return measure(a, b, "twe", {"nu": nu, "lmbda": lmbda, **options}, max_distance, n_jobs)


def erp(
    a: ArrayLike,
    b: ArrayLike,
    *,
    g: float = 0.0,
    max_distance: float | None = None,
    n_jobs: int | None = None,
    **options: Unpack[SeriesOptions],
) -> float:
    """Edit distance with real penalty: steps are matched with each other, or with a gap.

    Parameters
    ----------
    a, b : array-like of shape (time,) or (time, channels)
        Steps are compared by Euclidean distance. As in aeon, an alignment that leaves out the first
        steps of a series pays for leaving out all of that series.
    g : float
        The value of a gap, in every channel.
    max_distance, n_jobs, **options
        As for `dtw`. The options are `band`, `band_fraction`, `derivative`, `normalize` and
        `layout`.

    Returns
    -------
    float
        The distance, or ``inf`` past `max_distance`.

    Examples
    --------
    >>> erp([1, 3, 2, 5], [1, 3, 5])
    2.0
    """
    return measure(a, b, "erp", {"g": g, **options}, max_distance, n_jobs)


def lcss(
    a: ArrayLike,
    b: ArrayLike,
    *,
    epsilon: float = 1.0,
    max_distance: float | None = None,
    n_jobs: int | None = None,
    **options: Unpack[SeriesOptions],
) -> float:
    """The share of the shorter series that is outside the longest common subsequence.

    Parameters
    ----------
    a, b : array-like of shape (time,) or (time, channels)
        The lengths may differ.
    epsilon : float
        Two steps match if their Euclidean distance is at most this.
    max_distance, n_jobs, **options
        As for `dtw`. The options are `band`, `band_fraction`, `derivative`, `normalize` and
        `layout`.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> lcss([1, 9, 2, 3], [1, 2, 3, 7], epsilon=0.5)
    0.25
    """
    return measure(a, b, "lcss", {"epsilon": epsilon, **options}, max_distance, n_jobs)
