"""What a worker does for a sharded index: build one shard, and answer in the ids of the whole."""

import pickle
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from dask.sizeof import sizeof

from .._data import (
    Ids,
    as_ids,
    as_indexable,
    as_items,
    column_names,
    count_rows,
    is_missing,
    is_one_item,
    pairs_from,
    renumbered,
    rows_from,
    shape_of,
    slice_rows,
    take_rows,
)
from .._index import Dataset, as_radii, merge_pairs, rows_of
from .._metrics import from_state
from .._native import NO_MATCH
from .._results import Matches, Neighbors, Pairs
from ..spatial import GeoIndex

#: Arguments by name, each with a row for each item: X, or lat and lon, and perhaps ids.
Rows = Mapping[str, Any]
_COORDINATES = ("lat", "lon", "south", "west", "north", "east")


class Shard:
    """An ordinary index of some consecutive rows."""

    def __init__(self, index: Any, offset: int, nbytes: int) -> None:
        #: What to add to one of its ids. It is 0 if the caller chose the ids.
        self.index, self.offset, self._nbytes = index, offset, nbytes

    def __sizeof__(self) -> int:
        """Dask reads this, and so brings tasks to the shard rather than the shard to them."""
        return self._nbytes


def take_columns(X: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the arguments that have a row for each item or query."""
    columns = {name: arguments.pop(name) for name in _COORDINATES if name in arguments}
    if X is not None or not columns:
        columns = {"X": X} | columns
    # An iterator could be read by one shard alone.
    return {
        name: as_items(column, name) if isinstance(column, Iterator) else column
        for name, column in columns.items()
    }


def call(function: Callable[..., Any], rows: Rows, **options: Any) -> Any:
    """Pass X by position, since each constructor and method has its own name for it."""
    named = {name: column for name, column in rows.items() if name != "X"}
    return function(*([rows["X"]] if "X" in rows else []), **named, **options)


def build(rows: Rows, start: int, kind: Any, params: dict[str, Any], settled: Any) -> Shard:
    """`settled` is the state of a metric that has learnt from all the shards, or None."""
    with rows_from(start):
        if settled is None:
            index = call(kind, rows, **params)
        else:
            own = {name: params[name] for name in ("boxsize", "n_jobs") if name in params}
            data = Dataset.read(rows["X"], from_state(*settled), {}, own.get("n_jobs"))
            index = call(kind, {**rows, "X": data}, **own)
    nbytes = getattr(index, "nbytes", None) or sizeof(dict(rows))
    return Shard(index, 0 if "ids" in rows else start, nbytes)


def sample(rows: Rows, shard: Shard) -> tuple[int, Any, list[Any] | None]:
    """Once the shard is built: its first present row, that row's item and any column names."""
    piece = [] if isinstance(shard.index, GeoIndex) else rows["X"]
    columns = column_names(piece)
    if len(piece) and len(shape_of(piece)) > 1:
        return 0, slice_rows(piece, 0, 1), columns
    for row, item in enumerate(as_items(piece, "X")):
        if not is_missing(item):
            return row, [item], None
    return 0, None, None


def ids_of(rows: Rows) -> Ids:
    return as_ids(rows["ids"])


def sealed(queries: Rows) -> Rows | bytes:
    """A list of strings as bytes, so that the scheduler need not copy each one for every task."""
    X = queries.get("X")
    is_plain = isinstance(X, list) and set(map(type, X)) <= {str, bytes, type(None)}
    is_plain = is_plain and all(isinstance(c, np.ndarray) for c in queries.values() if c is not X)
    return pickle.dumps(dict(queries), pickle.HIGHEST_PROTOCOL) if is_plain else queries


def _opened(queries: Rows | bytes) -> dict[str, Any]:
    return dict(pickle.loads(queries) if isinstance(queries, bytes) else queries)


def answer(
    shard: Shard, queries: Rows | bytes, start: int | None, method: str, options: Any
) -> Any:
    """`start` is the first row of these queries in a Dask collection, or None if they are all."""
    queries = _opened(queries)
    X: Any = queries.get("X")
    if start is not None and is_one_item(X) and not is_missing(next(iter(X))):
        raise ValueError(
            "a Dask collection must hold one query in each row; compute a single query"
        )
    with rows_from(start or 0), pairs_from(0, shard.offset):
        found = call(getattr(shard.index, method), queries, **options)
    if isinstance(found, Neighbors | Matches):
        np.add(found.indices, shard.offset, out=found.indices, where=found.indices != NO_MATCH)
    return found


def answer_within(
    shard: Shard, queries: Rows | bytes, start: int | None, options: Any, rows: Any, reach: float
) -> Any:
    """The neighbours within `reach` of some `rows` of the queries, or with None, of all."""
    queries, options = _opened(queries), dict(options)
    given = queries.pop("max_distance", options.pop("max_distance", None))
    cutoff, radii = as_radii(given, "max_distance", count_rows(queries["X"]))
    limit = min(cutoff, reach) if radii is None else np.minimum(radii, reach)
    if rows is None:
        return answer(shard, queries, start, "query", options | {"max_distance": limit})
    queries["X"] = take_rows(as_indexable(queries["X"]), rows)
    options["max_distance"] = limit if radii is None else np.take(limit, rows)
    with rows_from(start or 0), renumbered(rows.item):
        return answer(shard, queries, None, "query", options)


def pairs_within(shard: Shard, options: dict[str, Any]) -> Pairs:
    with pairs_from(shard.offset, shard.offset):
        first, second, distances = shard.index.query_pairs(**options)
    return Pairs(first + shard.offset, second + shard.offset, distances)


def pairs_between(rows: Rows, start: int, is_allowed: Any, shard: Shard, options: Any) -> Pairs:
    """The pairs of some rows, whose first is `start`, with the items of another shard.

    `is_allowed` is a mask of the rows, or None.
    """
    with renumbered(ids_of(rows).item) if "ids" in rows else rows_from(start):
        found = answer(shard, without_ids(rows), None, "query_radius", options)
    own = rows_of(found)
    kept = slice(None) if is_allowed is None else is_allowed[own]
    first, second = (ids_of(rows)[own] if "ids" in rows else own + start)[kept], found.indices[kept]
    first, second = np.minimum(first, second), np.maximum(first, second)
    return merge_pairs([Pairs(first, second, found.distances[kept])])


def without_ids(rows: Rows, **more: Any) -> Rows:
    return {name: column for name, column in rows.items() if name != "ids"} | more


def model_of(rows: Rows, *recipe: Any) -> Any:
    """An index of the first row alone."""
    return build({name: slice_rows(each, 0, 1) for name, each in rows.items()}, 0, *recipe).index


def may_hold_boxes(shard: Shard) -> bool:
    return bool(shard.index._may_be_boxes)
