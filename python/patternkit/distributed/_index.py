"""Any index, cut into shards that live on the workers of a cluster.

Each shard is the result of a task, so Dask rebuilds one that is lost. Trees are cut by space, and
other indexes by rows.
"""

import os
from collections.abc import Callable, Iterator
from inspect import signature
from pathlib import Path
from typing import Any, NoReturn, Self, Unpack

import numpy as np
from distributed import Client

from .._data import (
    Ids,
    Numbering,
    as_integer,
    as_jobs,
    as_radius,
)
from .._index import Index, Radius, TreeIndex
from .._index.cartesian import Predicate
from .._metrics import MetricLike
from .._native import admit_ids
from .._results import Matches, Neighbors, Pairs, numbered
from .._typing import ColumnLike, PatternsLike, TableLike
from ..spatial import GeometryIndex, RTree
from . import _shard
from ._by_rows import RowShards
from ._by_space import SpaceShards
from ._parts import Lazy, Parts
from ._routing import BoxOptions, Place, QueryOptions, Router
from ._settling import settled_state
from ._tasks import as_client, count_threads, later, run


class ShardedIndex(Router):
    """An index whose rows are spread over a Dask cluster, with exactly the answers of one index.

    It has the query methods of its `kind`, and they take the same arguments. Queries may also be
    a Dask collection; results are always gathered here. A tree is sharded by space, so that a
    query goes only where its answer can lie, and it can be saved. None can be changed or pickled.

    Parameters
    ----------
    kind : class
        `ScanIndex`, `KDTree`, `RTree`, `RTree.from_boxes`, `GeoIndex`, `StringIndex` or
        `SeriesIndex`.
    X : collection
        A Dask array, dataframe, series or bag, a list of delayed parts, or data in this process.
        For a `GeoIndex`, pass ``lat=`` and ``lon=`` instead.
    metric : str or callable, optional
        For a kind that takes one. If `VI` is needed and not given, it is estimated from all of `X`.
    shards : int, optional
        By default, one for each part of a Dask collection, or else for each thread of the cluster.
    ids : collection of int, optional
        For a kind that takes them. By default, an id is a row's position in the whole of `X`.
    client : dask.distributed.Client, optional
        By default, the current one.
    **params
        The other arguments of `kind`. Its `n_jobs` counts the threads of each task.

    Examples
    --------
    >>> from patternkit.strings import StringIndex
    >>> index = ShardedIndex(StringIndex, ["train", "brain", "crane", "grain"], shards=2)
    >>> index.query("drain", k=3)
    Neighbors(distances=array([1., 1., 1.]), indices=array([0, 1, 3]))
    """

    def __init__(
        self,
        kind: Callable[..., Any],
        X: PatternsLike | Lazy | None = None,
        metric: MetricLike | None = None,
        *,
        shards: int | None = None,
        ids: ColumnLike | Lazy | None = None,
        client: Client | None = None,
        **params: object,
    ) -> None:
        self._class = getattr(kind, "__self__", kind)
        if not (isinstance(self._class, type) and issubclass(self._class, Index)):
            raise TypeError(f"kind must be a class of index, such as KDTree, not {kind!r}")
        if issubclass(self._class, GeometryIndex):
            raise TypeError(
                "a GeometryIndex cannot be sharded; shard its bounds, with RTree.from_boxes"
            )
        if ids is not None and "ids" not in signature(kind).parameters:
            raise TypeError(f"a {self._class.__name__} takes no ids: they are its row numbers")
        count = None if shards is None else as_integer(shards, "shards", 1)
        columns = _shard.take_columns(X, params)
        params |= {} if metric is None else {"metric": metric}
        self._client = client = as_client(client)

        name = next(iter(columns))
        parts = Parts.of(columns[name], name, client)
        state = settled_state(self._class, parts, params, client)
        parts = parts.spread(count_threads(client)) if count is None else parts.split(count)
        columns |= {} if ids is None else {"ids": ids}
        built = RowShards.of(client, parts, columns, kind, params, state)
        self._size = len(parts)
        self._width = admit_ids(built.ids, self._size, 0, None)
        self._numbering = Numbering.of(built.ids, parts.order)
        self._shards = built
        if issubclass(self._class, TreeIndex):
            (model,) = run(client, [later(_shard.model_of, built.rows[0], kind, params, state)])
            if isinstance(model, RTree):
                flags = [later(_shard.may_hold_boxes, shard) for shard in built.shards]
                model._may_be_boxes = all(run(client, flags))
            self._shards = SpaceShards.of(client, model, built.shards, self._size)

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<{self._class.__name__} of {len(self):,} items, in {self.n_shards} shards>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a ShardedIndex lives on its cluster, so it cannot be pickled or used within a task; "
            "pass it a Dask collection of queries, or keep its data and build it again"
        )

    @property
    def n_shards(self) -> int:
        """The number of shards. None of them is empty, unless the whole index is."""
        return len(self._shards.shards)

    @property
    def dim(self) -> int:
        """For a `KDTree` or an `RTree`, the number of coordinates of a point."""
        self._require_method("dim")
        return int(self._shards.model.dim)

    @property
    def ids(self) -> Ids:
        """The ids of all the items, ascending."""
        if not self._numbering.has_own_ids:
            return np.arange(len(self), dtype=np.int64)
        return np.sort(self._shards.ids)

    def query(
        self,
        X: PatternsLike | Lazy | None = None,
        k: int = 1,
        *,
        max_distance: Radius | None = None,
        **options: Unpack[QueryOptions],
    ) -> Neighbors:
        """The `k` nearest items of each query.

        Parameters
        ----------
        X, k, max_distance, **options
            As for the `kind` of index. Queries may be a Dask collection.

        Returns
        -------
        Neighbors
            As from the `kind` of index.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> index = ShardedIndex(KDTree, [[0], [1], [5]], shards=2)
        >>> index.query([4], k=2).indices
        array([2, 1])
        """
        arguments = {**options, "max_distance": max_distance}
        found: Neighbors = self._ask("query", X, arguments, as_integer(k, "k", 1))
        return numbered(found, self._numbering)

    def query_self(
        self,
        k: int = 1,
        *,
        max_distance: Radius | None = None,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """The `k` nearest other items of each item, in the order of `ids`.

        Parameters
        ----------
        k, max_distance, allowed, n_jobs, progress
            As for the `kind` of index.

        Returns
        -------
        Neighbors
            A row for each item.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> index = ShardedIndex(KDTree, [[0], [1], [5]], shards=2)
        >>> index.query_self().indices.ravel()
        array([1, 0, 1])
        """
        self._numbering.require_row_order(max_distance, "max_distance")
        more = self._filter(allowed), as_jobs(n_jobs), progress
        found: Neighbors = self._shards.nearest_others(as_integer(k, "k", 1), max_distance, *more)
        return numbered(found, self._numbering)

    def iter_nearest(
        self, x: PatternsLike | None = None, **coordinates: Unpack[Place]
    ) -> Iterator[tuple[float, int]]:
        """Yield every item of a tree, nearest to one query first, in growing batches.

        Parameters
        ----------
        x, **coordinates
            One query, as for the `kind` of index.

        Returns
        -------
        iterator of (distance, id)
            Ordered by distance, and then by id.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> index = ShardedIndex(KDTree, [[0], [1], [5]], shards=2)
        >>> next(index.iter_nearest([4]))
        (1.0, 2)
        """
        self._require_method("iter_nearest")
        first = self.query(x, 64, **coordinates)
        if first.indices.ndim != 1:
            raise ValueError("iter_nearest takes one query, not a collection")

        def walk(found: Neighbors, done: int) -> Iterator[tuple[float, int]]:
            while True:
                yield from zip(*(each[done : len(self)].tolist() for each in found), strict=True)
                if (done := len(found.indices)) >= len(self):
                    return
                found = self.query(x, min(4 * done, len(self)), **coordinates)

        return walk(first, 0)

    def query_radius(
        self,
        X: PatternsLike | Lazy | None = None,
        r: Radius | Lazy | None = None,
        **options: Unpack[QueryOptions],
    ) -> Matches:
        """Every item within `r` of each query, inclusive.

        Parameters
        ----------
        X, r, **options
            As for the `kind` of index. Queries may be a Dask collection.

        Returns
        -------
        Matches
            A row for each query.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> index = ShardedIndex(KDTree, [[0], [1], [5]], shards=2)
        >>> index.query_radius([4], 3).indices
        array([2, 1])
        """
        found: Matches = self._ask("query_radius", X, {**options, "r": r})
        return found.with_width(self._width)

    def count_radius(
        self,
        X: PatternsLike | Lazy | None = None,
        r: Radius | Lazy | None = None,
        **options: Unpack[QueryOptions],
    ) -> Any:
        """How many matches `query_radius` has for each query.

        Parameters
        ----------
        X, r, **options
            As for the `kind` of index. Queries may be a Dask collection.

        Returns
        -------
        ndarray of int64, or an int for one query
            A count for each query.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> index = ShardedIndex(KDTree, [[0], [1], [5]], shards=2)
        >>> index.count_radius([4], 3)
        2
        """
        return self._ask("count_radius", X, {**options, "r": r})

    def query_box(
        self,
        boxes: TableLike | Lazy | None = None,
        predicate: Predicate = "intersects",
        **options: Unpack[BoxOptions],
    ) -> Matches:
        """The items of a tree that intersect each box, lie within it, or contain it.

        Parameters
        ----------
        boxes, predicate, **options
            As for the `kind` of index. Queries may be a Dask collection.

        Returns
        -------
        Matches
            A row for each box.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> index = ShardedIndex(KDTree, [[0], [1], [5]], shards=2)
        >>> index.query_box([1, 9]).indices
        array([1, 2])
        """
        found: Matches = self._ask("query_box", boxes, {**options, "predicate": str(predicate)})
        return found.with_width(self._width)

    def count_box(
        self,
        boxes: TableLike | Lazy | None = None,
        predicate: Predicate = "intersects",
        **options: Unpack[BoxOptions],
    ) -> Any:
        """How many matches `query_box` has for each box.

        Parameters
        ----------
        boxes, predicate, **options
            As for the `kind` of index. Queries may be a Dask collection.

        Returns
        -------
        ndarray of int64, or an int for one box
            A count for each box.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> index = ShardedIndex(KDTree, [[0], [1], [5]], shards=2)
        >>> index.count_box([1, 9])
        2
        """
        return self._ask("count_box", boxes, {**options, "predicate": str(predicate)})

    def query_pairs(
        self,
        r: float,
        *,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Pairs:
        """Every pair of items within `r` of each other, inclusive, in any two shards.

        Parameters
        ----------
        r, allowed, n_jobs, progress
            As for the `kind` of index.

        Returns
        -------
        Pairs
            Each pair once, with the smaller id first.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> index = ShardedIndex(KDTree, [[0], [1], [5]], shards=2)
        >>> index.query_pairs(4).second
        array([1, 2])
        """
        if isinstance(self._shards, SpaceShards):
            self._shards.model._require_pairs(as_radius(r))
        return self._pairs(None, r, self._filter(allowed), n_jobs, progress)

    def join(
        self,
        other: "ShardedIndex",
        r: float = 0.0,
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Pairs:
        """As `RTree.join`, with another sharded R-tree on the same cluster.

        Parameters
        ----------
        other : ShardedIndex
            Of an `RTree` with as many dimensions.
        r, n_jobs, progress
            As for `RTree.join`.

        Returns
        -------
        Pairs
            `first` holds this index's ids, and `second` the other's.

        Examples
        --------
        >>> from patternkit.spatial import RTree
        >>> index = ShardedIndex(RTree, [[0], [1], [5]], shards=2)
        >>> index.join(ShardedIndex(RTree, [[4]]), 1).first
        array([2])
        """
        self._require_method("join")
        if not (isinstance(other, ShardedIndex) and issubclass(other._class, RTree)):
            raise TypeError(f"other must be a ShardedIndex of an RTree, not {other!r}")
        # The models refuse what the whole trees would.
        self._shards.model.join(other._shards.model, r)
        return self._pairs(other._shards, r, None, n_jobs, progress)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a sharded tree to a folder. If that fails, one already there is left as it was.

        Parameters
        ----------
        folder : str or path
            This process and every worker must reach it by the same path.

        Examples
        --------
        >>> import tempfile
        >>> from patternkit.spatial import KDTree
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ShardedIndex(KDTree, [[0], [1], [5]], shards=2).save(folder)
        """
        if not isinstance(self._shards, SpaceShards):
            raise TypeError(
                f"only a sharded tree can be saved, not a {self._class.__name__}; keep its data"
            )
        totals = {"size": self._size, "width": self._width} | self._numbering.export()
        totals["has_ids"] = totals.pop("has_own_ids")
        self._shards.save(Path(folder).absolute(), totals)

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], *, mmap: bool = False, client: Client | None = None
    ) -> Self:
        """Have the workers read the shards that `save` wrote. The cluster may be another.

        Parameters
        ----------
        folder : str or path
            It must stay as it is while the index is in use: a lost shard is read again.
        mmap : bool
            As for `KDTree.load`.
        client : dask.distributed.Client, optional
            By default, the current one.

        Returns
        -------
        ShardedIndex
            With the shards that were saved.

        Examples
        --------
        >>> import tempfile
        >>> from patternkit.spatial import KDTree
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ShardedIndex(KDTree, [[0], [1], [5]], shards=2).save(folder)
        ...     ShardedIndex.load(folder)
        <KDTree of 3 items, in 2 shards>
        """
        index = cls.__new__(cls)
        index._client = as_client(client)
        index._shards, totals = SpaceShards.load(index._client, Path(folder).absolute(), mmap)
        index._class = type(index._shards.model)
        index._size, index._width = totals["size"], totals["width"]
        index._numbering = Numbering.restored(totals | {"has_own_ids": totals["has_ids"]})
        return index
