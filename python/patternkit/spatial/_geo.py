"""Exact search among places on the Earth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import ROW, RowValueError, as_filter, as_floats, as_ids, as_integer, as_jobs, as_radius
from .._native import SpatialIndex
from .._results import Matches, Neighbors
from ._tree import ChangeableTree, Rows, Rule


class GeoIndex(ChangeableTree):
    """A changeable index of places, given in degrees, with distances in metres.

    Distances follow great circles on a sphere of radius 6,371,008.8 m, so they are right at the
    poles and across the antimeridian. `lat` and `lon` are always named, and are two numbers or two
    sequences of one length. Longitudes wrap, so 350 is -10. A call that fails changes nothing. Many
    threads may query and change the index at once, and it can be pickled or saved.

    Parameters
    ----------
    lat, lon : sequences of numbers
    ids : integers, optional
        A unique id in [0, ``NO_MATCH``) for each place. By default, row numbers.
    n_jobs : int, optional
        The number of threads, for building and for any query that names none.

    Examples
    --------
    >>> places = GeoIndex(lat=[-18.14, -21.14], lon=[178.44, -175.20])
    >>> places.query(lat=-18.0, lon=-179.0, k=2).distances.round(-3)
    array([271000., 529000.])
    """

    def __init__(self, *, lat: Any, lon: Any, ids: Any = None, n_jobs: int | None = None) -> None:
        self._build(lat, lon, ids, 0, n_jobs)

    def _build(self, lat: Any, lon: Any, ids: Any, next_id: int, n_jobs: int | None) -> None:
        rows, self._n_jobs = _as_places(lat, lon), as_jobs(n_jobs)
        if rows.is_single:
            raise ValueError("lat and lon must be sequences; write lat=[...], lon=[...]")
        given = None if ids is None else as_ids(ids)
        self._tree = SpatialIndex(rows.matrix, 2, None, given, next_id, self._n_jobs)

    def query(
        self,
        *,
        lat: Any,
        lon: Any,
        k: int = 1,
        max_distance: float | None = None,
        allowed: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """The `k` nearest places to each query that lie within `max_distance` metres, inclusive.

        For one query, the result has no leading axis. Unfilled places hold ``inf`` and
        ``NO_MATCH``. `allowed` limits the search to some places: it is a boolean mask indexed by
        id, or a collection of ids.
        """
        is_plain = allowed is None and n_jobs is None and not progress
        if is_plain and (found := self._tree.nearest_one((lat, lon), False, k, max_distance)):
            return tuple.__new__(Neighbors, found)
        mask = as_filter(allowed, None)
        return self._nearest(self._read(lat, lon), k, max_distance, mask, n_jobs, progress)

    def iter_nearest(self, *, lat: float, lon: float) -> Iterator[tuple[float, int]]:
        """Yield (metres, id) for every place, nearest first, as `RTree.iter_nearest` does."""
        rows = self._read(lat, lon)
        if not rows.is_single:
            raise ValueError("lat and lon must be one number each")
        return self._tree.cursor(rows.matrix)

    def query_radius(
        self, *, lat: Any, lon: Any, r: float, n_jobs: int | None = None, progress: bool = False
    ) -> Matches:
        """Every place within `r` metres of each query, inclusive. One query gives one row."""
        is_plain = n_jobs is None and not progress
        if is_plain and (found := self._tree.select_one((lat, lon), False, None, as_radius(r))):
            return tuple.__new__(Matches, found)
        return self._select(self._read(lat, lon), self._near(r), n_jobs, progress)

    def count_radius(
        self, *, lat: Any, lon: Any, r: float, n_jobs: int | None = None, progress: bool = False
    ) -> Any:
        """How many matches `query_radius` has for each query. One query gives an int."""
        return self._count(self._read(lat, lon), self._near(r), n_jobs, progress)

    def query_box(
        self,
        *,
        south: Any,
        west: Any,
        north: Any,
        east: Any,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Matches:
        """The places in each closed box, in order of id.

        A box runs eastwards from `west` to `east`, so ``west > east`` crosses the antimeridian.
        One that reaches a pole holds the places at that pole, whatever their longitudes.
        """
        boxes = _as_boxes(south, west, north, east)
        return self._select(boxes, Rule(self._tree, "intersects"), n_jobs, progress)

    def count_box(
        self,
        *,
        south: Any,
        west: Any,
        north: Any,
        east: Any,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """How many matches `query_box` has for each box. One box gives an int."""
        boxes = _as_boxes(south, west, north, east)
        return self._count(boxes, Rule(self._tree, "intersects"), n_jobs, progress)

    def insert(self, *, lat: Any, lon: Any, ids: Any = None) -> Any:
        """Add one place or many, and return the id or ids.

        By default, ids count up from above the largest that the index has ever held.
        """
        chosen = self._tree.insert_one((lat, lon), ids)
        return self._insert(_as_places(lat, lon), ids) if chosen is None else chosen

    def update(self, ids: Any, *, lat: Any, lon: Any) -> None:
        """Move one id or many. An unknown id raises KeyError."""
        if self._tree.update_one(ids, (lat, lon)) is None:
            self._update(ids, _as_places(lat, lon))

    def _read(self, lat: Any, lon: Any) -> Rows:
        row = self._tree.read_one((lat, lon), False)
        return _as_places(lat, lon) if row is None else Rows(row, True)

    def _restore(self, state: dict[str, Any]) -> None:
        lat, lon = np.transpose(state["rows"])
        next_id = as_integer(state["next_id"], "next_id", 0)
        self._build(lat, lon, state["ids"], next_id, state["n_jobs"])


def _as_places(lat: Any, lon: Any) -> Rows:
    lat, lon = _as_latitudes(lat, "lat", "lon"), _as_degrees(lon, "lon")
    if lat.shape != lon.shape:
        raise ValueError(f"lat has shape {lat.shape}, but lon has shape {lon.shape}")
    return Rows(np.column_stack([lat, lon]), lat.ndim == 0)


def _as_boxes(south: Any, west: Any, north: Any, east: Any) -> Rows:
    """An edge that is one number serves every box."""
    edges = [
        _as_latitudes(south, "south", "west"),
        _as_degrees(west, "west"),
        _as_latitudes(north, "north", "east"),
        _as_degrees(east, "east"),
    ]
    lengths = {len(edge) for edge in edges if edge.ndim}
    if len(lengths) > 1:
        raise ValueError(f"south, west, north and east differ in length: {sorted(lengths)}")
    boxes = np.column_stack(np.broadcast_arrays(*edges))
    if (is_inverted := boxes[:, 0] > boxes[:, 2]).any():
        raise RowValueError(
            f"south is above north in row {ROW}; exchange them", "south", is_inverted.argmax()
        )
    return Rows(boxes, not lengths)


def _as_degrees(values: Any, name: str) -> NDArray[np.floating[Any]]:
    degrees = as_floats(values, name)
    if degrees.ndim > 1:
        raise ValueError(f"{name} must be one number or 1-D, but has shape {degrees.shape}")
    if not (is_finite := np.isfinite(degrees)).all():
        raise RowValueError(
            f"{name} has NaN, a missing or an infinite value in row {ROW}; drop or replace it",
            name,
            is_finite.argmin(),
        )
    return degrees


def _as_latitudes(values: Any, name: str, partner: str) -> NDArray[np.floating[Any]]:
    degrees = _as_degrees(values, name)
    if degrees.min(initial=0) < -90 or degrees.max(initial=0) > 90:
        row = (np.abs(degrees) > 90).argmax()
        raise ValueError(
            f"{name} is a latitude, between -90 and 90 degrees, but is {degrees.flat[row]} in row "
            f"{row}; are {name} and {partner} swapped?"
        )
    return degrees
