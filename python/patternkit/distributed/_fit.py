"""Fits an estimator by merging the class statistics of the parts of its data.

Idea: these estimators are functions of counts, means and scatter, which merge exactly but for
rounding. Only those summaries cross the network.
Cost: one pass over the labels, and one over the data. A summary has at most classes·d² numbers.
"""

from copy import copy
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from distributed import Client
from sklearn.base import clone

from .._data import ROW, RowValueError, Table, as_matrix, encode_labels, is_missing, rows_from
from .._learning.arrays import Array, has_missing, upper_triangle
from .._learning.estimator import atomic
from .._learning.statistics import ClassStatistics, centred_blocks, summarise
from ..classifiers import GaussianBayes, NaiveBayes
from ..projection import PCA, FisherLDA
from ._parts import Parts
from ._tasks import as_client, combined, count_threads, later, run

Model = TypeVar("Model", GaussianBayes, NaiveBayes, FisherLDA, PCA)


def fit(
    estimator: Model, X: Any, y: Any = None, *, client: Client | None = None, progress: bool = False
) -> Model:
    """Fit an estimator to data that is spread over a cluster, and return it.

    The result is an ordinary estimator, and equals that of its own `fit` but for rounding. A fit
    that fails leaves it as it was.

    Parameters
    ----------
    estimator : GaussianBayes, NaiveBayes, FisherLDA or PCA
    X, y : collections
        Dask arrays, dataframes, series or bags, lists of delayed parts, or data in this process.
        They need not be cut in the same places, and a part need not hold every class.
    client : dask.distributed.Client, optional
        By default, the current one.
    progress : bool
        Show a progress bar.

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
    client = as_client(client)
    parts = Parts.of(X, "X", client).spread(count_threads(client))
    atomic(_fit)(estimator, parts, y, client, progress)
    return estimator


class Summary(NamedTuple):
    statistics: ClassStatistics
    #: For each categorical column, how often each class has each value.
    tallies: list[dict[Any, Array]]
    #: The rows that only EM can use, and their labels.
    incomplete: list[tuple[Array, Array]]


def _fit(model: Any, parts: Parts, y: Any, client: Client, progress: bool) -> None:
    is_supervised = not isinstance(model, PCA)
    if y is None and is_supervised:
        encode_labels(y, len(parts), type(model).__name__)
    labels = parts.beside(y, ("X", "y"), client) if is_supervised else None
    _begin(model, parts, labels, client)

    targets = [None] * len(parts.pieces) if labels is None else labels.pieces
    tasks = [later(_summarise, model, *at, own) for at, own in zip(parts, targets, strict=True)]
    summary = run(client, [combined(_merge, tasks)], progress)[0]
    if isinstance(model, PCA):
        second_pass = partial(_centred, parts, summary.statistics, client)
        model._adopt(summary.statistics, second_pass)
        return
    # The summary stands for earlier batches, and what it leaves out is the last batch.
    nothing = np.empty((0, model.n_features_in_)), np.empty(0, np.intp)
    rest, positions = map(np.concatenate, zip(nothing, *summary.incomplete, strict=True))
    model._statistics = summary.statistics
    if isinstance(model, NaiveBayes):
        shape = -1, len(model.classes_)
        model.categories_ = [list(each) for each in summary.tallies]
        model.category_counts_ = [
            np.array([*each.values()], np.intp).reshape(shape).T for each in summary.tallies
        ]
    model._absorb(Table(rest) if isinstance(model, NaiveBayes) else rest, positions)


def _begin(model: Any, parts: Parts, labels: Parts | None, client: Client) -> None:
    """Give the model what every part must agree on: its features, their kinds and its classes."""
    owner, blank = type(model).__name__, clone(model)
    tasks = [later(_begun, blank, parts.pieces[0])]
    tasks += [later(_classes, piece, start, owner) for start, piece in labels or ()]
    begun, *found = run(client, tasks)
    for name in [name for name in vars(model) if name.endswith("_") or name == "_statistics"]:
        delattr(model, name)
    vars(model).update({name: value for name, value in begun.items() if name not in vars(blank)})
    if found:
        is_uniform = len({each.dtype.kind for each in found}) == 1
        merged = (
            np.concatenate(found) if is_uniform else [c for each in found for c in each.tolist()]
        )
        model.classes_ = encode_labels(merged, len(merged), owner)[0]
    if isinstance(model, NaiveBayes):
        votes = run(client, [later(_kinds, model, piece, start) for start, piece in parts])
        model.kinds_ = [
            next((kind for kind in ("categorical", "gaussian") if kind in own), None)
            or next(filter(None, own), first)
            for first, *own in zip(model.kinds_, *votes, strict=True)
        ]


def _begun(blank: Any, piece: Any) -> dict[str, Any]:
    model = copy(blank)
    model._read_training(piece)
    return dict(vars(model))


def _classes(y: Any, start: int, owner: str) -> Array:
    with rows_from(start):
        return encode_labels(y, len(y), owner)[0]


def _kinds(model: NaiveBayes, piece: Any, start: int) -> list[str | None]:
    """The kind of each column in one part, or None where missing values leave that open."""
    with rows_from(start):
        table = model._read(piece)
        if table.is_named and (extra := Table(piece).shape[1] - table.shape[1]):
            raise RowValueError(
                f"from row {ROW} on, X has {extra} more columns than in its first part", "X", 0
            )
    kinds = model._choose_kinds(table)
    if table.matrix is not None:
        return list(kinds)
    pairs = zip(kinds, table.columns, strict=True)
    return [
        None if kind == "gaussian" and all(map(is_missing, column.values)) else kind
        for kind, column in pairs
    ]


def _summarise(model: Any, start: int, piece: Any, y: Any) -> Summary:
    with rows_from(start):
        X = model._read(piece)
        if isinstance(model, PCA):
            return Summary(summarise(X, None, 1, "pooled"), [], [])
        found, positions = encode_labels(y, len(X), type(model).__name__)
        labels = np.array([model._position(label, "y") for label in found], np.intp)[positions]
        if isinstance(model, NaiveBayes):
            return _tally(model, X, labels)
    detail = model._recipe().detail if isinstance(model, GaussianBayes) else "pooled"
    incomplete = []
    if detail != "diagonal" and has_missing(X):
        lacks = np.isnan(X).any(axis=1)
        incomplete, X, labels = [(X[lacks], labels[lacks])], X[~lacks], labels[~lacks]
    return Summary(summarise(X, labels, len(model.classes_), detail), [], incomplete)


def _tally(model: NaiveBayes, table: Table, labels: Array) -> Summary:
    own = copy(model)
    # Priors may rule out every class of one part.
    own.priors, own._statistics = None, None
    own.categories_, own.category_counts_ = [[] for _ in own._positions("categorical")], []
    own._absorb(table, labels)
    assert own._statistics is not None
    columns = zip(own.categories_, own.category_counts_, strict=True)
    tallies = [dict(zip(values, counts.T, strict=True)) for values, counts in columns]
    return Summary(own._statistics, tallies, [])


def _merge(*summaries: Summary) -> Summary:
    tallies: list[dict[Any, Array]] = [{} for _ in summaries[0].tallies]
    for summary in summaries:
        for total, own in zip(tallies, summary.tallies, strict=True):
            total |= {value: total.get(value, 0) + counts for value, counts in own.items()}
    statistics = reduce(ClassStatistics.merge, (each.statistics for each in summaries))
    return Summary(statistics, tallies, [rows for each in summaries for rows in each.incomplete])


def _centred(parts: Parts, statistics: ClassStatistics, client: Client) -> list[Array]:
    """Few rows with the dot products of the centred data, found by QR and so without squaring."""
    center = statistics._replace(scatters=[])
    tasks = [later(_triangle, piece, center) for piece in parts.pieces]
    return run(client, [combined(_fold, tasks)])


def _triangle(piece: Any, center: ClassStatistics) -> Array:
    X = as_matrix(piece, "X")
    return reduce(_fold, centred_blocks(X, center), np.empty((0, X.shape[1])))


def _fold(*rows: Array) -> Array:
    return upper_triangle(np.vstack(rows))
