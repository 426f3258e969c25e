"""Distances between whole collections of vectors, tables, strings or time series.

===================  ===========  ==========================================================
metric               parameters   meaning, where d is the difference in one feature
===================  ===========  ==========================================================
``"euclidean"``      w            sqrt(sum(w * d**2))
``"sqeuclidean"``    w            sum(w * d**2)
``"manhattan"``      w            sum(w * abs(d)); also ``"cityblock"``
``"chebyshev"``      w            max(abs(d)) over the features of positive weight
``"minkowski"``      p, w         sum(w * abs(d)**p) ** (1 / p), for any p > 0
``"seuclidean"``     V            sqrt(sum(d**2 / V)); V is estimated if it is not given
``"mahalanobis"``    VI           sqrt(d @ VI @ d); VI is estimated if it is not given
``"cosine"``         w            1 - the cosine of the angle; 1 for a vector of zeros
``"correlation"``    w, centered  1 - Pearson's correlation
``"canberra"``       w            sum(w * abs(d) / (abs(x) + abs(y)))
``"braycurtis"``     w            sum(w * abs(d)) / sum(w * abs(x + y))
``"jensenshannon"``  base         Jensen-Shannon distance of rows scaled to sum to 1
``"kmedian"``        k            the k-th smallest abs(d); the lower median by default
``"hamming"``        w, packed    the share of features that differ; for strings, the count
``"jaccard"``        w, packed    on Booleans, as are SciPy's ``"dice"``, ``"yule"``,
                                  ``"rogerstanimoto"``, ``"russellrao"``, ``"sokalsneath"``
``"gower"``          w, ...       mean difference over a table's numbers and categories
``"levenshtein"``    weights ...  edit distance, with the costs of `strings.levenshtein`
``"jaro"`` ...       fold_case    and the other metrics of `strings.similarity`
``"dtw"``            band ...     dynamic time warping, with the bands and costs of `series.dtw`
``"msm"`` ...        c, band ...  and ``"twe"``, ``"erp"``, ``"lcss"``: see `series.msm` and so on
a callable           its own      ``metric(a, b, **params)``
===================  ===========  ==========================================================
"""

from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from ._data import (
    as_jobs,
    column_names,
    require_aligned,
    require_same_column_order,
)
from ._metrics import Metric, MetricLike, MetricOptions, resolve
from ._native import as_cutoff, small_condensed, small_matrix, small_pairs
from ._runtime import as_output, drive, matrix
from ._typing import PatternsLike

__all__ = ["cdist", "paired", "pdist"]


def cdist(
    A: PatternsLike,
    B: PatternsLike,
    metric: MetricLike = "euclidean",
    *,
    out: NDArray[Any] | None = None,
    max_distance: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Unpack[MetricOptions],
) -> NDArray[Any]:
    """The distance from each pattern of `A` to each pattern of `B`.

    Parameters
    ----------
    A, B : collections of vectors, table rows, strings or series
        Vectors may be a SciPy sparse matrix, which is never made dense.
    metric : str or callable
        See the table in this module's docstring.
    out : ndarray, optional
        A C-contiguous array to fill and return: float64, or the dtype of the result.
    max_distance : float, optional
        An inclusive cutoff. Past it, an integer matrix holds the next whole number and a float
        matrix holds ``inf``. It makes edit distance and DTW faster.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.
    progress : bool
        Show a progress bar.
    **params
        The parameters of the metric.

    Returns
    -------
    ndarray of shape (len(A), len(B))
        Of int32 for edit distances with whole-number costs, if they fit; otherwise of float64.

    Examples
    --------
    >>> cdist([[0, 0]], [[3, 4], [6, 8]])
    array([[ 5., 10.]])
    >>> cdist(["train", "brain"], ["crane"], "levenshtein")
    array([[3],
           [3]], dtype=int32)
    """
    n_jobs = as_jobs(n_jobs)
    is_plain = out is None and not progress
    if is_plain and (small := small_matrix(A, B, metric, params, max_distance)) is not None:
        return small
    cutoff = as_cutoff(max_distance, "max_distance")
    chosen, (a, b) = _read(resolve(metric, params, A), n_jobs, out, A=A, B=B)
    return matrix(chosen, a, b, chosen.matrix_dtype(a, b, cutoff), cutoff, n_jobs, progress, out)


