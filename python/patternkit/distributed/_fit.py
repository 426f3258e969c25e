"""Fits an estimator by merging its summaries of the parts of its data.

Idea: these estimators are functions of counts, means and scatter, which merge exactly but for
rounding. Only those summaries cross the network.
Cost: one pass over the data, and another for a table whose columns' kinds are to be chosen. A
summary has at most classes·d² numbers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from distributed import Client
from sklearn.base import clone

from .._data import encode_labels, rows_from
from .._learning.arrays import Array, folded
from .._learning.summaries import Schema, Summary
from .._typing import ColumnLike, TableLike
from ..classifiers import GaussianBayes, NaiveBayes
from ..projection import PCA, FisherLDA
from ._parts import Lazy, Parts
from ._tasks import as_client, combined, count_threads, later, run

Model = TypeVar("Model", GaussianBayes, NaiveBayes, FisherLDA, PCA)


def fit(
    estimator: Model,
    X: TableLike | Lazy,
    y: ColumnLike | Lazy | None = None,
    *,
    sample_weight: ColumnLike | Lazy | None = None,
    client: Client | None = None,
    progress: bool = False,
) -> Model:
    """Fit an estimator to data that is spread over a cluster.

    The result is an ordinary estimator, and equals that of its own `fit` but for rounding. A fit
    that fails leaves it as it was.

    Parameters
    ----------
    estimator : GaussianBayes, NaiveBayes, FisherLDA or PCA
        The estimator to fit. These are the ones whose statistics can be merged.
    X, y, sample_weight : collections
        Dask arrays, dataframes, series or bags, lists of delayed parts, or data in this process.
        They need not be cut in the same places, and a part need not hold every class.
    client : dask.distributed.Client, optional
        By default, the current one.
    progress : bool
        Show a progress bar.

    Returns
    -------
    estimator
        The one that was given, fitted.

    Examples
    --------
    >>> import dask.array
    >>> from patternkit.projection import PCA
    >>> X = dask.array.from_array([[1, 1], [1, 2], [4, 4], [5, 4]], chunks=2)
    >>> fit(PCA(1), X).explained_variance_.round(3)
    array([6.333])
    """
    if not isinstance(estimator, GaussianBayes | NaiveBayes | FisherLDA | PCA):
        raise TypeError(
            "estimator must be a GaussianBayes, NaiveBayes, FisherLDA or PCA, whose statistics "
            f"can be merged, not {estimator!r}"
        )
    client, blank = as_client(client), clone(estimator)
    parts = Parts.of(X, "X", client).spread(count_threads(client))
    if y is None and not isinstance(estimator, PCA):
        encode_labels(y, len(parts), type(estimator).__name__)
    columns = {"y": None if isinstance(estimator, PCA) else y, "sample_weight": sample_weight}
    labels, weights = _beside(parts, columns, client)
    summarise = partial(blank.summarise, schema=_schema(blank, parts, client))
    shares = zip(parts, labels, weights, strict=True)
    tasks = [later(_on_part, summarise, *part, *rest) for part, *rest in shares]
    summary = run(client, [combined(Summary.merge, tasks)], progress)[0]
    if isinstance(estimator, PCA):
        return estimator.merge([summary], reread=partial(_reread, parts, weights, client))
    return estimator.merge([summary])


def _beside(parts: Parts, columns: dict[str, Any], client: Client) -> list[list[Any]]:
    """The pieces of each column, all None for one that is."""
    given = {name: column for name, column in columns.items() if column is not None}
    found, nothing = parts.beside("X", given, client), [None] * len(parts.pieces)
    return [found[name].pieces if name in found else nothing for name in columns]


def _schema(blank: Any, parts: Parts, client: Client) -> Schema:
    first: Schema = run(client, [later(blank.read_schema, parts.pieces[0])])[0]
    if first.kinds is None:
        return first
    return first.merge(
        *run(client, [later(_on_part, blank.read_schema, *at, first) for at in parts])
    )


def _on_part(function: Callable[..., Any], start: int, *arguments: Any) -> Any:
    with rows_from(start):
        return function(*arguments)


def _reread(
    parts: Parts, weights: list[Any], client: Client, condense: Callable[[Any, Any], Array]
) -> list[Array]:
    shares = zip(parts, weights, strict=True)
    tasks = [later(_on_part, condense, *part, own) for part, own in shares]
    return run(client, [combined(folded, tasks)])
