"""Exact search among points, lines and polygons."""

from functools import partial
from itertools import pairwise
from typing import Any, Literal, TypeAlias

import numpy as np

from .._data import (
    Filter,
    Ids,
    Numbering,
    RowOrder,
    as_filter,
    as_geometries,
    as_ids,
    as_jobs,
    import_shapely,
    require_aligned,
)
from .._index import Found, Index, Search
from .._native import SpatialIndex, admit_ids
from .._results import Matches
from .._runtime import Settings, drive
from .._typing import ColumnLike, PatternsLike
from .._versions import State
from ._geometry_search import GeometrySearch, Layer
from ._rtree import euclidean_space
from ._shapes import PREDICATES, Shape, Shapes, originals_of

GeometryPredicate: TypeAlias = Literal[
    "intersects",
    "within",
    "contains",
    "contains_properly",
    "covers",
    "covered_by",
    "overlaps",
    "crosses",
    "touches",
]


class GeometryIndex(Index):
    """Exact nearest, radius, pair and predicate search among shapely geometries.

    Distances and predicates are shapely's: in the plane, in the units of the coordinates, and 0
    between geometries that meet. Results are ordered by (distance, id). Queries are geometries too.
    The index can be pickled or saved, and can be queried from many threads at once. It needs the
    extra ``geometry``.

    Parameters
    ----------
    geometries : GeoSeries, GeoDataFrame, or array or list of shapely geometries
        One that is missing or empty keeps its row and is never matched. With a geographic CRS only
        `query_predicate` is allowed, since degrees are not distances.
    ids : integers, optional
        A unique id in [0, ``NO_MATCH``) for each geometry. By default, row numbers.
    n_jobs : int, optional
        How many cores to use, for building and for any query that names none. By default, all that
        the process may use.

    Examples
    --------
    >>> from shapely import LineString, Point
    >>> roads = GeometryIndex([LineString([(0, 0), (9, 9)]), LineString([(9, 0), (9, 3)])])
    >>> roads.query(Point(8, 1))
    Neighbors(distances=array([1.]), indices=array([1]))
    """

    __slots__ = ("_crs", "_items", "_tree", "_width")
    _noun = "geometries"
    _can_map = False

    def __init__(
        self, geometries: PatternsLike, *, ids: ColumnLike | None = None, n_jobs: int | None = None
    ) -> None:
        shapes, crs, is_single = as_geometries(geometries, "geometries")
        if is_single:
            raise TypeError("geometries must be a collection, not one geometry; write [geometry]")
        require_aligned(geometries=geometries, ids=ids)
        given = None if ids is None else as_ids(ids)
        self._build(shapes, crs, given, n_jobs)
        self._numbering = Numbering.of(given, RowOrder.of(geometries))

    def _build(self, shapes: Shapes, crs: Any, ids: Ids | None, n_jobs: int | None) -> None:
        self._crs, self._n_jobs = crs, as_jobs(n_jobs)
        self._width = admit_ids(ids, len(shapes), 0, None)
        items = Layer.of(shapes, "geometries", self._n_jobs)
        items = items if ids is None else items.numbered(ids)
        self._items = items._replace(originals=originals_of(items.shapes, items.boxes))
        boxes, present = items.boxes_of(items.present), items.ids_at(items.present)
        self._tree = SpatialIndex(boxes, euclidean_space(2), present, 0, self._n_jobs)

    def __len__(self) -> int:
        return len(self._items.shapes)

    @property
    def ids(self) -> Ids:
        """The ids of all the geometries, ascending."""
        return self._items.ids_at(np.arange(len(self), dtype=np.int64))

    def _next_id(self) -> int:
        return self._width

    def _filter(self, allowed: Any) -> Filter | None:
        rows = len(self) if self._items.ids is None else None
        return as_filter(allowed, rows, self._numbering, self._width)

    def query_predicate(
        self,
        geometries: PatternsLike | Shape,
        predicate: GeometryPredicate = "intersects",
        *,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Matches:
        """The items for which ``shapely.<predicate>(geometry, item)`` holds, for each geometry.

        Parameters
        ----------
        geometries : collection of geometries, or one
            The queries.
        predicate : str
            "intersects", "within", "contains", "contains_properly", "covers", "covered_by",
            "overlaps", "crosses" or "touches". So "within" finds the polygons that hold a point.
        allowed, n_jobs, progress
            As for `query`.

        Returns
        -------
        Matches
            Each row is in order of id, and its distances are 0.

        Examples
        --------
        >>> from shapely import Point, box
        >>> zones = GeometryIndex([box(0, 0, 2, 2), box(1, 1, 3, 3)])
        >>> zones.query_predicate(Point(2.5, 2), "within").indices
        array([1])
        """
        if predicate not in list(PREDICATES):
            raise ValueError(
                f"predicate must be one of {', '.join(PREDICATES)}, not {predicate!r}; for the "
                "items within a distance, use query_radius"
            )
        n_jobs = self._jobs(n_jobs)
        search, _ = self._bind(geometries, "geometries", n_jobs, False)
        driver = partial(search.related, predicate, self._filter(allowed))
        return drive(driver, 0, n_jobs, progress).with_width(self._width)

    def _bind(
        self, X: Any, name: str, n_jobs: int | None, measures: bool
    ) -> tuple[GeometrySearch, bool]:
        shapes, crs, is_single = as_geometries(X, name)
        if None not in (crs, self._crs) and not crs.equals(self._crs, ignore_axis_order=True):
            raise ValueError(
                f"{name} has the CRS {crs.name}, but the index has {self._crs.name}; convert "
                "them to one with to_crs"
            )
        if measures:
            _require_projected(self._crs or crs)
        return GeometrySearch(self._tree, self._items, Layer.of(shapes, name, n_jobs)), is_single

    def _search(self, X: Any, n_jobs: int | None) -> tuple[Search, bool]:
        return self._bind(X, "X", n_jobs, True)

    def _search_self(self, n_jobs: int | None) -> tuple[Search, Ids]:
        _require_projected(self._crs)
        return GeometrySearch(self._tree, self._items, self._items), self.ids

    def _pairs(self, allowed: Filter | None, settings: Settings) -> Found:
        _require_projected(self._crs)
        firsts = self._items
        if allowed is not None:
            ids = np.flatnonzero(allowed) if allowed.dtype == np.uint8 else allowed
            firsts = firsts._replace(
                present=firsts.present[np.isin(firsts.ids_at(firsts.present), ids)]
            )
        return GeometrySearch(self._tree, self._items, firsts).pairs(allowed, settings)

    def _export(self) -> State:
        encoded = [wkb or b"" for wkb in import_shapely().to_wkb(self._items.shapes)]
        return {
            "wkb": np.frombuffer(b"".join(encoded), np.uint8),
            "ends": np.cumsum([0, *map(len, encoded)]),
            "crs": None if self._crs is None else self._crs.to_wkt(),
            "ids": self._items.ids,
            "n_jobs": self._n_jobs,
            **self._numbering.export(),
        }

    def _restore(self, state: State, is_mapped: bool) -> None:
        shapely, wkb, crs = import_shapely(), state["wkb"].tobytes(), state["crs"]
        encoded = [wkb[start:end] or None for start, end in pairwise(state["ends"].tolist())]
        try:
            shapes = shapely.from_wkb(np.array(encoded, dtype=object))
            if crs is not None:
                from pyproj import CRS

                crs = CRS.from_wkt(crs)
        except (shapely.errors.ShapelyError, RuntimeError) as error:
            raise ValueError(error) from error
        ids = None if state.get("ids") is None else as_ids(state["ids"])
        self._build(shapes, crs, ids, state["n_jobs"])
        self._numbering = Numbering.restored(state)


def _require_projected(crs: Any) -> None:
    if crs is not None and crs.is_geographic:
        raise ValueError(
            f"the CRS {crs.name} is geographic, so distances would be in degrees; project first, "
            "as with geometries.to_crs(geometries.estimate_utm_crs()), or use GeoIndex for points"
        )
