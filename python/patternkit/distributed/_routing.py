"""How the questions that are put to a sharded index reach its shards."""

from typing import Any, TypedDict

import numpy as np
from distributed import Client

from .._data import (
    Ids,
    Numbering,
    as_filter,
    as_jobs,
    as_radius,
    concatenate_rows,
    is_one_item,
    require_aligned,
)
from .._index import MutableIndex, as_radii
from .._results import Neighbors, Pairs
from .._typing import ColumnLike
from . import _merge, _shard
from ._by_rows import RowShards
from ._parts import Lazy, Parts, is_lazy
from ._tasks import combined, run


class Place(TypedDict, total=False):
    """The degrees that a `GeoIndex` takes in place of points."""

    lat: ColumnLike | Lazy
    lon: ColumnLike | Lazy


class SearchOptions(TypedDict, total=False):
    """What every query of an index takes."""

    allowed: ColumnLike | None
    n_jobs: int | None
    progress: bool


class QueryOptions(SearchOptions, Place, total=False):
    pass


class BoxOptions(SearchOptions, total=False):
    """With the degrees that a `GeoIndex` takes in place of boxes."""

    south: ColumnLike | Lazy
    west: ColumnLike | Lazy
    north: ColumnLike | Lazy
    east: ColumnLike | Lazy


class Router:
    """The state of a `ShardedIndex`, and the work that its methods share."""

    #: The class of each shard.
    _class: Any
    _client: Client
    #: `RowShards` or `SpaceShards`.
    _shards: Any
    _numbering: Numbering
    _size: int
    #: A number above every id.
    _width: int

    def _pairs(self, other: Any, r: float, allowed: Any, n_jobs: Any, progress: bool) -> Pairs:
        tasks = self._shards.pairs(other, allowed, (as_radius(r), as_jobs(n_jobs), None))
        pairs: Pairs = run(self._client, [combined(_merge.across_shards, tasks)], progress)[0]
        return pairs

    def _require_method(self, method: str) -> None:
        if not hasattr(self._class, method):
            raise AttributeError(f"a {self._class.__name__} has no {method}, sharded or not")

    def _filter(self, allowed: Any) -> Ids | None:
        """The allowed ids, ascending."""
        rows = None if issubclass(self._class, MutableIndex) else self._size
        chosen: Any = as_filter(allowed, rows, self._numbering, self._width)
        if chosen is None:
            return None
        return np.flatnonzero(chosen) if chosen.dtype == np.uint8 else np.unique(chosen)

    def _ask(self, method: str, X: Any, options: dict[str, Any], k: int = 0) -> Any:
        self._require_method(method)
        queries, progress = _shard.take_columns(X, options), options.pop("progress", False)
        allowed = self._filter(options.pop("allowed", None))
        if isinstance(self._shards, RowShards):
            return self._shards.ask(method, queries, options, k, allowed, progress)

        # The answers come here and are larger than the queries, so the queries may come here too.
        queries = {name: self._gathered(column, name) for name, column in queries.items()}
        model, predicate = self._shards.model, options.pop("predicate", None)
        matrix, is_single = model._read_named(queries, predicate is not None)
        name = "max_distance" if k else "r"
        radius = 0 if predicate else self._gathered(options.pop(name), name)
        require_aligned(**queries, **{name: radius})
        reach, n_jobs = (
            as_radii(radius, name, len(matrix)),
            model._jobs(options.pop("n_jobs", None)),
        )
        if options:
            raise TypeError(
                f"{method}() got an unexpected keyword argument {next(iter(options))!r}"
            )
        if k:
            found = self._shards.nearest(matrix, reach, k, allowed, n_jobs, progress)
            return Neighbors(found.distances[0], found.indices[0]) if is_single else found
        question = "tally" if method.startswith("count") else "within", predicate
        found = self._shards.select(matrix, reach, question, allowed, n_jobs, progress)
        return int(found[0]) if is_single and question[0] == "tally" else found

    def _gathered(self, column: Any, name: str) -> Any:
        if not is_lazy(column):
            return column
        whole = concatenate_rows(
            *run(self._client, Parts.of(column, name, self._client).spread(1).pieces)
        )
        if name == "X" and is_one_item(whole):
            raise ValueError(
                "a Dask collection must hold one query in each row; compute a single query"
            )
        return whole
