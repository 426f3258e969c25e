"""Reads places and boxes on the Earth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import ROW, RowValueError, as_floats, as_lat_lon, require_aligned
from .._index import Rows


def as_places(points: Any, lat: Any, lon: Any) -> Rows:
    """Rows of (latitude, longitude), from shapely points or else from the two coordinates."""
    if isinstance(points, Rows):
        return points
    if (points is None) == (lat is None and lon is None):
        raise TypeError("pass lat= and lon=, or else points from shapely or GeoPandas")
    if points is not None:
        lat, lon = as_lat_lon(points)
    require_aligned(lat=lat, lon=lon)
    lat, lon = _as_latitudes(lat, "lat", "lon"), _as_degrees(lon, "lon")
    if lat.shape != lon.shape:
        raise ValueError(f"lat has shape {lat.shape}, but lon has shape {lon.shape}")
    return Rows(np.column_stack([lat, lon]), lat.ndim == 0)


def as_boxes(south: Any, west: Any, north: Any, east: Any) -> Rows:
    """An edge that is one number serves every box."""
    require_aligned(south=south, west=west, north=north, east=east)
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