def pdist(
    A: PatternsLike,
    metric: MetricLike = "euclidean",
    *,
    out: NDArray[Any] | None = None,
    max_distance: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Unpack[MetricOptions],
) -> NDArray[Any]:
    """The distance of each pair within `A`, in SciPy's condensed order: (0, 1), (0, 2), ...

    Parameters
    ----------
    A : collection of vectors, table rows, strings or series
        The patterns to compare with each other.
    metric : str or callable
        See the table in this module's docstring. Edit costs must be symmetric.
    out, max_distance, n_jobs, progress, **params
        As in `cdist`.

    Returns
    -------
    ndarray of shape (len(A) * (len(A) - 1) // 2,)
        Of the dtype that `cdist` gives.

    Examples
    --------
    >>> pdist([[0, 0], [3, 4], [0, 1]], "manhattan")
    array([7., 1., 6.])
    """
    n_jobs = as_jobs(n_jobs)
    is_plain = out is None and not progress
    if is_plain and (small := small_condensed(A, metric, params, max_distance)) is not None:
        return small
    cutoff = as_cutoff(max_distance, "max_distance")
    chosen, (a,) = _read(resolve(metric, params, A), n_jobs, out, A=A)
    chosen.require_symmetric("pdist")
    out = as_output(out, (len(a) * (len(a) - 1) // 2,), chosen.matrix_dtype(a, a, cutoff))
    scan = chosen.bind(a, "condensed", n_jobs)(a)
    drive(lambda settings: scan.fill("condensed", out, settings), cutoff, n_jobs, progress)
    return out


def paired(
    A: PatternsLike,
    B: PatternsLike,
    metric: MetricLike = "euclidean",
    *,
    out: NDArray[Any] | None = None,
    max_distance: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Unpack[MetricOptions],
) -> NDArray[Any]:
    """The distance from ``A[i]`` to ``B[i]``, for each ``i``.

    Parameters
    ----------
    A, B : collections of equal length
        Unlike in `cdist`, a string may be missing.
    metric : str or callable
        See the table in this module's docstring.
    out, max_distance, n_jobs, progress, **params
        As in `cdist`.

    Returns
    -------
    ndarray of shape (len(A),)
        Of the dtype that `cdist` gives or, with NaN for each missing string, float64.

    Examples
    --------
    >>> paired(["train", None], ["crane", "plane"], "levenshtein")
    array([ 3., nan])
    >>> paired([[0, 0, 0], [2, 1, 5]], [[0, 0], [2, 2, 1, 7]], "dtw")
    array([0., 2.])
    """
    n_jobs = as_jobs(n_jobs)
    is_plain = out is None and not progress
    if is_plain and (small := small_pairs(A, B, metric, params, max_distance)) is not None:
        return small
    cutoff = as_cutoff(max_distance, "max_distance")
    require_aligned(A=A, B=B)
    chosen = resolve(metric, params, A)
    in_blocks = chosen.paired_in_place(A, B) if out is None else None
    if in_blocks and (found := drive(in_blocks, cutoff, n_jobs, progress)) is not None:
        return found
    chosen, (a, b) = _read(chosen, n_jobs, out, takes_missing=True, A=A, B=B)
    if len(a) != len(b):
        raise ValueError(f"A has {len(a)} patterns but B has {len(b)}; for all pairs, use cdist")
    gaps = [mask for mask in map(chosen.missing, (a, b)) if mask is not None]
    out = as_output(out, (len(a),), np.float64 if gaps else chosen.matrix_dtype(a, b, cutoff))
    scan = chosen.bind(b, "paired", n_jobs)(a)
    drive(lambda settings: scan.fill("paired", out, settings), cutoff, n_jobs, progress)
    for is_missing in gaps:
        out[is_missing] = np.nan
    return out


def _read(
    chosen: Metric[Any],
    n_jobs: int | None,
    out: object,
    takes_missing: bool = False,
    **collections: Any,
) -> tuple[Metric[Any], list[Any]]:
    patterns = {}
    for name, X in collections.items():
        if (
            isinstance(X, np.ndarray)
            and isinstance(out, np.ndarray)
            and np.may_share_memory(out, X)
        ):
            raise ValueError(f"out shares memory with {name}, which it would overwrite")
        patterns[name] = chosen.read(X, name, "operand", n_jobs)
        if not takes_missing:
            chosen.require_present(patterns[name], name)
    if "B" in patterns:
        chosen.require_comparable(patterns["A"], patterns["B"], ("A", "B"))
        if chosen.kind == "objects":
            named = column_names(collections["A"]), column_names(collections["B"])
            require_same_column_order(*named, ("A", "B"))
    return chosen.settle(patterns, n_jobs), list(patterns.values())
