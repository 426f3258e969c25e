"""Exact search among places on the Earth."""

from collections.abc import Iterator
from typing import Any, cast

from numpy.typing import ArrayLike

from .._data import BY_POSITION, RowOrder, require_aligned
from .._index import MutableTree, Radius, Rows, Space
from .._results import Matches, Neighbors, numbered
from .._typing import ColumnLike, PatternsLike
from .._versions import State
from ._places import as_boxes, as_places
from ._shapes import Shape

_SPHERE: Space = 2, None, None
#: The tree holds each place as a unit vector, before its latitude and longitude.
_VECTOR_AXES = 3


class GeoIndex(MutableTree):
    """A changeable index of places, given in degrees, with distances in metres.

    Distances follow great circles on a sphere of radius 6,371,008.8 m, so they are right at the
    poles and across the antimeridian. `lat` and `lon` are always named, and are two numbers or two
    sequences of one length. Longitudes wrap, so 350 is -10. A call that fails changes nothing. Many
    threads may query and change the index at once, and it can be pickled or saved.

    Parameters
    ----------
    points : GeoSeries or shapely points, optional
        In place of `lat` and `lon`, here and in every method. Their x is the longitude.
    lat, lon : sequences of numbers
        The latitude and longitude of each place.
    ids : integers, optional
        A unique id in [0, ``NO_MATCH``) for each place. By default, row numbers.
    n_jobs : int, optional
        How many cores to use, for building and for any query that names none. By default, all that
        the process may use.

    Examples
    --------
    >>> places = GeoIndex(lat=[-18.14, -21.14], lon=[178.44, -175.20])
    >>> places.query(lat=-18.0, lon=-179.0, k=2).distances.round(-3)
    array([271000., 529000.])
    """

    __slots__ = ()

    def __init__(
        self,
        points: PatternsLike | Shape | None = None,
        *,
        lat: ArrayLike | None = None,
        lon: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        rows = as_places(points, lat, lon)
        if rows.is_single:
            raise ValueError("lat and lon must be sequences; write lat=[...], lon=[...]")
        require_aligned(points=points, lat=lat, ids=ids)
        self._plant(
            rows.matrix, _SPHERE, ids, n_jobs, RowOrder.of(lat if points is None else points)
        )

    def query(
        self,
        X: PatternsLike | Shape | None = None,
        k: int = 1,
        *,
        lat: ArrayLike | None = None,
        lon: ArrayLike | None = None,
        max_distance: Radius | None = None,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """The `k` nearest places to each query.

        Parameters
        ----------
        X, lat, lon
            The queries: points, or else their degrees.
        k, max_distance, allowed, n_jobs, progress
            As for `KDTree.query`, with distances in metres.

        Returns
        -------
        Neighbors
            For one query, it has no leading axis. Unfilled places hold ``inf`` and ``NO_MATCH``.

        Examples
        --------
        >>> places = GeoIndex(lat=[52.52, 48.86], lon=[13.40, 2.35])
        >>> places.query(lat=50.85, lon=4.35).indices
        array([1])
        """
        is_plain = X is None and n_jobs is None and not progress
        if is_plain and (
            found := self._tree.nearest_one((lat, lon), False, k, max_distance, allowed)
        ):
            nearest = tuple.__new__(Neighbors, found)
            return nearest if self._numbering is BY_POSITION else numbered(nearest, self._numbering)
        rows = self._places(X, lat, lon)
        return super().query(
            rows, k, max_distance=max_distance, allowed=allowed, n_jobs=n_jobs, progress=progress
        )

    def iter_nearest(
        self,
        x: PatternsLike | Shape | None = None,
        *,
        lat: float | None = None,
        lon: float | None = None,
    ) -> Iterator[tuple[float, int]]:
        """Yield every place, nearest first, as `RTree.iter_nearest` does.

        Parameters
        ----------
        x, lat, lon
            One point, or else its degrees.

        Returns
        -------
        iterator of (metres, id)
            It works only as far as asked.

        Examples
        --------
        >>> places = GeoIndex(lat=[52.52, 48.86], lon=[13.40, 2.35])
        >>> [id for _, id in places.iter_nearest(lat=50.85, lon=4.35)]
        [1, 0]
        """
        rows = self._places(x, lat, lon)
        if not rows.is_single:
            raise ValueError("lat and lon must be one number each")
        return self._tree.cursor(rows.matrix)

    def query_radius(
        self,
        X: PatternsLike | Shape | None = None,
        r: Radius | None = None,
        *,
        lat: ArrayLike | None = None,
        lon: ArrayLike | None = None,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Matches:
        """Every place within `r` metres of each query, inclusive.

        Parameters
        ----------
        X, lat, lon, allowed, n_jobs, progress
            As for `query`.
        r : float or array-like
            One radius, or one for each query.

        Returns
        -------
        Matches
            A row for each query.

        Examples
        --------
        >>> places = GeoIndex(lat=[52.52, 48.86], lon=[13.40, 2.35])
        >>> places.query_radius(lat=50.85, lon=4.35, r=300_000).indices
        array([1])
        """
        is_plain = X is None and allowed is None and n_jobs is None and not progress
        if (
            is_plain
            and r is not None
            and (found := self._tree.select_one((lat, lon), False, None, r))
        ):
            return tuple.__new__(Matches, found[0]).with_width(found[1])
        rows = self._places(X, lat, lon, r)
        return super().query_radius(
            rows, cast(Radius, r), allowed=allowed, n_jobs=n_jobs, progress=progress
        )

    def count_radius(
        self,
        X: PatternsLike | Shape | None = None,
        r: Radius | None = None,
        *,
        lat: ArrayLike | None = None,
        lon: ArrayLike | None = None,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """How many matches `query_radius` has for each query.

        Parameters
        ----------
        X, r, lat, lon, allowed, n_jobs, progress
            As for `query_radius`.

        Returns
        -------
        ndarray of int64, or an int for one query
            The counts.

        Examples
        --------
        >>> places = GeoIndex(lat=[52.52, 48.86], lon=[13.40, 2.35])
        >>> places.count_radius(lat=50.85, lon=4.35, r=700_000)
        2
        """
        rows = self._places(X, lat, lon, r)
        return super().count_radius(
            rows, cast(Radius, r), allowed=allowed, n_jobs=n_jobs, progress=progress
        )

    def query_box(
        self,
        *,
        south: ArrayLike,
        west: ArrayLike,
        north: ArrayLike,
        east: ArrayLike,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Matches:
        """The places in each closed box, in order of id.

        Parameters
        ----------
        south, west, north, east : float or array-like
            A box runs eastwards from `west` to `east`, so ``west > east`` crosses the antimeridian.
            One that reaches a pole holds the places at that pole, whatever their longitudes.
        allowed, n_jobs, progress
            As for `query`.

        Returns
        -------
        Matches
            A row for each query.

        Examples
        --------
        >>> places = GeoIndex(lat=[52.52, 48.86], lon=[13.40, 2.35])
        >>> places.query_box(south=47, west=6, north=55, east=15).indices
        array([0])
        """
        boxes = as_boxes(south, west, north, east)
        return self._in_boxes(boxes, "intersects", allowed, n_jobs, progress)

    def count_box(
        self,
        *,
        south: ArrayLike,
        west: ArrayLike,
        north: ArrayLike,
        east: ArrayLike,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """How many matches `query_box` has for each box.

        Parameters
        ----------
        south, west, north, east, allowed, n_jobs, progress
            As for `query_box`.

        Returns
        -------
        ndarray of int64, or an int for one box
            The counts.

        Examples
        --------
        >>> places = GeoIndex(lat=[52.52, 48.86], lon=[13.40, 2.35])
        >>> places.count_box(south=47, west=0, north=55, east=15)
        2
        """
        boxes = as_boxes(south, west, north, east)
        return self._count_in_boxes(boxes, "intersects", allowed, n_jobs, progress)

    def insert(
        self,
        items: PatternsLike | Shape | None = None,
        ids: ColumnLike | None = None,
        *,
        lat: ArrayLike | None = None,
        lon: ArrayLike | None = None,
    ) -> Any:
        """Add one place or many.

        Parameters
        ----------
        items, lat, lon
            Points, or else their degrees.
        ids : integers, optional
            By default they count up from above the largest that the index has ever held.

        Returns
        -------
        ndarray of int64, or an int for one place
            The ids of the new places.

        Examples
        --------
        >>> places = GeoIndex(lat=[52.52, 48.86], lon=[13.40, 2.35])
        >>> places.insert(lat=50.85, lon=4.35)
        2
        """
        if items is not None or (chosen := self._tree.insert_one((lat, lon), ids)) is None:
            require_aligned(items=items, lat=lat, ids=ids)
            order = RowOrder.of(lat if items is None else items)
            return self._add(as_places(items, lat, lon), ids, order)
        if ids is not None:
            self._numbering = self._numbering.with_own_ids()
        return chosen

    def update(
        self,
        ids: ColumnLike,
        items: PatternsLike | Shape | None = None,
        *,
        lat: ArrayLike | None = None,
        lon: ArrayLike | None = None,
    ) -> None:
        """Move one id or many.

        Parameters
        ----------
        ids : integers
            An unknown id raises KeyError.
        items, lat, lon
            Points, or else their degrees.

        Examples
        --------
        >>> places = GeoIndex(lat=[52.52, 48.86], lon=[13.40, 2.35])
        >>> places.update(0, lat=50.85, lon=4.35)
        """
        if items is not None or self._tree.update_one(ids, (lat, lon)) is None:
            require_aligned(ids=ids, items=items, lat=lat)
            super().update(ids, as_places(items, lat, lon))

    def _places(self, X: Any, lat: Any, lon: Any, r: Any = None) -> Rows:
        if X is None and (row := self._tree.read_one((lat, lon), False)) is not None:
            return Rows(row, True)
        require_aligned(X=X, lat=lat, r=r)
        return as_places(X, lat, lon)

    def _read(self, X: Any, name: str) -> Rows:
        return as_places(X, None, None)

    def _read_named(self, arguments: dict[str, Any], are_boxes: bool) -> Rows:
        if are_boxes:
            return as_boxes(**arguments)
        return as_places(*map(arguments.get, ("X", "lat", "lon")))

    def _restore(self, state: State, is_mapped: bool) -> None:
        if "rows" in state:
            as_places(None, *state["rows"].T)
        self._reopen(state, _SPHERE, _VECTOR_AXES)
